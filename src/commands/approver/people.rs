//! The owner's changes to who may approve. Each is put in force by signing the current card again.

use std::fs::File;

use clap::Args;
use serde_json::json;
use zkmcp_directory::{
    Directory, OperatorError, approvers,
    files::{self, MAX_SMALL_FILE},
    layout,
    locked::Locked,
    policy,
};
use zkmcp_facts::{Normalizer, Shown};
use zkmcp_receipt::{Fingerprint, MAX_APPROVERS, Person, PublicKey, Team};

use crate::{
    commands::values::{agent_name, approver_group},
    terminal::{
        output::{note, say, say_json},
        passphrase::Passphrase,
    },
};

#[derive(Args)]
pub(crate) struct RoleFlags {
    /// One of the `approver_groups` of facts.toml that their approval counts for; may be repeated
    #[arg(long = "group", value_name = "GROUP", value_parser = approver_group)]
    groups: Vec<String>,
    /// An agent that acts for them, so that their approval of its calls counts for no group; may be repeated
    #[arg(long = "agent", value_name = "NAME", value_parser = agent_name)]
    agents: Vec<String>,
}

#[derive(Args)]
pub(crate) struct AddFlags {
    /// The person
    #[arg(value_parser = approvers::check_name)]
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
    /// They are an approver already, and this is one more key of theirs
    #[arg(long)]
    another_key: bool,
    #[command(flatten)]
    roles: RoleFlags,
}

#[derive(Args)]
pub(crate) struct ChangeFlags {
    /// The person
    #[arg(value_parser = approvers::check_name)]
    name: String,
    #[command(flatten)]
    roles: RoleFlags,
    /// A group that they leave; may be repeated
    #[arg(long, value_name = "GROUP")]
    not_group: Vec<String>,
    /// An agent that no longer acts for them; may be repeated
    #[arg(long, value_name = "NAME")]
    not_agent: Vec<String>,
}

impl RoleFlags {
    pub(super) fn add_to(self, person: &mut Person) {
        person.groups.extend(self.groups);
        person.agents.extend(self.agents);
    }
}

/// The people as the directory has them, under its lock.
pub(super) struct Roster<'a> {
    directory: &'a Directory,
    pub(super) team: Team,
    _lock: File,
}

impl<'a> Roster<'a> {
    pub(super) fn open(directory: &'a Directory) -> Result<Self, OperatorError> {
        directory.existing(layout::OWNER_KEY)?;
        let lock = directory.lock()?;
        Ok(Self {
            directory,
            team: approvers::read_all(directory)?,
            _lock: lock,
        })
    }

    /// That person, or a new one with nothing.
    pub(super) fn person(&self, name: &str) -> Person {
        self.team.people.get(name).cloned().unwrap_or_default()
    }

    /// Writes a person whose first key stays as it is, unless no card could hold them. Says from when that holds.
    pub(super) fn save(self, name: &str, person: Person) -> Result<String, OperatorError> {
        let first = approvers::first_key(self.directory, name)?;
        self.save_with_first(name, person, first)
    }

    fn save_with_first(
        mut self,
        name: &str,
        person: Person,
        first: Option<PublicKey>,
    ) -> Result<String, OperatorError> {
        self.team.people.insert(name.into(), person.clone());
        self.team.check().map_err(OperatorError::No)?;
        approvers::write(self.directory, name, &person, first)?;
        self.warn_of_undeclared_groups(name, &person);
        self.sign()
    }

    /// A group may be declared after its people are added, and `facts.toml` may be half edited.
    fn warn_of_undeclared_groups(&self, name: &str, person: &Person) {
        if !person.groups.is_empty()
            && let Ok(source) = files::read(&self.directory.file(layout::FACTS), MAX_SMALL_FILE)
            && let Ok(facts) = Normalizer::from_toml(&source)
        {
            for warning in approvers::undeclared_groups(name, person, facts.approver_groups()) {
                note(format_args!("zkmcp: warning: {warning}"));
            }
        }
    }

    /// The end of a sentence, which says from when the change holds.
    fn sign(self) -> Result<String, OperatorError> {
        Ok(match policy::reissue(self.directory)? {
            Some(card) => format!(", from card {} on", card.serial()),
            None => " after `zkmcp policy compile`".into(),
        })
    }
}

pub(super) fn add(directory: &Directory, flags: AddFlags) -> Result<(), OperatorError> {
    let roster = Roster::open(directory)?;
    let name = match roster.team.known_as(&flags.name) {
        _ if flags.another_key => approvers::find_in(&roster.team, &flags.name)?,
        Some(known) => {
            return Err(OperatorError::No(format!(
                "`{known}` is an approver already; give --another-key for one more key of theirs, \
                 or use `zkmcp approver change {known}` for their groups and agents"
            )));
        }
        None if roster.team.people.len() >= MAX_APPROVERS => {
            return Err(OperatorError::No(format!(
                "a card has at most {MAX_APPROVERS} approvers"
            )));
        }
        None => flags.name,
    };
    let first = approvers::first_key(directory, &name)?;
    let key = match (&flags.public_key, first) {
        (Some(text), _) => text
            .parse()
            .map_err(|why| OperatorError::Wrong(format!("--public-key: {why}")))?,
        (None, None) => flags
            .passphrase
            .create_key(&Locked::path(directory, &name))?,
        (None, Some(_)) => {
            return Err(OperatorError::wrong(
                "a further key is made with `zkmcp approver keygen`, and given with --public-key",
            ));
        }
    };
    let mut person = roster.person(&name);
    person.keys.push(key);
    flags.roles.add_to(&mut person);
    let roles = roles_in_words(&person);
    let from = roster.save_with_first(&name, person, first.or(Some(key)))?;
    say(format_args!("{name}{roles} can approve calls{from}."));
    Ok(())
}

