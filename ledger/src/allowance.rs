//! What an agent's refused calls may store in a day. A refusal costs the agent nothing, so without a bound one
//! agent could fill the disk, and so stop all the others.

use serde_json::value::to_raw_value;
use zkmcp_receipt::Opening;

use crate::{
    error::LedgerError,
    sql::{Sql, params},
};

/// A call of up to this many bytes is always kept, and one of more than `LARGEST` never is.
const SMALL: usize = 1 << 10;
const LARGEST: usize = 1 << 20;

/// How much of its name and of its arguments is left of a call that is not kept.
const EXCERPT: usize = 256;

const DAY_SECONDS: i64 = 24 * 60 * 60;

/// A total for each agent and day in UTC. It is kept among the usages, under a key that none of them can have.
pub(crate) struct Allowance {
    key: &'static str,
    pub(crate) limit: i128,
}

pub(crate) const REFUSALS: Allowance = Allowance {
    key: "(refusals)",
    limit: 50_000,
};
const BYTES: Allowance = Allowance {
    key: "(refused bytes)",
    limit: 8 << 20,
};

impl Allowance {
    /// Adds to the total of the opening's agent and day, and returns that total.
    pub(crate) fn charge(
        &self,
        sql: &Sql,
        opening: &Opening,
        amount: usize,
    ) -> Result<i128, LedgerError> {
        let agent = &opening.context.agent;
        let day = opening.context.time.unix / DAY_SECONDS * DAY_SECONDS * 1000;
        let before = sql.optional(
            "SELECT total FROM usage WHERE key = ?1 AND agent = ?2 AND time = ?3",
            params![self.key, agent, day],
        )?;
        let total = before.map_or(0, i128::from_be_bytes) + amount as i128;
        sql.execute(
            "INSERT INTO usage (key, agent, time, total) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (key, agent, time) DO UPDATE SET total = ?4",
            params![self.key, agent, day, total.to_be_bytes()],
        )?;
        Ok(total)
    }
}

/// Whether a refused call is kept whole. If it is, it has been charged for.
pub(crate) fn admits(sql: &Sql, opening: &Opening) -> Result<bool, LedgerError> {
    let resolved: usize = opening
        .context
        .resolved
        .values()
        .flatten()
        .map(|path| path.len() + 3)
        .sum();
    let effects = match &opening.context.effects {
        Some(effects) => to_raw_value(effects)?.get().len(),
        None => 0,
    };
    let bytes = opening.call.name.len() + opening.call.arguments.get().len() + resolved + effects;
    if bytes <= SMALL {
        return Ok(true);
    }
    Ok(bytes <= LARGEST && BYTES.charge(sql, opening, bytes)? <= BYTES.limit)
}

/// An opening that quotes the call's start, as that of a malformed message does. The decision commits to this
/// one, so an auditor's sample can still open it.
pub(crate) fn excerpt(opening: &Opening) -> Result<Opening, LedgerError> {
    let start = |text: &str| {
        text.split_at(text.floor_char_boundary(EXCERPT))
            .0
            .to_owned()
    };
    let arguments = opening.call.arguments.get();
    let quoted = format!(
        "not kept: {} bytes, which begin {}",
        arguments.len(),
        start(arguments)
    );
    let mut excerpt = opening.clone();
    excerpt.call.name = start(&opening.call.name);
    excerpt.call.arguments = to_raw_value(&quoted)?;
    excerpt.context.resolved.clear();
    excerpt.context.effects = None;
    Ok(excerpt)
}
