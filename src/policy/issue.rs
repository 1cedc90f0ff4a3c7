//! Signing a card, and writing it with all that belongs to it. The caller holds the directory's lock.

use zeroize::Zeroizing;
use zkmcp_policy::Committed;
use zkmcp_receipt::{Card, SaltedNormalizer, Terms};

use super::sources::{Sources, Valid};
use crate::{
    authority::read_approvers,
    directory::{self, Directory, Readers, write},
    failure::{At, Failure},
    keys::Keys,
};

pub(super) fn issue(directory: &Directory, sources: &Sources, valid: &Valid) -> Result<Card, Failure> {
    let committed = Committed::new(valid.compiled.rules.clone(), valid.compiled.identities.clone())
        .map_err(Failure::wrong)?;
    let normalizer = SaltedNormalizer::new(&valid.compiled.normalizer).map_err(Failure::wrong)?;
    let Keys { circuit, verifying_key, origin: keys_origin, .. } = Keys::read(directory)?;
    let terms = Terms {
        serial: highest_serial(directory)? + 1,
        circuit,
        verifying_key,
        keys_origin,
        root: committed.root(),
        parts: committed.rules().parts(),
        floor: valid.floor.clone(),
        normalizer: normalizer.digest().map_err(Failure::wrong)?,
        gateway_key: directory.secret_key(directory::GATEWAY_KEY)?.public(),
        approvers: read_approvers(directory)?,
    };
    let rules = committed.to_json().map_err(Failure::wrong)?;
    let normalizer = serde_json::to_vec(&normalizer).map_err(Failure::wrong)?;
    publish(directory, terms, [rules.as_ref(), sources.policy.text.as_bytes(), &normalizer])
}

/// The latest card again, with today's approvers and keys, so that no half-edited source comes into force with
/// them. `None` if there is no card yet.
pub(crate) fn reissue(directory: &Directory) -> Result<Option<Card>, Failure> {
    let path = directory.file(directory::CARD);
    let Some(old) = path.exists().then(|| directory::read_card(&path)).transpose()? else { return Ok(None) };
    if old.circuit().to_string() != zkmcp_circuits::CIRCUIT_ID
        || old.serial() != highest_serial(directory)?
        || old.owner() != directory.secret_key(directory::OWNER_KEY)?.public().fingerprint()
    {
        return Err(
            "it is not the owner's latest card for this circuit; run `zkmcp policy compile` to put the change in force",
        )
        .at(&path);
    }
    let [rules, source, normalizer] =
        belongings(directory, &old).map(|path| std::fs::read(&path).map(Zeroizing::new).at(&path));
    let Keys { verifying_key, origin: keys_origin, .. } = Keys::read(directory)?;
    let terms = Terms {
        serial: old.serial() + 1,
        verifying_key,
        keys_origin,
        approvers: read_approvers(directory)?,
        ..old.terms()
    };
    publish(directory, terms, [&rules?, &source?, &normalizer?]).map(Some)
}

fn belongings(directory: &Directory, card: &Card) -> [std::path::PathBuf; 3] {
    [Directory::rules, Directory::source, Directory::normalizer]
        .map(|path| path(directory, card.commitment()))
}

/// `card.json` is written last, so a gateway that sees it finds its `belongings`.
fn publish(directory: &Directory, terms: Terms, contents: [&[u8]; 3]) -> Result<Card, Failure> {
    let card = Card::sign(terms, &directory.secret_key(directory::OWNER_KEY)?)
        .map_err(|fault| Failure::No(format!("the card cannot be made: {fault}")))?;
    belongings(directory, &card)
        .iter()
        .zip(contents)
        .try_for_each(|(path, bytes)| write(path, bytes, Readers::Owner))?;
    let text = card.to_json().map_err(Failure::wrong)?;
    write(&directory.archived_card(card.commitment()), &text, Readers::Anyone)?;
    write(&directory.file(directory::CARD), &text, Readers::Anyone)?;
    Ok(card)
}

/// Over every card that is kept, since `card.json` may be lost, broken or put back.
fn highest_serial(directory: &Directory) -> Result<u64, Failure> {
    #[derive(serde::Deserialize)]
    struct Serial {
        serial: u32,
    }
    let folder = directory.file(directory::CARDS);
    std::fs::create_dir_all(&folder).at(&folder)?;
    let paths = folder
        .read_dir()
        .at(&folder)?
        .flatten()
        .map(|entry| entry.path())
        .chain([directory.file(directory::CARD)]);
    let cards = paths.filter_map(|path| {
        serde_json::from_str::<Serial>(&directory::read(&path, zkmcp_receipt::MAX_CARD_BYTES).ok()?).ok()
    });
    Ok(cards.map(|card| card.serial.into()).max().unwrap_or(0))
}
