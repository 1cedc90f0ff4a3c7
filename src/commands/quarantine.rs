//! `zkmcp quarantine`. An agent with a shell must not be able to ask for what was kept from it, so content
//! is shown and released only at a terminal.

use std::io::IsTerminal;

use clap::Subcommand;
use jiff::Timestamp;
use zkmcp_directory::{Directory, OperatorError, config::Config, layout, ledger, words::counted};
use zkmcp_facts::Shown;
use zkmcp_ledger::{KeptMessage, Reader, Withheld};

use crate::{
    commands::{exit::Exit, flags::Format, runtime::block_on},
    terminal::output::{say, say_json},
};

#[derive(Subcommand)]
pub(crate) enum QuarantineCommand {
    /// List what was withheld, without its content
    List(Format),
    /// Show one message; only at a terminal
    Show {
        /// Its id, from `quarantine list`
        id: String,
    },
    /// Show one message, and let exactly that pass from its server from now on; only at a terminal
    Release {
        /// Its id, from `quarantine list`
        id: String,
    },
    /// List what has been released
    Releases(Format),
    /// Take a release back
    Revoke {
        /// Its id, from `quarantine releases`
        id: String,
    },
    /// Erase them all; the ledger keeps their notices, and the releases
    Clear,
}

pub(crate) fn run(directory: &Directory, command: QuarantineCommand) -> Exit {
    directory.existing(layout::CARD)?;
    let config = Config::load(directory)?;
    let reader = ledger::reader(&config)?;
    let reader = reader.as_ref();
    match command {
        QuarantineCommand::List(format) if format.json => {
            say_json(&or_empty(reader, Reader::quarantine)?)?
        }
        QuarantineCommand::List(_) => or_empty(reader, Reader::quarantine)?
            .iter()
            .map(in_words)
            .for_each(say),
        QuarantineCommand::Releases(format) if format.json => {
            say_json(&or_empty(reader, Reader::releases)?)?
        }
        QuarantineCommand::Releases(_) => {
            for release in or_empty(reader, Reader::releases)? {
                say(format_args!(
                    "{}  {}  {} {}",
                    release.id, release.time, release.server, release.about
                ));
            }
        }
        QuarantineCommand::Clear => {
            let count = or_empty(reader, Reader::clear_quarantine)?;
            say(format_args!("Erased {}.", counted(count, "message")));
        }
        QuarantineCommand::Show { id } => _ = show(reader, &id)?,
        QuarantineCommand::Release { id } => release(&config, &show(reader, &id)?)?,
        QuarantineCommand::Revoke { id } => revoke(&config, reader, &id)?,
    }
    Ok(0)
}

/// Until a gateway has run there is no ledger, and so nothing in it.
fn or_empty<T: Default>(
    reader: Option<&Reader>,
    read: impl FnOnce(&Reader) -> Result<T, zkmcp_ledger::LedgerError>,
) -> Result<T, OperatorError> {
    match reader {
        Some(reader) => Ok(read(reader)?),
        None => Ok(T::default()),
    }
}

fn show(reader: Option<&Reader>, id: &str) -> Result<Withheld, OperatorError> {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        return Err(OperatorError::wrong(
            "what was withheld is shown and released only by a person, at a terminal",
        ));
    }
    let withheld = or_empty(reader, Reader::quarantine)?
        .into_iter()
        .find(|withheld| withheld.id.eq_ignore_ascii_case(id.trim()))
        .ok_or_else(|| OperatorError::No(format!("the quarantine has no `{:.40}`", Shown(id))))?;
    let KeptMessage { content, bytes } =
        or_empty(reader, |reader| reader.open_withheld(&withheld.id))?;
    say(format_args!("{}\n", in_words(&withheld)));
    let pretty =
        serde_json::from_str::<serde_json::Value>(&content).map(|json| format!("{json:#}"));
    pretty
        .as_deref()
        .unwrap_or(&content)
        .lines()
        .for_each(|line| say(Shown(line)));
    if content.is_empty() {
        say("Its content was not kept, since it may hold a secret.");
    } else if bytes > content.len() as i64 {
        say(format_args!(
            "\nThese are the first {} of its {bytes} bytes.",
            content.len()
        ));
    }
    Ok(withheld)
}

fn release(config: &Config, Withheld { id, server, .. }: &Withheld) -> Result<(), OperatorError> {
    let writer = ledger::writer(config)?;
    block_on(async { Ok(writer.release(id.clone(), Timestamp::now()).await?) })?;
    say(format_args!(
        "\nReleased. Exactly this message now passes from `{server}`, so the agent can ask for it again."
    ));
    say(format_args!(
        "To take that back: zkmcp quarantine revoke {id}"
    ));
    Ok(())
}

fn revoke(config: &Config, reader: Option<&Reader>, id: &str) -> Result<(), OperatorError> {
    let releases = or_empty(reader, Reader::releases)?;
    let Some(release) = releases
        .iter()
        .find(|release| release.id.eq_ignore_ascii_case(id.trim()))
    else {
        return Err(OperatorError::No(format!(
            "`{:.40}` is not released; `zkmcp quarantine releases` lists what is",
            Shown(id)
        )));
    };
    let writer = ledger::writer(config)?;
    block_on(async {
        Ok(writer
            .revoke_release(release.id.clone(), Timestamp::now())
            .await?)
    })?;
    say(format_args!(
        "That message from `{}` is withheld again.",
        release.server
    ));
    Ok(())
}

fn in_words(
    Withheld {
        id,
        time,
        server,
        agent,
        about,
        why,
        seen,
        ..
    }: &Withheld,
) -> String {
    format!(
        "{id}  {time}  {:4}  {} {server} {about}: {why}",
        if *seen { "read" } else { "new" },
        Shown(agent)
    )
}
