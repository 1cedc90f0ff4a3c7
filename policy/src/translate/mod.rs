//! One Cedar policy, for one action, as a [`Condition`].

mod comparison;

use std::collections::{BTreeMap, BTreeSet};

use cedar_policy_core::ast::{self, BinaryOp, Expr, ExprKind, Literal, PatternElem, UnaryOp, Var};
use zkmcp_facts::{Action, CedarType, Condition, Pattern, Value, parse_decimal};

use crate::{
    lower::hidden,
    problem::Problem,
    schema::action_type,
    term::{Term, size},
    vocabulary::Vocabulary,
};

/// An `if` or a comparison of booleans copies its operands, so nested ones double. This stops that.
const MAX_COPIED: usize = 1_000_000;

/// For each literal or `has`, by its span: why it makes no sense, unless it does for some action.
pub(crate) type Doubts = BTreeMap<(Option<(usize, usize)>, String), Option<Problem>>;

/// Who may read a policy's patterns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Disclosure {
    Nobody,
    /// It is marked `@disclose`.
    Gateway,
    /// It is in the floor.
    Anyone,
}

pub(crate) struct Translator<'a> {
    vocabulary: Vocabulary<'a>,
    action: &'a Action,
    disclosure: Disclosure,
    doubts: &'a mut Doubts,
    copied: usize,
    /// Facts whose presence, and classes whose members, the action is not to settle.
    open: BTreeSet<String>,
}

/// The name of a test that is true if the action is in this class.
pub(crate) fn membership(class: &str) -> String {
    format!("class {class}")
}

type Translated<T> = Result<T, Problem>;

impl<'a> Translator<'a> {
    pub(crate) fn new(
        vocabulary: Vocabulary<'a>,
        action: &'a Action,
        disclosure: Disclosure,
        doubts: &'a mut Doubts,
    ) -> Self {
        Self {
            vocabulary,
            action,
            disclosure,
            doubts,
            copied: 0,
            open: BTreeSet::new(),
        }
    }

    /// A `has` of one of these facts, or an `in` of one of these classes, then stays a test.
    pub(crate) fn leaving_open(self, open: BTreeSet<String>) -> Self {
        Self { open, ..self }
    }

    pub(crate) fn condition(&mut self, expr: &Expr) -> Translated<Condition> {
        match self.term(expr)? {
            Term::Bool(condition) => Ok(condition),
            _ => Err(unsupported(expr)),
        }
    }

