//! From one clause of a claim to all the tests that a rule might imply it by.
//!
//! The circuit only compares atoms and bounds. So whatever else is known of how tests bear on each
//! other is worked out here, in public: a test joins the goal if no check can pass it and fail the clause.

use std::collections::BTreeSet;

use zkmcp_circuits::{MAX_INTERVALS, Tag, Test};
use zkmcp_facts::{Condition, Cuts, Disclosed, EffectKind, Pattern, atoms, fold, folder};

use super::normal_form::{Clause, Literal};
use crate::{
    leaf::{Leaf, complement},
    lower::{hidden, lower},
    reasoning::{Assumed, Domain, Subject, Values},
};

/// Every path of an effect is one of these, or starts with one.
const ROOTS: [&str; 5] = ["$WORKSPACE", "$WORKSPACE/", "$HOME", "$HOME/", "/"];

/// A rule may test a number for one value. All of a range this small are listed, and the first of a count's.
const SMALL_RANGE: i64 = 24;
const FIRST_COUNTS: i64 = 8;

/// How many of the claim's other texts are tried against a clause.
const MOST_TEXTS: usize = 64;

pub(super) struct Widening<'a> {
    pub(super) domain: Domain<'a>,
    /// All the tests that the claim has for this action.
    pub(super) known: Vec<&'a Condition>,
    /// The sets of patterns whose atoms the goals test.
    pub(super) tested: &'a mut Disclosed,
}

impl Widening<'_> {
    /// `None` if every check meets the clause.
    pub(super) fn tests(&mut self, clause: &Clause) -> Option<BTreeSet<Test>> {
        let mut failing = Assumed::nothing(self.domain);
        for (test, holds) in clause {
            failing.assume(test, !holds).then_some(())?;
        }
        let mut literals: Vec<Literal> = clause.iter().cloned().collect();
        literals.retain(|(test, _)| !matches!(test, Condition::Between { .. }));
        let mut of_numbers = Vec::new();
        let mut of_texts = Vec::new();
        for subject in failing.subjects() {
            let Subject::Value(name) = subject else {
                continue;
            };
            match self.domain.possible(subject).and_then(|all| all.values) {
                Some(Values::Numbers(all)) => {
                    of_numbers.extend(other_numbers(&failing, name, &all))
                }
                Some(Values::Texts(_)) => {
                    of_texts.extend(other_fingerprints(&failing, name));
                    let mut candidates = self.candidates(name, clause);
                    candidates.retain(|(test, holds)| !failing.allows(test, *holds));
                    literals.extend(candidates);
                }
                _ => {}
            }
        }

        let mut tests = BTreeSet::new();
        for (test, holds) in &literals {
            let formula = lower(test, *holds, self.domain.action, self.tested);
            let leaf = formula.as_leaf().filter(|leaf| !leaf.is_conjunction());
            tests.extend(leaf.into_iter().flat_map(Leaf::tests));
        }
        // To leave a test out only makes the goal harder to meet.
        let (mut intervals, points): (Vec<_>, Vec<_>) = (of_numbers.into_iter())
            .chain(of_texts)
            .partition(|test| matches!(test, Test::Within(..)));
        intervals.sort_by_key(|test| matches!(test, Test::Within(_, low, high) if low == high));
        tests.extend(intervals.into_iter().take(MAX_INTERVALS).chain(points));
        Some(tests)
    }

    /// Tests of a text that a rule might have. Each has an atom that a check of this form has exactly
    /// when the test holds: the absence of an atom that is never emitted would show nothing.
    fn candidates(&self, name: &str, clause: &Clause) -> Vec<Literal> {
        let Domain { action, form, .. } = self.domain;
        let texts = self.texts(name, clause);
        let mut tests = Vec::new();
        if name == folder::SCOPE {
            let Some(cuts) = self.cuts(folder::PATH) else {
                return Vec::new();
            };
            let prefixes = texts.iter().flat_map(|text| cuts.prefixes_of(text));
            tests.extend(prefixes.map(|prefix| Condition::IsTrue(folder::under(prefix))));
        }
        let like = |patterns| Condition::Like {
            name: name.into(),
            patterns,
        };
        let sets = self.disclosed(name).into_iter();
        tests.extend(
            sets.filter(|set| hidden(action, name, set).is_none())
                .map(like),
        );
        if let Some(cuts) = self.cuts(name).filter(|_| !form.folder) {
            for text in &texts {
                let prefixes = cuts.prefixes_of(text).map(|cut| [cut, ""]);
                let suffixes = cuts.suffixes_of(text).map(|cut| ["", cut]);
                let pattern = |pieces: [&str; 2]| vec![Pattern(pieces.map(String::from).into())];
                tests.extend(prefixes.chain(suffixes).map(pattern).map(like));
            }
        }
        let mut candidates = Vec::new();
        for test in tests {
            candidates.extend([(test.clone(), true), (test, false)]);
        }
        if !form.folder && self.is_a_path(name) {
            let is = |root| Condition::OneOf {
                name: name.into(),
                values: vec![root],
            };
            candidates.extend(self.roots().map(|root| (is(root), true)));
        }
        candidates
    }

    /// The texts whose cuts are worth trying.
    fn texts(&self, name: &str, clause: &Clause) -> BTreeSet<String> {
        let subject = Some(Subject::Value(name.into()));
        let excluded = clause.iter().filter(|(_, holds)| !holds);
        let mut texts = Vec::new();
        for test in excluded.map(|(test, _)| test).chain(self.known.clone()) {
            if texts.len() >= MOST_TEXTS || self.domain.subject(test) != subject {
                continue;
            }
            texts.extend(self.domain.folder_prefix(test).map(String::from));
            match test {
                Condition::OneOf { values, .. } => {
                    texts.extend(values.iter().take(MOST_TEXTS).cloned())
                }
                Condition::Like { patterns, .. } => {
                    texts.extend(patterns.iter().flat_map(|pattern| pattern.0.clone()))
                }
                _ => {}
            }
        }
        if self.is_a_path(name) {
            texts.extend(self.roots());
        }
        texts.into_iter().collect()
    }

    fn is_a_path(&self, name: &str) -> bool {
        self.domain.action.effect.is_some_and(EffectKind::has_path)
            && [folder::PATH, folder::SCOPE].contains(&name)
    }

    fn roots(&self) -> impl Iterator<Item = String> {
        let caseless = self.domain.form.caseless;
        let spelt = move |root: &str| if caseless { fold(root) } else { root.into() };
        ROOTS.into_iter().map(spelt)
    }

    fn cuts(&self, name: &str) -> Option<&Cuts> {
        let fact = self.domain.action.facts.get(name.strip_prefix("input.")?)?;
        Some(&fact.cuts)
    }

    fn disclosed(&self, name: &str) -> Vec<Vec<Pattern>> {
        let all = self.domain.normalizer.disclosed();
        let of_action = all.get(&self.domain.action.key());
        let of_fact = of_action.and_then(|facts| facts.get(name.strip_prefix("input.")?));
        of_fact.into_iter().flatten().cloned().collect()
    }
}

