//! What one policy of a claim demands of a check.
//!
//! The same call can be `SERVER/*` under one normalizer, a tool with facts under the next, and a few
//! effects under a third. A forbid must not miss it because it speaks of another of these.

use cedar_policy_core::ast::{self, ExprKind};
use zkmcp_facts::{Action, Condition, Normalizer, Stance, TOOL};

use super::{
    union::Union,
    view::{Gaps, NAME, View, name_in},
};
use crate::{
    tools::{Entities, is_mentioned, named_entities},
    translate::{Doubts, membership},
};

/// One `permit` or `forbid` of a claim.
pub(super) struct Statement {
    pub(super) stance: Stance,
    pub(super) expr: ast::Expr,
    pub(super) named: Entities,
    /// Shared by all normalizers: a constant is a mistake only if it makes sense under none.
    pub(super) doubts: Doubts,
}

impl Statement {
    pub(super) fn new(policy: &ast::Policy) -> Self {
        Self {
            stance: match policy.effect() {
                ast::Effect::Permit => Stance::Permit,
                ast::Effect::Forbid => Stance::Forbid,
            },
            expr: policy.condition(),
            named: named_entities(policy),
            doubts: Doubts::new(),
        }
    }

    /// That a permit surely holds, or that a forbid surely does not.
    fn passes(&mut self, view: &View, gaps: &mut Gaps) -> Condition {
        let condition = view.translate(&self.expr, &mut self.doubts);
        view.surely(condition.as_ref(), self.stance == Stance::Permit, gaps)
    }

    /// Whether it names the view's action or a class that may hold it, or tests one of its facts.
    fn speaks_of(&mut self, view: &View) -> bool {
        is_mentioned(&view.action, &self.named)
            || self.tests(view, &membership(""))
            || self.tests(view, "input.")
    }

    fn reads_a_name(&self) -> bool {
        self.expr.subexpressions().any(
            |part| matches!(part.expr_kind(), ExprKind::GetAttr { attr, .. } if attr == "name"),
        )
    }

    fn tests(&mut self, view: &View, prefix: &str) -> bool {
        let condition = view.translate(&self.expr, &mut self.doubts);
        condition.is_none_or(|condition| {
            let mut names = condition.tests().into_iter().filter_map(name_in);
            names.any(|name| name.starts_with(prefix))
        })
    }
}

/// A tool that has a name of its own elsewhere, and is called through `*` here.
struct Alias<'a> {
    view: View<'a>,
    /// The claim names it, and so means it by that name and not by `*`.
    is_mentioned: bool,
    unjudged_effects: Vec<View<'a>>,
}

/// An action of a normalizer, and all else that its calls can be taken for.
pub(super) struct Identity<'a> {
    pub(super) action: &'a Action,
    own: View<'a>,
    aliases: Vec<Alias<'a>>,
    /// As the `*` of a normalizer that does not declare it.
    as_the_rest: Option<View<'a>>,
    unjudged_effects: Vec<View<'a>>,
}

impl<'a> Identity<'a> {
    pub(super) fn new(
        union: &'a Union<'a>,
        normalizer: &'a Normalizer,
        action: &'a Action,
        statements: &[Statement],
    ) -> Self {
        let mut identity = Self {
            action,
            own: View::own(union, normalizer, action),
            aliases: Vec::new(),
            as_the_rest: None,
            unjudged_effects: Vec::new(),
        };
        if action.effect.is_some() {
            return identity;
        }
        let unjudged_effects = |tool: &Action| {
            let effects = union.unjudged_effects(tool, action);
            let view = |effect: &Action| View::borrowed(union, normalizer, effect, tool);
            effects.iter().map(view).collect()
        };
        for tool in union.left_to(action, normalizer) {
            let view = View::borrowed(union, normalizer, tool, tool);
            let mut each = statements.iter();
            identity.aliases.push(Alias {
                is_mentioned: each.any(|statement| is_mentioned(&view.action, &statement.named)),
                view,
                unjudged_effects: unjudged_effects(tool),
            });
        }
        identity.as_the_rest = union
            .rest_that_took(action)
            .map(|rest| View::borrowed(union, normalizer, rest, action).called(&action.name));
        identity.unjudged_effects = unjudged_effects(action);
        identity
    }

