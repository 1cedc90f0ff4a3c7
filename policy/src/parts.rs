//! Spreading a policy over parts.
//!
//! A policy is a conjunction, and each part takes some of its operands. That is sound because all
//! parts are proved on one facts commitment. An alternative is never cut in two: `(a ∧ b) ∨ c`
//! becomes `(a ∨ c) ∧ (b ∨ c)`, so that no half of one permit can pair with a half of another.

use std::collections::BTreeMap;

use zkmcp_circuits::{MAX_CHECKS, MAX_INTERVALS, MAX_LEAVES, MAX_PARTS, MAX_SLOTS, Rule, Tag};
use zkmcp_facts::{Shown, atoms};

use crate::{committed::Rules, cover::cover, formula::Formula, leaf::Leaf, problem::Problem};

/// A part costs a proof in every call, and a rule only a leaf. So operands share a part even if that
/// takes this many rules; the smaller figures are tried if the tree overflows.
const RULES_WORTH_A_PART: [usize; 3] = [4096, 256, 16];

/// Leaves visited in one try at a part, and in all tries for one set of actions.
const WORK_FOR_A_TRY: usize = 3_000_000;
const WORK_FOR_ACTIONS: usize = 15_000_000;

/// Each distinct formula, with the keys of the actions that it is the policy of.
pub(crate) type Formulas = BTreeMap<Formula, Vec<String>>;

/// The rules of some actions.
struct Spread {
    parts: Vec<Vec<Rule>>,
    /// Every action needs a rule in every part: where it has nothing to say, one that only names it.
    unconditional: Vec<Rule>,
}

impl Spread {
    /// `None` if it does not fit.
    fn new(formula: &Formula, keys: &[String], most: usize) -> Option<Self> {
        let actions = Formula::leaf(Leaf::text(
            Tag::fingerprint("action"),
            keys.iter().map(|key| atoms::action(key)),
            true,
        ));
        let mut spreader = Spreader {
            actions,
            most,
            work: WORK_FOR_ACTIONS,
        };
        Some(Self {
            unconditional: spreader.try_part(&[])?,
            parts: spreader.spread(formula)?,
        })
    }

    fn part(&self, at: usize) -> &[Rule] {
        self.parts.get(at).unwrap_or(&self.unconditional)
    }
}

fn allowing(policies: &Formulas) -> impl Iterator<Item = (&Formula, &Vec<String>)> {
    policies
        .iter()
        .filter(|(formula, _)| **formula != Formula::constant(false))
}

pub(crate) fn rules(policies: &Formulas) -> Result<Rules, Problem> {
    for most in RULES_WORTH_A_PART {
        let mut each = Vec::new();
        for (formula, keys) in allowing(policies) {
            each.push(Spread::new(formula, keys, most).ok_or_else(|| too_large(keys))?);
        }
        let counts = each.iter().map(|spread| spread.parts.len());
        let count = counts.max().unwrap_or(0).max(1);
        let part = |at| {
            each.iter()
                .flat_map(|spread| spread.part(at))
                .cloned()
                .collect()
        };
        let rules = Rules((0..count).map(part).collect());
        if rules.count() <= MAX_LEAVES {
            return Ok(rules);
        }
    }
    Err(Problem::new(format!("the policy needs more than {MAX_LEAVES} rules"), None).help(
        "a deny list takes one rule for each four entries, for each set of actions with a policy of its own",
    ))
}

/// The rules for folders only save proofs, so they never add a part, which would cost one in every
/// call. There is a warning for those that are left out.
pub(crate) fn add_if_they_fit(rules: &mut Rules, of_folders: &Formulas) -> Vec<Problem> {
    let [most, ..] = RULES_WORTH_A_PART;
    let count = rules.0.len();
    let mut left_out = Vec::new();
    for (formula, keys) in allowing(of_folders) {
        let fitting = Spread::new(formula, keys, most).filter(|spread| {
            let added: usize = (0..count).map(|at| spread.part(at).len()).sum();
            spread.parts.len() <= count && rules.count() + added <= MAX_LEAVES
        });
        let Some(spread) = fitting else {
            left_out.extend(
                keys.iter()
                    .filter_map(|key| key.strip_prefix("folder:effect:")),
            );
            continue;
        };
        for (at, part) in rules.0.iter_mut().enumerate() {
            part.extend_from_slice(spread.part(at));
        }
    }
    let warning = |key: &str| {
        let message = format!(
            "the rules that allow a whole folder do not fit for the effect {key}, \
             so each path costs a proof, and a call is refused past {MAX_CHECKS}"
        );
        Problem::new(message, None)
            .help("join forbidden patterns with `||` in one policy that is marked @disclose")
    };
    left_out.into_iter().map(warning).collect()
}

