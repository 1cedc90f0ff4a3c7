//! A policy's rules, and the salted tree that commits to them.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Atom, Check, Element, Rule, Salt, Tag, Test, Tree, Witness};
use zkmcp_facts::format_version;

use crate::problem::Problem;

/// The rules of each part.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rules(pub(crate) Vec<Vec<Rule>>);

impl Rules {
    pub fn parts(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub fn allows(&self, check: &Check) -> bool {
        self.holding(check).is_some()
    }

    /// For each part, the first rule that holds and the index of its leaf.
    fn holding(&self, check: &Check) -> Option<Vec<(usize, &Rule)>> {
        let mut first_leaf = 0;
        let mut holding = Vec::new();
        for rules in &self.0 {
            let (at, rule) = rules
                .iter()
                .enumerate()
                .find(|(_, rule)| rule.holds(check))?;
            holding.push((first_leaf + at, rule));
            first_leaf += rules.len();
        }
        Some(holding)
    }
}

/// The atoms in the rules that do not depend on a call's arguments or its moment.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Identities {
    /// Of actions, agents and groups.
    pub(crate) callers: BTreeSet<Atom>,
    /// Of the fact `name`, which under `*` is the name that was called.
    pub(crate) names: BTreeSet<Atom>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    seed: Salt,
    rules: Rules,
    identities: Identities,
    /// Kept so that a prover starts without hashing every rule. A wrong one only spoils proofs.
    leaves: Vec<Element>,
}

/// What a prover holds. Whoever has it has the policy.
pub struct Committed {
    stored: Stored,
    tree: Tree,
}

impl Committed {
    /// Commits with fresh salts, so two roots of one policy are unrelated.
    pub fn new(rules: Rules, identities: Identities) -> Result<Self, Problem> {
        let seed = Salt::random();
        let placed: Vec<_> = (1..)
            .zip(&rules.0)
            .flat_map(|(part, rules)| rules.iter().map(move |rule| (part, rule)))
            .collect();
        let leaves = placed
            .par_iter()
            .enumerate()
            .map(|(at, (part, rule))| rule.leaf(*part, seed.derive("rule-salt", at)))
            .collect();
        Self::plant(Stored {
            version: 1,
            seed,
            rules,
            identities,
            leaves,
        })
    }

    fn plant(stored: Stored) -> Result<Self, Problem> {
        let tree = Tree::new(&stored.leaves, stored.seed.derive("unused-leaf", 0))
            .map_err(|error| Problem::new(error.to_string(), None))?;
        Ok(Self { stored, tree })
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.stored)
    }

    /// The error quotes nothing of `text`, which is secret.
    pub fn from_json(text: &str) -> Result<Self, Problem> {
        let unreadable = || {
            Problem::new(
                "it is damaged, or not compiled rules of format version 1",
                None,
            )
        };
        match format_version::<u32>(text).map_err(|_| unreadable())? {
            1 => Self::plant(serde_json::from_str(text).map_err(|_| unreadable())?),
            _ => Err(unreadable()),
        }
    }

    pub fn root(&self) -> Element {
        self.tree.root()
    }

    pub fn rules(&self) -> &Rules {
        &self.stored.rules
    }

    /// False only if no arguments and no context would do. `known` has the atoms of the action, the agent
    /// and its groups, and with `named` that of the name too.
    pub fn might_allow(&self, known: &Check, named: bool) -> bool {
        let Stored {
            rules, identities, ..
        } = &self.stored;
        let agent = Tag::fingerprint("agent");
        let is_known = |test: &Test| match test {
            Test::Present(atom) | Test::Absent(atom) => {
                identities.callers.contains(atom) || named && identities.names.contains(atom)
            }
            Test::Within(tag, ..) => *tag == agent,
        };
        rules
            .0
            .iter()
            .all(|part| part.iter().any(|rule| rule.might_hold(known, is_known)))
    }

    /// One witness for each part, or `None` if the policy does not allow the check.
    pub fn witnesses(&self, check: &Check, facts_salt: Element) -> Option<Vec<Witness>> {
        let witness = |(leaf, rule): (usize, &Rule)| Witness {
            check: check.clone(),
            facts_salt,
            rule: rule.clone(),
            rule_salt: self.stored.seed.derive("rule-salt", leaf),
            path: self.tree.path(leaf),
        };
        Some(
            self.stored
                .rules
                .holding(check)?
                .into_iter()
                .map(witness)
                .collect(),
        )
    }
}
