//! What `wrap-config` and `unwrap-config` share: some flags, and the person at the terminal.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::Args;
use zkmcp_clients::{Consent, Frontend, ReadWords};
use zkmcp_directory::{Directory, OperatorError};

use super::policy;
use crate::{
    commands::examples::{READY_MADE, STARTER},
    terminal::output::{Terminal, diff, note},
};

#[derive(Args)]
pub(super) struct FileFlags {
    /// The file [default: the client's own, and that of the project in this folder]
    #[arg(long, value_name = "PATH")]
    pub(super) file: Option<PathBuf>,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long)]
    yes: bool,
}

impl FileFlags {
    pub(super) fn consent(&self) -> Consent {
        if self.dry_run {
            Consent::DryRun
        } else if self.yes {
            Consent::Given
        } else {
            Consent::ToBeAsked
        }
    }
}

pub(super) fn frontend(read_words: ReadWords) -> Frontend<'static> {
    Frontend {
        narrator: &Terminal,
        warn: |what| note(format_args!("zkmcp: {what}")),
        ask,
        diff,
        compile,
        read_words,
        ready_made: &READY_MADE,
        starter: &STARTER,
    }
}

/// A copy that cannot be replaced, as in a read-only directory, does not stop the command.
pub(super) fn upgrade_copy(directory: &Directory) {
    match zkmcp_clients::upgrade_copy(directory) {
        Ok(None) => {}
        Ok(Some(copy)) => note(format_args!(
            "zkmcp: {}, which clients run, is now this version; restart them",
            copy.display()
        )),
        Err(error) => note(format_args!(
            "zkmcp: the copy that clients run was not upgraded: {error}"
        )),
    }
}

fn ask(question: &str) -> Result<(), OperatorError> {
    if !io::stdin().is_terminal() {
        let why = "nothing was written: there is no terminal to ask at, so give --yes";
        return Err(OperatorError::wrong(why));
    }
    note(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(OperatorError::No("nothing was written".into())),
    }
}

fn compile(directory: &Directory) -> Result<(), OperatorError> {
    match policy::compile(directory)? {
        0 => Ok(()),
        _ => Err(OperatorError::No("the policy does not compile".into())),
    }
}