/// That the number is none of those with which the clause can fail. `all` are those that it can be.
fn other_numbers(failing: &Assumed, name: &str, all: &[(i64, i64)]) -> Vec<Test> {
    let possible = failing.possible(&Subject::Value(name.into()));
    let others = match possible.and_then(|possible| possible.values) {
        Some(Values::Numbers(ranges)) => complement(&ranges),
        _ => complement(&[]),
    };
    let mut points = BTreeSet::new();
    for &(low, high) in all {
        if high.saturating_sub(low) < SMALL_RANGE {
            points.extend(low..=high);
        } else if low == 0 {
            points.extend(0..=FIRST_COUNTS);
        }
    }
    points.retain(|point| {
        others
            .iter()
            .any(|(low, high)| (low..=high).contains(&point))
    });
    points.extend(others.iter().flat_map(|&(low, high)| [low, high]));

    let tag = Tag::number(name);
    // Those that no check has come last, in case there is no room for them.
    let is_real =
        |&(low, high): &(i64, i64)| all.iter().any(|&(from, to)| low <= to && from <= high);
    let (real, unreal): (Vec<_>, Vec<_>) = others.into_iter().partition(is_real);
    let intervals = real.into_iter().chain(unreal);
    let intervals = intervals.map(|(low, high)| Test::Within(tag, low, high));
    let points = points
        .into_iter()
        .map(|point| Test::Present(tag.atom(point)));
    intervals.chain(points).collect()
}

/// If the clause fails only for certain texts, that the fingerprint is not one of theirs.
fn other_fingerprints(failing: &Assumed, name: &str) -> Vec<Test> {
    let possible = failing.possible(&Subject::Value(name.into()));
    let given = possible.filter(|possible| !possible.may_be_absent);
    let Some(Values::Texts(texts)) = given.and_then(|possible| possible.values) else {
        return Vec::new();
    };
    let gaps = texts.among().and_then(|among| {
        let values = among.iter().map(|text| atoms::value(name, text));
        Leaf::text(Tag::fingerprint(name), values, false).as_gaps()
    });
    gaps.iter().flat_map(Leaf::tests).collect()
}
