//! All that a guard, and its keeper, can ask of its state.

use std::{io::Write, path::Path};

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OpenFlags};
use zkmcp_receipt::{
    Answer, Card, Checkpoint, Digest, Entry, Frontier, GuardEvent, LogKind, Metering, Pins, Ran,
    Receipt, SecretKey, Started, export_footer,
};

use super::{meter::StatedUsage, schema::STEPS, spent::Spending};
use crate::{
    error::LedgerError,
    head, log,
    sql::{Open, Sql, params},
};

/// What one process of a guard is started with.
pub struct GuardTerms<'a> {
    pub server: &'a str,
    pub pins: &'a Pins,
    pub max_age: SignedDuration,
    pub allows_elicited: bool,
}

/// A call whose receipt and opening a guard has verified.
pub struct Run<'a> {
    pub card: &'a Card,
    pub receipt: &'a Receipt,
    /// The nullifiers of its warrants.
    pub warrants: &'a [Digest],
    /// Those that it adds to.
    pub usages: &'a [StatedUsage<'a>],
    pub max_age: SignedDuration,
    pub now: Timestamp,
}

/// A receipt is on disk as used, and was not before, and its call is in the log. Only [`GuardState::spend`] makes one.
pub struct Honoured(Metering);

impl Honoured {
    pub fn metering(&self) -> Metering {
        self.0
    }
}

/// What came of a call that a guard ran.
pub struct GuardAnswer {
    pub time: Timestamp,
    pub nullifier: Digest,
    pub answer: Answer,
    pub result: Option<Digest>,
}

pub struct GuardState {
    sql: Sql,
    key: SecretKey,
}

/// When a commit reaches the disk.
#[derive(Clone, Copy)]
enum Durability {
    AtOnce,
    /// It outlasts the process, but a loss of power only once another commit has been synced.
    WithTheNext,
}

/// One write transaction, in which entries are appended to the log.
struct Appending<'a> {
    sql: Open<'a>,
    frontier: Frontier,
}

impl GuardState {
    /// Notes that a guard starts. The first start makes the file, the key and the log.
    pub fn start(path: &Path, terms: &GuardTerms, now: Timestamp) -> Result<Self, LedgerError> {
        let sql = Sql::sqlite(path, &STEPS).map_err(for_a_guard)?;
        let key = note_start(&sql, terms, now).map_err(for_a_guard)?;
        Ok(Self { sql, key })
    }

    /// For the guard's keeper. A file with no log is left as it is, since an older guard may be using it.
    pub fn open(path: &Path) -> Result<Self, LedgerError> {
        let no_log = || {
            LedgerError::Refused(
                "it holds no guard's log; a guard begins one when it starts".into(),
            )
        };
        let opening = || {
            if !path.try_exists()? || !has_log(path)? {
                return Err(no_log());
            }
            let sql = Sql::sqlite(path, &STEPS)?;
            let key = stored_key(&sql)?.ok_or_else(no_log)?;
            Ok(Self { sql, key })
        };
        opening().map_err(for_a_guard)
    }

    pub fn fingerprint(&self) -> Digest {
        self.key.public().fingerprint()
    }

    /// Keeps `offered` if it is the first card, or a newer one of the same owner. Returns the card kept.
    pub fn offer_card(&self, offered: Card, now: Timestamp) -> Result<Card, LedgerError> {
        self.write(Durability::AtOnce, |open| match kept_card(&open.sql)? {
            Some(kept) if kept.owner() != offered.owner() => Err(LedgerError::Refused(
                "the card has another owner than the one this guard knows".into(),
            )),
            Some(kept) if kept.serial() >= offered.serial() => Ok(kept),
            _ => {
                open.sql.execute(
                    "REPLACE INTO newest_card (only, serial, card) VALUES (0, ?1, ?2)",
                    params![offered.serial().cast_signed(), offered.to_json()?],
                )?;
                open.append(now, GuardEvent::Card(offered.commitment()), &self.key)?;
                Ok(offered)
            }
        })
    }

    /// Returns once the call's nullifiers and its entry are on disk, unless a nullifier was there before or its card
    /// is not the newest.
    pub fn spend(&self, run: &Run) -> Result<Honoured, LedgerError> {
        let body = run.receipt.body();
        let max_age = whole_seconds(run.max_age);
        let spending = Spending {
            issued: body.issued_at.as_second(),
            nullifier: body.nullifier,
            warrants: run.warrants,
        };
        let metering = self.write(Durability::AtOnce, |open| {
            let serial: i64 = open.sql.one("SELECT serial FROM newest_card", &[])?;
            if serial != run.card.serial().cast_signed() {
                return Err(LedgerError::StaleCard);
            }
            spending.spend(&open.sql)?;
            spending.forget_old(&open.sql, max_age)?;
            let earliest_fresh = run.now.as_second().saturating_sub(max_age);
            let metering = open.meter(run.usages, spending.issued, earliest_fresh)?;
            let also_spent = run.warrants.iter().skip(1).copied().collect();
            let ran = Ran::new(run.receipt, also_spent, metering);
            open.append(run.now, GuardEvent::Ran(Box::new(ran)), &self.key)?;
            Ok(metering)
        })?;
        Ok(Honoured(metering))
    }

    /// This costs no sync. An answer that a loss of power takes leaves a call with none, as a kill does.
    pub fn answer(&self, answers: &[GuardAnswer]) -> Result<(), LedgerError> {
        self.write(Durability::WithTheNext, |open| {
            answers.iter().try_for_each(|answered| {
                let event = GuardEvent::Answered {
                    nullifier: answered.nullifier,
                    answer: answered.answer,
                    result: answered.result,
                };
                open.append(answered.time, event, &self.key)
            })
        })
    }

