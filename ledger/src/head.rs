//! The one row that says how long the log is, and whether it is still kept here.

use zkmcp_receipt::Frontier;

use crate::{
    error::LedgerError,
    sql::{FromRow, Sql, SqlRow, params},
};

pub(crate) const MOVED: &str =
    "this ledger has moved to PostgreSQL; set `ledger.url`, and start again";

pub(crate) struct Head {
    pub(crate) frontier: Frontier,
    pub(crate) stage: MoveStage,
}

/// How far a file has come on its way to PostgreSQL. The numbers are those of `head.moved`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MoveStage {
    Here = 0,
    /// It takes no more writes.
    Closed = 1,
    /// The server has it all.
    Arrived = 2,
}

fn take_frontier(row: &mut SqlRow) -> Result<Frontier, LedgerError> {
    let size: i64 = row.take()?;
    let subtrees: Vec<u8> = row.take()?;
    Frontier::from_bytes(size.cast_unsigned(), &subtrees)
        .ok_or_else(|| LedgerError::Unavailable("the head of the log is damaged".into()))
}

impl FromRow for Frontier {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        take_frontier(&mut row)
    }
}

impl FromRow for Head {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        let frontier = take_frontier(&mut row)?;
        let stage = match row.take::<u32>()? {
            0 => MoveStage::Here,
            2 => MoveStage::Arrived,
            _ => MoveStage::Closed,
        };
        Ok(Self { frontier, stage })
    }
}

pub(crate) fn head(sql: &Sql) -> Result<Head, LedgerError> {
    sql.one("SELECT size, frontier, moved FROM head", &[])
}

/// A guard's log has one too.
pub(crate) fn frontier(sql: &Sql) -> Result<Frontier, LedgerError> {
    sql.one("SELECT size, frontier FROM head", &[])
}

/// How many entries the log has.
pub(crate) fn size(sql: &Sql) -> Result<i64, LedgerError> {
    Ok(head(sql)?.frontier.size().cast_signed())
}

pub(crate) fn advance(sql: &Sql, frontier: &Frontier) -> Result<(), LedgerError> {
    sql.execute(
        "UPDATE head SET size = ?1, frontier = ?2 WHERE size != ?1",
        params![frontier.size().cast_signed(), frontier.to_bytes()],
    )?;
    Ok(())
}
