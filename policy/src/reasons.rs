//! What a prover needs to tell a policy's `@reason`.
//!
//! The rules of the tree merge all policies, and so cannot say which one stopped a call. This keeps each
//! policy's own formula. It is no part of the commitment, and nothing in it can let a call through.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Atom, Check, Tag};
use zkmcp_facts::{
    Stance,
    causes::{Bearing, Fit, MAX_REASONS, Miss, Weighed, blame},
};

/// It is empty if no policy has a reason.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reasons {
    /// By the policy's place in the source.
    pub(crate) texts: BTreeMap<usize, String>,
    /// Those of every policy, since one with no reason can be the cause in place of one that has one.
    pub(crate) formulas: Vec<OwnFormula>,
    /// The action atoms of folders' checks.
    pub(crate) folders: BTreeSet<Atom>,
}

/// What one policy says about some actions.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OwnFormula {
    pub(crate) policy: usize,
    pub(crate) stance: Stance,
    pub(crate) actions: BTreeSet<Atom>,
    /// In postfix order, so that reading and weighing it take no recursion.
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Step {
    /// Of the last so many results.
    All(usize),
    Any(usize),
    OneOf(BTreeSet<Atom>),
    NoneOf(BTreeSet<Atom>),
    Number(Tag, Vec<(i64, i64)>),
    Usage(Tag, Vec<(i64, i64)>),
}

impl Reasons {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// Those of the policies that are why a call with these checks has missed. `approved` has the same checks
    /// as they would be with approvals.
    pub fn told(&self, miss: Miss, checks: &[Check], approved: &[Check]) -> Vec<&str> {
        let pairs = checks.iter().zip(approved);
        let weighed: Vec<_> = pairs
            .map(|(now, approved)| self.weigh(now, approved))
            .collect();
        let mut told = Vec::new();
        for blamed in blame(miss, &weighed) {
            if let Some(text) = self.texts.get(&blamed.rule)
                && told.len() < MAX_REASONS
                && !told.contains(&text.as_str())
            {
                told.push(text.as_str());
            }
        }
        told
    }

    fn weigh(&self, now: &Check, approved: &Check) -> Weighed {
        let formulas = self.formulas.iter();
        let covering = formulas.filter(|formula| has_one_of(now, &formula.actions));
        let bearing = |formula: &OwnFormula| Bearing {
            rule: formula.policy,
            stance: formula.stance,
            now: fit(&formula.steps, now),
            approved: fit(&formula.steps, approved),
        };
        Weighed {
            is_folder: has_one_of(now, &self.folders),
            bearings: covering.map(bearing).collect(),
        }
    }
}

fn fit(steps: &[Step], check: &Check) -> Fit {
    let mut results = Vec::new();
    for step in steps {
        let mut last = |count: usize| results.split_off(results.len().saturating_sub(count));
        let result = match step {
            Step::All(count) => last(*count).into_iter().min().unwrap_or(Fit::Holds),
            Step::Any(count) => last(*count).into_iter().max().unwrap_or(Fit::Fails),
            Step::OneOf(atoms) if has_one_of(check, atoms) => Fit::Holds,
            Step::NoneOf(atoms) if !has_one_of(check, atoms) => Fit::Holds,
            Step::Number(tag, ranges) | Step::Usage(tag, ranges)
                if ranges.iter().any(|range| is_within(check, *tag, *range)) =>
            {
                Fit::Holds
            }
            Step::Usage(tag, ranges)
                if ranges
                    .iter()
                    .any(|&(_, high)| high >= 0 && is_within(check, *tag, (high, i64::MAX))) =>
            {
                Fit::ButForBudget
            }
            _ => Fit::Fails,
        };
        results.push(result);
    }
    results.pop().unwrap_or(Fit::Fails)
}

fn has_one_of(check: &Check, atoms: &BTreeSet<Atom>) -> bool {
    check.atoms().iter().any(|atom| atoms.contains(atom))
}

fn is_within(check: &Check, tag: Tag, (low, high): (i64, i64)) -> bool {
    let range = tag.atom(low)..=tag.atom(high);
    check.atoms().iter().any(|atom| range.contains(atom))
}