fn too_large(keys: &[String]) -> Problem {
    let message = format!(
        "the policy for {:.200} does not fit in {MAX_PARTS} parts and {MAX_LEAVES} rules",
        Shown(&keys.join(", "))
    );
    Problem::new(message, None).help(format!(
        "a rule holds {MAX_SLOTS} tests and {MAX_INTERVALS} intervals. \
         Lists of whole values are cheap, while each forbidden \
         hidden pattern takes a test, and conjunctions of alternatives multiply"
    ))
}

struct Spreader {
    actions: Formula,
    most: usize,
    work: usize,
}

impl Spreader {
    fn spread(&mut self, formula: &Formula) -> Option<Vec<Vec<Rule>>> {
        let mut pending = formula.operands(true).to_vec();
        pending.sort_by_cached_key(Formula::size);
        let mut parts = Vec::new();
        while !pending.is_empty() && parts.len() < MAX_PARTS as usize {
            match self.longest_fit(&pending) {
                Some((taken, rules)) => {
                    parts.push(rules);
                    pending.drain(..taken);
                }
                None => {
                    let halves = self.halve(pending.first()?)?;
                    pending.splice(..1, halves);
                }
            }
        }
        pending.is_empty().then_some(parts)
    }

    /// The most leading operands that fit in one part, and their rules.
    fn longest_fit(&mut self, operands: &[Formula]) -> Option<(usize, Vec<Rule>)> {
        let mut best = None;
        let mut fails = operands.len() + 1;
        let mut next = operands.len();
        loop {
            match self.try_part(operands.get(..next)?) {
                Some(rules) => best = Some((next, rules)),
                None => fails = next,
            }
            let fits = best.as_ref().map_or(0, |(fits, _)| *fits);
            if fits + 1 >= fails {
                return best;
            }
            // Doubling keeps the tries that fail small, and those are the costly ones.
            next = (2 * fits + 1).min(fits.midpoint(fails));
        }
    }

    fn try_part(&mut self, operands: &[Formula]) -> Option<Vec<Rule>> {
        let allowed = self.work.min(WORK_FOR_A_TRY);
        let mut left = allowed;
        let most = if operands.len() > 1 {
            self.most
        } else {
            MAX_LEAVES
        };
        let rules = cover(
            &Formula::join(true, operands.iter().chain([&self.actions]).cloned()),
            most,
            &mut left,
        );
        self.work -= allowed - left;
        rules
    }

    /// Two formulas whose conjunction is a disjunction that does not fit in a part.
    fn halve(&mut self, formula: &Formula) -> Option<[Formula; 2]> {
        self.work = self.work.checked_sub(formula.size())?;
        let mut alternatives = formula.operands(false).to_vec();
        alternatives.sort_by_cached_key(|alternative| std::cmp::Reverse(alternative.size()));
        let conjunctions = || {
            alternatives
                .iter()
                .enumerate()
                .filter(|(_, alternative)| matches!(alternative, Formula::All(_)))
        };
        let (at, _) = conjunctions()
            .find(|(_, alternative)| self.try_part(std::slice::from_ref(alternative)).is_none())
            .or_else(|| conjunctions().next())?;
        let mut operands = alternatives.swap_remove(at).operands(true).to_vec();
        operands.sort_by_cached_key(Formula::size);
        let fit = self.longest_fit(&operands).map_or(1, |(fit, _)| fit);
        let rest = operands.split_off(fit.min(operands.len().checked_sub(1)?));
        Some([operands, rest].map(|half| {
            Formula::join(
                false,
                alternatives
                    .iter()
                    .cloned()
                    .chain([Formula::join(true, half)]),
            )
        }))
    }
}
