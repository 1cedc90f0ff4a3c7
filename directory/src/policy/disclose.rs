//! Gathering what a card commits to, for an auditor who may read the policy.

use zkmcp_evidence::Disclosure;
use zkmcp_policy::MAX_SOURCE_BYTES;
use zkmcp_receipt::{Card, MAX_CARD_BYTES};

use crate::{
    error::{At, OperatorError},
    files,
    held::read_rules,
    layout::{self, Directory},
};

/// From the files that were kept when the card was made. Today's sources play no part.
pub fn disclose(directory: &Directory, card: &Card) -> Result<Disclosure, OperatorError> {
    let rules = directory.rules(card.commitment());
    if !rules.exists() {
        return Err("it does not exist; disclose a policy where its card was compiled").at(&rules);
    }
    let committed = read_rules(directory, card)?;
    let path = directory.normalizer(card.commitment());
    let normalizer = serde_json::from_str(&files::read(&path, MAX_CARD_BYTES)?).at(&path)?;
    let path = directory.source(card.commitment());
    let source = files::read(&path, MAX_SOURCE_BYTES)?;
    Disclosure::new(card, &committed, source, normalizer).at(&path)
}

/// The one in `cards/` that has this serial.
pub fn archived_card(directory: &Directory, serial: u64) -> Result<Card, OperatorError> {
    let folder = directory.existing(layout::CARDS)?;
    let kept = folder.read_dir().at(&folder)?.flatten();
    kept.filter_map(|file| files::read_card(&file.path()).ok())
        .find(|card| card.serial() == serial)
        .ok_or_else(|| format!("it has no card {serial}"))
        .at(&folder)
}
