//! Compiling each policy by itself, so that a prover can tell its `@reason`.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_circuits::Tag;
use zkmcp_facts::{Disclosed, atoms};

use crate::{
    annotations,
    formula::Formula,
    leaf::Leaf,
    lower::lower,
    policy::Policy,
    reasons::{OwnFormula, Reasons, Step},
};

impl Policy<'_> {
    pub fn reasons(&self) -> Reasons {
        let sources = self.source.policies.iter().enumerate();
        let texts: BTreeMap<_, _> = sources
            .filter_map(|(at, source)| Some((at, annotations::reason(source)?)))
            .collect();
        if texts.is_empty() {
            return Reasons::default();
        }

        let mut folders = BTreeSet::new();
        let mut actions_of = BTreeMap::<_, BTreeSet<_>>::new();
        let checked = self.normalizer.all_actions();
        for action in checked.filter(|action| action.has_own_check()) {
            for form in action.forms() {
                let atom = atoms::action(&action.key_in(form));
                folders.extend(form.folder.then_some(atom));
                let conditions = self.conditions_for(action, form);
                for (at, (stance, condition)) in conditions.iter().enumerate() {
                    let formula = lower(condition, true, action, &mut Disclosed::new());
                    if formula != Formula::constant(false) {
                        let key = (at, *stance, formula);
                        actions_of.entry(key).or_default().insert(atom);
                    }
                }
            }
        }

        let usages = self.normalizer.usages().iter();
        let usages: BTreeSet<_> = usages
            .map(|usage| Tag::number(&format!("usage.{}", usage.name)))
            .collect();
        let own_formula = |((policy, stance, formula), actions)| {
            let mut steps = Vec::new();
            flatten(&formula, &usages, &mut steps);
            OwnFormula {
                policy,
                stance,
                actions,
                steps,
            }
        };
        Reasons {
            texts,
            formulas: actions_of.into_iter().map(own_formula).collect(),
            folders,
        }
    }
}

fn flatten(formula: &Formula, usages: &BTreeSet<Tag>, steps: &mut Vec<Step>) {
    if let Formula::All(parts) | Formula::Any(parts) = formula {
        parts.iter().for_each(|part| flatten(part, usages, steps));
    }
    steps.push(match formula {
        Formula::All(parts) => Step::All(parts.len()),
        Formula::Any(parts) => Step::Any(parts.len()),
        Formula::Leaf(Leaf::Atoms { atoms, inside, .. }) if *inside => {
            Step::OneOf(BTreeSet::clone(atoms))
        }
        Formula::Leaf(Leaf::Atoms { atoms, .. }) => Step::NoneOf(BTreeSet::clone(atoms)),
        Formula::Leaf(Leaf::Ranges { tag, ranges }) if usages.contains(tag) => {
            Step::Usage(*tag, ranges.to_vec())
        }
        Formula::Leaf(Leaf::Ranges { tag, ranges }) => Step::Number(*tag, ranges.to_vec()),
    });
}
