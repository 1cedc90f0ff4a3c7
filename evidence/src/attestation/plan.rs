//! What the owner chooses for a goal: a part, and for a goal that is too wide, which tests each leaf meets.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use zkmcp_attestation::{Goal as CircuitGoal, MAX_GOAL_TESTS};
use zkmcp_circuits::Test;
use zkmcp_policy::{Goal, OpenLeaf};

use super::fault::AttestationFault;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plan {
    pub(super) part: u32,
    /// None, unless the goal has more tests than the circuit holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) selections: Vec<Selection>,
}

/// Whatever implies some of a goal's tests implies the goal, so the owner is free to select.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Selection {
    /// Places among the goal's tests. Its intervals are in every selection.
    pub(super) tests: BTreeSet<usize>,
    pub(super) leaves: Vec<usize>,
}

/// Leaves that are proved against the same tests.
pub(super) struct Round {
    pub(super) goal: CircuitGoal,
    pub(super) leaves: Vec<usize>,
}

fn is_an_interval(test: &Test) -> bool {
    matches!(test, Test::Within(..))
}

impl Plan {
    /// Every rule of `part` implies the goal.
    pub(super) fn new(goal: &Goal, part: u32, leaves: &[OpenLeaf]) -> Self {
        // Intervals sort last.
        let of_presence = goal.tests.partition_point(|test| !is_an_interval(test));
        let mut selections = Vec::new();
        if of_presence > MAX_GOAL_TESTS {
            selections = select(goal, part, leaves);
        }
        // The tests that no rule needs keep company with those that some rule does.
        for selection in &mut selections {
            for place in 0..of_presence {
                if selection.tests.len() < MAX_GOAL_TESTS {
                    selection.tests.insert(place);
                }
            }
        }
        Self { part, selections }
    }

    /// Together they have each of so many leaves once.
    pub(super) fn rounds(
        &self,
        goal: &Goal,
        leaves: usize,
    ) -> Result<Vec<Round>, AttestationFault> {
        let round = |tests: Vec<Test>, leaves| {
            let goal = CircuitGoal::new(tests).map_err(|_| AttestationFault::Plan);
            goal.map(|goal| Round { goal, leaves })
        };
        if self.selections.is_empty() {
            return Ok(vec![round(goal.tests.clone(), (0..leaves).collect())?]);
        }
        let mut named = Vec::new();
        let mut rounds = Vec::new();
        for selection in &self.selections {
            if selection.leaves.is_empty() || rounds.len() == leaves {
                return Err(AttestationFault::Plan);
            }
            let mut tests = Vec::from_iter(goal.tests.iter().copied().filter(is_an_interval));
            for place in &selection.tests {
                tests.push(*goal.tests.get(*place).ok_or(AttestationFault::Plan)?);
            }
            named.extend_from_slice(&selection.leaves);
            rounds.push(round(tests, selection.leaves.clone())?);
        }
        named.sort_unstable();
        if !named.into_iter().eq(0..leaves) {
            return Err(AttestationFault::Plan);
        }
        Ok(rounds)
    }
}

/// Each leaf joins the first selection that has room for the tests that it needs.
fn select(goal: &Goal, part: u32, leaves: &[OpenLeaf]) -> Vec<Selection> {
    let mut selections = vec![Selection::default()];
    let mut indifferent = Vec::new();
    for (at, open) in leaves.iter().enumerate() {
        let clause = goal.implied_by(&open.rule).filter(|_| open.part == part);
        let tests = clause.into_iter().flatten();
        let needed: BTreeSet<_> = tests
            .filter(|test| !is_an_interval(test))
            .filter_map(|test| goal.tests.binary_search(test).ok())
            .collect();
        let has_room = |own: &&mut Selection| own.tests.union(&needed).count() <= MAX_GOAL_TESTS;
        if needed.is_empty() {
            indifferent.push((at, open.salt));
        } else if let Some(selection) = selections.iter_mut().find(has_room) {
            selection.tests.extend(needed);
            selection.leaves.push(at);
        } else {
            selections.push(Selection {
                tests: needed,
                leaves: vec![at],
            });
        }
    }
    // By their secret salts, so that the padding does not stand out.
    let count = selections.len();
    for (at, salt) in indifferent {
        let [.., last] = salt.to_bytes();
        if let Some(selection) = selections.get_mut(usize::from(last) % count) {
            selection.leaves.push(at);
        }
    }
    for selection in &mut selections {
        selection.leaves.sort_unstable();
    }
    selections
}
