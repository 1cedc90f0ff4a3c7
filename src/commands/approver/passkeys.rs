//! A passkey's way into the card: an invitation, an enrolment that waits, and the owner's signature.

use std::path::PathBuf;

use clap::Args;
use jiff::SignedDuration;
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};
use serde::Serialize;
use serde_json::json;
use zkmcp_directory::{
    At, Directory, OperatorError,
    approvers::check_name,
    config::Config,
    files::{self, MAX_SMALL_FILE},
    setup::open_desk,
};
use zkmcp_facts::Shown;
use zkmcp_gate::{Clock, Desk};
use zkmcp_ledger::PendingPasskey;
use zkmcp_receipt::{Fingerprint, RelyingParty};

use super::people::{RoleFlags, Roster, roles_in_words};
use crate::{
    commands::{flags::Format, runtime::block_on, values::lifetime},
    terminal::output::{note, say, say_json},
};

/// In hours.
const A_WEEK: i64 = 7 * 24;

#[derive(Args)]
pub(crate) struct InviteFlags {
    /// The person
    #[arg(value_parser = check_name)]
    name: String,
    /// How long the link works
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = lifetime::<A_WEEK>)]
    ttl: SignedDuration,
    #[command(flatten)]
    format: Format,
}

#[derive(Args)]
pub(crate) struct AcceptFlags {
    /// The person
    #[arg(value_parser = check_name)]
    name: String,
    /// The one that their device showed them, as they tell it to you
    fingerprint: Fingerprint,
    /// What `approver pending --json` wrote, if this machine cannot reach the ledger
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    roles: RoleFlags,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    pending: &'a PendingPasskey,
    fingerprint: Fingerprint,
}

fn at_the_desk<T>(
    directory: &Directory,
    work: impl AsyncFnOnce(&Desk) -> Result<T, OperatorError>,
) -> Result<T, OperatorError> {
    let config = Config::load(directory)?;
    block_on(async { work(&open_desk(directory, &config).await?).await })
}

/// The name as the card writes it, if that person is in it.
async fn as_known(desk: &Desk, name: &str) -> Result<String, OperatorError> {
    let active = desk.active().await?;
    let known = active.card.team().known_as(name);
    Ok(known.map_or(name, String::as_str).into())
}

pub(super) fn invite(directory: &Directory, flags: &InviteFlags) -> Result<(), OperatorError> {
    let config = Config::load(directory)?;
    let console = config
        .console_url()
        .ok_or("a passkey is enrolled in the console of `serve`; set `public_url` and `console = true` under [serve]")
        .at(&config.path())?;
    let origin = console.origin().ascii_serialization();
    RelyingParty::new(&origin, console.host_str().unwrap_or_default())
        .map_err(|why| format!("serve.public_url: {why}"))
        .at(&config.path())?;
    let (name, token) = at_the_desk(directory, async |desk| {
        let name = as_known(desk, &flags.name).await?;
        let token = desk.invite(&name, flags.ttl).await?;
        Ok((name, token))
    })?;
    // A browser sends no fragment, so the token is in no server's log.
    let link = format!("{console}enrol#{}", token.as_str());
    let expires = Clock::system().now() + flags.ttl;
    if flags.format.json {
        let expires = format!("{expires:.0}");
        return Ok(say_json(
            &json!({ "name": name, "link": link, "expires": expires }),
        )?);
    }
    note(qr_code(&link)?);
    say(&link);
    note(format_args!(
        "zkmcp: this link enrols one passkey for {name}, until {expires:.0}. Have {name} tell you the fingerprint that it shows, \
         and run `zkmcp approver accept {name} FINGERPRINT`"
    ));
    Ok(())
}

/// Its light squares are the ones that are drawn, as suits a dark terminal.
fn qr_code(link: &str) -> Result<String, OperatorError> {
    let code =
        QrCode::with_error_correction_level(link, EcLevel::L).map_err(OperatorError::wrong)?;
    Ok(code
        .render::<Dense1x2>()
        .dark_color(Dense1x2::Light)
        .light_color(Dense1x2::Dark)
        .build())
}

fn pending_passkeys(directory: &Directory) -> Result<Vec<PendingPasskey>, OperatorError> {
    at_the_desk(directory, async |desk| Ok(desk.pending_passkeys().await?))
}

pub(super) fn pending(directory: &Directory, json: bool) -> Result<(), OperatorError> {
    let all = pending_passkeys(directory)?;
    let rows = all.iter().map(|pending| Row {
        pending,
        fingerprint: pending.passkey.fingerprint(),
    });
    if json {
        return Ok(say_json(&Vec::from_iter(rows))?);
    }
    for Row {
        pending,
        fingerprint,
    } in rows
    {
        say(format_args!(
            "{fingerprint}  {}  {}  {}",
            pending.enrolled,
            pending.passkey.relying_party().origin(),
            Shown(&pending.person)
        ));
    }
    note(if all.is_empty() {
        "zkmcp: no passkey waits to be accepted"
    } else {
        "zkmcp: whoever had the link could have enrolled these; accept only a fingerprint that its person has told you"
    });
    Ok(())
}

/// The owner gives the name and the fingerprint, and so need not trust the ledger for either.
pub(super) fn accept(directory: &Directory, flags: AcceptFlags) -> Result<(), OperatorError> {
    let AcceptFlags {
        name,
        fingerprint,
        from,
        roles,
    } = flags;
    let all: Vec<PendingPasskey> = match &from {
        Some(path) => serde_json::from_str(&files::read(path, MAX_SMALL_FILE)?)
            .map_err(|error| format!("it is not what `approver pending --json` writes: {error}"))
            .at(path)?,
        None => pending_passkeys(directory)?,
    };
    let is_meant = |pending: &PendingPasskey| {
        pending.person.to_lowercase() == name.to_lowercase()
            && pending.passkey.fingerprint() == fingerprint
    };
    let Some(pending) = all.into_iter().find(is_meant) else {
        return Err(OperatorError::No(format!(
            "no passkey of {name} with the fingerprint {fingerprint} waits; if `zkmcp approver pending` shows another, \
             someone else may have used the link"
        )));
    };
    let roster = Roster::open(directory)?;
    let name = roster.team.known_as(&name).cloned().unwrap_or(name);
    let mut person = roster.person(&name);
    person.passkeys.push(pending.passkey.clone());
    roles.add_to(&mut person);
    let roles = roles_in_words(&person);
    let since = roster.save(&name, person)?;
    let origin = pending.passkey.relying_party().origin();
    say(format_args!(
        "{name}{roles} can approve calls with this passkey at {origin}{since}."
    ));
    if from.is_none() {
        at_the_desk(directory, async |desk| {
            Ok(desk
                .withdraw(&pending.person, Some(pending.passkey))
                .await?)
        })?;
    }
    Ok(())
}

pub(super) fn withdraw(directory: &Directory, name: &str) -> Result<(), OperatorError> {
    let count = at_the_desk(directory, async |desk| {
        Ok(desk.withdraw(&as_known(desk, name).await?, None).await?)
    })?;
    if count == 0 {
        return Err(OperatorError::No(format!(
            "{name} has no invitation, and no passkey that waits"
        )));
    }
    say(format_args!(
        "The invitations of {name} are void, with any passkey that waited."
    ));
    Ok(())
}
