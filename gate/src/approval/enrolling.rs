//! Inviting a person to enrol a passkey. What they enrol has no power until the owner signs it into a card.

use jiff::{SignedDuration, Timestamp};
use zeroize::Zeroizing;
use zkmcp_facts::Digest;
use zkmcp_ledger::{LedgerError, PendingPasskey};
use zkmcp_receipt::{Enrolment, Fingerprint, Passkey, RelyingParty};

use super::{desk::Desk, desk_error::DeskError};

/// One that can still be used.
pub struct Invitation {
    pub person: String,
    pub until: Timestamp,
    /// For `navigator.credentials.create`.
    pub challenge: Digest,
}

/// What the ledger knows an invitation by.
fn stored_as(token: &str) -> Digest {
    Digest::labelled("invitation", &[token.as_bytes()])
}

impl Desk {
    /// The token of a new invitation, in hex digits. It voids that person's unused ones.
    pub async fn invite(
        &self,
        person: &str,
        lifetime: SignedDuration,
    ) -> Result<Zeroizing<String>, DeskError> {
        let token = Zeroizing::new(Digest::random().to_string().split_off("0x".len()));
        let now = self.clock.now();
        self.ledger
            .invite(stored_as(&token), person.into(), now, now + lifetime)
            .await?;
        Ok(token)
    }

    /// Looking does not use it up.
    pub async fn invitation(&self, token: &str) -> Result<Invitation, DeskError> {
        let invited = self.ledger.invitation(stored_as(token))?;
        match invited.ok_or(DeskError::NoInvitation)? {
            invited if invited.used.is_some() => Err(DeskError::InvitationUsed),
            invited if invited.until <= self.clock.now() => Err(DeskError::InvitationExpired),
            invited => Ok(Invitation {
                person: invited.person,
                until: invited.until,
                challenge: Digest::labelled("enrolment", &[token.as_bytes()]),
            }),
        }
    }

    /// Uses the invitation up, unless the enrolment is not taken.
    pub async fn enrol(
        &self,
        token: &str,
        relying_party: &RelyingParty,
        enrolment: &Enrolment,
    ) -> Result<Fingerprint, DeskError> {
        let invitation = self.invitation(token).await?;
        let passkey = Passkey::enrol(enrolment, relying_party, invitation.challenge)?;
        let fingerprint = passkey.fingerprint();
        let enrolling = self
            .ledger
            .enrol(stored_as(token), passkey, self.clock.now());
        if enrolling.await? {
            return Ok(fingerprint);
        }
        let lost = self.invitation(token).await.err();
        Err(lost.unwrap_or(DeskError::InvitationUsed))
    }

    /// Oldest first.
    pub async fn pending_passkeys(&self) -> Result<Vec<PendingPasskey>, LedgerError> {
        let active = self.active().await?;
        let people = active.card.approvers().values();
        let in_the_card: Vec<_> = people.flat_map(|person| &person.passkeys).collect();
        let mut pending = self.ledger.pending_passkeys(self.clock.now())?;
        pending.retain(|pending| !in_the_card.contains(&&pending.passkey));
        Ok(pending)
    }

    /// Ends a person's invitations and pending passkeys, or only one passkey, and says how many there were.
    pub async fn withdraw(
        &self,
        person: &str,
        only: Option<Passkey>,
    ) -> Result<usize, LedgerError> {
        self.ledger.withdraw(person.into(), only).await
    }
}
