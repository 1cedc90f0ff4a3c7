//! `zkmcp approver`. `approvers/NAME.pub` is a source of the card, as the policy is.

use std::{collections::BTreeMap, fs, io, path::PathBuf};

use serde_json::json;
use zkmcp_facts::suggestion;
use zkmcp_receipt::PublicKey;

use super::Locked;
use crate::{
    cli::{Approver, Passphrase},
    directory::{self, Directory, MAX_SMALL_FILE, Readers},
    failure::{At, Failure, Outcome},
    output::{note, say, say_json},
    policy,
};

const MAX_APPROVERS: usize = 1000;

/// It names a file, so it cannot be any text.
pub(crate) fn check_name(name: &str) -> Result<String, &'static str> {
    let fits = name.len() <= 64
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|letter| letter.is_alphanumeric() || "._-@".contains(letter));
    fits.then(|| name.into()).ok_or("an approver's name is up to 64 bytes of letters, digits and `._-@`, and starts with a letter or digit")
}

fn public_file(directory: &Directory, name: &str) -> PathBuf {
    directory.file(directory::APPROVERS).join(format!("{name}.pub"))
}

pub(crate) fn read_all(directory: &Directory) -> Result<BTreeMap<String, PublicKey>, Failure> {
    let folder = directory.file(directory::APPROVERS);
    let mut approvers = BTreeMap::new();
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(approvers),
        entries => entries.at(&folder)?,
    };
    for entry in entries {
        let path = entry.at(&folder)?.path();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".pub"));
        if let Some(name) = name.filter(|name| !name.starts_with('.')) {
            approvers.insert(
                check_name(name).at(&path)?,
                directory::read(&path, MAX_SMALL_FILE)?.parse().at(&path)?,
            );
        }
        if approvers.len() > MAX_APPROVERS {
            return Err(format!("a card has at most {MAX_APPROVERS} approvers")).at(&folder);
        }
    }
    Ok(approvers)
}

/// Names that differ only by case are one, as they are on some disks.
fn known_as<'a>(approvers: &'a BTreeMap<String, PublicKey>, name: &str) -> Option<&'a String> {
    approvers.keys().find(|known| known.to_lowercase() == name.to_lowercase())
}

/// The name as it is in the card.
pub(super) fn find(directory: &Directory, name: &str) -> Result<String, Failure> {
    let card = directory::read_card(&directory.existing(directory::CARD)?)?;
    let hint = || suggestion(name, card.approvers().keys().map(String::as_str));
    known_as(card.approvers(), name)
        .cloned()
        .ok_or_else(|| Failure::Wrong(format!("the card has no approver `{name}`{}", hint())))
}

pub(crate) fn run(directory: &Directory, command: Approver) -> Outcome {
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
            say(Locked::create(&key, &passphrase)?);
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
) -> Result<(), Failure> {
    directory.existing(directory::OWNER_KEY)?;
    let _lock = directory.lock()?;
    let approvers = read_all(directory)?;
    if let Some(known) = known_as(&approvers, name) {
        return Err(Failure::No(format!(
            "`{known}` is an approver already; for a new key, first `zkmcp approver remove {known}`"
        )));
    }
    if approvers.len() >= MAX_APPROVERS {
        return Err(Failure::No(format!("a card has at most {MAX_APPROVERS} approvers")));
    }
    let key = match public_key {
        Some(text) => text.parse().map_err(|why| Failure::Wrong(format!("--public-key: {why}")))?,
        None => Locked::create(&Locked::path(directory, name), passphrase)?,
    };
    if let Some((other, _)) = approvers.iter().find(|(_, known)| **known == key) {
        return Err(Failure::No(format!("that is {other}'s key, and one person cannot count as two")));
    }
    directory::write(&public_file(directory, name), format!("{key}\n"), Readers::Anyone)?;
    match policy::reissue(directory)? {
        Some(card) => say(format_args!("{name} can approve calls, from card {} on.", card.serial())),
        None => say(format_args!("{name} can approve calls after `zkmcp policy compile`.")),
    }
    Ok(())
}

fn remove(directory: &Directory, name: &str) -> Result<(), Failure> {
    directory.existing(directory::OWNER_KEY)?;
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

fn list(directory: &Directory, json: bool) -> Result<(), Failure> {
    let card = directory::read_card(&directory.existing(directory::CARD)?)?;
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
