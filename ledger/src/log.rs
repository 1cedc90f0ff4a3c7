//! The log as an auditor gets it: a checkpoint, an export and a sample.

use std::{cmp::Ordering, io::Write};

use zkmcp_receipt::{
    Checkpoint, Digest, Entry, Outcome, Sample, SecretKey, export_footer, export_header,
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
    writeln!(out, "{}", export_header())?;
    write_entries(sql, checkpoint.size, out)?;
    writeln!(out, "{}", export_footer(&note))?;
    Ok(out.flush()?)
}

/// The first `size` entries of the ledger, or of a guard's log.
pub(crate) fn write_entries(sql: &Sql, size: u64, out: &mut impl Write) -> Result<(), LedgerError> {
    let size = size.cast_signed();
    let page = "SELECT entry FROM entries WHERE position >= ?1 AND position < ?2 ORDER BY position";
    for start in (0..size).step_by(PAGE as usize) {
        for entry in sql.all::<String>(page, params![start, size.min(start + PAGE)])? {
            writeln!(out, "{entry}")?;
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
