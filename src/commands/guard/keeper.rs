//! What a guard's keeper runs beside it: `zkmcp guard export` and `zkmcp guard fingerprint`.

use std::{
    io::{BufWriter, stdout},
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand};
use zkmcp_directory::{At, OperatorError};
use zkmcp_ledger::GuardState;

use crate::{
    commands::{exit::Exit, values::server_name},
    terminal::output::{note, say},
};

#[derive(Subcommand)]
pub(super) enum KeeperCommand {
    /// Write the guard's log of the calls that it ran, with a final checkpoint, as JSON Lines
    Export(StateFlags),
    /// Print the fingerprint of the guard's key, which an auditor gives `verify --guard`
    Fingerprint(StateFlags),
}

#[derive(Args)]
pub(super) struct StateFlags {
    /// The card that the guard is started with
    #[arg(long, required_unless_present = "state")]
    card: Option<PathBuf>,
    /// The name that the guard is started with
    #[arg(long, value_name = "NAME", value_parser = server_name, required_unless_present = "state")]
    server: Option<String>,
    /// The guard's state, if it is started with one [default: state/guard-NAME.sqlite beside the card]
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

pub(super) fn default_state(card: &Path, server: &str) -> PathBuf {
    card.with_file_name("state")
        .join(format!("guard-{server}.sqlite"))
}

impl StateFlags {
    fn open(&self) -> Result<GuardState, OperatorError> {
        let path = match (&self.state, &self.card, &self.server) {
            (Some(state), ..) => state.clone(),
            (None, Some(card), Some(server)) => default_state(card, server),
            _ => return Err(OperatorError::wrong("give --card and --server, or --state")),
        };
        GuardState::open(&path).at(&path)
    }
}

pub(super) fn run(command: &KeeperCommand) -> Exit {
    match command {
        KeeperCommand::Export(flags) => {
            let state = flags.open()?;
            state.export(&mut BufWriter::new(stdout().lock()))?;
            note(format_args!(
                "zkmcp: the guard's fingerprint is {}. Give it to the auditor yourself, and not through the \
                 gateway's operator.",
                state.fingerprint()
            ));
        }
        KeeperCommand::Fingerprint(flags) => say(flags.open()?.fingerprint()),
    }
    Ok(0)
}
