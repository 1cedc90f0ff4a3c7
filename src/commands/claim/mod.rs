//! `zkmcp claim`: proving that every allowed call kept to an auditor's rule, or that every call will.

mod attest;
mod earlier;
mod history;
mod proving;
mod summary;

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use clap::{Args, Subcommand};
use zkmcp_directory::{
    Directory, Gravity, LongWork, Narrator, OperatorError,
    config::Config,
    keys,
    policy::{claims::read_claim, sources::SourceFile},
};
use zkmcp_evidence::{ClaimHeader, ClaimSource, Claimed, CompileFault, CompiledClaim};
use zkmcp_ledger::Reader;
use zkmcp_policy::Compiler;
use zkmcp_receipt::Verifier;

use self::{
    attest::AttestFlags, earlier::Earlier, history::History, proving::Proving, summary::Summary,
};
use crate::{
    commands::exit::{Exit, answer},
    terminal::output::{Terminal, note},
};

#[derive(Subcommand)]
pub(crate) enum ClaimCommand {
    /// Write a proof that each allowed call satisfies a Cedar policy, and open none of them
    ///
    /// If it is interrupted, run it again and it goes on where it was. If some call fails the claim
    /// or was pruned, it still writes the whole proof, and exits with 1.
    Prove(ProveFlags),
    /// Write a proof that the card in force can never allow a call against a Cedar policy, and show no rule
    ///
    /// If it cannot be attested, it says why, writes nothing, and exits with 1.
    Attest(AttestFlags),
}

#[derive(Args)]
pub(crate) struct ProveFlags {
    /// The auditor's claim, a whole Cedar policy
    #[arg(required_unless_present = "own_policy")]
    claim: Option<PathBuf>,
    /// In place of a claim, prove each call again under its own card's policy, with the latest keys
    #[arg(long, conflicts_with = "claim")]
    own_policy: bool,
    /// An earlier proof of this claim, whole or cut; only the calls that it lacks are proved
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

pub(crate) fn run(directory: &Directory, command: ClaimCommand) -> Exit {
    match command {
        ClaimCommand::Prove(flags) => prove(directory, flags),
        ClaimCommand::Attest(flags) => attest::run(directory, flags),
    }
}

fn prove(directory: &Directory, flags: ProveFlags) -> Exit {
    let config = Config::load(directory)?;
    let source = flags.claim.map(read_claim).transpose()?;
    let reader = Reader::open(&config.ledger()?)?;
    let history = History::read(directory, &reader)?;
    let (claimed, normalizers) = match &source {
        Some(file) => (compile(file, &history)?, history.normalizers()),
        None => (Claimed::OwnPolicy, Vec::new()),
    };
    let header = ClaimHeader::new(
        claimed.id(),
        history.signed_checkpoint.clone(),
        history.verifying_key(directory)?,
        normalizers,
    );
    let engine = keys::open_engine(
        directory,
        &config.state_dir(),
        keys::kernel()?,
        header.verifying_key.fingerprint(),
        &Terminal.begin(LongWork::BuildingTables),
    )?;
    let earlier = Earlier::open(&config.state_dir(), &header, flags.resume.as_deref())?;
    let proving = Proving {
        directory,
        history: &history,
        claimed: &claimed,
        engine,
        verifier: Verifier::new(&header.verifying_key).map_err(OperatorError::wrong)?,
    };

    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(out, "{}", header.to_json().map_err(OperatorError::wrong)?)?;
    out.flush()?;
    let mut summary = Summary::begin(&history);
    proving.run(reader, earlier, &mut out, &mut summary)?;
    answer(summary.tell(&history, &claimed))
}

fn compile(file: &SourceFile, history: &History) -> Result<Claimed, OperatorError> {
    let source = ClaimSource::new(&file.text);
    match CompiledClaim::new(Compiler::LATEST, &source, &history.normalizers()) {
        Ok(claim) => {
            let warnings = file.remarks(Gravity::Warning, &claim.warnings);
            warnings.into_iter().for_each(note);
            Ok(Claimed::Cedar(claim))
        }
        Err(CompileFault::Claim(problems)) => {
            let errors = file.remarks(Gravity::Error, &problems);
            errors.into_iter().for_each(note);
            let why = "the claim cannot be proved for this ledger, and nothing was written. A claim \
                       can ask only what the ledger's cards recorded, so a change to facts.toml \
                       helps only for later calls";
            Err(OperatorError::No(why.into()))
        }
        Err(other) => Err(OperatorError::wrong(other)),
    }
}
