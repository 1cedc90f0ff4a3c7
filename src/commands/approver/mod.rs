//! `zkmcp approver`.

mod sign;

use std::{fs, path::PathBuf};

use clap::Subcommand;
use serde_json::json;
use sign::SignFlags;
use zkmcp_directory::{
    At, Directory, OperatorError,
    approvers::{MAX_APPROVERS, check_name, find, known_as, public_file, read_all},
    files::{self, Readers},
    layout,
    locked::Locked,
    policy,
};

use crate::{
    commands::{exit::Exit, flags::Format},
    terminal::{
        output::{note, say, say_json},
        passphrase::Passphrase,
    },
};

#[derive(Subcommand)]
pub(crate) enum ApproverCommand {
    /// Make a person's key under a passphrase, and put it in a new card
    Add {
        #[arg(value_parser = check_name)]
        name: String,
        #[command(flatten)]
        passphrase: Passphrase,
        /// What `approver keygen` printed on their own machine, in place of a new key
        #[arg(
            long,
            value_name = "KEY",
            conflicts_with = "passphrase_file",
            allow_hyphen_values = true
        )]
        public_key: Option<String>,
    },
    /// List the approvers of the card
    List(Format),
    /// Take a person out, in a new card; their unused warrants are then void
    Remove {
        #[arg(value_parser = check_name)]
        name: String,
    },
    /// Make a key on an approver's own machine, and print its public half
    Keygen {
        /// Where to write it
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        #[command(flatten)]
        passphrase: Passphrase,
    },
    /// Print a warrant for one exact call, to be sent with it in _meta["io.zkmcp/approval-token"]
    Sign(SignFlags),
}

pub(crate) fn run(directory: &Directory, command: ApproverCommand) -> Exit {
    match command {
        ApproverCommand::Add {
            name,
            passphrase,
            public_key,
        } => add(directory, &name, &passphrase, public_key.as_deref())?,
        ApproverCommand::Remove { name } => remove(directory, &name)?,
        ApproverCommand::List(format) => list(directory, format.json)?,
        ApproverCommand::Sign(arguments) => sign::run(directory, arguments)?,
        ApproverCommand::Keygen { key, .. } if key.exists() => {
            return Err("it exists, and a key is never overwritten").at(&key);
        }
        ApproverCommand::Keygen { key, passphrase } => {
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
        return Err(OperatorError::No(format!(
            "a card has at most {MAX_APPROVERS} approvers"
        )));
    }
    let key = match public_key {
        Some(text) => text
            .parse()
            .map_err(|why| OperatorError::Wrong(format!("--public-key: {why}")))?,
        None => passphrase.create_key(&Locked::path(directory, name))?,
    };
    if let Some((other, _)) = approvers.iter().find(|(_, known)| **known == key) {
        return Err(OperatorError::No(format!(
            "that is {other}'s key, and one person cannot count as two"
        )));
    }
    files::write(
        &public_file(directory, name),
        format!("{key}\n"),
        Readers::Anyone,
    )?;
    match policy::reissue(directory)? {
        Some(card) => say(format_args!(
            "{name} can approve calls, from card {} on.",
            card.serial()
        )),
        None => say(format_args!(
            "{name} can approve calls after `zkmcp policy compile`."
        )),
    }
    Ok(())
}

fn remove(directory: &Directory, name: &str) -> Result<(), OperatorError> {
    directory.existing(layout::OWNER_KEY)?;
    let _lock = directory.lock()?;
    let name = match known_as(&read_all(directory)?, name) {
        Some(known) => known.clone(),
        None => find(directory, name)?,
    };
    for path in [
        public_file(directory, &name),
        Locked::path(directory, &name),
    ]
    .iter()
    .filter(|path| path.exists())
    {
        fs::remove_file(path).at(path)?;
    }
    let from = policy::reissue(directory)?.map(|card| format!(", from card {} on", card.serial()));
    say(format_args!(
        "{name} can no longer approve calls{}.",
        from.unwrap_or_default()
    ));
    Ok(())
}

fn list(directory: &Directory, json: bool) -> Result<(), OperatorError> {
    let card = files::read_card(&directory.existing(layout::CARD)?)?;
    let rows = card
        .approvers()
        .iter()
        .map(|(name, key)| (name, key, Locked::path(directory, name).exists()));
    if json {
        return Ok(say_json(
            &rows
                .map(|(name, key, here)| json!({ "name": name, "publicKey": key, "keyIsHere": here }))
                .collect::<Vec<_>>(),
        )?);
    }
    for (name, key, here) in rows {
        let remark = if here { "" } else { "  (the key is elsewhere)" };
        say(format_args!("{key}  {name}{remark}"));
    }
    if card.approvers().is_empty() {
        note("zkmcp: the card has no approver; `zkmcp approver add NAME` adds one");
    }
    Ok(())
}
