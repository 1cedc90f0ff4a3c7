//! The card in force, and taking up a new one between calls.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::Mutex;
use zkmcp_facts::{HOST, Normalizer, SignedMode};
use zkmcp_ledger::{InForce, Ledger, LedgerError};
use zkmcp_receipt::{Card, Code, MAX_CARD_BYTES, Opening, Panel, PublicKey, SaltedNormalizer};

use crate::{
    mode::Mode,
    refusal::Failure,
    setup_error::SetupError,
    watch::{Watched, read_text},
};

pub struct CardFiles {
    pub card: PathBuf,
    /// The folder that has `COMMITMENT.json` for each card's normalizer.
    pub normalizers: PathBuf,
    /// What the card is compiled from.
    pub sources: Vec<PathBuf>,
}

pub struct Active {
    pub card: Card,
    pub(crate) salted: SaltedNormalizer,
    pub normalizer: Normalizer,
}

impl Active {
    /// Those who could approve this agent's calls.
    pub fn panel(&self, agent: &str) -> Panel<'_> {
        let groups = self.normalizer.approver_groups();
        self.card.team().panel(agent, groups)
    }

    /// Whether the facts say that what comes back from this call taints its agent.
    pub(crate) fn taints(&self, Opening { call, context, .. }: &Opening) -> bool {
        let hosts_effects = self.normalizer.host().zip(context.effects.as_ref());
        self.normalizer.is_untrusted(call)
            || hosts_effects.is_some_and(|(host, effects)| host.reaches_outside(effects))
    }

    /// The mode that the owner has signed for this server on laptops.
    pub fn fleet_mode(&self, server: &str) -> Mode {
        match self.normalizer.signed_mode(server) {
            SignedMode::Audit => Mode::Audit,
            SignedMode::Warn => Mode::Warn,
            SignedMode::Strict => Mode::Strict,
        }
    }

    /// Why no laptop may call this server, if none may.
    pub fn bar_on_laptops(&self, server: &str) -> Option<Failure> {
        let barred = || {
            let why = match server {
                HOST => "the team's facts have no [host] for a client's own tools".into(),
                _ => format!("the team's policy lets no laptop run `{server}`"),
            };
            Failure::new(Code::Denied, why)
        };
        (!self.normalizer.runs_on_laptops(server)).then(barred)
    }
}

pub(crate) struct Cards {
    normalizers: PathBuf,
    gateway_key: PublicKey,
    ledger: Ledger,
    state: Mutex<State>,
}

struct State {
    active: Arc<Active>,
    card: Watched,
    sources: Vec<Watched>,
    /// So that one fault is reported once, and not at every call.
    complaint: Option<String>,
}

pub(crate) fn read_card(path: &Path) -> Result<Card, SetupError> {
    let text = read_text(path, MAX_CARD_BYTES).map_err(|error| SetupError::at(path, error))?;
    Card::parse(&text).map_err(|fault| SetupError::at(path, fault))
}

impl Cards {
    pub(crate) async fn open(
        files: CardFiles,
        gateway_key: PublicKey,
        ledger: Ledger,
    ) -> Result<Self, SetupError> {
        let mut card = Watched::new(files.card);
        card.changed();
        let offered = read(card.path(), &files.normalizers, gateway_key)?;
        let active = match offer(&ledger, Some(offered), gateway_key).await {
            Ok(active) => active,
            Err(LedgerError::Refused(why)) => {
                return Err(SetupError::at(
                    card.path(),
                    format!("the ledger does not take it: {why}"),
                ));
            }
            Err(fault) => return Err(fault.into()),
        };
        let mut state = State {
            active,
            card,
            sources: files.sources.into_iter().map(Watched::new).collect(),
            complaint: None,
        };
        state.mention_newer_sources();
        Ok(Self {
            normalizers: files.normalizers,
            gateway_key,
            ledger,
            state: Mutex::new(state),
        })
    }

