//! A joined directory's card, its membership, and the reports that wait for the gate.

use std::{fs, io, path::PathBuf, sync::Mutex, time::SystemTime};

use serde::{Deserialize, Serialize};
use zkmcp_facts::Digest;
use zkmcp_gate::{Enrolled, LaptopStore, MAX_GATE_MESSAGE, Membership, Watched, Welcome, lock};
use zkmcp_receipt::{Card, MAX_CARD_BYTES};

use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers, read, write, write_json},
    layout::{self, Directory},
    version::{FirstVersion, parse_json},
};

const MAX_DEFERRED: usize = 10_000;
const MAX_DEFERRED_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct StoredMembership {
    version: FirstVersion,
    #[serde(flatten)]
    membership: Membership,
}

pub(super) struct Store {
    directory: Directory,
    /// Each owner has one, so that what is meant for one team never goes to another.
    outbox: PathBuf,
    watched: Mutex<[Watched; 2]>,
}

pub(super) fn membership(directory: &Directory) -> Result<Membership, OperatorError> {
    let path = directory.file(layout::MEMBERSHIP);
    let stored: StoredMembership = parse_json(&read(&path, MAX_SMALL_FILE)?).at(&path)?;
    Ok(stored.membership)
}

/// The card comes last, so whoever sees it finds the rest. The caller holds the directory's lock.
pub(super) fn put(
    directory: &Directory,
    welcome: &Welcome,
    card: &Card,
) -> Result<(), OperatorError> {
    write_json(
        &directory.normalizer(card.commitment()),
        &welcome.normalizer,
        Readers::Owner,
    )?;
    let stored = StoredMembership {
        version: FirstVersion,
        membership: welcome.membership.clone(),
    };
    write_json(&directory.file(layout::MEMBERSHIP), &stored, Readers::Owner)?;
    write(
        &directory.file(layout::CARD),
        &welcome.card,
        Readers::Anyone,
    )
}

/// One that cannot be read sets no bound on the next.
pub(super) fn card_of(directory: &Directory, owner: Digest) -> Option<Card> {
    let card = files::read_card(&directory.file(layout::CARD)).ok();
    card.filter(|card| card.owner() == owner)
}

impl Store {
    pub(super) fn new(config: &Config, owner: Digest) -> Self {
        let directory = config.directory.clone();
        let watched =
            [layout::CARD, layout::MEMBERSHIP].map(|name| Watched::new(directory.file(name)));
        Self {
            directory,
            outbox: config.state_dir().join("outbox").join(owner.to_string()),
            watched: Mutex::new(watched),
        }
    }

    fn welcome(&self) -> Result<Welcome, OperatorError> {
        let path = self.directory.file(layout::CARD);
        let card = read(&path, MAX_CARD_BYTES)?;
        let beside = self
            .directory
            .normalizer(Card::parse(&card).at(&path)?.commitment());
        Ok(Welcome {
            card,
            normalizer: serde_json::from_str(&read(&beside, MAX_CARD_BYTES)?).at(&beside)?,
            membership: membership(&self.directory)?,
        })
    }

    fn path_of(&self, nonce: Digest) -> PathBuf {
        self.outbox.join(nonce.to_string())
    }

    /// A file that is still being written has another kind of name.
    pub(super) fn deferred(&self) -> Vec<(Digest, fs::Metadata)> {
        let entries = fs::read_dir(&self.outbox).into_iter().flatten().flatten();
        let describe = |entry: fs::DirEntry| {
            let nonce = entry.file_name().to_str()?.parse().ok()?;
            Some((nonce, entry.metadata().ok()?))
        };
        entries.filter_map(describe).collect()
    }
}

impl LaptopStore for Store {
    fn changed(&self) -> Result<Option<Welcome>, String> {
        let [card, membership] = &mut *lock(&self.watched);
        // Both are looked at, so that one change is not found twice.
        if !(card.changed() | membership.changed()) {
            return Ok(None);
        }
        Ok(Some(self.welcome()?))
    }

    fn keep(&self, welcome: &Welcome, enrolled: &Enrolled) -> Result<(), String> {
        let _lock = self.directory.lock()?;
        let card = &enrolled.active.card;
        let is_overtaken = match files::read_card(&self.directory.file(layout::CARD)) {
            // Since this process began, `join` may have pinned another owner.
            Ok(known) => known.owner() != card.owner() || enrolled.follows(&known).is_err(),
            Err(_) => false,
        };
        if is_overtaken {
            return Ok(());
        }
        Ok(put(&self.directory, welcome, card)?)
    }

    fn defer(&self, nonce: Digest, request: &[u8]) -> Result<(), String> {
        let waiting = self.deferred();
        let bytes: u64 = waiting.iter().map(|(_, file)| file.len()).sum();
        if waiting.len() >= MAX_DEFERRED || bytes >= MAX_DEFERRED_BYTES {
            return Err(format!("{} is full", self.outbox.display()));
        }
        Ok(write(&self.path_of(nonce), request, Readers::Owner)?)
    }

    fn next_deferred(&self) -> Option<(Digest, Vec<u8>)> {
        let mut waiting = self.deferred();
        waiting.sort_by_key(|(_, file)| file.modified().ok());
        waiting.into_iter().find_map(|(nonce, _)| {
            let path = self.path_of(nonce);
            let request = files::read_bytes(&path, MAX_GATE_MESSAGE as u64).ok()?;
            _ = fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            Some((nonce, request))
        })
    }

    fn forget(&self, nonce: Digest) -> Result<(), String> {
        let path = self.path_of(nonce);
        match fs::remove_file(&path) {
            // Another process has sent it too.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => Ok(removed.at(&path)?),
        }
    }
}