    /// Of its own check: that a permit surely holds, or that a forbid surely does not.
    pub(super) fn demand(&self, statement: &mut Statement, gaps: &mut Gaps) -> Condition {
        match statement.stance {
            Stance::Permit => self.is_permitted(statement, gaps),
            Stance::Forbid => self.escapes(statement, gaps),
        }
    }

    /// Of each effect of a tool that has no check of its own. No permit of such a tool counts.
    pub(super) fn demand_of_effects(&self, forbid: &mut Statement, gaps: &mut Gaps) -> Condition {
        let mut needed = self.escapes_as_others(forbid, gaps);
        if forbid.speaks_of(&self.own) {
            needed.push(forbid.passes(&self.own, gaps));
        }
        let is_another_tool = is_one_of(TOOL, vec![self.action.key()]).negated();
        Condition::join(false, [is_another_tool, Condition::join(true, needed)])
    }

    fn is_permitted(&self, permit: &mut Statement, gaps: &mut Gaps) -> Condition {
        let as_itself = [
            self.is_a_mentioned_alias().negated(),
            permit.passes(&self.own, gaps),
        ];
        let mut ways = vec![Condition::join(true, as_itself)];
        for alias in self.aliases.iter().filter(|alias| alias.is_mentioned) {
            let as_alias = [alias.is_called(), permit.passes(&alias.view, gaps)];
            ways.push(Condition::join(true, as_alias));
        }
        Condition::join(false, ways)
    }

    fn escapes(&self, forbid: &mut Statement, gaps: &mut Gaps) -> Condition {
        let mut as_itself = vec![forbid.passes(&self.own, gaps)];
        if !self.aliases.is_empty() && !forbid.speaks_of(&self.own) {
            as_itself.push(self.is_a_mentioned_alias());
        }
        let mut needed = self.escapes_as_others(forbid, gaps);
        needed.push(Condition::join(false, as_itself));
        for alias in &self.aliases {
            let mut as_alias = escapes_each(&alias.unjudged_effects, forbid, gaps);
            if alias.is_mentioned || forbid.speaks_of(&alias.view) {
                as_alias.push(forbid.passes(&alias.view, gaps));
            }
            let ways = [alias.is_called().negated(), Condition::join(true, as_alias)];
            needed.push(Condition::join(false, ways));
        }
        Condition::join(true, needed)
    }

    fn escapes_as_others(&self, forbid: &mut Statement, gaps: &mut Gaps) -> Vec<Condition> {
        let mut needed = escapes_each(&self.unjudged_effects, forbid, gaps);
        if let Some(view) = &self.as_the_rest
            && forbid.reads_a_name()
            && forbid.tests(view, NAME)
        {
            needed.push(forbid.passes(view, gaps));
        }
        needed
    }

    fn is_a_mentioned_alias(&self) -> Condition {
        let mentioned = self.aliases.iter().filter(|alias| alias.is_mentioned);
        let names = mentioned.map(|alias| alias.view.action.name.clone());
        is_one_of(NAME, names.collect())
    }
}

impl Alias<'_> {
    fn is_called(&self) -> Condition {
        is_one_of(NAME, vec![self.view.action.name.clone()])
    }
}

fn escapes_each(views: &[View], forbid: &mut Statement, gaps: &mut Gaps) -> Vec<Condition> {
    let mut needed = Vec::new();
    for view in views {
        if forbid.speaks_of(view) {
            needed.push(forbid.passes(view, gaps));
        }
    }
    needed
}

fn is_one_of(name: &str, values: Vec<String>) -> Condition {
    if values.is_empty() {
        return Condition::constant(false);
    }
    Condition::OneOf {
        name: name.into(),
        values,
    }
}
