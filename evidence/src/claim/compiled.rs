//! A claim's trees, which the operator and the auditor each build for themselves.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_circuits::Digest;
use zkmcp_facts::{Normalizer, Shown};
use zkmcp_policy::{ClaimRules, Committed, Compiler, Problem, STACK_BYTES};
use zkmcp_receipt::SaltedNormalizer;

/// The most different ones. A card that changes only rules, keys or approvers adds none.
const MAX_NORMALIZERS: usize = 1000;

/// A claim's source, with the same line ends however it was saved.
pub struct ClaimSource(String);

impl ClaimSource {
    pub fn new(text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self(text.replace("\r\n", "\n").replace('\r', "\n"))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Mail and editors add and drop blank space. Where it matters, as in a string, it changes a root.
    pub(crate) fn without_blank_space(&self) -> String {
        let lines = self.0.lines().map(str::trim_ascii);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        lines.join("\n")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CompileFault {
    /// Each points into the claim's source.
    #[error("the claim has errors")]
    Claim(Vec<Problem>),
    #[error("a card's normalizer cannot be read: {:.300}", Shown(.0))]
    Normalizer(String),
    #[error("the cards have more than {MAX_NORMALIZERS} different normalizers")]
    TooManyNormalizers,
    #[error("the compiler failed")]
    Compiler,
}

/// The claim under one normalizer.
pub struct ClaimTree {
    pub normalizer: Normalizer,
    pub rules: Committed,
    /// What the normalizer cannot settle, in words. A call that depends on it fails the claim.
    pub gaps: BTreeSet<String>,
}

pub struct CompiledClaim {
    pub id: Digest,
    pub warnings: Vec<Problem>,
    trees: Vec<ClaimTree>,
    /// For each card, the index of its tree.
    places: Vec<usize>,
}

impl CompiledClaim {
    /// `salted` has the normalizer of each card, in the ledger's order.
    pub fn new(
        compiler: Compiler,
        source: &ClaimSource,
        salted: &[SaltedNormalizer],
    ) -> Result<Self, CompileFault> {
        let (normalizers, places) = distinct(salted)?;
        let each = Vec::from_iter(&normalizers);
        let compiled = on_a_large_stack(|| ClaimRules::compile(compiler, source.text(), &each))?;
        let mut trees = Vec::new();
        for (normalizer, under) in normalizers.into_iter().zip(compiled.each) {
            let rules = Committed::public(under.rules)
                .map_err(|problem| CompileFault::Claim(vec![problem]))?;
            trees.push(ClaimTree {
                normalizer,
                rules,
                gaps: under.gaps,
            });
        }
        Ok(Self {
            id: id(compiler, source, &trees),
            warnings: compiled.warnings,
            trees,
            places,
        })
    }

    /// For the card at this place among the ledger's cards, counted from 0.
    pub fn tree(&self, card: usize) -> Option<&ClaimTree> {
        self.trees.get(*self.places.get(card)?)
    }
}

/// Each normalizer once, in the order of the last card that has it, and each card's index among them.
fn distinct(salted: &[SaltedNormalizer]) -> Result<(Vec<Normalizer>, Vec<usize>), CompileFault> {
    let mut latest_first = Vec::new();
    let mut seen = BTreeMap::new();
    let mut places = Vec::new();
    for definition in salted.iter().rev().map(SaltedNormalizer::definition) {
        let place = *seen.entry(definition).or_insert(latest_first.len());
        if place == MAX_NORMALIZERS {
            return Err(CompileFault::TooManyNormalizers);
        }
        if place == latest_first.len() {
            let normalizer = Normalizer::from_json(definition)
                .map_err(|error| CompileFault::Normalizer(error.to_string()))?;
            latest_first.push(normalizer);
        }
        places.push(place);
    }
    let count = latest_first.len();
    let places = places.iter().rev().map(|place| count - 1 - place).collect();
    latest_first.reverse();
    Ok((latest_first, places))
}

pub(crate) fn on_a_large_stack<T: Send>(
    compile: impl FnOnce() -> Result<T, Vec<Problem>> + Send,
) -> Result<T, CompileFault> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, compile)
            .map_err(|_| CompileFault::Compiler)?;
        let compiled = thread.join().map_err(|_| CompileFault::Compiler)?;
        compiled.map_err(CompileFault::Claim)
    })
}

/// The roots are taken as a set, so that a new card with the old facts leaves earlier proofs good.
fn id(compiler: Compiler, source: &ClaimSource, trees: &[ClaimTree]) -> Digest {
    let roots: BTreeSet<_> = trees
        .iter()
        .map(|tree| tree.rules.root().to_bytes())
        .collect();
    let roots = Vec::from_iter(roots);
    Digest::labelled(
        "claim",
        &[
            &u64::from(u32::from(compiler)).to_be_bytes(),
            source.without_blank_space().as_bytes(),
            roots.as_flattened(),
        ],
    )
}
