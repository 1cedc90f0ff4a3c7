//! Why what a person did at the desk was not taken.

use zkmcp_facts::Shown;
use zkmcp_ledger::{Denial, Fate, LedgerError, Settled};
use zkmcp_receipt::{PasskeyFault, Unfit};

/// Its text is for that person, except that of `Ledger`, which may name a path or a host.
#[derive(Debug, thiserror::Error)]
pub enum DeskError {
    #[error("that call is no longer waiting{}", fate_in_words(.0.as_ref()))]
    NotWaiting(Option<Settled>),
    #[error(
        "no waiting call is the one that this warrant is for; its agent must make that exact call first"
    )]
    NoSuchCall,
    #[error("this key is not an approver's in the card in force")]
    NotAnApprover,
    #[error("the warrant does not hold: {0}")]
    Unfit(Unfit),
    #[error("that warrant has been used, and each is good once")]
    Used,
    #[error("{0} has approved this call already; a second approval takes a second person")]
    AlreadyApproved(String),
    #[error("the card has just changed; try again")]
    NewCard,
    #[error("this invitation is not known, or was withdrawn or replaced; ask for a new one")]
    NoInvitation,
    #[error("this invitation has been used; if that was not you, tell whoever sent it")]
    InvitationUsed,
    #[error("this invitation has expired; ask for a new one")]
    InvitationExpired,
    #[error("the passkey is not taken: {0}")]
    Passkey(#[from] PasskeyFault),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

fn fate_in_words(settled: Option<&Settled>) -> String {
    match settled.map(|settled| &settled.fate) {
        None => String::new(),
        Some(Fate::Ran) => ": it has run".into(),
        Some(Fate::Denied(Denial { by, reason })) => {
            let by = by.as_deref().unwrap_or("a person");
            let reason = reason
                .as_deref()
                .map(|reason| format!(" (\"{}\")", Shown(reason)));
            format!(": {} denied it{}", Shown(by), reason.unwrap_or_default())
        }
    }
}
