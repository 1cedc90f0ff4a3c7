//! Who may use the console, and from where.

mod attempts;
mod headers;
mod link;
mod public;

pub(crate) use attempts::{Attempt, Attempts, Tried};
pub(crate) use headers::{header, is_secret, protect, require_own_page};
pub(crate) use link::Link;
pub use public::PublicSettings;
pub(crate) use public::{Public, Ticket, passkey_digest};

use zkmcp_facts::Digest;

use crate::rebuff::Rebuff;

/// The way in.
pub(crate) enum Door {
    Local(Link),
    Public(Box<Public>),
}

impl Door {
    /// The path of the first page. All others are below it.
    pub(crate) fn home(&self) -> String {
        match self {
            Self::Local(link) => link.home(),
            Self::Public(public) => public.settings.url().path().into(),
        }
    }

    pub(crate) fn public(&self) -> Result<&Public, Rebuff> {
        match self {
            Self::Local(_) => Err(Link::stranger()),
            Self::Public(public) => Ok(public),
        }
    }
}

/// Whoever has been let in.
#[derive(Clone)]
pub(crate) struct Visitor {
    /// Their name in the card. The local console does not know it.
    pub(crate) person: Option<String>,
    /// Each page holds it, and each request that changes something shows it.
    pub(crate) form_token: Digest,
}