    /// Writes the log as far as it goes now, while guards go on adding to it.
    pub fn export(&self, out: &mut impl Write) -> Result<(), LedgerError> {
        let mut exporting = || {
            let frontier = head::frontier(&self.sql)?;
            // No checkpoint is signed over answers that a loss of power could still take back.
            if let Some(file) = self.sql.file() {
                file.sync_commits()?;
            }
            let first = log::entry(&self.sql, 0)?;
            let note = Checkpoint::of_log(LogKind::Guard, &first, &frontier).sign(&self.key)?;
            writeln!(out, "{}", LogKind::Guard.export_header())?;
            log::write_entries(&self.sql, frontier.size(), out)?;
            writeln!(out, "{}", export_footer(&note))?;
            Ok(out.flush()?)
        };
        exporting().map_err(for_a_guard)
    }

    fn write<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&mut Appending) -> Result<T, LedgerError>,
    ) -> Result<T, LedgerError> {
        let writing = || {
            let mut open = Appending::begin(&self.sql, durability)?;
            let outcome = work(&mut open)?;
            open.commit()?;
            Ok(outcome)
        };
        writing().map_err(for_a_guard)
    }
}

impl<'a> Appending<'a> {
    fn begin(sql: &'a Sql, durability: Durability) -> Result<Self, LedgerError> {
        let pragma = match durability {
            Durability::AtOnce => "PRAGMA synchronous = FULL",
            Durability::WithTheNext => "PRAGMA synchronous = NORMAL",
        };
        sql.batch(pragma, "")?;
        let sql = sql.write()?;
        let frontier = head::frontier(&sql)?;
        Ok(Self { sql, frontier })
    }

    fn append(
        &mut self,
        time: Timestamp,
        event: GuardEvent,
        key: &SecretKey,
    ) -> Result<(), LedgerError> {
        let position = self.frontier.size().cast_signed();
        let entry = Entry::append(&mut self.frontier, time, event, key)?;
        let insert = "INSERT INTO entries (position, entry) VALUES (?1, ?2)";
        self.sql.execute(insert, params![position, entry])?;
        Ok(())
    }

    /// Counts the call whose entry is appended next.
    fn meter(
        &self,
        usages: &[StatedUsage],
        issued: i64,
        earliest_fresh: i64,
    ) -> Result<Metering, LedgerError> {
        if usages.is_empty() {
            return Ok(Metering::Unmetered);
        }
        let position = self.frontier.size().cast_signed();
        let mut metering = Metering::Held;
        for usage in usages {
            if !usage.count(&self.sql, issued, position)? {
                metering = Metering::Understated;
            }
            usage.forget_old(&self.sql, earliest_fresh)?;
        }
        Ok(metering)
    }

    fn commit(self) -> Result<(), LedgerError> {
        head::advance(&self.sql, &self.frontier)?;
        self.sql.commit()
    }
}

/// Processes that start together get one key, since it is made under the write lock.
fn note_start(sql: &Sql, terms: &GuardTerms, now: Timestamp) -> Result<SecretKey, LedgerError> {
    let mut open = Appending::begin(sql, Durability::AtOnce)?;
    let stored = stored_key(&open.sql)?;
    let is_first = stored.is_none();
    let key = stored.unwrap_or_else(SecretKey::generate);
    let started = Started {
        guard_key: key.public(),
        server: terms.server.into(),
        owner: terms.pins.owner,
        keys: terms.pins.keys.clone(),
        max_age: whole_seconds(terms.max_age).unsigned_abs(),
        allow_elicited: terms.allows_elicited,
    };
    open.append(now, GuardEvent::Started(Box::new(started)), &key)?;
    if is_first {
        open.sql.execute(
            "INSERT INTO guard_key (only, key) VALUES (0, ?1)",
            params![key.to_file_text().as_str()],
        )?;
        // A guard from before the log has a card in force already.
        if let Some(card) = kept_card(&open.sql)? {
            open.append(now, GuardEvent::Card(card.commitment()), &key)?;
        }
    }
    open.commit()?;
    Ok(key)
}

fn has_log(path: &Path) -> Result<bool, LedgerError> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    Ok(connection.table_exists(None, "guard_key")?)
}

fn stored_key(sql: &Sql) -> Result<Option<SecretKey>, LedgerError> {
    let text: Option<String> = sql.optional("SELECT key FROM guard_key", &[])?;
    Ok(text.as_deref().map(SecretKey::from_file_text).transpose()?)
}

fn kept_card(sql: &Sql) -> Result<Option<Card>, LedgerError> {
    let text: Option<String> = sql.optional("SELECT card FROM newest_card", &[])?;
    Ok(text.as_deref().map(Card::parse).transpose()?)
}

/// Rounded up.
fn whole_seconds(length: SignedDuration) -> i64 {
    let part = i64::from(length.subsec_nanos() > 0);
    length.as_secs().saturating_add(part)
}

/// The commands that mend a ledger are of no use to a guard's keeper.
fn for_a_guard(error: LedgerError) -> LedgerError {
    match error {
        LedgerError::Lost(why) => LedgerError::Unavailable(format!(
            "{why}. A guard runs no call without its state: stop the guard, and put that file back"
        )),
        LedgerError::Full(why) => LedgerError::Unavailable(why),
        other => other,
    }
}
