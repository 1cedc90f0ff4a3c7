//! What a prover holds: the rules and the proving key in its directory.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use zkmcp_facts::Digest;
use zkmcp_gate::Watched;
use zkmcp_policy::Committed;
use zkmcp_prover::{Engine, Kernel, Policies};
use zkmcp_receipt::Card;

use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, read_card},
    keys::{kernel, open_engine},
    layout::{self, Directory},
};

/// Four times what a full tree of full rules takes.
const MAX_RULES_BYTES: u64 = 400 << 20;

pub struct Holdings {
    directory: Directory,
    state_dir: PathBuf,
    kernel: Kernel,
    lifetime: Lifetime,
    cards: Mutex<Cards>,
    /// Apart from the cards, so that a denial does not wait for tables.
    engine: Mutex<Option<(Digest, Arc<Engine>)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// It checks all of the tables when it opens them, so that no later call meets damage.
    ManyCalls,
    /// It checks only what its proofs read.
    OneCall,
}

struct Cards {
    file: Watched,
    /// The newest card that has been in `card.json`. No older one is proved under.
    newest: Card,
    loaded: Option<(Card, Arc<Committed>)>,
}

pub fn read_rules(directory: &Directory, card: &Card) -> Result<Committed, OperatorError> {
    let path = directory.rules(card.commitment());
    let rules = Committed::from_json(&zeroize::Zeroizing::new(files::read(
        &path,
        MAX_RULES_BYTES,
    )?))
    .at(&path)?;
    if rules.root() != card.root() {
        return Err("these are not the rules that the card commits to").at(&path);
    }
    Ok(rules)
}

/// Removes what the prover has cached for older cards, and makes what the first proofs under this one need.
/// A prover does both by itself too, so a failure here only costs time.
pub fn prepare(config: &Config, card: &Card) {
    let prepare = || {
        let rules = read_rules(&config.directory, card)?;
        let key_id = card.verifying_key().fingerprint();
        Engine::prepare(kernel()?, &config.state_dir(), key_id, &rules)
            .map_err(OperatorError::wrong)
    };
    if let Err(failure) = prepare() {
        tracing::debug!(
            "the prover's caches were not prepared: {}",
            failure.message()
        );
    }
}

impl Holdings {
    pub fn open(
        directory: &Directory,
        state_dir: PathBuf,
        lifetime: Lifetime,
    ) -> Result<Arc<Self>, OperatorError> {
        let mut file = Watched::new(directory.existing(layout::CARD)?);
        file.changed();
        let cards = Mutex::new(Cards {
            newest: read_card(file.path())?,
            file,
            loaded: None,
        });
        Ok(Arc::new(Self {
            directory: directory.clone(),
            state_dir,
            kernel: kernel()?,
            lifetime,
            cards,
            engine: Mutex::default(),
        }))
    }

    /// Loads what the first call would otherwise wait for.
    pub fn warm_up(&self) -> Result<(), String> {
        let commitment = self
            .cards
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .newest
            .commitment();
        let (rules, engine) = std::thread::scope(|scope| {
            let rules = scope.spawn(|| self.rules(commitment));
            let engine = self.engine(commitment);
            (
                rules
                    .join()
                    .unwrap_or_else(|_| Err("the rules could not be loaded".into())),
                engine,
            )
        });
        rules.and(engine).map(drop)
    }

    fn engine_for_key(&self, key_id: Digest) -> Result<Arc<Engine>, String> {
        let mut held = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, engine)) = held
            .as_ref()
            .filter(|(id, engine)| *id == key_id && engine.is_intact())
        {
            return Ok(engine.clone());
        }
        *held = None;
        let once = std::sync::Once::new();
        let announce = |_, _| {
            once.call_once(|| {
                tracing::info!("building the prover's tables, which takes a few seconds")
            })
        };
        let open = || {
            open_engine(
                &self.directory,
                &self.state_dir,
                self.kernel,
                key_id,
                &announce,
            )
        };
        let mut engine = open()?;
        if self.lifetime == Lifetime::ManyCalls && engine.check_tables().is_err() {
            engine = open()?;
        }
        let engine = Arc::new(engine);
        *held = Some((key_id, engine.clone()));
        Ok(engine)
    }

    fn card(&self, commitment: Digest) -> Result<Card, String> {
        let card = read_card(&self.directory.archived_card(commitment))
            .ok()
            .filter(|card| card.commitment() == commitment);
        card.ok_or_else(|| format!("it has no card {commitment}"))
    }
}

impl Policies for Holdings {
    fn rules(&self, commitment: Digest) -> Result<Arc<Committed>, String> {
        let mut cards = self.cards.lock().unwrap_or_else(PoisonError::into_inner);
        if cards.file.changed()
            && let Ok(card) = read_card(cards.file.path())
            && card.owner() == cards.newest.owner()
            && card.serial() > cards.newest.serial()
        {
            cards.newest = card;
        }
        let (card, rules) = match cards
            .loaded
            .take_if(|(card, _)| card.commitment() == commitment)
        {
            Some(loaded) => loaded,
            None => {
                let card = self.card(commitment)?;
                let rules = read_rules(&self.directory, &card)?;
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
        let (known, newest_root) = {
            let cards = self.cards.lock().unwrap_or_else(PoisonError::into_inner);
            let mut known = cards
                .loaded
                .iter()
                .map(|(card, _)| card)
                .chain([&cards.newest]);
            let known = known.find(|card| card.commitment() == commitment);
            let is_newest = known.is_some_and(|card| card.serial() >= cards.newest.serial());
            (
                known.map(|card| card.verifying_key().fingerprint()),
                known.filter(|_| is_newest).map(Card::root),
            )
        };
        let key_id = match known {
            Some(key_id) => key_id,
            None => self.card(commitment)?.verifying_key().fingerprint(),
        };
        let engine = self.engine_for_key(key_id)?;
        if let Some(root) = newest_root {
            engine.keep_on_disk(root);
        }
        Ok(engine)
    }
}
