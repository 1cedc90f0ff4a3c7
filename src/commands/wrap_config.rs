//! `zkmcp wrap-config`.

use clap::Args;
use zkmcp_clients::{ReadWords, Sharing, WrapRequest};
use zkmcp_directory::{Directory, OperatorError, config::Managed, entries::ClientApp};

use super::{
    client_files::{FileFlags, frontend},
    exit::{self, Exit},
    values::{agent_name, client_app, server_name},
};
use crate::terminal::output::say;

#[derive(Args)]
pub(crate) struct WrapConfigFlags {
    /// Whose configuration it is [default: each client that is installed]
    #[arg(long, value_parser = client_app(), ignore_case = true)]
    client: Option<ClientApp>,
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
    let must_have_hook = managed.map(|managed| managed.hook.required);
    let is_required = |client| {
        must_have_hook
            .iter()
            .flatten()
            .any(|other| *other == client)
    };
    let wrap = |client, hook| {
        let request = WrapRequest {
            client,
            consent: flags.files.consent(),
            file: flags.files.file.clone(),
            hook,
            agent: flags.agent.clone(),
            shared: flags.shared.clone(),
            accept_edits: flags.accept_edits,
        };
        zkmcp_clients::wrap(directory, &request, &frontend(read_words))
    };
    if let Some(client) = flags.client {
        wrap(client, flags.hook || is_required(client))?;
        return Ok(0);
    }
    if flags.files.file.is_some() || !flags.shared.is_empty() {
        return Err(OperatorError::wrong("--file and --as need --client"));
    }
    let mut status = 0;
    for client in installed()? {
        say(format_args!("== {client}"));
        let hook = flags.hook && client.hook_habits().is_some() || is_required(client);
        if !hook && !client.places().iter().any(|place| place.exists()) {
            say("It has no servers. --hook guards its own tools.");
        } else if let Err(error) = wrap(client, hook) {
            // One client's broken file is no reason to leave the others unguarded.
            status = status.max(exit::report(error));
        }
    }
    Ok(status)
}

fn installed() -> Result<Vec<ClientApp>, OperatorError> {
    let all = ClientApp::ALL.into_iter();
    let installed: Vec<_> = all.filter(|client| client.is_installed()).collect();
    if installed.is_empty() {
        return Err(OperatorError::wrong(
            "no client has been run on this account; start yours once, or name it with --client",
        ));
    }
    Ok(installed)
}
