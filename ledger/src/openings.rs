//! What each decision's commitment opens to. This is private, and is erased when it is pruned.

use serde_json::value::RawValue;
use zkmcp_receipt::{Call, Digest, Opening};

use crate::{
    error::LedgerError,
    sql::{FromRow, Sql, SqlRow, params},
};

pub(crate) fn keep(sql: &Sql, position: i64, opening: &Opening) -> Result<(), LedgerError> {
    let Opening {
        call,
        context,
        salt,
        warrants,
        ..
    } = opening;
    sql.execute(
        "INSERT INTO openings
             (position, agent, server, method, name, context, salt, warrants, arguments)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
        params![
            position,
            context.agent,
            call.server,
            call.method.as_str(),
            call.name,
            serde_json::to_string(context)?,
            serde_json::to_string(salt)?,
            serde_json::to_string(warrants)?,
            call.arguments.get(),
        ],
    )?;
    Ok(())
}

pub(crate) fn find(sql: &Sql, nullifier: Digest) -> Result<Option<Opening>, LedgerError> {
    sql.optional(
        "SELECT nullifier, server, method, name, arguments, context, salt, normalizer, warrants
         FROM decisions JOIN openings USING (position) JOIN cards USING (serial)
         WHERE nullifier = ?1",
        params![nullifier],
    )
}

impl FromRow for Opening {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        let nullifier = row.take()?;
        let call = take_call(&mut row)?;
        let context = row.take_json()?;
        let salt = row.take_json()?;
        let normalizer = row.take_json()?;
        let mut opening = Self::new(nullifier, call, context, salt, normalizer);
        opening.warrants = row.take_json()?;
        Ok(opening)
    }
}

/// From the columns `server, method, name, arguments`.
pub(crate) fn take_call(row: &mut SqlRow) -> Result<Call, LedgerError> {
    Ok(Call {
        server: row.take()?,
        method: row.take_word()?,
        name: row.take()?,
        arguments: RawValue::from_string(row.take()?)?,
    })
}
