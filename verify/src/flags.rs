//! The flags of `verify`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::{
    answer::Detail,
    questions::{
        claim::ClaimFlags, guard::GuardFlags, policy::PolicyFlags, witnesses::WitnessFlags,
    },
};
use crate::shared_flags::{SampleFlags, TrustFlags};

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).multiple(true)))]
pub struct VerifyFlags {
    #[command(flatten)]
    pub(super) trust: TrustFlags,
    /// A receipt, an MCP result that holds one, or JSON Lines of either; - is standard input. With --ledger, each must be in it
    #[arg(value_name = "RECEIPTS", group = "subject")]
    pub(super) file: Option<PathBuf>,
    /// An exported ledger; - is standard input
    #[arg(long, value_name = "FILE", group = "subject")]
    pub(super) ledger: Option<PathBuf>,
    /// A checkpoint that you kept: the ledger must extend it
    #[arg(long, value_name = "CHECKPOINT", requires = "ledger")]
    pub(super) since: Vec<PathBuf>,
    /// A card whose floor you rely on: a card with another floor is a fault
    #[arg(long, value_name = "CARD")]
    pub(super) floor_of: Option<PathBuf>,
    #[command(flatten)]
    pub(super) policy: PolicyFlags,
    #[command(flatten)]
    pub(super) claim: ClaimFlags,
    #[command(flatten)]
    pub(super) guard: GuardFlags,
    #[command(flatten)]
    pub(super) witnesses: WitnessFlags,
    /// One or more openings, to be checked against their receipts or entries
    #[arg(long, value_name = "FILE")]
    pub(super) opening: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) sample: SampleFlags,
    /// Also write the findings as one HTML page
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

impl VerifyFlags {
    /// Refuses flags that make no sense together.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let streams = self.file.iter().chain(&self.ledger).chain(&self.opening);
        let streams = streams.chain(&self.guard.guard_log);
        if streams.filter(|path| *path == Path::new("-")).count() > 1 {
            Err("only one file can come from standard input")
        } else if self.sample.sample.is_some() && self.ledger.is_none() {
            Err("a sample is checked against a ledger: give --ledger")
        } else if !self.opening.is_empty() && self.ledger.is_none() && self.file.is_none() {
            Err("an opening is checked against its receipt or a ledger: give one of them")
        } else {
            Ok(())
        }
    }

    /// The file of receipts, if they are to be held against a ledger.
    pub(super) fn held_receipts(&self) -> Option<&Path> {
        self.file.as_deref().filter(|_| self.ledger.is_some())
    }

    /// What was given, for the report to name. A question names its own files.
    pub(super) fn files(&self) -> Vec<Detail> {
        let given = [
            ("Card", std::slice::from_ref(&self.trust.card)),
            ("Ledger", self.ledger.as_slice()),
            ("Receipts", self.file.as_slice()),
            ("Kept checkpoint", &self.since),
            ("Guard's log", &self.guard.guard_log),
            ("Openings", &self.opening),
            ("Sample's checkpoint", self.sample.checkpoint.as_slice()),
        ];
        let mut details = Vec::new();
        for (label, paths) in given {
            details.extend(paths.iter().map(|path| match path.to_str() {
                Some("-") => Detail::labelled(label, "standard input"),
                _ => Detail::labelled(label, path.display()),
            }));
        }
        if let Some(seed) = &self.sample.seed {
            details.push(Detail::labelled(
                "Sample's seed",
                format_args!("\"{seed}\""),
            ));
        }
        details
    }
}
