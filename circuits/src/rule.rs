//! A rule: a conjunction of clauses, each a disjunction of tests.

use std::{collections::BTreeSet, fmt};

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, BigInt, BigInteger};
use serde::{Deserialize, Serialize};

use crate::{
    atom::{Atom, Tag},
    builder::Plain,
    check::Check,
    digest::Element,
    poseidon,
    size::{MAX_INTERVALS, MAX_SLOTS, TooLarge},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Test {
    Present(Atom),
    Absent(Atom),
    /// Some number atom with this tag has a value from the first bound to the second, inclusive.
    Within(Tag, i64, i64),
}

impl Test {
    fn holds(self, check: &Check) -> bool {
        match self {
            Self::Present(atom) => check.contains(atom),
            Self::Absent(atom) => !check.contains(atom),
            Self::Within(tag, low, high) => {
                check.find_within(tag.atom(low), tag.atom(high)).is_some()
            }
        }
    }
}

/// Clauses that fit the circuit. A rule with no clause always holds; an empty clause never does.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<Test>>")]
pub struct Rule(Vec<Vec<Test>>);

impl TryFrom<Vec<Vec<Test>>> for Rule {
    type Error = TooLarge;

    fn try_from(mut clauses: Vec<Vec<Test>>) -> Result<Self, TooLarge> {
        // An empty interval is false, and the circuit has no way to write one.
        for clause in &mut clauses {
            clause.retain(|test| !matches!(test, Test::Within(_, low, high) if low > high));
        }
        let rule = Self(clauses);
        let presence_tests = |clause: &[Test]| {
            clause
                .iter()
                .filter(|test| !matches!(test, Test::Within(..)))
                .count()
        };
        let slots: usize = rule
            .0
            .iter()
            .map(|clause| presence_tests(clause).max(1))
            .sum();
        if slots > MAX_SLOTS || rule.intervals().len() > MAX_INTERVALS {
            Err(TooLarge::Rule)
        } else {
            Ok(rule)
        }
    }
}

impl Rule {
    pub fn clauses(&self) -> &[Vec<Test>] {
        &self.0
    }

    pub fn holds(&self, check: &Check) -> bool {
        self.0
            .iter()
            .all(|clause| clause.iter().any(|test| test.holds(check)))
    }

    /// With every test that is not known taken to be true.
    pub fn might_hold(&self, check: &Check, is_known: impl Fn(&Test) -> bool) -> bool {
        self.0.iter().all(|clause| {
            clause
                .iter()
                .any(|test| test.holds(check) || !is_known(test))
        })
    }

    /// This rule's leaf in the tree.
    pub fn leaf(&self, part: u32, salt: Element) -> Element {
        let layout = self.layout();
        let bits: Vec<bool> = layout.slots.iter().flat_map(Slot::flags).collect();
        let mut inputs = vec![salt.0, Fr::from(BigInt::from_bits_le(&bits))];
        inputs.extend(layout.slots.iter().map(|slot| slot.atom));
        for interval in &layout.intervals {
            inputs
                .extend(interval.map_or([Fr::ZERO; 2], |(low, high)| [low.field(), high.field()]));
        }
        Element(poseidon::hash(&mut Plain, Fr::from(part), &inputs))
    }

    fn intervals(&self) -> BTreeSet<(Atom, Atom)> {
        let bounds = |test: &Test| match *test {
            Test::Within(tag, low, high) => Some((tag.atom(low), tag.atom(high))),
            _ => None,
        };
        self.0.iter().flatten().filter_map(bounds).collect()
    }

    pub fn layout(&self) -> Layout {
        let mut distinct = self.intervals().into_iter();
        let intervals = [(); MAX_INTERVALS].map(|()| distinct.next());
        let mut slots = Vec::with_capacity(MAX_SLOTS);
        for clause in &self.0 {
            let mut used = Vec::new();
            let mut within = [false; MAX_INTERVALS];
            for test in clause {
                match *test {
                    Test::Present(atom) => used.push(Slot {
                        atom: atom.field(),
                        present: true,
                        ..Slot::default()
                    }),
                    Test::Absent(atom) => used.push(Slot {
                        atom: atom.field(),
                        absent: true,
                        ..Slot::default()
                    }),
                    Test::Within(tag, low, high) => {
                        for (flag, interval) in within.iter_mut().zip(intervals) {
                            *flag |= interval == Some((tag.atom(low), tag.atom(high)));
                        }
                    }
                }
            }
            let last = used.pop().unwrap_or_default();
            slots.extend(used);
            slots.push(Slot {
                ends_clause: true,
                within,
                ..last
            });
        }
        slots.resize(MAX_SLOTS, Slot::default());
        Layout { slots, intervals }
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rule(..)")
    }
}

/// A rule as its leaf has it, and as both circuits read it.
pub struct Layout {
    pub slots: Vec<Slot>,
    pub intervals: [Option<(Atom, Atom)>; MAX_INTERVALS],
}

/// The disjunction of the tests whose flags are set. With none set it is false.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub atom: Fr,
    pub present: bool,
    pub absent: bool,
    pub ends_clause: bool,
    pub within: [bool; MAX_INTERVALS],
}

impl Slot {
    pub fn flags(&self) -> [bool; 3 + MAX_INTERVALS] {
        let [a, b, c, d] = self.within;
        [self.present, self.absent, self.ends_clause, a, b, c, d]
    }
}
