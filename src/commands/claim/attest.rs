//! `zkmcp claim attest`: proving that the card in force can never allow a call against a claim.

use std::{
    fmt,
    io::{self, BufWriter},
    path::PathBuf,
    time::Instant,
};

use clap::Args;
use zkmcp_directory::{
    Advance, At, Directory, Gravity, LongWork, Narrator, OperatorError, attestation_keys, files,
    held::read_rules,
    layout,
    policy::{PolicyAtIssue, claims, on_large_stack, sources::SourceFile},
    words::counted,
};
use zkmcp_evidence::{
    Attesting, AttestingError, AttestingKeys, ClaimSource, CompileFault, LoweredClaim,
};
use zkmcp_facts::Normalizer;
use zkmcp_policy::{ClaimGoals, Compiler, Goal, MAX_SOURCE_BYTES, Purpose};
use zkmcp_receipt::{Card, KeysOrigin, MAX_CARD_BYTES, SaltedNormalizer};

use super::summary::PROGRESS_EVERY;
use crate::{
    commands::exit::Exit,
    terminal::output::{Terminal, note, progress},
};

#[derive(Args)]
pub(crate) struct AttestFlags {
    /// The claim, a whole Cedar policy
    claim: PathBuf,
    /// Also copy it to claims/, so that `policy compile` refuses a policy that breaks it
    #[arg(long)]
    keep: bool,
}

pub(super) fn run(directory: &Directory, flags: AttestFlags) -> Exit {
    let file = claims::read_claim(flags.claim)?;
    let card = files::read_card(&directory.existing(layout::CARD)?)?;
    let owner = directory.secret_key(layout::OWNER_KEY)?;
    if flags.keep {
        claims::place_to_keep(directory, &file)?;
    }
    for source in directory.newer_sources() {
        note(format_args!(
            "{} is newer than the card. This is about card {}, as it was compiled.",
            source.display(),
            card.serial()
        ));
    }
    let path = directory.normalizer(card.commitment());
    let salted: SaltedNormalizer =
        serde_json::from_str(&files::read(&path, MAX_CARD_BYTES)?).at(&path)?;
    let normalizer = salted.open(&card).at(&path)?;
    let rules = read_rules(directory, &card)?;

    let claim = lower(&file, &card, &normalizer)?;
    let parts = match claim.goals.parts_in(rules.rules()) {
        Ok(parts) => parts,
        Err(unmet) => {
            let why = || why_not(directory, &card, &normalizer, &file, &claim.goals, unmet);
            return Err(OperatorError::No(on_large_stack(why)?));
        }
    };
    let attesting = Attesting::new(&card, &rules, &claim, &parts).map_err(refused)?;
    let keys = attestation_keys::open(directory, &BesideTheOutput)?;
    let keys = AttestingKeys {
        owner: &owner,
        prover: &keys.prover,
        origin: &keys.origin,
    };
    write(&attesting, parts.len(), salted, &keys).map_err(refused)?;
    tell(&card, &claim.goals, &attesting, &keys);
    if flags.keep {
        let kept = claims::keep(directory, &file)?;
        note(format_args!(
            "It is kept at {}, and `zkmcp policy compile` will refuse a policy that breaks it.",
            kept.display()
        ));
    }
    Ok(0)
}

fn lower(
    file: &SourceFile,
    card: &Card,
    normalizer: &Normalizer,
) -> Result<LoweredClaim, OperatorError> {
    let source = ClaimSource::new(&file.text);
    match LoweredClaim::new(Compiler::LATEST, &source, card, normalizer) {
        Ok(claim) => {
            let warnings = file.remarks(Gravity::Warning, &claim.goals.warnings);
            warnings.into_iter().for_each(note);
            Ok(claim)
        }
        Err(CompileFault::Claim(problems)) => {
            let errors = file.remarks(Gravity::Error, &problems);
            errors.into_iter().for_each(note);
            let why = "the claim cannot be attested for this card, and nothing was written";
            Err(OperatorError::No(why.into()))
        }
        Err(other) => Err(OperatorError::wrong(other)),
    }
}

/// By the source that was kept when the card was made.
fn why_not(
    directory: &Directory,
    card: &Card,
    normalizer: &Normalizer,
    claim: &SourceFile,
    goals: &ClaimGoals,
    unmet: &Goal,
) -> Result<String, OperatorError> {
    let source = SourceFile::read(directory.source(card.commitment()), MAX_SOURCE_BYTES)?;
    let Ok(policy) = source.parse(normalizer, Purpose::Review) else {
        return Err("it is not the source of the card's policy").at(&source.path);
    };
    let at_issue = PolicyAtIssue {
        source: &source,
        policy: &policy,
        normalizer,
        floor: card.floor(),
        parts: card.parts(),
    };
    Ok(at_issue.shortfall(claim, goals, unmet).to_string())
}

fn refused(error: AttestingError) -> OperatorError {
    match error {
        AttestingError::SecretFiller => OperatorError::No(error.to_string()),
        other => OperatorError::wrong(other),
    }
}

fn write(
    attesting: &Attesting,
    goals: usize,
    normalizer: SaltedNormalizer,
    keys: &AttestingKeys,
) -> Result<(), AttestingError> {
    let proofs = goals * attesting.leaves();
    note(format_args!(
        "Making {}: one for each of {} leaves and {}.",
        counted(proofs, "proof"),
        attesting.leaves(),
        counted(goals, "goal")
    ));
    let bar = progress("Attesting", Some(proofs as u64));
    let mut reported = Instant::now();
    let mut advance = || {
        bar.inc(1);
        if bar.is_hidden() && reported.elapsed() > PROGRESS_EVERY {
            note(format_args!("zkmcp: {} of {proofs} proofs", bar.position()));
            reported = Instant::now();
        }
    };
    let mut out = BufWriter::new(io::stdout().lock());
    attesting.write(normalizer, keys, &mut out, &mut advance)
}

/// What the file gives away, and what it is worth.
fn tell(card: &Card, goals: &ClaimGoals, attesting: &Attesting, keys: &AttestingKeys) {
    note(format_args!(
        "Attested: card {} can never allow a call against the claim. A new card needs a new attestation.",
        card.serial()
    ));
    if goals.rests_on_the_floor {
        note("Some or all of the claim follows from the card's public floor, and needed no proof.");
    }
    note(format_args!(
        "The file holds facts.toml and the disclosed patterns, and shows that the policy has at most {} rules. \
         It holds no rule.",
        attesting.leaves()
    ));
    if attesting.selects_tests() {
        note(
            "A goal has more tests than one proof holds, so the file also shows 128 tools or texts for each \
             leaf, among which are those that its rule is about.",
        );
    }
    note(format_args!(
        "Anyone checks it with `zkmcp verify --card CARD --claim CLAIM.cedar --proof FILE`. Its keys are {}.",
        keys.prover.verifying_key().fingerprint()
    ));
    if *keys.origin == KeysOrigin::Local {
        note(
            "You made those alone, so it binds nobody who does not trust you. A ceremony mends that.",
        );
    }
}

/// Standard output is the attestation's.
struct BesideTheOutput;

impl Narrator for BesideTheOutput {
    fn say(&self, line: fmt::Arguments) {
        note(line);
    }

    fn begin(&self, work: LongWork) -> Advance {
        Terminal.begin(work)
    }
}
