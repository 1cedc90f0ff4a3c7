//! `zkmcp pins`.

use std::io::IsTerminal;

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use zkmcp_directory::{Directory, config::Config, layout, ledger, words::counted};
use zkmcp_facts::Shown;
use zkmcp_ledger::{Change, ServerPins, Status};

use crate::{
    commands::{exit::Exit, flags::Format, runtime::block_on, values::server_name},
    terminal::output::{diff, say, say_json},
};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct PinsFlags {
    #[command(subcommand)]
    command: Option<PinsCommand>,
    #[command(flatten)]
    format: Format,
}

#[derive(Subcommand)]
pub(crate) enum PinsCommand {
    /// Pin a server's new and changed tools, and its version
    Accept {
        /// The server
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

pub(crate) fn run(directory: &Directory, arguments: PinsFlags) -> Exit {
    directory.existing(layout::CARD)?;
    let config = Config::load(directory)?;
    if let Some(PinsCommand::Accept {
        server,
        id,
        despite_scan,
    }) = arguments.command
    {
        let writer = ledger::writer(&config)?;
        let before =
            block_on(async { Ok(writer.accept_pins(server, id, despite_scan.clone()).await?) })?;
        report_accepted(&before, &despite_scan);
        return Ok(0);
    }
    let all = match ledger::reader(&config)? {
        Some(reader) => reader.pins()?,
        None => Vec::new(),
    };
    if arguments.format.json {
        say_json(&all.iter().map(as_json).collect::<Vec<_>>())?;
    } else if all.is_empty() {
        say("Nothing is pinned yet.");
    } else {
        all.iter().for_each(show);
    }
    Ok(0)
}

/// What the scan objects to is kept from a program, which may be an agent's shell.
fn difference(change: &Change) -> Option<String> {
    let pretty = |text: &str| {
        serde_json::from_str::<Value>(text).map_or(text.into(), |json| format!("{json:#}")) + "\n"
    };
    let pinned = change.pinned.as_deref().map(pretty).unwrap_or_default();
    if change.objection.is_some() && !std::io::stdout().is_terminal() {
        return None;
    }
    Some(diff(&pinned, &pretty(&change.offered)))
}

fn as_json(pins: &ServerPins) -> Value {
    let changes = pins.changes.iter().map(|change| {
        json!({
            "tool": change.tool,
            "status": change.status,
            "objection": change.objection,
            "diff": difference(change),
        })
    });
    json!({
        "server": pins.server, "pinnedVersion": pins.pinned_version, "version": pins.version,
        "pinnedTools": pins.pinned_tools, "changes": changes.collect::<Vec<_>>(), "id": pins.id(),
    })
}

fn in_words(change: &Change) -> String {
    let how = match (&change.objection, change.status) {
        (Some(why), _) => format!("is suspect: {why}"),
        (None, Status::New) => "is new".into(),
        (None, _) => "has changed".into(),
    };
    format!("`{:.120}` {how}", Shown(&change.tool))
}

fn show(pins: &ServerPins) {
    let ServerPins {
        server,
        pinned_version,
        version,
        pinned_tools,
        changes,
    } = pins;
    let version = match (Shown(version), Shown(pinned_version)) {
        (now, then) if version != pinned_version => {
            format!(", at version {then}; it is now at {now}")
        }
        _ if version.is_empty() => String::new(),
        (now, _) => format!(", at version {now}"),
    };
    say(format_args!(
        "{server}: {} pinned{version}",
        counted(pinned_tools, "tool")
    ));
    for change in changes {
        say(format_args!("\n{server}: {}", in_words(change)));
        say(difference(change).unwrap_or("(its definition is shown only at a terminal)".into()));
    }
    if changes.iter().any(|change| !change.left) {
        say(format_args!(
            "\nTo take these changes: zkmcp pins accept {server} --id {}\n",
            pins.id()
        ));
    }
}

fn report_accepted(before: &ServerPins, forced: &[String]) {
    let (taken, left): (Vec<_>, Vec<_>) = before
        .changes
        .iter()
        .partition(|change| change.objection.is_none() || forced.contains(&change.tool));
    for change in &taken {
        say(format_args!("Accepted: {}.", in_words(change)));
    }
    for change in left {
        say(format_args!(
            "Still hidden, unless you name it with --despite-scan: {}.",
            in_words(change)
        ));
    }
    if before.version != before.pinned_version {
        say(format_args!(
            "Accepted: version {}.",
            Shown(&before.version)
        ));
    }
    if taken.is_empty() {
        say("No tool was waiting to be accepted.");
    } else {
        say(
            "Running gateways take this up at once, and tell their clients to list the tools again.",
        );
    }
}