    fn term(&mut self, expr: &Expr) -> Translated<Term<'a>> {
        let condition = match expr.expr_kind() {
            ExprKind::Lit(literal) => return Ok(constant(literal)),
            ExprKind::Var(variable) => return Ok(self.variable(*variable)),
            ExprKind::Set(items) => {
                return items
                    .iter()
                    .map(|item| self.term(item))
                    .collect::<Result<_, _>>()
                    .map(Term::Set);
            }
            ExprKind::GetAttr { expr: record, attr } => {
                let record = self.term(record)?;
                return self.field(&record, attr).ok_or_else(|| unsupported(expr));
            }
            ExprKind::If {
                test_expr,
                then_expr,
                else_expr,
            } => {
                return self.choice(test_expr, then_expr, else_expr);
            }
            ExprKind::ExtensionFunctionApp { fn_name, args } => {
                return self.decimal(expr, &fn_name.to_string(), args);
            }
            ExprKind::And { .. } => self.chain(expr, true)?,
            ExprKind::Or { .. } => self.chain(expr, false)?,
            ExprKind::UnaryApp {
                op: UnaryOp::Not,
                arg,
            } => self.condition(arg)?.negated(),
            ExprKind::BinaryApp { op, arg1, arg2 } => {
                let left = self.term(arg1)?;
                let right = self.term(arg2)?;
                self.binary(expr, *op, &left, &right)?
            }
            ExprKind::HasAttr { expr: record, attr } => self.has(expr, record, [attr.as_str()])?,
            ExprKind::ExtHasAttr {
                expr: record,
                attrs,
            } => self.has(expr, record, attrs.iter().map(|attr| attr.as_str()))?,
            ExprKind::Like {
                expr: text,
                pattern,
            } => {
                let text = self.term(text)?;
                self.like(expr, &text, pieces(pattern))?
            }
            ExprKind::Is {
                expr: entity,
                entity_type,
            } => match self.term(entity)? {
                Term::Principal => Condition::constant(entity_type.to_string() == "Agent"),
                Term::Entity { kind, .. } => Condition::constant(entity_type.to_string() == kind),
                _ => return Err(unsupported(expr)),
            },
            _ => return Err(unsupported(expr)),
        };
        Ok(Term::Bool(condition))
    }

    fn variable(&self, variable: Var) -> Term<'a> {
        match variable {
            Var::Principal => Term::Principal,
            Var::Action => Term::Entity {
                kind: action_type(self.action),
                id: self.action.id(),
            },
            Var::Resource => Term::Entity {
                kind: "Server".into(),
                id: self.action.server.clone(),
            },
            Var::Context => Term::Record(""),
        }
    }

    fn field(&self, record: &Term<'a>, field: &str) -> Option<Term<'a>> {
        let Term::Record(prefix) = record else {
            return None;
        };
        let name = format!("{prefix}{field}");
        Some(match (*prefix, field) {
            ("", "input") => Term::Record("input."),
            ("", "usage") => Term::Record("usage."),
            ("", "approved_by") => Term::Record("approved_by."),
            ("", "time") => Term::Record("time."),
            ("", "tainted" | "prompted") => Term::Bool(Condition::IsTrue(name)),
            ("usage.", _) => Term::Number {
                name,
                range: 0..=i64::MAX,
                decimal: self
                    .vocabulary
                    .usages
                    .iter()
                    .find(|usage| usage.name == field)?
                    .decimal,
            },
            ("", "approvals") | ("time.", "unix") => Term::long(name, 0..=i64::MAX),
            ("approved_by.", _) => {
                let mut groups = self.vocabulary.approver_groups.iter();
                groups.find(|group| *group == field)?;
                Term::long(name, 0..=i64::MAX)
            }
            ("time.", "hour") => Term::long(name, 0..=23),
            ("time.", "weekday") => Term::long(name, 1..=7),
            ("input.", _) => {
                let fact = self.action.facts.get(field)?;
                match fact.cedar_type() {
                    CedarType::String => Term::Text(name, fact),
                    CedarType::Boolean => Term::Bool(Condition::IsTrue(name)),
                    CedarType::Long => Term::long(name, fact.range()),
                    CedarType::Decimal => Term::Number {
                        name,
                        range: fact.range(),
                        decimal: true,
                    },
                }
            }
            _ => return None,
        })
    }

    /// A run of `&&` or of `||`. As in Cedar, what follows a deciding constant is not looked at:
    /// it may name facts that this action does not have.
    fn chain(&mut self, expr: &Expr, all: bool) -> Translated<Condition> {
        let mut pending = vec![expr];
        let mut parts = Vec::new();
        while let Some(next) = pending.pop() {
            match (next.expr_kind(), all) {
                (ExprKind::And { left, right }, true) | (ExprKind::Or { left, right }, false) => {
                    pending.extend([&**right, &**left])
                }
                _ => match self.condition(next)? {
                    decisive if decisive.as_constant() == Some(!all) => return Ok(decisive),
                    part => parts.push(part),
                },
            }
        }
        Ok(Condition::join(
            all,
            if all {
                parts
            } else {
                self.gather_disclosed(parts)
            },
        ))
    }

    /// Disclosed patterns that are alternatives share one atom.
    fn gather_disclosed(&self, parts: Vec<Condition>) -> Vec<Condition> {
        let mut gathered = BTreeMap::<String, Vec<Pattern>>::new();
        let mut others = Vec::new();
        for part in parts {
            match part {
                Condition::Like { name, patterns }
                    if hidden(self.action, &name, &patterns).is_none() =>
                {
                    gathered.entry(name).or_default().extend(patterns)
                }
                other => others.push(other),
            }
        }
        others.extend(
            gathered
                .into_iter()
                .map(|(name, patterns)| Condition::Like { name, patterns }),
        );
        others
    }

    fn choice(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Translated<Term<'a>> {
        let condition = self.condition(test)?;
        if let Some(value) = condition.as_constant() {
            return self.term(if value { then } else { otherwise });
        }
        Ok(match [self.term(then)?, self.term(otherwise)?] {
            [Term::Bool(then), Term::Bool(otherwise)] => {
                Term::Bool(self.branch(test, &condition, then, otherwise)?)
            }
            branches => Term::Choice(condition, Box::new(branches)),
        })
    }

    fn branch(
        &mut self,
        at: &Expr,
        test: &Condition,
        then: Condition,
        otherwise: Condition,
    ) -> Translated<Condition> {
        self.count_copy(at, size(test))?;
        let sides = [[test.clone(), then], [test.clone().negated(), otherwise]];
        Ok(Condition::join(
            false,
            sides.map(|side| Condition::join(true, side)),
        ))
    }

    fn count_copy(&mut self, at: &Expr, size: usize) -> Translated<()> {
        self.copied += size;
        if self.copied <= MAX_COPIED {
            return Ok(());
        }
        Err(Problem::new(
            "this expression grows too large when its `if`s are written out",
            at.source_loc(),
        )
        .help("write it as several policies"))
    }

    fn decimal(&mut self, expr: &Expr, function: &str, arguments: &[Expr]) -> Translated<Term<'a>> {
        let arguments = arguments
            .iter()
            .map(|argument| self.term(argument))
            .collect::<Result<Vec<_>, _>>()?;
        let (op, left, right) = match (function, arguments.as_slice()) {
            ("decimal", [Term::Constant(Value::Text(text))]) => {
                return parse_decimal(text)
                    .map(|value| Term::Constant(Value::Decimal(value)))
                    .map_err(|_| unsupported(expr));
            }
            ("lessThan", [a, b]) | ("greaterThan", [b, a]) => (BinaryOp::Less, a, b),
            ("lessThanOrEqual", [a, b]) | ("greaterThanOrEqual", [b, a]) => {
                (BinaryOp::LessEq, a, b)
            }
            _ => return Err(unsupported(expr)),
        };
        self.binary(expr, op, left, right).map(Term::Bool)
    }
}

fn constant<'a>(literal: &Literal) -> Term<'a> {
    match literal {
        Literal::Bool(value) => Term::Bool(Condition::constant(*value)),
        Literal::Long(value) => Term::Constant(Value::Long(*value)),
        Literal::String(text) => Term::Constant(Value::Text(text.to_string())),
        Literal::EntityUID(entity) => Term::Entity {
            kind: entity.entity_type().to_string(),
            id: AsRef::<str>::as_ref(entity.eid()).to_owned(),
        },
    }
}

fn pieces(pattern: &ast::Pattern) -> Pattern {
    let character = |element: &PatternElem| {
        if let PatternElem::Char(character) = element {
            Some(*character)
        } else {
            None
        }
    };
    let pieces = pattern
        .get_elems()
        .split(|element| *element == PatternElem::Wildcard);
    Pattern(
        pieces
            .map(|piece| piece.iter().filter_map(character).collect())
            .collect(),
    )
}

fn unsupported(expr: &Expr) -> Problem {
    Problem::new("this expression cannot be compiled", expr.source_loc())
        .help("compare a fact with a constant, not with another fact")
}
