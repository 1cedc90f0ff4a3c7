//! The people who approve calls. The folder `approvers` is a source of the card, as the policy is.
//!
//! `NAME.pub` has a person's first key, and `NAME.toml` whatever else there is to say of them. A person has one of
//! these files, or both.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use zkmcp_facts::{Shown, check_approver_group, suggestion};
use zkmcp_gate::check_agent_name;
use zkmcp_receipt::{MAX_APPROVERS, Passkey, Person, PublicKey, Team};

use crate::{
    config::parse_toml,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers},
    layout::{self, Directory},
    version::FirstVersion,
};

/// No approver's name starts as this does.
const UNATTENDED: &str = "_unattended.toml";

/// `NAME.toml`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Details {
    version: FirstVersion,
    groups: BTreeSet<String>,
    agents: BTreeSet<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    keys: Vec<PublicKey>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    passkeys: Vec<Passkey>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Unattended {
    version: FirstVersion,
    agents: BTreeSet<String>,
}

/// It names a file, so it cannot be any text.
pub fn check_name(name: &str) -> Result<String, &'static str> {
    let fits = name.len() <= 64
        && name.starts_with(char::is_alphanumeric)
        && name
            .chars()
            .all(|letter| letter.is_alphanumeric() || "._-@".contains(letter));
    if !fits {
        return Err(
            "an approver's name is up to 64 bytes of letters, digits and `._-@`, \
                    and starts with a letter or digit",
        );
    }
    Ok(name.into())
}

fn file(directory: &Directory, name: &str) -> PathBuf {
    directory.file(layout::APPROVERS).join(name)
}

fn key_file(directory: &Directory, name: &str) -> PathBuf {
    file(directory, &format!("{name}.pub"))
}

fn details_file(directory: &Directory, name: &str) -> PathBuf {
    file(directory, &format!("{name}.toml"))
}

pub fn read_all(directory: &Directory) -> Result<Team, OperatorError> {
    let folder = directory.file(layout::APPROVERS);
    let mut team = Team::default();
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(team),
        entries => entries.at(&folder)?,
    };
    for entry in entries {
        let path = entry.at(&folder)?.path();
        let Some(file) = path.file_name().and_then(|name| name.to_str()) else {
            continue;
        };
        if file == UNATTENDED {
            let text = files::read(&path, MAX_SMALL_FILE)?;
            team.unattended = parse_toml::<Unattended>(&path, &text)?.agents;
            check_agents(&team.unattended).at(&path)?;
        } else if let Some((name, "pub" | "toml")) = file.rsplit_once('.')
            && !file.starts_with('.')
        {
            let name = check_name(name).at(&path)?;
            let person = read_person(directory, &name)?;
            team.people.insert(name, person);
        }
        if team.people.len() > MAX_APPROVERS {
            return Err(format!("a card has at most {MAX_APPROVERS} approvers")).at(&folder);
        }
    }
    Ok(team)
}

/// The key in `NAME.pub`. It is the only one whose secret half the directory may hold.
pub fn first_key(directory: &Directory, name: &str) -> Result<Option<PublicKey>, OperatorError> {
    let path = key_file(directory, name);
    let text = files::read_optional(&path, MAX_SMALL_FILE)?;
    text.map(|text| text.parse().at(&path)).transpose()
}

fn read_person(directory: &Directory, name: &str) -> Result<Person, OperatorError> {
    let path = details_file(directory, name);
    let text = files::read_optional(&path, MAX_SMALL_FILE)?.unwrap_or_default();
    let details: Details = parse_toml(&path, &text)?;
    for group in &details.groups {
        check_approver_group(group).at(&path)?;
    }
    check_agents(&details.agents).at(&path)?;
    let first = first_key(directory, name)?;
    Ok(Person {
        keys: first.into_iter().chain(details.keys).collect(),
        passkeys: details.passkeys,
        groups: details.groups,
        agents: details.agents,
    })
}

fn check_agents(agents: &BTreeSet<String>) -> Result<(), &'static str> {
    agents.iter().try_for_each(|agent| check_agent_name(agent))
}

/// `first` is the one of their keys that goes in `NAME.pub`.
pub fn write(
    directory: &Directory,
    name: &str,
    person: &Person,
    first: Option<PublicKey>,
) -> Result<(), OperatorError> {
    let first = first.filter(|key| person.keys.contains(key));
    let others = person.keys.iter().filter(|key| Some(**key) != first);
    let details = Details {
        version: FirstVersion,
        groups: person.groups.clone(),
        agents: person.agents.clone(),
        keys: others.copied().collect(),
        passkeys: person.passkeys.clone(),
    };
    // The key comes last, so that it is never there without the agents whose calls it does not count for.
    let path = details_file(directory, name);
    if first.is_some_and(|key| *person == key.into()) {
        remove_file(&path)?;
    } else {
        files::write(&path, toml::to_string(&details).at(&path)?, Readers::Anyone)?;
    }
    let path = key_file(directory, name);
    match first {
        Some(key) => files::write(&path, format!("{key}\n"), Readers::Anyone),
        None => remove_file(&path),
    }
}

pub fn write_unattended(directory: &Directory, team: &Team) -> Result<(), OperatorError> {
    let path = file(directory, UNATTENDED);
    let unattended = Unattended {
        version: FirstVersion,
        agents: team.unattended.clone(),
    };
    files::write(
        &path,
        toml::to_string(&unattended).at(&path)?,
        Readers::Anyone,
    )
}

pub fn remove(directory: &Directory, name: &str) -> Result<(), OperatorError> {
    remove_file(&key_file(directory, name))?;
    remove_file(&details_file(directory, name))
}

/// It need not be there.
pub fn remove_file(path: &Path) -> Result<(), OperatorError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// The name as the team has it.
pub fn find_in(team: &Team, name: &str) -> Result<String, OperatorError> {
    let hint = || suggestion(name, team.people.keys().map(String::as_str));
    team.known_as(name).cloned().ok_or_else(|| {
        OperatorError::Wrong(format!(
            "the card has no approver `{}`{}",
            Shown(name),
            hint()
        ))
    })
}

pub fn find_each(team: &Team, names: &[String]) -> Result<BTreeSet<String>, OperatorError> {
    names.iter().map(|name| find_in(team, name)).collect()
}

/// The name as it is in the card.
pub fn find(directory: &Directory, name: &str) -> Result<String, OperatorError> {
    let card = files::read_card(&directory.existing(layout::CARD)?)?;
    find_in(card.team(), name)
}

/// A warning for each of a person's groups that no policy can name.
pub fn undeclared_groups(name: &str, person: &Person, declared: &[String]) -> Vec<String> {
    let warning = |group: &String| {
        let hint = suggestion(group, declared.iter().map(String::as_str));
        format!(
            "{name} is in `{group}`, which is not among the `approver_groups` of facts.toml, and so counts for nothing{hint}"
        )
    };
    let groups = person.groups.iter();
    groups
        .filter(|group| !declared.contains(group))
        .map(warning)
        .collect()
}
