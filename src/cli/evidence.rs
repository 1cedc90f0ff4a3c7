//! The flags of `verify` and `ledger`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp};
use zkmcp_directory::config::duration;
use zkmcp_facts::Digest;
use zkmcp_receipt::{Outcome, Pins};

use super::Format;
use crate::commands::values::*;

#[derive(Args)]
pub(crate) struct Trust {
    /// The card
    #[arg(long)]
    pub(crate) card: PathBuf,
    /// The owner's fingerprint, as you got it some other way than from the card
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    pub(crate) owner: Option<Digest>,
    /// The verifying key's fingerprint, likewise; give it once for each key that you accept
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    pub(crate) keys: Vec<Digest>,
}

impl Trust {
    pub(crate) fn pins(&self) -> Pins {
        Pins { owner: self.owner, keys: self.keys.clone() }
    }
}

#[derive(Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    pub(crate) trust: Trust,
    /// A receipt, an MCP result that holds one, or JSON Lines of either; - is standard input
    #[arg(required_unless_present = "ledger", conflicts_with = "ledger")]
    pub(crate) file: Option<PathBuf>,
    /// An exported ledger; - is standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) ledger: Option<PathBuf>,
    /// A checkpoint that you kept: the ledger must extend it
    #[arg(long, value_name = "CHECKPOINT", requires = "ledger")]
    pub(crate) since: Vec<PathBuf>,
    /// One or more openings, to be checked against their receipts or entries
    #[arg(long, value_name = "FILE")]
    pub(crate) opening: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) sample: Sample,
    /// Also write the findings as one HTML page
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct Sample {
    /// The size of a sample of openings
    #[arg(long, value_name = "N", requires_all = ["seed", "checkpoint"], value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub(crate) sample: Option<u32>,
    /// Any text that the auditor chose after they had the checkpoint
    #[arg(long, value_name = "S", requires = "sample")]
    pub(crate) seed: Option<String>,
    /// The checkpoint whose decisions the sample is drawn from
    #[arg(long, value_name = "FILE", requires = "sample")]
    pub(crate) checkpoint: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Ledger {
    /// List all that was done other than deciding calls: pins, scans, secrets, servers' requests
    Notices {
        /// Only this agent's
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Only this server's
        #[arg(long, value_name = "NAME")]
        server: Option<String>,
        /// From this time on, or an age such as 7d
        #[arg(long, value_name = "TIME", value_parser = time)]
        since: Option<Timestamp>,
        /// Only the latest so many
        #[arg(long, value_name = "N")]
        last: Option<u32>,
        #[command(flatten)]
        format: Format,
    },
    /// List decisions, oldest first
    List {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        format: Format,
    },
    /// Write the whole log, with a final checkpoint, as JSON Lines
    Export,
    /// Write a signed checkpoint, for an auditor or a witness to keep
    Checkpoint(Format),
    /// Write one decision's opening, or those of a sample; they hold the calls' arguments
    Disclose {
        /// The decision's nullifier, or its first digits
        #[arg(required_unless_present = "sample", conflicts_with = "sample")]
        nullifier: Option<String>,
        #[command(flatten)]
        sample: Sample,
    },
    /// Write an allowed call's receipt
    Receipt {
        /// The decision's nullifier, or its first digits
        nullifier: String,
    },
    /// Move the ledger from its SQLite file to the PostgreSQL database of `ledger.url`; checkpoints stay valid
    Move,
    /// Go on after the ledger, or its end, was lost: what was spent there is forgotten, and the log says so
    BeginAgain,
    /// Erase old openings and give their space back; the log still verifies
    Prune {
        /// Such as 90d or 12h
        #[arg(long, value_name = "DURATION", value_parser = duration)]
        older_than: SignedDuration,
        /// Rewrite a large ledger of version 0.1.0, so that it can shrink; calls are refused meanwhile
        #[arg(long)]
        rewrite: bool,
        #[command(flatten)]
        format: Format,
    },
}

/// Which decisions.
#[derive(Args)]
pub(crate) struct Which {
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// Only on this server
    #[arg(long, value_name = "NAME")]
    pub(crate) server: Option<String>,
    /// Only on this tool, prompt or URI
    #[arg(long)]
    pub(crate) tool: Option<String>,
    /// Only allowed, denied, held, approved or unenforced ones
    #[arg(long, value_parser = word::<Outcome>)]
    pub(crate) outcome: Option<Outcome>,
    /// From this time on: 2026-12-25T09:00:00Z, a date in UTC, or an age such as 7d
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) until: Option<Timestamp>,
    /// Only the latest N
    #[arg(long, value_name = "N")]
    pub(crate) last: Option<u32>,
}
