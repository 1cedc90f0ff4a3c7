//! What a prover holds: the rules and the proving key in its directory.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use zkmcp_facts::Digest;
use zkmcp_gate::Watched;
use zkmcp_policy::Committed;
use zkmcp_prover::{Engine, Kernel, Policies, Progress, ProverError};
use zkmcp_receipt::Card;

use crate::{
    directory::{self, Directory, read_card},
    failure::{At, Failure},
    keys::proving_key,
};

/// Four times what a full tree of full rules takes.
const MAX_RULES_BYTES: u64 = 400 << 20;

pub(crate) struct Held {
    directory: Directory,
    state_dir: PathBuf,
    kernel: Kernel,
    cards: Mutex<Cards>,
    /// Apart from the cards, so that a denial does not wait for tables.
    engine: Mutex<Option<(Digest, Arc<Engine>)>>,
}

struct Cards {
    file: Watched,
    /// The newest card that has been in `card.json`. No older one is proved under.
    newest: Card,
    loaded: Option<(Card, Arc<Committed>)>,
}

/// The fastest kernel that the processor has, unless `ZKMCP_KERNEL` names another.
pub(crate) fn kernel() -> Result<Kernel, Failure> {
    let wanted = std::env::var("ZKMCP_KERNEL").ok();
    let available = Kernel::available();
    let found = available
        .iter()
        .find(|kernel| wanted.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(kernel.name())));
    let names = || available.iter().map(|kernel| kernel.name()).collect::<Vec<_>>().join(" or ");
    found.copied().ok_or_else(|| Failure::Wrong(format!("on this processor ZKMCP_KERNEL can be {}", names())))
}

pub(crate) fn open_engine(
    directory: &Directory,
    state_dir: &Path,
    kernel: Kernel,
    key_id: Digest,
    progress: Progress,
) -> Result<Engine, Failure> {
    let mut key =
        || proving_key(directory, key_id).map_err(|failure| ProverError::Key(failure.message().into()));
    Engine::open(kernel, state_dir, key_id, &mut key, progress).map_err(Failure::wrong)
}

pub(crate) fn read_rules(directory: &Directory, card: &Card) -> Result<Committed, Failure> {
    let path = directory.rules(card.commitment());
    let rules =
        Committed::from_json(&zeroize::Zeroizing::new(directory::read(&path, MAX_RULES_BYTES)?)).at(&path)?;
    Some(rules)
        .filter(|rules| rules.root() == card.root())
        .ok_or("these are not the rules that the card commits to")
        .at(&path)
}

impl Held {
    pub(crate) fn open(directory: &Directory, state_dir: PathBuf) -> Result<Arc<Self>, Failure> {
        let mut file = Watched::new(directory.existing(directory::CARD)?);
        file.changed();
        let cards = Mutex::new(Cards { newest: read_card(file.path())?, file, loaded: None });
        Ok(Arc::new(Self {
            directory: directory.clone(),
            state_dir,
            kernel: kernel()?,
            cards,
            engine: Mutex::default(),
        }))
    }

    /// Loads what the first call would otherwise wait for.
    pub(crate) fn warm_up(&self) -> Result<(), String> {
        let commitment = self.cards.lock().unwrap_or_else(PoisonError::into_inner).newest.commitment();
        let (rules, engine) = std::thread::scope(|scope| {
            let rules = scope.spawn(|| {
                zkmcp_circuits::warm_up();
                self.rules(commitment)
            });
            let engine = self.engine(commitment);
            (rules.join().unwrap_or_else(|_| Err("the rules could not be loaded".into())), engine)
        });
        rules.and(engine).map(drop)
    }

    fn card(&self, commitment: Digest) -> Result<Card, String> {
        let card = read_card(&self.directory.archived_card(commitment))
            .ok()
            .filter(|card| card.commitment() == commitment);
        card.ok_or_else(|| format!("it has no card {commitment}"))
    }
}

impl Policies for Held {
    fn rules(&self, commitment: Digest) -> Result<Arc<Committed>, String> {
        let mut cards = self.cards.lock().unwrap_or_else(PoisonError::into_inner);
        if cards.file.changed()
            && let Ok(card) = read_card(cards.file.path())
            && card.owner() == cards.newest.owner()
            && card.serial() > cards.newest.serial()
        {
            cards.newest = card;
        }
        let (card, rules) = match cards.loaded.take_if(|(card, _)| card.commitment() == commitment) {
            Some(loaded) => loaded,
            None => {
                let card = self.card(commitment)?;
                let rules =
                    read_rules(&self.directory, &card).map_err(|failure| failure.message().to_owned())?;
                (card, Arc::new(rules))
            }
        };
        if card.serial() < cards.newest.serial() {
            return Err(format!(
                "it has card {}, and was asked about card {}",
                cards.newest.serial(),
                card.serial()
            ));
        }
        cards.loaded = Some((card, rules.clone()));
        Ok(rules)
    }

    fn engine(&self, commitment: Digest) -> Result<Arc<Engine>, String> {
        let known = {
            let cards = self.cards.lock().unwrap_or_else(PoisonError::into_inner);
            let mut known = cards.loaded.iter().map(|(card, _)| card).chain([&cards.newest]);
            known.find(|card| card.commitment() == commitment).map(|card| card.verifying_key().fingerprint())
        };
        let key_id =
            known.map_or_else(|| self.card(commitment).map(|card| card.verifying_key().fingerprint()), Ok)?;
        let mut held = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, engine)) = held.as_ref().filter(|(id, engine)| *id == key_id && engine.is_intact()) {
            return Ok(engine.clone());
        }
        *held = None;
        let once = std::sync::Once::new();
        let announce = |_, _| {
            once.call_once(|| tracing::info!("building the prover's tables, which takes a few seconds"))
        };
        let engine = open_engine(&self.directory, &self.state_dir, self.kernel, key_id, &announce)
            .map_err(|failure| failure.message().to_owned())?;
        Ok(held.insert((key_id, Arc::new(engine))).1.clone())
    }
}
