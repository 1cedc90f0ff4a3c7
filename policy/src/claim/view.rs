//! What one normalizer's checks can tell about a call, when the call is taken for some action.
//!
//! A test is true, false, or unknown because the normalizer commits to nothing that settles it. A
//! permit must be surely true and a forbid surely false, so what is unknown never helps a call.

use std::collections::BTreeSet;

use cedar_policy_core::ast::Expr;
use zkmcp_facts::{Action, Condition, Fact, Normalizer, Shown};

use super::{classes::Membership, union::Union};
use crate::translate::{Disclosure, Doubts, Translator, membership};

/// The fact of an action `*` that holds the name that was called.
pub(super) const NAME: &str = "input.name";

/// Sentences on what a normalizer cannot settle.
pub(super) type Gaps = BTreeSet<String>;

pub(super) struct View<'a> {
    union: &'a Union<'a>,
    normalizer: &'a Normalizer,
    /// With the normalizer's own facts, and those that only others have.
    pub(super) action: Action,
    /// The facts and the classes about which the normalizer says nothing.
    open: BTreeSet<String>,
    /// The facts that may be absent here, though the claim may take them for granted.
    unguarded: BTreeSet<String>,
    /// The name that was called, if `action` is `*` and the check does not have it.
    called: Option<&'a str>,
    /// The key of the tool, for a person.
    subject: String,
}

impl<'a> View<'a> {
    /// Of an action that the normalizer declares.
    pub(super) fn own(union: &'a Union<'a>, normalizer: &'a Normalizer, own: &Action) -> Self {
        let mut view = Self::without_facts(union, normalizer, own, own);
        for (name, fact) in &own.facts {
            let Some(widest) = view.action.facts.get_mut(name) else {
                continue;
            };
            if widest.cedar_type() == fact.cedar_type() {
                if fact.is_optional() && !widest.is_optional() {
                    view.unguarded.insert(format!("input.{name}"));
                }
                *widest = fact.clone();
                view.open.remove(&format!("input.{name}"));
            }
        }
        view.in_classes(union.classes.of(own, Some((own, normalizer))))
    }

    /// Of a call to `tool`, taken for an action of which the check has no facts.
    pub(super) fn borrowed(
        union: &'a Union<'a>,
        normalizer: &'a Normalizer,
        action: &Action,
        tool: &Action,
    ) -> Self {
        Self::without_facts(union, normalizer, action, tool)
            .in_classes(union.classes.of(action, None))
    }

    fn without_facts(
        union: &'a Union<'a>,
        normalizer: &'a Normalizer,
        action: &Action,
        tool: &Action,
    ) -> Self {
        let action = union.widened(action);
        let facts = action.facts.keys().map(|name| format!("input.{name}"));
        Self {
            union,
            normalizer,
            open: facts.collect(),
            unguarded: BTreeSet::new(),
            called: None,
            subject: tool.key(),
            action,
        }
    }

    fn in_classes(mut self, classes: Vec<(&str, Membership)>) -> Self {
        self.action.classes.clear();
        for (class, known) in classes {
            match known {
                Membership::Inside => self.action.classes.push(class.into()),
                Membership::Outside => {}
                Membership::Unknown => _ = self.open.insert(membership(class)),
            }
        }
        self
    }

    pub(super) fn called(self, name: &'a str) -> Self {
        Self {
            called: Some(name),
            ..self
        }
    }

    /// `None` if it cannot be put in terms of this action. Cedar does not validate what stands
    /// behind a test that it takes for settled, and here that test may be open.
    pub(super) fn translate(&self, expr: &Expr, doubts: &mut Doubts) -> Option<Condition> {
        let vocabulary = self.union.vocabulary();
        Translator::new(vocabulary, &self.action, Disclosure::Anyone, doubts)
            .leaving_open(self.open.clone())
            .condition(expr)
            .ok()
    }

    /// It holds only if `condition` has this truth, and has no negation but of a test.
    pub(super) fn surely(
        &self,
        condition: Option<&Condition>,
        truth: bool,
        gaps: &mut Gaps,
    ) -> Condition {
        match condition {
            None => self.unknown("all that the claim asks", gaps),
            Some(joined @ (Condition::All(parts) | Condition::Any(parts))) => {
                let all = matches!(joined, Condition::All(_)) == truth;
                let each = parts
                    .iter()
                    .map(|part| self.surely(Some(part), truth, gaps));
                Condition::join(all, each)
            }
            Some(Condition::Not(inner)) => self.surely(Some(inner), !truth, gaps),
            Some(test) => self.of_test(test, truth, gaps),
        }
    }

