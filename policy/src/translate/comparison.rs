//! Comparisons of a fact with a constant, and doubts about a constant that can never match.

use std::collections::BTreeMap;

use cedar_policy_core::ast::{BinaryOp, Expr};
use zkmcp_facts::{
    Bound, Condition, Cuts, EffectKind, Fact, Pattern, Value, WORKSPACE, suggestion,
};

use super::{Disclosure, Translated, Translator, membership, unsupported};
use crate::{
    lower::hidden,
    problem::Problem,
    schema::action_type,
    term::{Term, size},
};

impl<'a> Translator<'a> {
    pub(super) fn binary(
        &mut self,
        at: &Expr,
        op: BinaryOp,
        left: &Term<'a>,
        right: &Term<'a>,
    ) -> Translated<Condition> {
        match (op, left, right) {
            (_, Term::Choice(test, branches), other) | (_, other, Term::Choice(test, branches)) => {
                self.count_copy(at, other.size())?;
                let on_left = matches!(left, Term::Choice(..));
                let mut side = |branch| {
                    if on_left {
                        self.binary(at, op, branch, other)
                    } else {
                        self.binary(at, op, other, branch)
                    }
                };
                let [then, otherwise] = &**branches;
                let then = side(then)?;
                let otherwise = side(otherwise)?;
                self.branch(at, test, then, otherwise)
            }
            (BinaryOp::In, member, Term::Set(items)) => self.any(at, op, member, items),
            (BinaryOp::Contains, Term::Set(items), member) => {
                self.any(at, BinaryOp::Eq, member, items)
            }
            (BinaryOp::In, Term::Principal, Term::Entity { kind, id }) if kind == "Group" => {
                Ok(Condition::InGroup(id.clone()))
            }
            (
                BinaryOp::In,
                Term::Entity {
                    kind: own,
                    id: action,
                },
                Term::Entity { kind, id },
            ) if kind == "Class::Action" => {
                let is_this_action =
                    *own == action_type(self.action) && *action == self.action.id();
                if is_this_action && self.open.contains(&membership(id)) {
                    Ok(Condition::IsTrue(membership(id)))
                } else if is_this_action {
                    Ok(Condition::constant(self.action.classes.contains(id)))
                } else {
                    Err(unsupported(at))
                }
            }
            (BinaryOp::In | BinaryOp::Eq, ..) => self.equal(at, left, right),
            (BinaryOp::Less | BinaryOp::LessEq, ..) => {
                less(left, right, op == BinaryOp::LessEq).ok_or_else(|| unsupported(at))
            }
            _ => Err(unsupported(at)),
        }
    }

    /// The disjunction over a set, with its texts kept in one list.
    fn any(
        &mut self,
        at: &Expr,
        op: BinaryOp,
        member: &Term<'a>,
        items: &[Term<'a>],
    ) -> Translated<Condition> {
        let mut lists = BTreeMap::<String, Vec<String>>::new();
        let mut parts = Vec::new();
        for item in items {
            match self.binary(at, op, member, item)? {
                Condition::OneOf { name, values } => lists.entry(name).or_default().extend(values),
                other => parts.push(other),
            }
        }
        parts.extend(
            lists
                .into_iter()
                .map(|(name, values)| Condition::OneOf { name, values }),
        );
        Ok(Condition::join(false, parts))
    }

    fn equal(&mut self, at: &Expr, left: &Term<'a>, right: &Term<'a>) -> Translated<Condition> {
        let one_of = |name: &str, value: &String| Condition::OneOf {
            name: name.into(),
            values: vec![value.clone()],
        };
        Ok(match (left, right) {
            (Term::Bool(a), Term::Bool(b)) => {
                self.count_copy(at, size(b))?;
                self.branch(at, a, b.clone(), b.clone().negated())?
            }
            (Term::Constant(a), Term::Constant(b)) => Condition::constant(a == b),
            (
                Term::Entity { kind, id },
                Term::Entity {
                    kind: other_kind,
                    id: other,
                },
            ) => Condition::constant((kind, id) == (other_kind, other)),
            (Term::Principal, Term::Entity { kind, id })
            | (Term::Entity { kind, id }, Term::Principal) => {
                if kind == "Agent" {
                    one_of("agent", id)
                } else {
                    Condition::constant(false)
                }
            }
            (Term::Text(name, fact), Term::Constant(value @ Value::Text(text)))
            | (Term::Constant(value @ Value::Text(text)), Term::Text(name, fact)) => {
                self.doubt(
                    at,
                    text,
                    fact.check_literal(text)
                        .map_err(|why| format!("context.{name} is never {value}: {why}")),
                );
                one_of(name, text)
            }
            (
                Term::Number {
                    name,
                    range,
                    decimal,
                },
                Term::Constant(value @ (Value::Long(number) | Value::Decimal(number))),
            )
            | (
                Term::Constant(value @ (Value::Long(number) | Value::Decimal(number))),
                Term::Number {
                    name,
                    range,
                    decimal,
                },
            ) => {
                let outside = format!("context.{name} is never {value}: that is outside its range");
                self.doubt(
                    at,
                    &value.to_string(),
                    if range.contains(number) {
                        Ok(())
                    } else {
                        Err(outside)
                    },
                );
                Condition::Between {
                    name: name.clone(),
                    low: Bound(*number),
                    high: Bound(*number),
                    decimal: *decimal,
                }
            }
            _ => return Err(unsupported(at)),
        })
    }

    pub(super) fn has<'f>(
        &mut self,
        at: &Expr,
        record: &Expr,
        fields: impl IntoIterator<Item = &'f str>,
    ) -> Translated<Condition> {
        let mut fields = fields.into_iter();
        let (record, field) = match (
            self.term(record)?,
            fields.next(),
            fields.next(),
            fields.next(),
        ) {
            (Term::Record(""), Some("input"), Some(field), None)
            | (Term::Record("input."), Some(field), None, _) => ("input", field),
            _ => {
                return Err(unsupported(at)
                    .help("`has` asks whether a fact is given, as in `context.input has cc`"));
            }
        };
        let fact = self.action.facts.get(field);
        let hint = suggestion(field, self.action.facts.keys().map(String::as_str));
        self.doubt(
            at,
            field,
            fact.map(drop)
                .ok_or_else(|| format!("no action of this policy has a fact `{field}`{hint}")),
        );
        let name = format!("{record}.{field}");
        if fact.is_some_and(Fact::is_optional) || self.open.contains(&name) {
            return Ok(Condition::Has(name));
        }
        Ok(Condition::constant(fact.is_some()))
    }

