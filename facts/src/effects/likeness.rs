//! Which paths one check may stand for: those that no public test tells apart.

use super::folder::PATH;
use crate::{action::Action, condition::Condition, floor::Floor, letters::fold, pattern::Pattern};

/// The disclosed patterns of one action, and its floor's tests of a path.
pub(super) struct Likeness {
    as_spelt: Vec<Vec<Pattern>>,
    /// There are none unless the disk ignores case.
    folded: Vec<Vec<Pattern>>,
}

impl Likeness {
    pub(super) fn new(action: &Action, floor: Option<&Floor>, caseless: bool) -> Self {
        let facts = action.facts.values();
        let mut as_spelt: Vec<_> = facts.flat_map(|fact| fact.disclosed.clone()).collect();
        let key = action.key();
        let rules = floor.iter().flat_map(|floor| floor.covering(&key));
        for test in rules.flat_map(|rule| rule.when.tests()) {
            match test {
                Condition::Like { name, patterns } if name == PATH => {
                    as_spelt.push(patterns.clone());
                }
                Condition::OneOf { name, values } if name == PATH => {
                    let whole = |value: &String| Pattern(vec![value.clone()]);
                    as_spelt.push(values.iter().map(whole).collect());
                }
                _ => {}
            }
        }
        let mut folded = Vec::new();
        if caseless {
            for patterns in &as_spelt {
                folded.push(patterns.iter().map(Pattern::folded).collect());
            }
        }
        Self { as_spelt, folded }
    }

    /// What each test says of a path.
    pub(super) fn of(&self, path: &str) -> Vec<bool> {
        let mut all: Vec<_> = outcomes(&self.as_spelt, path).collect();
        if !self.folded.is_empty() {
            all.extend(outcomes(&self.folded, &fold(path)));
        }
        all
    }
}

fn outcomes(tests: &[Vec<Pattern>], path: &str) -> impl Iterator<Item = bool> {
    tests
        .iter()
        .map(move |patterns| patterns.iter().any(|pattern| pattern.matches(path)))
}
