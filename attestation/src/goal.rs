//! A goal: a public disjunction of tests, which every check that a policy allows must meet.

use std::array;

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, Field};
use zkmcp_circuits::{Atom, Digest, Rule, Test};

/// The most tests of presence or absence in a goal.
pub const MAX_GOAL_TESTS: usize = 128;

/// The most intervals in a goal.
pub const MAX_GOAL_INTERVALS: usize = 4;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GoalTooLarge {
    #[error("a goal has {0} tests of presence or absence, and the circuit holds {MAX_GOAL_TESTS}")]
    Tests(usize),
    #[error("a goal has {0} intervals, and the circuit holds {MAX_GOAL_INTERVALS}")]
    Intervals(usize),
}

/// What sets a test of absence apart from one of presence: the first is written `atom + challenge`.
///
/// An owner who knew it before choosing a rule could test for the presence of that very sum. So it is
/// a hash of the card, which fixes the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Challenge(pub(crate) Fr);

impl Challenge {
    pub fn new(policy_commitment: Digest, claim_id: Digest) -> Self {
        let digest = Digest::labelled("attest", &[&policy_commitment.0, &claim_id.0]);
        Self(digest.cut().0)
    }
}

/// Tests that fit the circuit, in ascending order. With none, a goal is false.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Goal(Vec<Test>);

impl Goal {
    pub fn new(tests: impl IntoIterator<Item = Test>) -> Result<Self, GoalTooLarge> {
        let can_hold = |test: &Test| !matches!(test, Test::Within(_, low, high) if low > high);
        let mut tests: Vec<_> = tests.into_iter().filter(can_hold).collect();
        tests.sort_unstable();
        tests.dedup();
        let goal = Self(tests);
        let intervals = goal.intervals().count();
        let others = goal.0.len() - intervals;
        if others > MAX_GOAL_TESTS {
            Err(GoalTooLarge::Tests(others))
        } else if intervals > MAX_GOAL_INTERVALS {
            Err(GoalTooLarge::Intervals(intervals))
        } else {
            Ok(goal)
        }
    }

    pub fn tests(&self) -> &[Test] {
        &self.0
    }

    /// Whether the goal has this very test, or one interval that contains this interval.
    pub fn follows_from_test(&self, test: Test) -> bool {
        match test {
            Test::Present(_) | Test::Absent(_) => self.0.binary_search(&test).is_ok(),
            Test::Within(tag, low, high) => {
                self.containing(tag.atom(low), tag.atom(high)).is_some()
            }
        }
    }

    /// Whether one clause of the rule is enough to show that the goal holds wherever the rule does.
    pub fn follows_from(&self, rule: &Rule) -> bool {
        self.implying_clause(rule).is_some()
    }

    /// The first clause each of whose tests implies the goal. An empty clause never holds, so it will do.
    pub(crate) fn implying_clause(&self, rule: &Rule) -> Option<usize> {
        let implies = |clause: &Vec<Test>| clause.iter().all(|test| self.follows_from_test(*test));
        rule.clauses().iter().position(implies)
    }

    /// The first of the goal's intervals that contains this one.
    pub(crate) fn containing(&self, low: Atom, high: Atom) -> Option<usize> {
        self.intervals()
            .position(|[lowest, highest]| lowest <= low && high <= highest)
    }

    fn intervals(&self) -> impl Iterator<Item = [Atom; 2]> {
        self.0.iter().filter_map(|test| match *test {
            Test::Within(tag, low, high) => Some([tag.atom(low), tag.atom(high)]),
            Test::Present(_) | Test::Absent(_) => None,
        })
    }

    /// The tests of presence and absence, as the circuit reads them. The padding is twice the
    /// challenge, which is no test of a rule that was fixed before the challenge.
    pub(crate) fn entries(&self, Challenge(challenge): Challenge) -> [Fr; MAX_GOAL_TESTS] {
        let mut entries = self.0.iter().filter_map(|test| match *test {
            Test::Present(atom) => Some(atom.field()),
            Test::Absent(atom) => Some(atom.field() + challenge),
            Test::Within(..) => None,
        });
        array::from_fn(|_| entries.next().unwrap_or(challenge.double()))
    }

    /// The intervals, as the circuit reads them. The padding runs from 1 to 0, and so holds nothing.
    pub(crate) fn bounds(&self) -> [[Fr; 2]; MAX_GOAL_INTERVALS] {
        let mut bounds = self.intervals().map(|bounds| bounds.map(Atom::field));
        array::from_fn(|_| bounds.next().unwrap_or([Fr::ONE, Fr::ZERO]))
    }
}