pub(super) fn change(directory: &Directory, flags: ChangeFlags) -> Result<(), OperatorError> {
    let roster = Roster::open(directory)?;
    let name = approvers::find_in(&roster.team, &flags.name)?;
    let mut person = roster.person(&name);
    let absent = |what: &str, text: &str| {
        OperatorError::No(format!("{name} has no {what} `{:.80}`", Shown(text)))
    };
    for group in &flags.not_group {
        person
            .groups
            .take(group)
            .ok_or_else(|| absent("group", group))?;
    }
    for agent in &flags.not_agent {
        person
            .agents
            .take(agent)
            .ok_or_else(|| absent("agent", agent))?;
    }
    flags.roles.add_to(&mut person);
    let roles = roles_in_words(&person);
    let from = roster.save(&name, person)?;
    say(format_args!("{name}{roles} is an approver{from}."));
    Ok(())
}

pub(super) fn remove(directory: &Directory, name: &str) -> Result<(), OperatorError> {
    let roster = Roster::open(directory)?;
    let name = match roster.team.known_as(name) {
        Some(known) => known.clone(),
        None => approvers::find(directory, name)?,
    };
    approvers::remove(directory, &name)?;
    approvers::remove_file(&Locked::path(directory, &name))?;
    let from = roster.sign()?;
    say(format_args!("{name} can no longer approve calls{from}."));
    Ok(())
}

/// The person stays, with their groups and agents, even if it was their last.
pub(super) fn remove_credential(
    directory: &Directory,
    name: &str,
    credential: &Fingerprint,
) -> Result<(), OperatorError> {
    let roster = Roster::open(directory)?;
    let name = approvers::find_in(&roster.team, name)?;
    let mut person = roster.person(&name);
    if person.fingerprints().all(|known| known != *credential) {
        return Err(OperatorError::No(format!(
            "{name} has no key or passkey {credential}; `zkmcp approver list` shows theirs"
        )));
    }
    let is_it = |key: &PublicKey| key.short_fingerprint() == *credential;
    person.keys.retain(|key| !is_it(key));
    person
        .passkeys
        .retain(|passkey| passkey.fingerprint() != *credential);
    if approvers::first_key(directory, &name)?.is_some_and(|key| is_it(&key)) {
        approvers::remove_file(&Locked::path(directory, &name))?;
    }
    let from = roster.save(&name, person)?;
    say(format_args!(
        "{name} can no longer approve calls with {credential}{from}."
    ));
    Ok(())
}

pub(super) fn unattended(
    directory: &Directory,
    agent: &str,
    undo: bool,
) -> Result<(), OperatorError> {
    let mut roster = Roster::open(directory)?;
    let shown = Shown(agent);
    if !undo {
        roster.team.unattended.insert(agent.into());
    } else if !roster.team.unattended.remove(agent) {
        return Err(OperatorError::No(format!(
            "the agent `{shown}` is not declared unattended"
        )));
    }
    roster.team.check().map_err(OperatorError::No)?;
    approvers::write_unattended(directory, &roster.team)?;
    let from = roster.sign()?;
    let is = if undo { "is no longer" } else { "is" };
    say(format_args!(
        "The agent `{shown}` {is} declared unattended{from}."
    ));
    Ok(())
}

/// ` (groups: finance, legal; agents: helper)`, or nothing.
pub(super) fn roles_in_words(person: &Person) -> String {
    let lists = [("groups", &person.groups), ("agents", &person.agents)];
    let mut roles = Vec::new();
    for (lead, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
        let names = Vec::from_iter(names.iter().map(String::as_str)).join(", ");
        roles.push(format!("{lead}: {}", Shown(&names)));
    }
    if roles.is_empty() {
        String::new()
    } else {
        format!(" ({})", roles.join("; "))
    }
}

pub(super) fn list(directory: &Directory, json: bool) -> Result<(), OperatorError> {
    let card = files::read_card(&directory.existing(layout::CARD)?)?;
    let is_here = |name| Locked::path(directory, name).exists();
    if json {
        let rows = card.approvers().iter().map(|(name, person)| {
            json!({
                "name": name,
                "publicKey": person.keys.first(),
                "keyIsHere": is_here(name),
                "groups": person.groups,
                "agents": person.agents,
                "keys": person.keys,
                "passkeys": person.passkeys,
                "fingerprints": Vec::from_iter(person.fingerprints()),
            })
        });
        return Ok(say_json(&Vec::from_iter(rows))?);
    }
    for (name, person) in card.approvers() {
        say(format_args!("{}{}", Shown(name), roles_in_words(person)));
        for (place, key) in person.keys.iter().enumerate() {
            let remark = if place == 0 && is_here(name) {
                ""
            } else {
                "  (the key is elsewhere)"
            };
            say(format_args!(
                "  {}  key      {key}{remark}",
                key.short_fingerprint()
            ));
        }
        for passkey in &person.passkeys {
            let origin = passkey.relying_party().origin();
            say(format_args!(
                "  {}  passkey  {origin}",
                passkey.fingerprint()
            ));
        }
        if !person.can_sign() {
            say("  no key or passkey");
        }
    }
    for agent in &card.team().unattended {
        say(format_args!(
            "The agent `{}` is declared unattended.",
            Shown(agent)
        ));
    }
    if card.approvers().is_empty() {
        note("zkmcp: the card has no approver; `zkmcp approver add NAME` adds one");
    }
    Ok(())
}
