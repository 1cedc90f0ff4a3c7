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

impl Holdings {
    pub fn open(directory: &Directory, state_dir: PathBuf) -> Result<Arc<Self>, OperatorError> {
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
        let known = {
            let cards = self.cards.lock().unwrap_or_else(PoisonError::into_inner);
            let mut known = cards
                .loaded
                .iter()
                .map(|(card, _)| card)
                .chain([&cards.newest]);
            known
                .find(|card| card.commitment() == commitment)
                .map(|card| card.verifying_key().fingerprint())
        };
        let key_id = match known {
            Some(key_id) => key_id,
            None => self.card(commitment)?.verifying_key().fingerprint(),
        };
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
        let engine = open_engine(
            &self.directory,
            &self.state_dir,
            self.kernel,
            key_id,
            &announce,
        )?;
        let engine = Arc::new(engine);
        *held = Some((key_id, engine.clone()));
        Ok(engine)
    }
}
