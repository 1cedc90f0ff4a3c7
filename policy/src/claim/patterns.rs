//! A claim's patterns, in terms of the atoms that a normalizer emits.
//!
//! A policy discloses the patterns that it needs, and a claim comes too late for that. It has only
//! the cuts, and one atom for each set of patterns that the policy of the time disclosed. Any other
//! atom is never present, so a forbid that tested it would always pass.

use std::collections::BTreeMap;

use zkmcp_facts::{Action, Condition, Form, Normalizer, Pattern};

use crate::{lower::hidden, reasoning::is_within};

/// How well a normalizer's atoms tell whether a pattern matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Emitted {
    Exactly,
    /// It shares its atom with patterns that the claim does not have.
    AmongOthers,
    Never,
}

/// The atoms of the checks of one action, in one form.
pub(super) struct Emitter<'a> {
    pub(super) normalizer: &'a Normalizer,
    pub(super) action: &'a Action,
    pub(super) form: Form,
}

impl<'a> Emitter<'a> {
    /// It holds only if `condition` does, which must have no negation but of a test.
    pub(super) fn surely(&self, condition: &Condition) -> Condition {
        match condition {
            Condition::All(parts) => {
                Condition::join(true, parts.iter().map(|part| self.surely(part)))
            }
            Condition::Any(parts) => self.surely_any(parts),
            Condition::Like { .. } => self.surely_any(std::slice::from_ref(condition)),
            Condition::Not(test) => match &**test {
                Condition::Like { name, patterns } => {
                    let each = patterns.iter().map(|pattern| self.rules_out(name, pattern));
                    Condition::join(true, each)
                }
                Condition::OneOf { name, values } if self.form.folder => {
                    self.rules_out_texts(name, values)
                }
                _ => condition.clone(),
            },
            _ => condition.clone(),
        }
    }

    /// Of one of the patterns that a condition has for this fact.
    pub(super) fn emits(&self, name: &str, pattern: &Pattern, all: &[&Pattern]) -> Emitted {
        if self.is_a_cut(name, pattern) {
            return Emitted::Exactly;
        }
        let is_the_same = |other: &Pattern| {
            self.is_within(name, pattern, other) && self.is_within(name, other, pattern)
        };
        let own: Vec<_> = self
            .sets(name)
            .filter(|set| set.iter().any(is_the_same))
            .collect();
        if own.is_empty() {
            Emitted::Never
        } else if own.iter().any(|set| self.implies(name, set, all)) {
            Emitted::Exactly
        } else {
            Emitted::AmongOthers
        }
    }

    /// Patterns that are alternatives may together be what one atom stands for.
    fn surely_any(&self, parts: &[Condition]) -> Condition {
        let mut alternatives = BTreeMap::<_, Vec<_>>::new();
        let mut ways = Vec::new();
        for part in parts {
            match part {
                Condition::Like { name, patterns } => {
                    alternatives.entry(name).or_default().extend(patterns);
                }
                other => ways.push(self.surely(other)),
            }
        }
        for (name, patterns) in alternatives {
            let cuts: Vec<_> = patterns
                .iter()
                .filter(|pattern| self.is_a_cut(name, pattern))
                .collect();
            ways.extend(cuts.iter().map(|cut| like(name, &[(**cut).clone()])));
            if self.form.folder || cuts.len() < patterns.len() {
                let implying = self
                    .sets(name)
                    .filter(|set| self.implies(name, set, &patterns));
                ways.extend(implying.map(|set| like(name, set)));
            }
        }
        Condition::join(false, ways)
    }

    fn rules_out(&self, name: &str, pattern: &Pattern) -> Condition {
        let is_a_cut = self.is_a_cut(name, pattern);
        let mut ways = Vec::new();
        if is_a_cut {
            ways.push(like(name, std::slice::from_ref(pattern)).negated());
        }
        // A folder's check has no cuts of its paths, but they all match the same disclosed sets.
        if self.form.folder || !is_a_cut {
            ways.extend(self.lacks_a_wider_set(name, pattern));
        }
        Condition::join(false, ways)
    }

    fn rules_out_texts(&self, name: &str, texts: &[String]) -> Condition {
        let is_none_of = |values| {
            let name = name.into();
            Condition::OneOf { name, values }.negated()
        };
        let mut needed = Vec::new();
        let mut others = Vec::new();
        for text in texts {
            let mut ways = self.lacks_a_wider_set(name, &Pattern(vec![text.clone()]));
            if ways.is_empty() {
                others.push(text.clone());
            } else {
                ways.push(is_none_of(vec![text.clone()]));
                needed.push(Condition::join(false, ways));
            }
        }
        if !others.is_empty() {
            needed.push(is_none_of(others));
        }
        Condition::join(true, needed)
    }

    /// For each disclosed set that matches all that the pattern does, that its atom is absent.
    fn lacks_a_wider_set(&self, name: &str, pattern: &Pattern) -> Vec<Condition> {
        self.sets(name)
            .filter(|set| set.iter().any(|wide| self.is_within(name, pattern, wide)))
            .map(|set| like(name, set).negated())
            .collect()
    }

    /// Whether a text that matches one of `set` always matches one of `patterns`.
    fn implies(&self, name: &str, set: &[Pattern], patterns: &[&Pattern]) -> bool {
        set.iter().all(|narrow| {
            let mut each = patterns.iter();
            each.any(|wide| self.is_within(name, narrow, wide))
        })
    }

    fn is_within(&self, name: &str, narrow: &Pattern, wide: &Pattern) -> bool {
        if self.form.caseless && self.action.is_on_disk(name) {
            return is_within(&narrow.folded(), &wide.folded());
        }
        is_within(narrow, wide)
    }

    fn is_a_cut(&self, name: &str, pattern: &Pattern) -> bool {
        hidden(self.action, name, std::slice::from_ref(pattern)).is_some()
    }

    fn sets(&self, name: &str) -> impl Iterator<Item = &'a Vec<Pattern>> {
        let of_action = self.normalizer.disclosed().get(&self.action.key());
        let of_fact = of_action.and_then(|facts| facts.get(name.strip_prefix("input.")?));
        of_fact.into_iter().flatten()
    }
}

fn like(name: &str, patterns: &[Pattern]) -> Condition {
    Condition::Like {
        name: name.into(),
        patterns: patterns.to_vec(),
    }
}
