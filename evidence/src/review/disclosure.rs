//! The file that opens a card's policy, and holding it against a card.

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use zkmcp_circuits::{Digest, Element, Salt};
use zkmcp_facts::{Floor, Normalizer, Shown, Stance};
use zkmcp_policy::{
    Committed, Compiler, Filler, MAX_SOURCE_BYTES, Policy, Problem, Purpose, Rules, STACK_BYTES,
};
use zkmcp_receipt::{Card, MAX_CARD_BYTES, SaltedNormalizer};

use super::{listings, printable::printable};

/// A full tree of full rules fits.
pub const MAX_DISCLOSURE_BYTES: u64 = 128 << 20;

const FORMAT: &str = "zkmcp-policy";

const MOST_WARNINGS: usize = 20;

/// Why a file is no disclosure, or not that of a card.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReviewFault {
    #[error("it is not a whole policy as `zkmcp policy disclose` writes one: {:.300}", Shown(.0))]
    Malformed(String),
    #[error(
        "it is a disclosed policy of format version {0}, which this zkmcp does not know; upgrade zkmcp"
    )]
    Version(u64),
    #[error("its facts are not the card's: it is another card's policy, or was changed")]
    OtherFacts,
    #[error("its floor is not the card's")]
    OtherFloor,
    #[error("its source does not compile: {:.300}", Shown(.0))]
    Source(String),
    #[error("its rules are not those of its source")]
    OtherRules,
    #[error("the card's facts do not test the very patterns that its source discloses")]
    OtherPatterns,
    #[error("its rules have {disclosed} parts, and the card has a call proved for {card}")]
    OtherParts { disclosed: u32, card: u32 },
    #[error(
        "its rules do not account for all that the card holds: the card has other rules, or more, \
         and a hidden rule that allows everything could not be ruled out"
    )]
    OtherRoot,
}

/// All that a card commits to of its policy. Whoever has it has the policy.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disclosure {
    format: String,
    version: u32,
    compiler: Compiler,
    source: String,
    floor: Box<RawValue>,
    normalizer: SaltedNormalizer,
    filler: Filler,
    /// Each rule's salt is derived from it, and so is the filler of an older card.
    seed: Salt,
    /// They are only compared, so that no file can make us hold more rules than a source compiles to.
    rules: Box<RawValue>,
}

/// A policy that was found to be a card's. Its texts are safe to print.
pub struct Reviewed {
    /// This very text was compiled, so it cannot mean anything else than the rules do.
    pub source: String,
    pub facts: String,
    pub floor: Option<String>,
    /// What the compiler has against the source.
    pub warnings: Vec<String>,
    pub permits: usize,
    pub forbids: usize,
    pub rules: usize,
    pub compiler: Compiler,
    pub filler: Filler,
    terms: PolicyTerms,
}

/// What on a card decides which calls can be proved.
#[derive(PartialEq)]
struct PolicyTerms {
    root: Element,
    parts: u32,
    normalizer: Digest,
    floor: Option<Floor>,
}

impl PolicyTerms {
    fn of(card: &Card) -> Self {
        Self {
            root: card.root(),
            parts: card.parts(),
            normalizer: card.normalizer(),
            floor: card.floor().cloned(),
        }
    }
}

impl Reviewed {
    /// A card that was made again for new approvers or keys has the policy of the one before it.
    pub fn covers(&self, card: &Card) -> bool {
        self.terms == PolicyTerms::of(card)
    }
}

fn malformed(why: impl ToString) -> ReviewFault {
    ReviewFault::Malformed(why.to_string())
}

impl Disclosure {
    /// It is reviewed here first, so that no auditor is sent one that fails.
    pub fn new(
        card: &Card,
        committed: &Committed,
        source: String,
        normalizer: SaltedNormalizer,
    ) -> Result<Self, ReviewFault> {
        let mut disclosure = Self {
            format: FORMAT.into(),
            version: 1,
            compiler: Compiler::LATEST,
            source,
            floor: to_raw_value(&card.floor()).map_err(malformed)?,
            normalizer,
            filler: committed.filler(),
            seed: committed.seed().clone(),
            rules: to_raw_value(committed.rules()).map_err(malformed)?,
        };
        let mut last_fault = ReviewFault::OtherRules;
        for compiler in committed.compilers() {
            disclosure.compiler = compiler;
            match disclosure.review(card) {
                Ok(_) => return Ok(disclosure),
                Err(fault) => last_fault = fault,
            }
        }
        Err(last_fault)
    }

