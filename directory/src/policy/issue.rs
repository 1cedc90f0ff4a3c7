//! Signing a card, and writing it with all that belongs to it. The caller holds the directory's lock.

use std::path::PathBuf;

use zeroize::Zeroizing;
use zkmcp_policy::Committed;
use zkmcp_receipt::{Card, CardTerms, SaltedNormalizer};

use super::sources::{Sources, Valid};
use crate::{
    approvers,
    error::{At, OperatorError},
    files::{self, Readers, write},
    keys::KeysFile,
    layout::{self, Directory},
};

pub(super) fn issue(
    directory: &Directory,
    sources: &Sources,
    valid: &Valid,
) -> Result<Card, OperatorError> {
    let committed = Committed::new(
        valid.compiled.rules.clone(),
        valid.compiled.identities.clone(),
    )
    .map_err(OperatorError::wrong)?
    .with_reasons(valid.policy.reasons());
    let normalizer =
        SaltedNormalizer::new(&valid.compiled.normalizer).map_err(OperatorError::wrong)?;
    let KeysFile {
        circuit,
        verifying_key,
        origin: keys_origin,
        ..
    } = KeysFile::read(directory)?;
    let terms = CardTerms {
        serial: highest_serial(directory)? + 1,
        circuit,
        verifying_key,
        keys_origin,
        root: committed.root(),
        parts: committed.rules().parts(),
        floor: valid.floor.clone(),
        normalizer: normalizer.digest().map_err(OperatorError::wrong)?,
        gateway_key: directory.secret_key(layout::GATEWAY_KEY)?.public(),
        approvers: approvers::read_all(directory)?,
    };
    let rules = committed.to_json().map_err(OperatorError::wrong)?;
    let normalizer = serde_json::to_vec(&normalizer).map_err(OperatorError::wrong)?;
    let belongings = Belongings {
        rules: rules.as_ref(),
        source: sources.policy.text.as_bytes(),
        normalizer: &normalizer,
    };
    publish(directory, terms, belongings)
}

/// The latest card again, with today's approvers and keys, so that no half-edited source comes into force with
/// them. `None` if there is no card yet.
pub fn reissue(directory: &Directory) -> Result<Option<Card>, OperatorError> {
    let path = directory.file(layout::CARD);
    if !path.exists() {
        return Ok(None);
    }
    let old = files::read_card(&path)?;
    if old.circuit().to_string() != zkmcp_circuits::CIRCUIT_ID
        || old.serial() != highest_serial(directory)?
        || old.owner()
            != directory
                .secret_key(layout::OWNER_KEY)?
                .public()
                .fingerprint()
    {
        return Err(
            "it is not the owner's latest card for this circuit; run `zkmcp policy compile` to put the change in force",
        )
        .at(&path);
    }

    let KeysFile {
        verifying_key,
        origin: keys_origin,
        ..
    } = KeysFile::read(directory)?;
    let terms = CardTerms {
        serial: old.serial() + 1,
        verifying_key,
        keys_origin,
        approvers: approvers::read_all(directory)?,
        ..old.terms()
    };
    let read = |path: PathBuf| std::fs::read(&path).map(Zeroizing::new).at(&path);
    let belongings = Belongings {
        rules: &read(directory.rules(old.commitment()))?,
        source: &read(directory.source(old.commitment()))?,
        normalizer: &read(directory.normalizer(old.commitment()))?,
    };
    publish(directory, terms, belongings).map(Some)
}

/// The files that are kept for each card, under its commitment.
struct Belongings<'a> {
    rules: &'a [u8],
    source: &'a [u8],
    normalizer: &'a [u8],
}

/// `card.json` is written last, so a gateway that sees it finds its `belongings`.
fn publish(
    directory: &Directory,
    terms: CardTerms,
    belongings: Belongings,
) -> Result<Card, OperatorError> {
    let card = Card::sign(terms, &directory.secret_key(layout::OWNER_KEY)?)
        .map_err(|fault| OperatorError::No(format!("the card cannot be made: {fault}")))?;
    write(
        &directory.rules(card.commitment()),
        belongings.rules,
        Readers::Owner,
    )?;
    write(
        &directory.source(card.commitment()),
        belongings.source,
        Readers::Owner,
    )?;
    write(
        &directory.normalizer(card.commitment()),
        belongings.normalizer,
        Readers::Owner,
    )?;
    let text = card.to_json().map_err(OperatorError::wrong)?;
    write(
        &directory.archived_card(card.commitment()),
        &text,
        Readers::Anyone,
    )?;
    write(&directory.file(layout::CARD), &text, Readers::Anyone)?;
    Ok(card)
}

/// Over every card that is kept, since `card.json` may be lost, broken or put back.
fn highest_serial(directory: &Directory) -> Result<u64, OperatorError> {
    #[derive(serde::Deserialize)]
    struct Serial {
        serial: u32,
    }
    let folder = directory.file(layout::CARDS);
    std::fs::create_dir_all(&folder).at(&folder)?;
    let paths = folder
        .read_dir()
        .at(&folder)?
        .flatten()
        .map(|entry| entry.path())
        .chain([directory.file(layout::CARD)]);
    let cards = paths.filter_map(|path| {
        serde_json::from_str::<Serial>(&files::read(&path, zkmcp_receipt::MAX_CARD_BYTES).ok()?)
            .ok()
    });
    Ok(cards.map(|card| card.serial.into()).max().unwrap_or(0))
}
