//! The flags of the commands for what servers send, for secrets, and for clients' own files.

use std::path::PathBuf;

use clap::Args;
use zkmcp_directory::entries::ClientApp;

use crate::commands::values::*;

#[derive(Args)]
pub(crate) struct WrapConfig {
    /// Whose configuration it is
    #[arg(long, value_parser = client_app(), ignore_case = true)]
    pub(crate) client: ClientApp,
    #[command(flatten)]
    pub(crate) files: ClientFiles,
    /// Give an entry the policy, the pins and the mode of a server that the directory has
    #[arg(long = "as", value_name = "ENTRY=SERVER", value_parser = entry_and_server)]
    pub(crate) shared: Vec<(String, String)>,
    /// Agree to what has been edited in wrapped entries, so that `doctor` no longer reports it
    #[arg(long)]
    pub(crate) accept_edits: bool,
}

fn entry_and_server(text: &str) -> Result<(String, String), String> {
    let (entry, server) =
        text.rsplit_once('=').ok_or("expected the entry's name in the client, `=`, and the server's name")?;
    Ok((entry.into(), server_name(server)?))
}

#[derive(Args)]
pub(crate) struct UnwrapConfig {
    /// Whose configuration it is
    #[arg(long, value_parser = client_app(), ignore_case = true, required_unless_present = "all")]
    pub(crate) client: Option<ClientApp>,
    #[command(flatten)]
    pub(crate) files: ClientFiles,
    /// Every file that is wrapped, in any project; with --client, only that client's
    #[arg(long, conflicts_with = "file")]
    pub(crate) all: bool,
}

#[derive(Args)]
pub(crate) struct ClientFiles {
    /// The file [default: the client's own, and that of the project in this folder]
    #[arg(long, value_name = "PATH")]
    pub(crate) file: Option<PathBuf>,
    /// Only show what would change
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Do not ask
    #[arg(long)]
    pub(crate) yes: bool,
}
