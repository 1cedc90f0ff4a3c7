//! Finding, exporting and disclosing, beside running gateways.

use std::io::Write;

use jiff::Timestamp;
use serde_json::value::RawValue;
use zkmcp_receipt::{
    Call, Card, Checkpoint, Digest, Entry, Event, Opening, Receipt, Sample, SecretKey, export_footer,
    export_header,
};

use crate::{
    Filter, LedgerError, Location, Meter, Note, ServerPins, Taint, Waiting, Withheld,
    listing::PAGE,
    notices, pins, quarantine, queue,
    sql::{Sql, from_word, params},
    taint,
    transaction::{head, in_force},
    usage,
};

pub struct Reader(pub(crate) Sql);

impl Reader {
    pub fn open(location: &Location) -> Result<Self, LedgerError> {
        let none =
            || LedgerError::Refused("there is no ledger yet: no gateway has run here".into()).at(location);
        Self::if_any(location)?.ok_or_else(none)
    }

    /// `None` if there is no ledger yet.
    pub fn if_any(location: &Location) -> Result<Option<Self>, LedgerError> {
        location.exists().then(|| location.open().map(Self)).transpose()
    }

    pub(crate) fn size(&self) -> Result<i64, LedgerError> {
        Ok(head(&self.0)?.frontier.size().cast_signed())
    }

    /// The one nullifier that starts with these hex digits.
    pub fn find(&self, prefix: &str) -> Result<Digest, LedgerError> {
        let ([low, high], digits) = starting_with(prefix)?;
        let query = "SELECT nullifier FROM decisions WHERE nullifier BETWEEN ?1 AND ?2 LIMIT 2";
        match self.0.all(query, params![low.0, high.0])?.as_slice() {
            [(only,)] => Ok(Digest(*only)),
            [] => Err(LedgerError::Refused(format!("the ledger has no decision 0x{digits}"))),
            _ => Err(LedgerError::Refused(format!(
                "several decisions start with 0x{digits}; give more digits"
            ))),
        }
    }

    /// `None` if it has been pruned.
    pub fn opening(&self, nullifier: Digest) -> Result<Option<Opening>, LedgerError> {
        let row: Option<(_, _, _, _, _, _, _, _)> = self.0.optional(
            "SELECT server, method, name, arguments, context, salt, normalizer, warrants
             FROM decisions JOIN openings USING (position) JOIN cards USING (serial) WHERE nullifier = ?1",
            params![nullifier.0],
        )?;
        let Some([server, method, name, arguments, context, salt, normalizer, warrants]) =
            row.map(<[String; 8]>::from)
        else {
            return Ok(None);
        };
        let call = Call {
            server,
            method: from_word(Some(method))?,
            name,
            arguments: RawValue::from_string(arguments)?,
        };
        let mut opening = Opening::new(
            nullifier,
            call,
            serde_json::from_str(&context)?,
            serde_json::from_str(&salt)?,
            serde_json::from_str(&normalizer)?,
        );
        opening.warrants = serde_json::from_str(&warrants)?;
        Ok(Some(opening))
    }

    pub fn receipt(&self, nullifier: Digest) -> Result<Option<Receipt>, LedgerError> {
        let (entry,): (String,) = self.0.one(
            "SELECT entry FROM decisions JOIN entries USING (position) WHERE nullifier = ?1",
            params![nullifier.0],
        )?;
        Ok(if let Event::Decision(decision) = serde_json::from_str::<Entry>(&entry)?.event {
            decision.receipt
        } else {
            None
        })
    }