    /// The card in force, after a look at the card's file. A bad file leaves the last good card in force.
    pub(crate) async fn current(&self) -> Result<Arc<Active>, LedgerError> {
        let mut state = self.state.lock().await;
        if state.card.changed() {
            match self.take_up(state.card.path()).await {
                Ok(active) => state.replace(active),
                Err(error) => {
                    // Its normalizer may still be on its way, or the disk full: look again next time.
                    state.card.forget();
                    let LedgerError::Refused(why) = error else {
                        return Err(error);
                    };
                    state.complain(why);
                }
            }
        }
        state.mention_newer_sources();
        Ok(state.active.clone())
    }

    async fn take_up(&self, path: &Path) -> Result<Arc<Active>, LedgerError> {
        let offered = read(path, &self.normalizers, self.gateway_key)
            .map_err(|error| LedgerError::Refused(error.to_string()))?;
        offer(&self.ledger, Some(offered), self.gateway_key).await
    }

    /// Takes up the card that another gateway has put in force.
    pub(crate) async fn catch_up(&self) -> Result<(), LedgerError> {
        let mut state = self.state.lock().await;
        state.replace(offer(&self.ledger, None, self.gateway_key).await?);
        Ok(())
    }
}

impl State {
    fn replace(&mut self, active: Arc<Active>) {
        if active.card.serial() != self.active.card.serial() {
            tracing::info!("card {} is now in force", active.card.serial());
        }
        self.active = active;
        self.complaint = None;
    }

    fn complain(&mut self, why: String) {
        if self.complaint.as_ref() != Some(&why) {
            tracing::warn!("{why}; card {} stays in force", self.active.card.serial());
        }
        self.complaint = Some(why);
    }

    fn mention_newer_sources(&mut self) {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        for source in &mut self.sources {
            if source.changed()
                && let Some(compiled) = modified(self.card.path())
                && modified(source.path()).is_some_and(|saved| saved > compiled)
            {
                tracing::warn!(
                    "{} is newer than the card; run `zkmcp policy compile` to put it in force",
                    source.path().display()
                );
            }
        }
    }
}

/// A card that this gateway can work under, with its normalizer.
fn read(path: &Path, normalizers: &Path, gateway_key: PublicKey) -> Result<InForce, SetupError> {
    let card = read_card(path)?;
    let beside = normalizers.join(format!("{}.json", card.commitment()));
    let text = read_text(&beside, MAX_CARD_BYTES).map_err(|error| {
        SetupError::at(
            &beside,
            format!("the card's normalizer cannot be read: {error}"),
        )
    })?;
    let offered = InForce {
        card,
        normalizer: serde_json::from_str(&text).map_err(|error| SetupError::at(&beside, error))?,
    };
    usable(&offered, gateway_key).map_err(|why| SetupError::at(path, why))?;
    Ok(offered)
}

fn usable(
    InForce { card, normalizer }: &InForce,
    gateway_key: PublicKey,
) -> Result<Normalizer, String> {
    if *card.gateway_key() != gateway_key {
        return Err(format!(
            "card {} names another gateway key than the one here",
            card.serial()
        ));
    }
    let normalizer = normalizer.open(card).map_err(|fault| fault.to_string())?;
    normalizer
        .knows_its_zone()
        .map_err(|error| error.to_string())?;
    Ok(normalizer)
}

async fn offer(
    ledger: &Ledger,
    offered: Option<InForce>,
    gateway_key: PublicKey,
) -> Result<Arc<Active>, LedgerError> {
    let named = offered
        .as_ref()
        .map(|offered| (offered.card.serial(), offered.card.commitment()));
    let in_force = ledger.offer_card(offered).await?;
    if let Some((serial, commitment)) = named
        && commitment != in_force.card.commitment()
    {
        tracing::warn!(
            "card {serial} is not newer than card {}, which stays in force",
            in_force.card.serial()
        );
    }
    let normalizer = usable(&in_force, gateway_key).map_err(LedgerError::Refused)?;
    Ok(Arc::new(Active {
        card: in_force.card,
        salted: in_force.normalizer,
        normalizer,
    }))
}
