//! The `zkmcp-verify` command.

use clap::Parser;
use zkmcp_verify::{VerifyFlags, terminal::note};

/// Checks zkMCP's receipts, openings or an exported ledger, offline. It is `zkmcp verify`, without the gateway.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 if nothing is invalid; 1 if something is; \
                  2 for a wrong call or a file that cannot be read."
)]
struct Cli {
    #[command(flatten)]
    flags: VerifyFlags,
}

fn main() {
    let status = zkmcp_verify::run(&Cli::parse().flags).unwrap_or_else(|error| {
        note(format_args!("zkmcp-verify: {error}"));
        2
    });
    std::process::exit(status);
}