    /// The card that a decision was made under.
    pub fn card(&self, nullifier: Digest) -> Result<Card, LedgerError> {
        let (card,): (String,) = self.0.one(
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
        let ids = prefix
            .map(starting_with)
            .transpose()?
            .map_or([Digest([0; 32]), Digest([0xff; 32])], |(ids, _)| ids);
        queue::waiting(&self.0, ids, now.as_second(), visit)
    }

    pub fn spent(&self, meter: &Meter) -> Result<i64, LedgerError> {
        meter.read(&self.0)
    }

    /// The first `most` agents, by name, that have added to a meter within its window.
    pub fn spenders(&self, meter: &Meter, most: usize) -> Result<Vec<String>, LedgerError> {
        usage::agents(&self.0, &meter.key, meter.since, most)
    }

    pub fn taints(&self, agent: &str) -> Result<Vec<Taint>, LedgerError> {
        taint::of(&self.0, agent)
    }

    /// Visits the notices of an agent, a server or a time, oldest first, each with its place in the log.
    pub fn notices(&self, filter: &Filter, visit: impl FnMut(Option<i64>, Note)) -> Result<(), LedgerError> {
        notices::list(&self.0, filter, visit)
    }

    pub fn pins(&self) -> Result<Vec<ServerPins>, LedgerError> {
        pins::list(&self.0)
    }

    pub fn quarantine(&self) -> Result<Vec<Withheld>, LedgerError> {
        quarantine::list(&self.0)
    }

    /// What is kept of a withheld message, and how many bytes it had. It counts as seen from now on.
    pub fn open_withheld(&self, id: &str) -> Result<(String, i64), LedgerError> {
        quarantine::open(&self.0, id)
    }

    /// Says how many messages there were.
    pub fn clear_quarantine(&self) -> Result<usize, LedgerError> {
        self.0.write_one("DELETE FROM quarantine", &[])
    }

    /// The log as it stands, and that as a signed note.
    pub fn checkpoint(&self, key: &SecretKey) -> Result<(Checkpoint, String), LedgerError> {
        let card = in_force(&self.0)?.ok_or_else(|| LedgerError::Refused("the ledger is empty".into()))?.card;
        if *card.gateway_key() != key.public() {
            return Err(LedgerError::Refused(
                "the gateway key here is not the one in the ledger's card".into(),
            ));
        }
        let checkpoint = Checkpoint::of(&self.entry(0)?, &head(&self.0)?.frontier);
        let note = checkpoint.sign(key)?;
        Ok((checkpoint, note))
    }

    fn entry(&self, position: u64) -> Result<String, LedgerError> {
        self.0
            .one("SELECT entry FROM entries WHERE position = ?1", params![position.cast_signed()])
            .map(|(entry,)| entry)
    }

    /// Streams the log up to its present size.
    pub fn export(&self, key: &SecretKey, out: &mut impl Write) -> Result<(), LedgerError> {
        let (checkpoint, note) = self.checkpoint(key)?;
        let size = checkpoint.size.cast_signed();
        let page = "SELECT entry FROM entries WHERE position >= ?1 AND position < ?2 ORDER BY position";
        writeln!(out, "{}", export_header())?;
        for start in (0..size).step_by(PAGE as usize) {
            let entries: Vec<(String,)> = self.0.all(page, params![start, size.min(start + PAGE)])?;
            entries.iter().try_for_each(|(entry,)| writeln!(out, "{entry}"))?;
        }
        writeln!(out, "{}", export_footer(&note))?;
        Ok(out.flush()?)
    }

    /// The decisions that a seed picks among those before a checkpoint of this ledger.
    pub fn sample(
        &self,
        count: usize,
        seed: &str,
        checkpoint: &Checkpoint,
    ) -> Result<Vec<Digest>, LedgerError> {
        let head = head(&self.0)?.frontier;
        let root = match checkpoint.size.cmp(&head.size()) {
            std::cmp::Ordering::Less => {
                Some(serde_json::from_str::<Entry>(&self.entry(checkpoint.size)?)?.previous)
            }
            order => order.is_eq().then(|| head.root()),
        };
        if root != Some(checkpoint.root) {
            return Err(LedgerError::Refused("the checkpoint is not one of this ledger".into()));
        }
        let mut sample = Sample::new(count, seed, checkpoint);
        for start in (0..checkpoint.size.cast_signed()).step_by(PAGE as usize) {
            let page = "SELECT position, nullifier FROM decisions WHERE position >= ?1 AND position < ?2";
            for (position, nullifier) in self.0.all::<(i64, _)>(page, params![start, start + PAGE])? {
                sample.offer(position.cast_unsigned(), Digest(nullifier));
            }
        }
        Ok(sample.chosen())
    }
}

/// The range of the ids that start with these hex digits, and the digits.
fn starting_with(prefix: &str) -> Result<([Digest; 2], String), LedgerError> {
    let digits = prefix.trim().to_ascii_lowercase();
    let digits = digits.strip_prefix("0x").unwrap_or(&digits);
    let bound = |fill: &str| {
        format!("0x{digits}{}", fill.repeat(64usize.saturating_sub(digits.len()))).parse::<Digest>()
    };
    match (bound("0"), bound("f"), digits.len()) {
        (Ok(low), Ok(high), 6..) => Ok(([low, high], digits.into())),
        _ => Err(LedgerError::Refused(
            "a decision is named by its id, or by six or more of its first hex digits".into(),
        )),
    }
}