    fn of_test(&self, test: &Condition, truth: bool, gaps: &mut Gaps) -> Condition {
        if let Some(settled) = self.of_called_name(test) {
            return Condition::constant(settled == truth);
        }
        if let Some(lacking) = self.lacking(test) {
            return self.unknown(&lacking, gaps);
        }
        if truth {
            return test.clone();
        }
        let Some(name) = name_in(test) else {
            return test.clone().negated();
        };
        if self.is_spelt_otherwise(name, test) {
            return self.unknown(&format!("`context.{name}` as the claim spells it"), gaps);
        }
        let mut needed = vec![test.clone().negated()];
        if self.unguarded.contains(name) && !matches!(test, Condition::Has(_)) {
            needed.push(Condition::Has(name.into()));
        }
        Condition::join(true, needed)
    }

    fn unknown(&self, what: &str, gaps: &mut Gaps) -> Condition {
        gaps.insert(format!(
            "calls of {:.200} do not record {what}",
            Shown(&self.subject)
        ));
        Condition::constant(false)
    }

    fn of_called_name(&self, test: &Condition) -> Option<bool> {
        let called = self.called.filter(|_| name_in(test) == Some(NAME))?;
        match test {
            Condition::OneOf { values, .. } => Some(values.iter().any(|value| value == called)),
            Condition::Like { patterns, .. } => {
                Some(patterns.iter().any(|pattern| pattern.matches(called)))
            }
            _ => Some(true),
        }
    }

    /// What the test needs and the normalizer has no atoms for. Their absence would look like `false`.
    fn lacking(&self, test: &Condition) -> Option<String> {
        if let Condition::InGroup(group) = test {
            let is_declared = self.normalizer.groups().contains(group);
            return (!is_declared).then(|| format!("the group `{:.200}`", Shown(group)));
        }
        let name = name_in(test)?;
        let is_known = match (name.split_once('.'), test) {
            (Some(("usage", usage)), Condition::Between { decimal, .. }) => self
                .normalizer
                .usage(usage)
                .is_some_and(|usage| usage.decimal == *decimal),
            (Some(("time", _)), _) => self.normalizer.has_time(),
            (Some(("approved_by", group)), _) => {
                let mut groups = self.normalizer.approver_groups().iter();
                groups.any(|declared| declared == group)
            }
            (Some(("input", _)), _) => !self.open.contains(name),
            // Every normalizer has these. Only a hook's calls are ever prompted.
            _ => ["agent", "approvals", "prompted", "tainted"].contains(&name),
        };
        match name.strip_prefix(&membership("")) {
            _ if is_known => None,
            Some(class) => Some(format!(
                "whether it is of the class `{:.200}`",
                Shown(class)
            )),
            None => Some(format!("`context.{name}`")),
        }
    }

    /// Whether a text or a pattern can match under another normalizer and not here, as one with a
    /// capital letter cannot where the fact folds case.
    fn is_spelt_otherwise(&self, name: &str, test: &Condition) -> bool {
        let name = name.strip_prefix("input.").unwrap_or(name);
        let Some(own) = self.action.facts.get(name) else {
            return false;
        };
        let only_elsewhere = |can_match: &dyn Fn(&Fact) -> bool| {
            let variants = self.union.variants(&self.action).iter();
            let mut others = variants
                .filter_map(|variant| variant.facts.get(name))
                .filter(|fact| fact.cedar_type() == own.cedar_type());
            !can_match(own) && others.any(can_match)
        };
        match test {
            Condition::OneOf { values, .. } => values
                .iter()
                .any(|value| only_elsewhere(&|fact| fact.check_literal(value).is_ok())),
            Condition::Like { patterns, .. } => patterns
                .iter()
                .any(|pattern| only_elsewhere(&|fact| fact.check_pattern(pattern).is_ok())),
            _ => false,
        }
    }
}

/// The name of the value that a test is about.
pub(super) fn name_in(test: &Condition) -> Option<&str> {
    match test {
        Condition::Has(name)
        | Condition::IsTrue(name)
        | Condition::OneOf { name, .. }
        | Condition::Like { name, .. }
        | Condition::Between { name, .. } => Some(name),
        _ => None,
    }
}