    pub(super) fn like(
        &mut self,
        at: &Expr,
        text: &Term<'a>,
        mut pattern: Pattern,
    ) -> Translated<Condition> {
        let Term::Text(name, fact) = text else {
            return Err(unsupported(at));
        };
        match pattern.0.as_slice() {
            [whole] => return self.equal(at, text, &Term::Constant(Value::Text(whole.clone()))),
            pieces if pieces.iter().all(String::is_empty) => return Ok(Condition::constant(true)),
            _ => {}
        }
        self.doubt(
            at,
            "",
            fact.check_pattern(&pattern)
                .map_err(|why| format!("context.{name} is never like {pattern}: {why}")),
        );
        let is_hidden = hidden(self.action, name, std::slice::from_ref(&pattern)).is_some();
        if self.disclosure == Disclosure::Nobody && !is_hidden {
            return Err(cannot_hide(at, &pattern, &fact.cuts));
        }
        // A hidden name could be in any folder, so one that may be disclosed is. `**S` matches what
        // `*S` does, and is no cut.
        let is_suffix = pattern.0.first().is_some_and(String::is_empty);
        let has_folders = self.action.effect.is_some_and(EffectKind::has_path);
        if self.disclosure == Disclosure::Gateway && is_hidden && is_suffix && has_folders {
            pattern.0.insert(0, String::new());
        }
        // `ls` and a search read the workspace itself, and whoever may read all in it means them too.
        let takes_the_workspace = self.action.effect == Some(EffectKind::Read)
            && pattern.0 == [format!("{WORKSPACE}/"), String::new()];
        let mut alternatives = vec![Condition::Like {
            name: name.clone(),
            patterns: vec![pattern],
        }];
        if takes_the_workspace {
            alternatives.push(Condition::OneOf {
                name: name.clone(),
                values: vec![WORKSPACE.into()],
            });
        }
        Ok(Condition::join(false, alternatives))
    }

    fn doubt(&mut self, at: &Expr, literal: &str, verdict: Result<(), String>) {
        let key = (
            at.source_loc().map(|at| (at.start(), at.end())),
            literal.to_owned(),
        );
        match verdict {
            Ok(()) => _ = self.doubts.insert(key, None),
            Err(message) => {
                _ = self
                    .doubts
                    .entry(key)
                    .or_insert_with(|| Some(Problem::new(message, at.source_loc())))
            }
        }
    }
}

fn cannot_hide(at: &Expr, pattern: &Pattern, cuts: &Cuts) -> Problem {
    let Cuts {
        separators,
        prefixes,
        suffixes,
    } = cuts;
    let separators = String::from_iter(separators);
    let hidden = if separators.is_empty() {
        "this fact has no `separators`, so no pattern on it is hidden".into()
    } else {
        format!(
            "a hidden pattern is `P*` with P ending in one of `{separators}` and holding at most \
             {prefixes} of them, or `*S` with S starting with one and holding at most {suffixes} \
             (the fact's `depth`)"
        )
    };
    let help = format!(
        "{hidden}. Mark this policy @disclose if the gateway and whoever opens a receipt \
         may read the pattern"
    );
    Problem::new(
        format!("the pattern {pattern} cannot stay hidden"),
        at.source_loc(),
    )
    .help(help)
}

fn less(left: &Term, right: &Term, or_equal: bool) -> Option<Condition> {
    let step = i64::from(!or_equal);
    let (name, decimal, low, high) = match (left, right) {
        (Term::Constant(a), Term::Constant(b)) => {
            return Some(Condition::constant(a < b || (or_equal && a == b)));
        }
        (
            Term::Number { name, decimal, .. },
            Term::Constant(Value::Long(bound) | Value::Decimal(bound)),
        ) => (name, decimal, Some(i64::MIN), bound.checked_sub(step)),
        (
            Term::Constant(Value::Long(bound) | Value::Decimal(bound)),
            Term::Number { name, decimal, .. },
        ) => (name, decimal, bound.checked_add(step), Some(i64::MAX)),
        _ => return None,
    };
    let between = |(low, high)| Condition::Between {
        name: name.clone(),
        low: Bound(low),
        high: Bound(high),
        decimal: *decimal,
    };
    Some(low.zip(high).map_or(Condition::constant(false), between))
}