    pub fn to_json(&self) -> Result<String, ReviewFault> {
        serde_json::to_string(self).map_err(malformed)
    }

    pub fn parse(text: &str) -> Result<Self, ReviewFault> {
        #[derive(Deserialize)]
        #[serde(expecting = "a JSON object")]
        struct Header {
            format: String,
            version: u64,
        }
        let header: Header = serde_json::from_str(text).map_err(malformed)?;
        if header.format != FORMAT {
            return Err(malformed(format!("its format is not `{FORMAT}`")));
        }
        let disclosure: Self = match header.version {
            1 => serde_json::from_str(text).map_err(malformed)?,
            other => return Err(ReviewFault::Version(other)),
        };
        if disclosure.source.len() as u64 > MAX_SOURCE_BYTES {
            let most = MAX_SOURCE_BYTES >> 20;
            return Err(malformed(format!("its source is larger than {most} MiB")));
        }
        if disclosure.floor.get().len() as u64 > MAX_CARD_BYTES {
            return Err(malformed("its floor is larger than a card can be"));
        }
        Ok(disclosure)
    }

    /// Whether it is meant for this card. Only [`Self::review`] shows that it is the card's.
    pub fn is_meant_for(&self, card: &Card) -> bool {
        self.normalizer.digest() == Ok(card.normalizer())
    }

    pub fn review(&self, card: &Card) -> Result<Reviewed, ReviewFault> {
        if !self.is_meant_for(card) {
            return Err(ReviewFault::OtherFacts);
        }
        let normalizer = self.normalizer.open(card).map_err(malformed)?;
        let floor: Option<Floor> = serde_json::from_str(self.floor.get()).map_err(malformed)?;
        if floor.as_ref() != card.floor() {
            return Err(ReviewFault::OtherFloor);
        }
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let compiling = thread.spawn_scoped(scope, || self.review_source(card, &normalizer));
            let failed = |why: &str| ReviewFault::Source(why.into());
            compiling
                .map_err(|error| failed(&error.to_string()))?
                .join()
                .map_err(|_| failed("the compiler failed"))?
        })
    }

    fn review_source(&self, card: &Card, normalizer: &Normalizer) -> Result<Reviewed, ReviewFault> {
        let source = printable(&self.source);
        let refused = |problem: &Problem| ReviewFault::Source(placed(problem, &source));
        let policy = Policy::parse_by(self.compiler, &source, normalizer, Purpose::Review)
            .map_err(|problems| problems.first().map_or(ReviewFault::OtherRules, refused))?;
        let compiled = policy.compile().map_err(|problem| refused(&problem))?;
        self.check_rules(card, &compiled.rules)?;
        // A pattern that the normalizer does not run is never present, so a forbid of it forbids nothing.
        if compiled.normalizer.disclosed() != normalizer.disclosed() {
            return Err(ReviewFault::OtherPatterns);
        }
        let warnings = policy.warnings().iter().chain(&compiled.warnings);
        Ok(Reviewed {
            facts: listings::facts(normalizer).map_err(malformed)?,
            floor: card.floor().map(listings::floor),
            warnings: warnings
                .take(MOST_WARNINGS)
                .map(|warning| placed(warning, &source))
                .collect(),
            permits: policy.count(Stance::Permit),
            forbids: policy.count(Stance::Forbid),
            rules: compiled.rules.count(),
            compiler: self.compiler,
            filler: self.filler,
            terms: PolicyTerms::of(card),
            source,
        })
    }

    fn check_rules(&self, card: &Card, rules: &Rules) -> Result<(), ReviewFault> {
        // No text in a rule has a space in it, and no object has two keys.
        let given = self.rules.get().bytes();
        let given = given.filter(|byte| !byte.is_ascii_whitespace());
        if !given.eq(serde_json::to_vec(rules).map_err(malformed)?) {
            return Err(ReviewFault::OtherRules);
        }
        if rules.root(self.filler, &self.seed) != Ok(card.root()) {
            return Err(ReviewFault::OtherRoot);
        }
        // A part that no proof is asked for restricts nothing.
        if rules.parts() != card.parts() {
            return Err(ReviewFault::OtherParts {
                disclosed: rules.parts(),
                card: card.parts(),
            });
        }
        Ok(())
    }
}

/// The message, behind the number of its line.
fn placed(problem: &Problem, source: &str) -> String {
    let message = format!("{:.300}", Shown(&problem.message));
    let before = problem.span.as_ref().and_then(|at| source.get(..at.start));
    match before {
        Some(before) => format!("line {}: {message}", 1 + before.matches('\n').count()),
        None => message,
    }
}
