//! The card that a laptop works under, and which card may follow it.

use std::sync::Arc;

use zkmcp_facts::Digest;
use zkmcp_receipt::{Card, Code, Fault};

use super::protocol::{Membership, Welcome};
use crate::{caller::check_agent_name, cards::Active, refusal::Failure};

/// A card of the pinned owner, with the normalizer that it commits to.
pub struct Enrolled {
    pub active: Arc<Active>,
    pub membership: Membership,
}

/// Why a laptop does not take a card.
#[derive(Debug, thiserror::Error)]
pub enum Distrust {
    #[error("the gate's card does not hold: {0}")]
    Faulty(#[from] Fault),
    #[error("the gate's card is signed by the owner {found}, and not by {pinned}")]
    OtherOwner { found: Digest, pinned: Digest },
    #[error(
        "the gate offers card {offered}, and this laptop has seen card {known} and never goes back"
    )]
    Older { offered: u64, known: u64 },
    #[error("the gate offers another card {0} than the one that this laptop has")]
    Twin(u64),
    #[error("the gate gives this laptop's agent a name that none can have")]
    AgentName,
}

impl From<Distrust> for Failure {
    fn from(distrust: Distrust) -> Self {
        Self::new(Code::InvalidPolicyState, distrust.to_string())
    }
}

impl Enrolled {
    pub fn of(welcome: &Welcome, owner: Digest) -> Result<Self, Distrust> {
        let card = Card::parse(&welcome.card)?;
        if card.owner() != owner {
            return Err(Distrust::OtherOwner {
                found: card.owner(),
                pinned: owner,
            });
        }
        check_agent_name(&welcome.membership.agent).map_err(|_| Distrust::AgentName)?;
        let active = Active {
            normalizer: welcome.normalizer.open(&card)?,
            salted: welcome.normalizer.clone(),
            card,
        };
        Ok(Self {
            active: Arc::new(active),
            membership: welcome.membership.clone(),
        })
    }

    /// Fails unless its card is the `known` one, or a later one.
    pub fn follows(&self, known: &Card) -> Result<(), Distrust> {
        let card = &self.active.card;
        if card.serial() < known.serial() {
            return Err(Distrust::Older {
                offered: card.serial(),
                known: known.serial(),
            });
        }
        if card.serial() == known.serial() && card.commitment() != known.commitment() {
            return Err(Distrust::Twin(card.serial()));
        }
        Ok(())
    }
}
