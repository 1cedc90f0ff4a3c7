//! A policy's rules, and the salted tree that commits to them.

use std::{borrow::Cow, collections::BTreeSet};

use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Atom, Check, Digest, Element, Rule, Salt, Tag, Test, Witness};
use zkmcp_facts::format_version;

use crate::{
    compiler::Compiler,
    planting::{Filler, Planted, padding, rule_salt},
    problem::Problem,
    reasons::Reasons,
};

/// The rules of each part.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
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

    /// The root of the tree that has these rules, and nothing else that a call could be proved by.
    pub fn root(&self, filler: Filler, seed: &Salt) -> Result<Element, Problem> {
        let leaves = filler.leaves(&self.0, seed)?;
        Ok(filler.plant(&leaves, seed)?.tree.root())
    }

    /// For each part, the first rule that holds and its index among all the rules.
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
    /// In version 1 the filler is seeded, and from version 2 it is zero.
    version: u32,
    /// Version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compiler: Option<Compiler>,
    seed: Salt,
    rules: Rules,
    identities: Identities,
    #[serde(default, skip_serializing_if = "Reasons::is_empty")]
    reasons: Reasons,
    /// Kept so that a prover starts without hashing every rule. A wrong one only spoils proofs.
    leaves: Vec<Element>,
}

impl Stored {
    fn filler(&self) -> Filler {
        match self.version {
            1 => Filler::Seeded,
            _ => Filler::Zero,
        }
    }
}

/// A leaf, and what hashes to it.
pub struct OpenLeaf<'a> {
    pub leaf: Element,
    pub part: u32,
    pub rule: Cow<'a, Rule>,
    pub salt: Element,
}

/// What a prover holds. Whoever has it has the policy.
pub struct Committed {
    stored: Stored,
    planted: Planted,
}

impl Committed {
    /// Commits with fresh salts, so two roots of one policy are unrelated.
    pub fn new(rules: Rules, identities: Identities) -> Result<Self, Problem> {
        Self::seeded(rules, identities, Salt::random())
    }

    /// Commits with salts that everybody knows, so the same rules always have the same root.
    pub fn public(rules: Rules) -> Result<Self, Problem> {
        let seed = serde_json::to_value(Digest([0; 32]))
            .and_then(serde_json::from_value)
            .map_err(|error| Problem::new(error.to_string(), None))?;
        Self::seeded(rules, Identities::default(), seed)
    }

    fn seeded(rules: Rules, identities: Identities, seed: Salt) -> Result<Self, Problem> {
        let leaves = Filler::Zero.leaves(&rules.0, &seed)?;
        Self::plant(Stored {
            version: 2,
            compiler: Some(Compiler::LATEST),
            seed,
            rules,
            identities,
            reasons: Reasons::default(),
            leaves,
        })
    }

    fn plant(stored: Stored) -> Result<Self, Problem> {
        let planted = stored.filler().plant(&stored.leaves, &stored.seed)?;
        Ok(Self { stored, planted })
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.stored)
    }

    /// The error quotes nothing of `text`, which is secret.
    pub fn from_json(text: &str) -> Result<Self, Problem> {
        let unreadable = || {
            Problem::new(
                "it is damaged, or not compiled rules of format version 1 or 2",
                None,
            )
        };
        match format_version::<u32>(text).map_err(|_| unreadable())? {
            1 | 2 => Self::plant(serde_json::from_str(text).map_err(|_| unreadable())?),
            _ => Err(unreadable()),
        }
    }

    pub fn root(&self) -> Element {
        self.planted.tree.root()
    }

    /// Every salt of the tree is derived from it.
    pub fn seed(&self) -> &Salt {
        &self.stored.seed
    }

    pub fn filler(&self) -> Filler {
        self.stored.filler()
    }

    /// The versions of the compiler that may have made the rules, oldest first.
    pub fn compilers(&self) -> Vec<Compiler> {
        match self.stored.compiler {
            Some(compiler) => vec![compiler],
            None => vec![Compiler::First, Compiler::Second],
        }
    }

    /// They change neither the rules nor the root.
    pub fn with_reasons(mut self, reasons: Reasons) -> Self {
        self.stored.reasons = reasons;
        self
    }

    pub fn reasons(&self) -> &Reasons {
        &self.stored.reasons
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
        let witness = |(index, rule)| self.witness(index, rule, check, facts_salt);
        Some(
            self.stored
                .rules
                .holding(check)?
                .into_iter()
                .map(witness)
                .collect(),
        )
    }

    /// In the order of the tree, whose other leaves are 0. `None` if its filler is not.
    pub fn open_leaves(&self) -> Option<Vec<OpenLeaf<'_>>> {
        if self.filler() != Filler::Zero {
            return None;
        }
        let mut placed = Vec::new();
        for (part, rules) in (1..).zip(&self.stored.rules.0) {
            placed.extend(rules.iter().map(|rule| (part, Cow::Borrowed(rule))));
        }
        placed.resize(self.stored.leaves.len(), (1, Cow::Owned(padding().ok()?)));
        let mut leaves = Vec::new();
        for (index, (&leaf, (part, rule))) in self.stored.leaves.iter().zip(placed).enumerate() {
            leaves.push(OpenLeaf {
                leaf,
                part,
                rule,
                salt: rule_salt(&self.stored.seed, index),
            });
        }
        leaves.sort_by_key(|open| open.leaf);
        Some(leaves)
    }

    /// Each rule's part and its witness on an empty check, whether or not the rule holds on that.
    pub fn blank_witnesses(&self) -> impl Iterator<Item = (u32, Witness)> {
        let placed = (1..)
            .zip(&self.stored.rules.0)
            .flat_map(|(part, rules)| rules.iter().map(move |rule| (part, rule)));
        placed.enumerate().map(|(index, (part, rule))| {
            let no_salt = Element(Default::default());
            (part, self.witness(index, rule, &Check::default(), no_salt))
        })
    }

    fn witness(&self, index: usize, rule: &Rule, check: &Check, facts_salt: Element) -> Witness {
        // Leaves that were damaged only spoil the proof.
        let place = self.planted.places.get(index).copied().unwrap_or(index);
        Witness {
            check: check.clone(),
            facts_salt,
            rule: rule.clone(),
            rule_salt: rule_salt(&self.stored.seed, index),
            path: self.planted.tree.path(place),
        }
    }
}
