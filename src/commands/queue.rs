//! `zkmcp queue`.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read,
};

use clap::Subcommand;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::value::RawValue;
use zkmcp_directory::{
    Directory, OperatorError, approvers,
    config::Config,
    policy::{DecidingRule, Grounds, grounds_of_waiting},
    setup::open_desk,
    words::approval_progress,
};
use zkmcp_facts::{Call, Digest, Method, Tally};
use zkmcp_gate::{Desk, WaitingCall, every_argument};
use zkmcp_ledger::Denial;
use zkmcp_receipt::Warrant;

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
    /// Show a waiting call with every argument
    Show {
        /// Its approval id, or the first digits of that
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Approve a waiting call; it runs, once, when its agent retries it
    Approve {
        /// Its approval id, or the first digits of that
        id: String,
        #[command(flatten)]
        signer: SignerFlags,
    },
    /// Take a warrant that `approver sign` printed elsewhere; its call runs, once, when its agent retries it
    Import {
        /// The warrant, or `-` to read it from standard input
        token: String,
    },
    /// Refuse a waiting call
    Deny {
        /// Its approval id, or the first digits of that
        id: String,
        /// For how long a retry is refused, and not queued [default: as long as an approval lasts]
        #[arg(long = "for", value_name = "DURATION", value_parser = lifetime::<A_YEAR>)]
        length: Option<SignedDuration>,
        /// What the agent is told, in up to 500 characters
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
        /// The approver who is recorded as refusing it [default: your account on this machine]
        #[arg(long = "as", value_name = "NAME", value_parser = approvers::check_name)]
        name: Option<String>,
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
    /// Any one of these would do.
    still_needed: Vec<Tally>,
    could_help: &'a BTreeSet<String>,
}

/// With the rules that make it wait.
#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    row: Row<'a>,
    why: Option<&'a str>,
    rules: &'a [DecidingRule],
}

/// Why each call waits, by its id.
struct Whys(BTreeMap<Digest, Grounds>);

impl Whys {
    fn json<'a>(&'a self, request: &'a WaitingCall) -> Explained<'a> {
        let grounds = self.0.get(&request.id);
        Explained {
            row: request.into(),
            why: grounds.map(|grounds| grounds.summary.as_str()),
            rules: grounds.map_or(&[], |grounds| &grounds.rules),
        }
    }

    fn in_words(&self, request: &WaitingCall) -> String {
        let grounds = self.0.get(&request.id);
        let why = grounds.map(|grounds| format!("\n  Why it waits: {}.", grounds.summary));
        in_words(request) + &why.unwrap_or_default()
    }
}

impl<'a> From<&'a WaitingCall> for Row<'a> {
    fn from(request: &'a WaitingCall) -> Self {
        let Call {
            server,
            method,
            name,
            arguments,
        } = &request.call;
        Self {
            approval_id: request.id,
            since: request.since,
            sentence: &request.sentence,
            agent: &request.agent,
            server,
            method: *method,
            name,
            arguments,
            approvals_needed: request.need.approvals,
            approved_by: &request.approved_by,
            still_needed: request.lacking(),
            could_help: &request.could_help,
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
        let whys = |prefix: Option<&str>| grounds_of_waiting(&config, prefix).map(Whys);
        match command {
            QueueCommand::List { all, format } => list(&desk, &whys(None)?, all, format).await?,
            QueueCommand::Show { id, format } if format.json => {
                let request = desk.find(&id).await?;
                say_json(&whys(Some(&id))?.json(&request))?
            }
            QueueCommand::Show { id, .. } => {
                let request = desk.find(&id).await?;
                say(whys(Some(&id))?.in_words(&request) + &arguments_in_words(&request.call));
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
                let active = desk.active().await?;
                let name = active.card.team().holder_of(&key.public());
                report_approval(&desk, &request, name.unwrap_or_default(), until).await?;
            }
            QueueCommand::Import { token } => import(&desk, token).await?,
            QueueCommand::Deny {
                id,
                length,
                reason,
                name,
            } => {
                let by = match name {
                    Some(name) => approvers::find_in(desk.active().await?.card.team(), &name)?,
                    None => account(),
                };
                let denial = Denial::new(Some(&by), reason.as_deref())?;
                let request = desk.find(&id).await?;
                let length = length.unwrap_or(config.approvals.ttl());
                desk.deny(&request, length, denial).await?;
                say(format_args!(
                    "Denied, and not queued again for {length:#}: {}",
                    request.sentence
                ));
            }
        }
        Ok(0)
    })
}

/// No approver's name has a space, so this is never taken for one.
pub(super) fn account() -> String {
    format!("account {:.64}", zkmcp_hook::user())
}

/// `before` is the call as it was without this approval.
async fn report_approval(
    desk: &Desk,
    before: &WaitingCall,
    name: &str,
    until: Timestamp,
) -> Result<(), OperatorError> {
    if let Some(doubt) = before.doubt(&desk.active().await?.card, name) {
        note(format_args!(
            "zkmcp: warning: this approval is recorded, and does not help: {doubt}"
        ));
    }
    let left = desk.find(&before.id.to_string()).await.map_or_else(
        |_| "Approved.".into(),
        |request| approval_progress(&request),
    );
    say(format_args!("{left} This approval lasts until {until}."));
    Ok(())
}

async fn import(desk: &Desk, mut token: String) -> Result<(), OperatorError> {
    const MAX_INPUT_BYTES: u64 = 64 << 10;
    if token == "-" {
        token.clear();
        std::io::stdin()
            .take(MAX_INPUT_BYTES)
            .read_to_string(&mut token)?;
    }
    // A mail or a chat may have broken it into lines.
    token.retain(|character| !character.is_whitespace() && character != '\u{feff}');
    let warrant = Warrant::from_token(&token).ok_or_else(|| {
        OperatorError::wrong("that is not a whole warrant, as `zkmcp approver sign` prints one")
    })?;
    let (request, name) = desk.find_for(&warrant).await?;
    let until = warrant.expires();
    desk.give(&request, warrant).await?;
    say(&request.sentence);
    report_approval(desk, &request, &name, until).await
}

async fn list(desk: &Desk, whys: &Whys, all: bool, format: Format) -> Result<(), OperatorError> {
    let mut rows = Rows::new(format.json);
    let mut shown = Ok(());
    let show = |request: WaitingCall| {
        if all || !request.is_approved() {
            let row = if format.json {
                serde_json::to_string(&whys.json(&request))
            } else {
                Ok(whys.in_words(&request))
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
