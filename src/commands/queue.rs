//! `zkmcp queue`.

use std::collections::BTreeSet;

use clap::Subcommand;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::value::RawValue;
use zkmcp_directory::{
    Directory, OperatorError, config::Config, setup::open_desk, words::approval_progress,
};
use zkmcp_facts::{Call, Digest, Method};
use zkmcp_gate::{Desk, WaitingCall, every_argument};

use crate::{
    commands::{
        exit::Exit,
        flags::{Format, SignerFlags},
        runtime::block_on,
        values::{A_YEAR, lifetime},
    },
    terminal::output::{Rows, note, say, say_json},
};

#[derive(Subcommand)]
pub(crate) enum QueueCommand {
    /// List the calls that wait for approval, oldest first
    List {
        /// Also those that are approved, and wait for their agent to retry
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show one with every argument
    Show {
        /// Its approval id, or the first digits of that
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Sign a warrant for one; it runs, once, when its agent retries it
    Approve {
        /// Its approval id, or the first digits of that
        id: String,
        #[command(flatten)]
        signer: SignerFlags,
    },
    /// Refuse one
    Deny {
        /// Its approval id, or the first digits of that
        id: String,
        /// For how long a retry is refused, and not queued [default: as long as an approval lasts]
        #[arg(long = "for", value_name = "DURATION", value_parser = lifetime::<A_YEAR>)]
        length: Option<SignedDuration>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    approval_id: Digest,
    since: Timestamp,
    sentence: &'a str,
    agent: &'a str,
    server: &'a str,
    method: Method,
    name: &'a str,
    arguments: &'a RawValue,
    approvals_needed: u32,
    approved_by: &'a BTreeSet<String>,
}

impl<'a> From<&'a WaitingCall> for Row<'a> {
    fn from(
        WaitingCall {
            id,
            agent,
            call,
            since,
            sentence,
            needed,
            approved_by,
        }: &'a WaitingCall,
    ) -> Self {
        let Call {
            server,
            method,
            name,
            arguments,
        } = call;
        Self {
            approval_id: *id,
            since: *since,
            sentence,
            agent,
            server,
            method: *method,
            name,
            arguments,
            approvals_needed: *needed,
            approved_by,
        }
    }
}

/// Each on a new line.
pub(super) fn arguments_in_words(call: &Call) -> String {
    every_argument(call)
        .iter()
        .map(|(name, value)| format!("\n    {name} = {value}"))
        .collect()
}

fn in_words(request: &WaitingCall) -> String {
    format!(
        "{}  {}\n  {}\n  {}",
        request.id,
        request.since,
        request.sentence,
        approval_progress(request)
    )
}

pub(crate) fn run(directory: &Directory, command: QueueCommand) -> Exit {
    let config = Config::load(directory)?;
    block_on(async {
        let desk = open_desk(directory, &config).await?;
        match command {
            QueueCommand::List { all, format } => list(&desk, all, format).await?,
            QueueCommand::Show { id, format } if format.json => {
                say_json(&Row::from(&desk.find(&id).await?))?
            }
            QueueCommand::Show { id, .. } => {
                let request = desk.find(&id).await?;
                say(in_words(&request) + &arguments_in_words(&request.call));
            }
            QueueCommand::Approve { id, signer } => {
                let request = desk.find(&id).await?;
                let locked = signer.locked_key(directory)?;
                note(format_args!(
                    "{}{}",
                    request.sentence,
                    arguments_in_words(&request.call)
                ));
                let key = signer.passphrase.unlock(&locked)?;
                let until = desk
                    .approve(&request, &key, signer.ttl.unwrap_or(config.approvals.ttl()))
                    .await?;
                let left = desk.find(&id).await.map_or_else(
                    |_| "Approved.".into(),
                    |request| approval_progress(&request),
                );
                say(format_args!("{left} This approval lasts until {until}."));
            }
            QueueCommand::Deny { id, length } => {
                let request = desk.find(&id).await?;
                let length = length.unwrap_or(config.approvals.ttl());
                desk.deny(&request, length).await?;
                say(format_args!(
                    "Denied, and not queued again for {length:#}: {}",
                    request.sentence
                ));
            }
        }
        Ok(0)
    })
}

async fn list(desk: &Desk, all: bool, format: Format) -> Result<(), OperatorError> {
    let mut rows = Rows::new(format.json);
    let mut shown = Ok(());
    let show = |request: WaitingCall| {
        if all || !request.is_approved() {
            let row = if format.json {
                serde_json::to_string(&Row::from(&request))
            } else {
                Ok(in_words(&request))
            };
            shown = row.map(|row| rows.say(row));
        }
        shown.is_ok()
    };
    desk.requests(None, show).await?;
    shown.map_err(OperatorError::wrong)?;
    if !rows.finish() && !format.json {
        note("No call is waiting.");
    }
    Ok(())
}
