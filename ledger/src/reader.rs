//! All that can be read from a ledger, beside running gateways. The work is in each table's module.

use std::{collections::BTreeMap, io::Write};

use jiff::Timestamp;
use zkmcp_receipt::{Card, Checkpoint, Digest, Entry, Event, Opening, Receipt, Sample, SecretKey};

use crate::{
    error::LedgerError,
    filter::Filter,
    ids::IdRange,
    laptops::{self, Laptop},
    listing::{self, Listed, Minute, Page, WholeDecision},
    location::Location,
    log,
    notices::{self, Note},
    openings,
    pins::{self, ServerPins},
    quarantine::{self, KeptMessage, Release, Withheld},
    queue::{self, Waiting},
    settled::{self, Denial, Settled},
    sign_ins::{self, SignIn},
    sql::{Sql, params},
    taint::{self, Taint},
    usage::{self, Meter},
};

pub struct Reader {
    pub(crate) sql: Sql,
}

impl Reader {
    pub fn open(location: &Location) -> Result<Self, LedgerError> {
        let none = || {
            LedgerError::Refused("there is no ledger yet: no gateway has run here".into())
                .at(location)
        };
        Self::if_any(location)?.ok_or_else(none)
    }

    /// `None` if there is no ledger yet.
    pub fn if_any(location: &Location) -> Result<Option<Self>, LedgerError> {
        if !location.exists() {
            return Ok(None);
        }
        Ok(Some(Self {
            sql: location.open()?,
        }))
    }

    /// For a reader that is kept open: SQLite would go on reading a file that has been deleted or replaced.
    pub fn check_files(&self) -> Result<(), LedgerError> {
        self.sql.check_files()
    }

    /// The one nullifier that starts with these hex digits.
    pub fn find(&self, prefix: &str) -> Result<Digest, LedgerError> {
        IdRange::starting_with(prefix)?.only_decision(&self.sql)
    }

    /// Visits the matching decisions, oldest first.
    pub fn list<E: From<LedgerError>>(
        &self,
        filter: &Filter,
        visit: impl FnMut(Listed) -> Result<(), E>,
    ) -> Result<(), E> {
        listing::list(&self.sql, filter, visit)
    }

    /// The latest `most` matches whose index is below `before`, and at most 1,000. It takes no longer in a
    /// large ledger than in a small one. The filter's `nullifier` and `last` play no part.
    pub fn page(
        &self,
        filter: &Filter,
        before: Option<i64>,
        most: u32,
    ) -> Result<Page, LedgerError> {
        listing::page(&self.sql, filter, before, most)
    }

    pub fn listed(&self, nullifier: Digest) -> Result<Option<Listed>, LedgerError> {
        listing::one(&self.sql, &Filter::default(), nullifier)
    }

    pub fn decision(&self, nullifier: Digest) -> Result<Option<WholeDecision>, LedgerError> {
        let Some(listed) = self.listed(nullifier)? else {
            return Ok(None);
        };
        Ok(Some(WholeDecision {
            listed,
            opening: self.opening(nullifier)?,
            receipt: self.receipt(nullifier)?,
            card: self.card(nullifier)?,
        }))
    }

    /// Of the latest `most` calls, those since that minute, by minute.
    pub fn minutes(&self, first: i64, most: u32) -> Result<BTreeMap<i64, Minute>, LedgerError> {
        listing::minutes(&self.sql, first, most)
    }

    /// `None` if it has been pruned.
    pub fn opening(&self, nullifier: Digest) -> Result<Option<Opening>, LedgerError> {
        openings::find(&self.sql, nullifier)
    }

    pub fn receipt(&self, nullifier: Digest) -> Result<Option<Receipt>, LedgerError> {
        let entry: String = self.sql.one(
            "SELECT entry FROM decisions JOIN entries USING (position) WHERE nullifier = ?1",
            params![nullifier],
        )?;
        match serde_json::from_str::<Entry>(&entry)?.event {
            Event::Decision(decision) => Ok(decision.receipt),
            _ => Ok(None),
        }
    }

    /// The card that a decision was made under.
    pub fn card(&self, nullifier: Digest) -> Result<Card, LedgerError> {
        let card: String = self.sql.one(
            "SELECT card FROM decisions JOIN cards USING (serial) WHERE nullifier = ?1",
            params![nullifier.0],
        )?;
        Ok(Card::parse(&card)?)
    }

