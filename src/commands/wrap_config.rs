//! `zkmcp wrap-config`.

use clap::Args;
use zkmcp_clients::{ReadWords, Sharing, WrapRequest};
use zkmcp_directory::{Directory, config::Managed, entries::ClientApp};

use super::{
    client_files::{FileFlags, frontend},
    exit::Exit,
    values::{agent_name, client_app, server_name},
};

#[derive(Args)]
pub(crate) struct WrapConfigFlags {
    /// Whose configuration it is
    #[arg(long, value_parser = client_app(), ignore_case = true)]
    client: ClientApp,
    #[command(flatten)]
    files: FileFlags,
    /// Guard the client's own tools too, such as its shell, with a hook
    #[arg(long)]
    hook: bool,
    /// Who the policy takes the client to be, in its hook and its servers [default: default]
    #[arg(long, value_name = "NAME", value_parser = agent_name)]
    agent: Option<String>,
    /// Give an entry the policy, the pins and the mode of a server that the directory has
    #[arg(long = "as", value_name = "ENTRY=SERVER", value_parser = sharing)]
    shared: Vec<Sharing>,
    /// Agree to what has been edited in wrapped entries and the hook, so that `doctor` no longer reports it
    #[arg(long)]
    accept_edits: bool,
}

fn sharing(text: &str) -> Result<Sharing, String> {
    let (entry, server) = text
        .rsplit_once('=')
        .ok_or("expected the entry's name in the client, `=`, and the server's name")?;
    Ok(Sharing {
        entry: entry.into(),
        server: server_name(server)?,
    })
}

pub(crate) fn run(directory: &Directory, flags: WrapConfigFlags, read_words: ReadWords) -> Exit {
    let managed = Managed::read()?;
    let is_required = managed.is_some_and(|managed| managed.hook.required.contains(&flags.client));
    let request = WrapRequest {
        client: flags.client,
        consent: flags.files.consent(),
        file: flags.files.file,
        hook: flags.hook || is_required,
        agent: flags.agent,
        shared: flags.shared,
        accept_edits: flags.accept_edits,
    };
    zkmcp_clients::wrap(directory, &request, &frontend(read_words))?;
    Ok(0)
}
