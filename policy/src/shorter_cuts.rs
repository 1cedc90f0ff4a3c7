//! Clauses that a rule implies, written out in its free slots so that it can be attested.
//!
//! Atoms are digests, so no small circuit sees that `/repo/src/` lies under `/repo/`, or that `select`
//! is not `drop`. These clauses change no verdict. A call's proof must meet them like any other, so
//! an attestation can rest on them without trusting this code.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_circuits::{Atom, Rule, Tag, Test, fingerprint};
use zkmcp_facts::{Action, Condition, Cuts, Form, Stance, atoms, folder};

use crate::{committed::Rules, lower::hidden};

/// Each slot in use makes every proof by the rule a little slower.
const MOST_ADDED_SLOTS: usize = 10;

/// A list fills its rules. Up to this many rules, one is cut in two to make room for what its entries share.
const MOST_RULES_TO_HALVE: usize = 256;
const SHARED_CUTS: usize = 2;
const LONGEST_LIST: usize = 4096;

type Clause = Vec<Test>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Whole,
    Prefix,
    Suffix,
    /// A prefix of every path of a folder.
    Under,
}

/// What an atom says of a text.
struct Meaning {
    name: String,
    text: String,
    piece: Piece,
}

/// The meanings of the atoms that a policy's rules test.
#[derive(Default)]
pub(crate) struct ShorterCuts<'a> {
    actions: BTreeMap<Atom, &'a Action>,
    texts: BTreeMap<Atom, Meaning>,
    numbers: BTreeSet<Tag>,
}

impl<'a> ShorterCuts<'a> {
    pub(crate) fn note(
        &mut self,
        action: &'a Action,
        form: Form,
        conditions: &[(Stance, Condition)],
    ) {
        let atom = atoms::action(&action.key_in(form));
        self.actions.insert(atom, action);
        for (_, condition) in conditions {
            for test in condition.tests() {
                self.note_test(action, test);
            }
        }
    }

    fn note_test(&mut self, action: &Action, test: &Condition) {
        let mut insert = |atom, name: &str, text: &str, piece| {
            self.texts.entry(atom).or_insert_with(|| Meaning {
                name: name.into(),
                text: text.into(),
                piece,
            });
        };
        match test {
            Condition::OneOf { name, values } if values.len() <= LONGEST_LIST => {
                for value in values {
                    insert(atoms::value(name, value), name, value, Piece::Whole);
                }
            }
            Condition::Like { name, patterns } => {
                let pieces = patterns.first().map(|pattern| pattern.0.as_slice());
                match hidden(action, name, patterns).zip(pieces) {
                    Some((atom, [start, end])) if end.is_empty() => {
                        insert(atom, name, start, Piece::Prefix)
                    }
                    Some((atom, [_, end])) => insert(atom, name, end, Piece::Suffix),
                    _ => {}
                }
            }
            Condition::IsTrue(flag) => {
                if let Some(prefix) = flag.strip_prefix(&folder::under("")) {
                    insert(atoms::is_true(flag), folder::PATH, prefix, Piece::Under);
                }
            }
            Condition::Between { name, .. } => _ = self.numbers.insert(Tag::number(name)),
            _ => {}
        }
    }

    pub(crate) fn add_to(&self, rules: &mut Rules) {
        let may_halve = rules.count() <= MOST_RULES_TO_HALVE;
        for part in &mut rules.0 {
            for rule in std::mem::take(part) {
                let halves = may_halve.then(|| self.halves(rule.clauses())).flatten();
                match halves {
                    Some(halves) => part.extend(halves),
                    None => part.push(self.extended(rule.clauses().to_vec()).unwrap_or(rule)),
                }
            }
        }
    }

    /// `None` if there is nothing to add, or no room.
    fn extended(&self, mut clauses: Vec<Clause>) -> Option<Rule> {
        let mut room = MOST_ADDED_SLOTS;
        let mut extended = None;
        for implied in self.implied(&clauses) {
            let is_within_it = |clause: &Clause| clause.iter().all(|test| implied.contains(test));
            let needed = slots(&implied);
            if needed > room || clauses.iter().any(is_within_it) {
                continue;
            }
            clauses.push(implied);
            match Rule::try_from(clauses.clone()) {
                Ok(rule) => {
                    extended = Some(rule);
                    room -= needed;
                }
                Err(_) => _ = clauses.pop(),
            }
        }
        extended
    }

    /// Two rules in place of one that has no room for a short clause.
    fn halves(&self, clauses: &[Clause]) -> Option<Vec<Rule>> {
        let mut short = self.implied(clauses);
        short.retain(|clause| clause.len() <= SHARED_CUTS && !has_an_interval(clause));
        if Rule::try_from([clauses, &short].concat()).is_ok() {
            return None;
        }
        let numbered = clauses.iter().enumerate();
        let (at, longest) = numbered.max_by_key(|(_, clause)| clause.len())?;
        if longest.len() < 2 * short.iter().map(Vec::len).sum::<usize>() {
            return None;
        }
        let half = |tests: &[Test]| {
            let mut clauses = clauses.to_vec();
            *clauses.get_mut(at)? = tests.to_vec();
            self.extended(clauses)
        };
        let pieces = longest.chunks(longest.len().div_ceil(2));
        pieces.map(half).collect()
    }

