//! `zkmcp managed-config`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use clap::Args;
use zkmcp_clients::{Program, administrators_files};
use zkmcp_directory::{
    At, OperatorError,
    config::Managed,
    entries::{ClientApp, MAX_CLIENT_FILE},
    files::{self, Readers},
};

use super::{exit::Exit, flags::Format, values::client_app};
use crate::terminal::output::{note, say, say_json};

#[derive(Args)]
pub(crate) struct ManagedConfigFlags {
    /// claude-code, codex or gemini
    #[arg(long, value_name = "NAME", value_parser = client_app(), ignore_case = true, hide_possible_values = true)]
    client: ClientApp,
    /// The managed settings that name the servers [default: this machine's]
    #[arg(long, value_name = "FILE")]
    managed: Option<PathBuf>,
    /// Where zkmcp is on the machines that get these files [default: where this one is]
    #[arg(long, value_name = "PATH", value_parser = absolute_path)]
    program: Option<String>,
    /// Write the files below this folder, as the root of a package, and do not print them
    #[arg(long, value_name = "DIR", conflicts_with = "json")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

fn absolute_path(text: &str) -> Result<String, &'static str> {
    if !Path::new(text).is_absolute() {
        return Err("it must be an absolute path, since a user chooses what is on their PATH");
    }
    Ok(text.into())
}

pub(crate) fn run(flags: ManagedConfigFlags) -> Exit {
    let managed = match &flags.managed {
        Some(draft) => Some(Managed::read_draft(draft)?),
        None => Managed::read()?,
    };
    let program = match flags.program {
        Some(named) => named,
        None => this_program()?,
    };
    let texts = administrators_files(flags.client, managed.as_ref(), &program)?;
    if !managed.is_some_and(|managed| managed.servers.values().any(|own| own.is_fixed())) {
        note(format_args!(
            "zkmcp: no managed settings give a server a `command` or a `url`, so {} will have no MCP server.",
            flags.client
        ));
    }
    if let Some(root) = &flags.out {
        write_below(root, &texts)?;
    } else if flags.format.json {
        say_json(&texts)?;
    } else {
        for (place, text) in &texts {
            say(format_args!("==> {} <==\n{text}", place.display()));
        }
    }
    Ok(0)
}

fn this_program() -> Result<String, OperatorError> {
    let path = Program::lasting_path()?.ok_or_else(|| {
        OperatorError::wrong(
            "this program is in a cache or a versioned folder, which may not last; give --program",
        )
    })?;
    let text = path.to_str().map(String::from);
    text.ok_or("its path is not UTF-8; give --program")
        .at(&path)
}

/// A file that is there may hold an administrator's other settings, so none is replaced.
fn write_below(root: &Path, texts: &BTreeMap<PathBuf, String>) -> Result<(), OperatorError> {
    let below = |place: &Path| root.join(place.strip_prefix("/").unwrap_or(place));
    for (place, text) in texts {
        let path = below(place);
        if files::read_optional(&path, MAX_CLIENT_FILE)?.is_some_and(|old| old != *text) {
            return Err(
                "it holds other settings, so nothing was written; remove it, or leave out --out and merge the entries yourself",
            )
            .at(&path);
        }
    }
    for (place, text) in texts {
        let path = below(place);
        files::write(&path, text, Readers::Anyone)?;
        say(format_args!("Wrote {}.", path.display()));
    }
    Ok(())
}
