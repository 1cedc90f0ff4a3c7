//! The flags of the commands for what servers send, for secrets, and for clients' own files.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use zkmcp_directory::entries::ClientApp;

use super::Format;
use crate::commands::values::*;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Pins {
    #[command(subcommand)]
    pub(crate) command: Option<PinsCommand>,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Subcommand)]
pub(crate) enum PinsCommand {
    /// Pin a server's new and changed tools, and its version
    Accept {
        #[arg(value_parser = server_name)]
        server: String,
        /// Only if the changes are still those that `zkmcp pins` showed with this id
        #[arg(long)]
        id: Option<String>,
        /// Take this tool too, though the scan objects to it
        #[arg(long, value_name = "TOOL")]
        despite_scan: Vec<String>,
    },
}

#[derive(Subcommand)]
pub(crate) enum Quarantine {
    /// List what was withheld, without its content
    List(Format),
    /// Show one message; only at a terminal
    Show { id: String },
    /// Show one message, and let exactly that pass from its server from now on; only at a terminal
    Release { id: String },
    /// List what has been released
    Releases(Format),
    /// Take a release back
    Revoke { id: String },
    /// Erase them all; the ledger keeps their notices, and the releases
    Clear,
}

#[derive(Subcommand)]
pub(crate) enum Vault {
    /// Bind a secret to one argument of one tool, or to a server's `env` and `headers`
    ///
    /// The value is asked for at a terminal, and otherwise read from standard input.
    Set(VaultSet),
    /// List the secrets, without their values
    List(Format),
    /// Erase a secret
    Remove { name: String },
}

#[derive(Args)]
pub(crate) struct VaultSet {
    /// The model writes vault://NAME
    #[arg(value_parser = secret_name)]
    pub(crate) name: String,
    /// The only server that gets it
    #[arg(long, value_name = "NAME", value_parser = server_name)]
    pub(crate) server: String,
    /// The only tool that gets it [default: none; it is for the server's `env` and `headers`]
    #[arg(long, requires = "argument")]
    pub(crate) tool: Option<String>,
    /// The argument's name, or a JSON pointer to it
    #[arg(long, requires = "tool")]
    pub(crate) argument: Option<String>,
    /// If this makes the vault, keep its key in a file, though there is a keyring
    #[arg(long)]
    pub(crate) no_keyring: bool,
}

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
