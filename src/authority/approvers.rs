//! `zkmcp approver`. `approvers/NAME.pub` is a source of the card, as the policy is.

use std::fs;

use serde_json::json;
use zkmcp_directory::{
    At, Directory, OperatorError,
    approvers::{MAX_APPROVERS, find, known_as, public_file, read_all},
    files::{self, Readers},
    layout,
    locked::Locked,
    policy,
};

use crate::{
    cli::{Approver, Passphrase},
    commands::exit::Exit,
    terminal::output::{note, say, say_json},
};

pub(crate) fn run(directory: &Directory, command: Approver) -> Exit {
    match command {
        Approver::Add { name, passphrase, public_key } => {
            add(directory, &name, &passphrase, public_key.as_deref())?
        }
        Approver::Remove { name } => remove(directory, &name)?,
        Approver::List(format) => list(directory, format.json)?,
        Approver::Sign(arguments) => super::sign::run(directory, arguments)?,
        Approver::Keygen { key, .. } if key.exists() => {
            return Err("it exists, and a key is never overwritten").at(&key);
        }
        Approver::Keygen { key, passphrase } => {
            say(passphrase.create_key(&key)?);
            note(
                "zkmcp: that is the public key; the owner gives it to `zkmcp approver add NAME --public-key KEY`",
            );
        }
    }
    Ok(0)
}

fn add(
    directory: &Directory,
    name: &str,
    passphrase: &Passphrase,
    public_key: Option<&str>,
) -> Result<(), OperatorError> {
    directory.existing(layout::OWNER_KEY)?;
    let _lock = directory.lock()?;
    let approvers = read_all(directory)?;
    if let Some(known) = known_as(&approvers, name) {
        return Err(OperatorError::No(format!(
            "`{known}` is an approver already; for a new key, first `zkmcp approver remove {known}`"
        )));
    }
    if approvers.len() >= MAX_APPROVERS {
        return Err(OperatorError::No(format!("a card has at most {MAX_APPROVERS} approvers")));
    }
    let key = match public_key {
        Some(text) => text.parse().map_err(|why| OperatorError::Wrong(format!("--public-key: {why}")))?,
        None => passphrase.create_key(&Locked::path(directory, name))?,
    };
    if let Some((other, _)) = approvers.iter().find(|(_, known)| **known == key) {
        return Err(OperatorError::No(format!("that is {other}'s key, and one person cannot count as two")));
    }
    files::write(&public_file(directory, name), format!("{key}\n"), Readers::Anyone)?;
    match policy::reissue(directory)? {
        Some(card) => say(format_args!("{name} can approve calls, from card {} on.", card.serial())),
        None => say(format_args!("{name} can approve calls after `zkmcp policy compile`.")),
    }
    Ok(())
}

fn remove(directory: &Directory, name: &str) -> Result<(), OperatorError> {
    directory.existing(layout::OWNER_KEY)?;
    let _lock = directory.lock()?;
    let name = known_as(&read_all(directory)?, name).cloned().map_or_else(|| find(directory, name), Ok)?;
    for path in
        [public_file(directory, &name), Locked::path(directory, &name)].iter().filter(|path| path.exists())
    {
        fs::remove_file(path).at(path)?;
    }
    let from = policy::reissue(directory)?.map(|card| format!(", from card {} on", card.serial()));
    say(format_args!("{name} can no longer approve calls{}.", from.unwrap_or_default()));
    Ok(())
}

fn list(directory: &Directory, json: bool) -> Result<(), OperatorError> {
    let card = files::read_card(&directory.existing(layout::CARD)?)?;
    let rows = card.approvers().iter().map(|(name, key)| (name, key, Locked::path(directory, name).exists()));
    if json {
        return Ok(say_json(
            &rows
                .map(|(name, key, here)| json!({ "name": name, "publicKey": key, "keyIsHere": here }))
                .collect::<Vec<_>>(),
        )?);
    }
    rows.for_each(|(name, key, here)| {
        say(format_args!("{key}  {name}{}", if here { "" } else { "  (the key is elsewhere)" }))
    });
    if card.approvers().is_empty() {
        note("zkmcp: the card has no approver; `zkmcp approver add NAME` adds one");
    }
    Ok(())
}
