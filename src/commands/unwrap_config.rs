//! `zkmcp unwrap-config`.

use clap::Args;
use zkmcp_clients::{ReadWords, UnwrapRequest, UnwrapScope};
use zkmcp_directory::{Directory, entries::ClientApp};

use super::{
    client_files::{FileFlags, frontend},
    exit::Exit,
    values::client_app,
};

#[derive(Args)]
pub(crate) struct UnwrapConfigFlags {
    /// Whose configuration it is
    #[arg(long, value_parser = client_app(), ignore_case = true, required_unless_present = "all")]
    client: Option<ClientApp>,
    #[command(flatten)]
    files: FileFlags,
    /// Every file that is wrapped, in any project; with --client, only that client's
    #[arg(long, conflicts_with = "file")]
    all: bool,
}

pub(crate) fn run(directory: &Directory, flags: UnwrapConfigFlags, read_words: ReadWords) -> Exit {
    let consent = flags.files.consent();
    let scope = match flags.client {
        Some(client) if !flags.all => UnwrapScope::Files {
            client,
            file: flags.files.file,
        },
        client => UnwrapScope::Recorded(client),
    };
    zkmcp_clients::unwrap(
        directory,
        &UnwrapRequest { scope, consent },
        &frontend(read_words),
    )?;
    Ok(0)
}
