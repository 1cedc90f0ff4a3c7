//! The log as an auditor gets it: a checkpoint, an export and a sample.

use std::{cmp::Ordering, io::Write};

use zkmcp_receipt::{
    Checkpoint, Digest, Entry, Outcome, Sample, SecretKey, cosigned_export_header, export_cosigned,
    export_footer, export_header,
};

use crate::{
    cards,
    error::LedgerError,
    filter::PAGE,
    head::head,
    sql::{Sql, from_row, params},
};

struct Candidate {
    position: i64,
    nullifier: Digest,
    outcome: Outcome,
}

from_row!(Candidate: position, nullifier, outcome);

/// A checkpoint of the first `size` entries that a witness has signed.
struct Cosigned {
    size: i64,
    note: String,
}

from_row!(Cosigned: size, note);

pub(crate) fn entry(sql: &Sql, position: u64) -> Result<String, LedgerError> {
    sql.one(
        "SELECT entry FROM entries WHERE position = ?1",
        params![position.cast_signed()],
    )
}

pub(crate) fn checkpoint(sql: &Sql, key: &SecretKey) -> Result<Checkpoint, LedgerError> {
    let Some(in_force) = cards::in_force(sql)? else {
        return Err(LedgerError::Refused("the ledger is empty".into()));
    };
    if *in_force.card.gateway_key() != key.public() {
        let why = "the gateway key here is not the one in the ledger's card";
        return Err(LedgerError::Refused(why.into()));
    }
    Ok(Checkpoint::of(&entry(sql, 0)?, &head(sql)?.frontier))
}

pub(crate) fn export(sql: &Sql, key: &SecretKey, out: &mut impl Write) -> Result<(), LedgerError> {
    let checkpoint = checkpoint(sql, key)?;
    let note = checkpoint.sign(key)?;
    if sql.exists("SELECT 1 FROM cosigned LIMIT 1", &[])? {
        writeln!(out, "{}", cosigned_export_header())?;
        write_cosigned_entries(sql, checkpoint.size, out)?;
    } else {
        writeln!(out, "{}", export_header())?;
        write_entries(sql, checkpoint.size, out)?;
    }
    writeln!(out, "{}", export_footer(&note))?;
    Ok(out.flush()?)
}

const PAGE_OF_ENTRIES: &str =
    "SELECT entry FROM entries WHERE position >= ?1 AND position < ?2 ORDER BY position";

/// The first `size` entries of the ledger, or of a guard's log.
pub(crate) fn write_entries(sql: &Sql, size: u64, out: &mut impl Write) -> Result<(), LedgerError> {
    let size = size.cast_signed();
    for start in (0..size).step_by(PAGE as usize) {
        for entry in sql.all::<String>(PAGE_OF_ENTRIES, params![start, size.min(start + PAGE)])? {
            writeln!(out, "{entry}")?;
        }
    }
    Ok(())
}

/// Each entry, and after it the cosigned checkpoints that end with it.
fn write_cosigned_entries(sql: &Sql, size: u64, out: &mut impl Write) -> Result<(), LedgerError> {
    let size = size.cast_signed();
    let page_of_notes =
        "SELECT size, note FROM cosigned WHERE size > ?1 AND size <= ?2 ORDER BY size, witness";
    for start in (0..size).step_by(PAGE as usize) {
        let bounds = params![start, size.min(start + PAGE)];
        let mut notes = sql
            .all::<Cosigned>(page_of_notes, bounds)?
            .into_iter()
            .peekable();
        for (written, entry) in (start + 1..).zip(sql.all::<String>(PAGE_OF_ENTRIES, bounds)?) {
            writeln!(out, "{entry}")?;
            while let Some(cosigned) = notes.next_if(|cosigned| cosigned.size == written) {
                writeln!(out, "{}", export_cosigned(&cosigned.note))?;
            }
        }
    }
    Ok(())
}

pub(crate) fn sample(sql: &Sql, mut sample: Sample) -> Result<Vec<Digest>, LedgerError> {
    let checkpoint = sample.checkpoint().clone();
    let frontier = head(sql)?.frontier;
    let is_ours = match checkpoint.size.cmp(&frontier.size()) {
        Ordering::Less => {
            let next: Entry = serde_json::from_str(&entry(sql, checkpoint.size)?)?;
            next.previous == checkpoint.root
        }
        Ordering::Equal => frontier.root() == checkpoint.root,
        Ordering::Greater => false,
    };
    if !is_ours {
        return Err(LedgerError::Refused(
            "the checkpoint is not one of this ledger".into(),
        ));
    }
    let page =
        "SELECT position, nullifier, outcome FROM decisions WHERE position >= ?1 AND position < ?2";
    for start in (0..checkpoint.size.cast_signed()).step_by(PAGE as usize) {
        for Candidate {
            position,
            nullifier,
            outcome,
        } in sql.all(page, params![start, start + PAGE])?
        {
            sample.offer(position.cast_unsigned(), nullifier, outcome);
        }
    }
    Ok(sample.drawn().nullifiers)
}