    /// Visits the calls in the queue, oldest first, for as long as `visit` says so. With a prefix, only
    /// those whose id has it.
    pub fn waiting(
        &self,
        prefix: Option<&str>,
        now: Timestamp,
        visit: impl FnMut(Waiting) -> bool,
    ) -> Result<(), LedgerError> {
        let ids = match prefix {
            Some(prefix) => IdRange::starting_with(prefix)?,
            None => IdRange::ALL,
        };
        queue::waiting(&self.sql, &ids, now.as_second(), visit)
    }

    /// What became of the call that waited under this id. `None` if it still waits, has lapsed, or is pruned.
    pub fn settled(&self, approval: Digest) -> Result<Option<Settled>, LedgerError> {
        settled::find(&self.sql, approval)
    }

    /// Who refused a waiting call and why, if that is what this decision records.
    pub fn denial(&self, decision: Digest) -> Result<Option<Denial>, LedgerError> {
        settled::denial(&self.sql, decision)
    }

    pub fn spent(&self, meter: &Meter) -> Result<i64, LedgerError> {
        meter.read(&self.sql)
    }

    /// The first `most` agents, by name, that have added to a meter within its window.
    pub fn spenders(&self, meter: &Meter, most: usize) -> Result<Vec<String>, LedgerError> {
        usage::agents(&self.sql, &meter.key, meter.since, most)
    }

    pub fn taints(&self, agent: &str) -> Result<Vec<Taint>, LedgerError> {
        taint::of(&self.sql, agent)
    }

    /// Visits the notices of an agent, a server or a time, oldest first, each with its place in the log.
    pub fn notices(
        &self,
        filter: &Filter,
        visit: impl FnMut(Option<i64>, Note),
    ) -> Result<(), LedgerError> {
        notices::list(&self.sql, filter, visit)
    }

    /// By agent, and then by host.
    pub fn laptops(&self) -> Result<Vec<Laptop>, LedgerError> {
        laptops::list(&self.sql)
    }

    pub fn pins(&self) -> Result<Vec<ServerPins>, LedgerError> {
        pins::list(&self.sql)
    }

    pub fn quarantine(&self) -> Result<Vec<Withheld>, LedgerError> {
        quarantine::list(&self.sql)
    }

    /// The message counts as seen from now on.
    pub fn open_withheld(&self, id: &str) -> Result<KeptMessage, LedgerError> {
        quarantine::open(&self.sql, id)
    }

    /// Says how many messages there were.
    pub fn clear_quarantine(&self) -> Result<usize, LedgerError> {
        self.sql.write_one("DELETE FROM quarantine", &[])
    }

    /// Oldest first.
    pub fn releases(&self) -> Result<Vec<Release>, LedgerError> {
        quarantine::releases(&self.sql)
    }

    /// Fails with [`LedgerError::Replay`] if its challenge has been answered before.
    pub fn sign_in(&self, new: &SignIn, now: Timestamp) -> Result<(), LedgerError> {
        sign_ins::add(&self.sql, new, now.as_second())
    }

    /// The one that has this cookie, unless it has ended.
    pub fn signed_in(&self, cookie: Digest, now: Timestamp) -> Result<Option<SignIn>, LedgerError> {
        sign_ins::find(&self.sql, cookie, now.as_second())
    }

    pub fn sign_out(&self, cookie: Digest) -> Result<(), LedgerError> {
        sign_ins::end(&self.sql, cookie)
    }

    /// The log as it stands, if `key` is the one that can sign for it.
    pub fn checkpoint(&self, key: &SecretKey) -> Result<Checkpoint, LedgerError> {
        log::checkpoint(&self.sql, key)
    }

    /// Streams the log up to its present size.
    pub fn export(&self, key: &SecretKey, out: &mut impl Write) -> Result<(), LedgerError> {
        log::export(&self.sql, key, out)
    }

    /// The decisions that a seed picks among those before a checkpoint of this ledger.
    pub fn sample(&self, sample: Sample) -> Result<Vec<Digest>, LedgerError> {
        log::sample(&self.sql, sample)
    }
}
