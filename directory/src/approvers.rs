//! The people who approve calls. `approvers/NAME.pub` is a source of the card, as the policy is.

use std::{collections::BTreeMap, io, path::PathBuf};

use zkmcp_facts::suggestion;
use zkmcp_receipt::PublicKey;

use crate::{
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE},
    layout::{self, Directory},
};

pub const MAX_APPROVERS: usize = 1000;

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

pub fn public_file(directory: &Directory, name: &str) -> PathBuf {
    directory
        .file(layout::APPROVERS)
        .join(format!("{name}.pub"))
}

pub fn read_all(directory: &Directory) -> Result<BTreeMap<String, PublicKey>, OperatorError> {
    let folder = directory.file(layout::APPROVERS);
    let mut approvers = BTreeMap::new();
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(approvers),
        entries => entries.at(&folder)?,
    };
    for entry in entries {
        let path = entry.at(&folder)?.path();
        let name = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix(".pub"));
        if let Some(name) = name.filter(|name| !name.starts_with('.')) {
            approvers.insert(
                check_name(name).at(&path)?,
                files::read(&path, MAX_SMALL_FILE)?.parse().at(&path)?,
            );
        }
        if approvers.len() > MAX_APPROVERS {
            return Err(format!("a card has at most {MAX_APPROVERS} approvers")).at(&folder);
        }
    }
    Ok(approvers)
}

/// Names that differ only by case are one, as they are on some disks.
pub fn known_as<'a>(approvers: &'a BTreeMap<String, PublicKey>, name: &str) -> Option<&'a String> {
    approvers
        .keys()
        .find(|known| known.to_lowercase() == name.to_lowercase())
}

/// The name as it is in the card.
pub fn find(directory: &Directory, name: &str) -> Result<String, OperatorError> {
    let card = files::read_card(&directory.existing(layout::CARD)?)?;
    let hint = || suggestion(name, card.approvers().keys().map(String::as_str));
    known_as(card.approvers(), name)
        .cloned()
        .ok_or_else(|| OperatorError::Wrong(format!("the card has no approver `{name}`{}", hint())))
}