    /// The shortest come first.
    fn implied(&self, clauses: &[Clause]) -> Vec<Clause> {
        let Some(actions) = clauses.iter().find_map(|clause| self.actions_in(clause)) else {
            return Vec::new();
        };
        let mut implied = Vec::new();
        for clause in clauses {
            for side in [Piece::Prefix, Piece::Suffix] {
                implied.extend(self.shortened(clause, side, &actions));
            }
            implied.extend(self.as_fingerprints(clause));
            implied.extend(self.as_one_interval(clause));
        }
        implied.sort_by_key(|clause| slots(clause));
        implied
    }

    fn actions_in(&self, clause: &[Test]) -> Option<Vec<&'a Action>> {
        let action = |test: &Test| self.actions.get(&present(test)?).copied();
        clause.iter().map(action).collect()
    }

    /// For each depth, the clause with every text cut to that depth.
    fn shortened(&self, clause: &[Test], side: Piece, actions: &[&Action]) -> Vec<Clause> {
        let ladder = |test| match self.meaning(test) {
            Some(meaning) => meaning.common_cuts(side, actions),
            None => Vec::new(),
        };
        let ladders: Vec<_> = clause.iter().map(ladder).collect();
        let at_depth = |depth| {
            let mut tests = BTreeSet::new();
            for (test, ladder) in clause.iter().zip(&ladders) {
                tests.insert(ladder.get(depth).copied().map_or(*test, Test::Present));
            }
            Vec::from_iter(tests)
        };
        let deepest = ladders.iter().map(Vec::len).max().unwrap_or(0);
        (0..deepest).map(at_depth).collect()
    }

    /// An interval can be seen to lie in the gap beside another value, and an atom cannot.
    fn as_fingerprints(&self, clause: &[Test]) -> Option<Clause> {
        let interval = |test| {
            let meaning = self.meaning(test)?;
            let point = fingerprint(present(test)?);
            let tag = Tag::fingerprint(&meaning.name);
            (meaning.piece == Piece::Whole).then_some(Test::Within(tag, point, point))
        };
        clause.iter().map(interval).collect()
    }

    /// Single values of one number, as the interval from the least to the greatest.
    fn as_one_interval(&self, clause: &[Test]) -> Option<Clause> {
        self.numbers.iter().find_map(|&tag| {
            let value = |test| {
                let atom = present(test)?;
                Some(fingerprint(atom) ^ i64::MIN).filter(|value| tag.atom(*value) == atom)
            };
            let values: BTreeSet<_> = clause.iter().map(value).collect::<Option<_>>()?;
            Some(vec![Test::Within(tag, *values.first()?, *values.last()?)])
        })
    }

    fn meaning(&self, test: &Test) -> Option<&Meaning> {
        self.texts.get(&present(test)?)
    }
}

impl Meaning {
    /// From the shortest on, the cuts that a check of each of these actions has whenever it has this atom.
    fn common_cuts(&self, side: Piece, actions: &[&Action]) -> Vec<Atom> {
        let mut each = actions.iter().map(|action| self.cuts(side, action));
        let mut common = each.next().unwrap_or_default();
        for cuts in each {
            common.retain(|cut| cuts.contains(cut));
        }
        let atom = |cut| match (self.piece, side) {
            (Piece::Under, _) => atoms::is_true(&folder::under(cut)),
            (_, Piece::Prefix) => atoms::prefix(&self.name, cut),
            _ => atoms::suffix(&self.name, cut),
        };
        common.into_iter().map(atom).collect()
    }

    fn cuts<'t>(&'t self, side: Piece, action: &'t Action) -> Vec<&'t str> {
        let name = self.name.strip_prefix("input.");
        let Some(fact) = name.and_then(|name| action.facts.get(name)) else {
            return Vec::new();
        };
        let cuts = &fact.cuts;
        match (self.piece, side) {
            (Piece::Whole | Piece::Prefix | Piece::Under, Piece::Prefix) => cuts
                .prefixes_of(&self.text)
                .filter(|cut| self.is_telling(cut, cuts, action))
                .collect(),
            // No claim is about the names of files that a policy lists by their whole paths.
            (Piece::Whole, _) if action.is_on_disk(&self.name) => Vec::new(),
            (Piece::Whole | Piece::Suffix, Piece::Suffix) => cuts.suffixes_of(&self.text).collect(),
            _ => Vec::new(),
        }
    }

    /// `https:/` is not worth a slot, and nor is `/` where every path starts with it.
    fn is_telling(&self, prefix: &str, cuts: &Cuts, action: &Action) -> bool {
        let rest = self.text.strip_prefix(prefix).unwrap_or_default();
        let is_every_path = prefix == "/" && action.effect.is_none();
        !is_every_path && !rest.starts_with(cuts.separators.as_slice())
    }
}

fn present(test: &Test) -> Option<Atom> {
    match test {
        Test::Present(atom) => Some(*atom),
        _ => None,
    }
}

fn has_an_interval(clause: &[Test]) -> bool {
    clause.iter().any(|test| matches!(test, Test::Within(..)))
}

fn slots(clause: &[Test]) -> usize {
    let tests = clause.iter();
    let of_presence = tests.filter(|test| !matches!(test, Test::Within(..)));
    of_presence.count().max(1)
}
