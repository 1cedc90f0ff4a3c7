//! From a condition on values to a formula on atoms.

use zkmcp_circuits::{Atom, Tag};
use zkmcp_facts::{Action, Condition, Disclosed, Pattern, atoms, fold};

use crate::{formula::Formula, leaf::Leaf};

/// The cut that is present exactly when the one pattern matches, if there is such a cut.
pub(crate) fn hidden(action: &Action, name: &str, patterns: &[Pattern]) -> Option<Atom> {
    let cuts = &action.facts.get(name.strip_prefix("input.")?)?.cuts;
    let [Pattern(pieces)] = patterns else {
        return None;
    };
    match pieces.as_slice() {
        [prefix, end] if end.is_empty() && cuts.prefixes_of(prefix).any(|cut| cut == prefix) => {
            Some(atoms::prefix(name, prefix))
        }
        [start, suffix]
            if start.is_empty() && cuts.suffixes_of(suffix).any(|cut| cut == suffix) =>
        {
            Some(atoms::suffix(name, suffix))
        }
        _ => None,
    }
}

/// The condition for a check whose paths are folded. A disclosed pattern stays, since the normalizer folds it.
pub(crate) fn folded(condition: Condition, action: &Action) -> Condition {
    let each = |parts: Vec<Condition>| parts.into_iter().map(|part| folded(part, action)).collect();
    match condition {
        Condition::All(parts) => Condition::All(each(parts)),
        Condition::Any(parts) => Condition::Any(each(parts)),
        Condition::Not(inner) => Condition::Not(Box::new(folded(*inner, action))),
        Condition::OneOf { name, values } if action.is_on_disk(&name) => Condition::OneOf {
            name,
            values: values.iter().map(|value| fold(value)).collect(),
        },
        Condition::Like { name, patterns }
            if action.is_on_disk(&name) && hidden(action, &name, &patterns).is_some() =>
        {
            Condition::Like {
                name,
                patterns: patterns.iter().map(Pattern::folded).collect(),
            }
        }
        other => other,
    }
}

/// The formula for `condition` if `holds`, and for its negation if not. Patterns that cannot stay
/// hidden are added to `disclosed`.
pub(crate) fn lower(
    condition: &Condition,
    holds: bool,
    action: &Action,
    disclosed: &mut Disclosed,
) -> Formula {
    Formula::leaf(match condition {
        Condition::All(parts) | Condition::Any(parts) => {
            let all = matches!(condition, Condition::All(_)) == holds;
            return Formula::join(
                all,
                parts
                    .iter()
                    .map(|part| lower(part, holds, action, disclosed))
                    .collect::<Vec<_>>(),
            );
        }
        Condition::Not(inner) => return lower(inner, !holds, action, disclosed),
        Condition::InGroup(group) => Leaf::flag(atoms::group(group), holds),
        Condition::Has(name) => Leaf::flag(atoms::has(name), holds),
        Condition::IsTrue(name) => Leaf::flag(atoms::is_true(name), holds),
        Condition::OneOf { name, values } => Leaf::text(
            Tag::fingerprint(name),
            values.iter().map(|value| atoms::value(name, value)),
            holds,
        ),
        Condition::Between {
            name, low, high, ..
        } => Leaf::between(Tag::number(name), low.0, high.0, holds),
        Condition::Like { name, patterns } => {
            let disclose = || {
                let fact = name.strip_prefix("input.").unwrap_or(name);
                disclosed
                    .entry(action.key())
                    .or_default()
                    .entry(fact.into())
                    .or_default()
                    .insert(patterns.clone());
                atoms::like(name, patterns)
            };
            Leaf::flag(
                hidden(action, name, patterns).unwrap_or_else(disclose),
                holds,
            )
        }
    })
}
