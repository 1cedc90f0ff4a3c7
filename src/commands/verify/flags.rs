//! The flags of `verify`.

use std::path::PathBuf;

use clap::Args;

use crate::commands::flags::{Format, SampleFlags, TrustFlags};

#[derive(Args)]
pub(crate) struct VerifyFlags {
    #[command(flatten)]
    pub(super) trust: TrustFlags,
    /// A receipt, an MCP result that holds one, or JSON Lines of either; - is standard input
    #[arg(required_unless_present = "ledger", conflicts_with = "ledger")]
    pub(super) file: Option<PathBuf>,
    /// An exported ledger; - is standard input
    #[arg(long, value_name = "FILE")]
    pub(super) ledger: Option<PathBuf>,
    /// A checkpoint that you kept: the ledger must extend it
    #[arg(long, value_name = "CHECKPOINT", requires = "ledger")]
    pub(super) since: Vec<PathBuf>,
    /// One or more openings, to be checked against their receipts or entries
    #[arg(long, value_name = "FILE")]
    pub(super) opening: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) sample: SampleFlags,
    /// Also write the findings as one HTML page
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
    #[command(flatten)]
    pub(super) format: Format,
}
