//! Finding a call that was let through and has no outcome yet, for a process other than the one that decided it.

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    head,
    sql::{Sql, params},
};

/// A call that so many entries have followed keeps no outcome. It bounds the search for one that is not there.
const FURTHEST_BACK: i64 = 50_000;

pub(crate) fn find(
    sql: &Sql,
    agent: &str,
    mark: Digest,
    since: i64,
) -> Result<Option<Digest>, LedgerError> {
    let start = head::size(sql)? - FURTHEST_BACK;
    // In any text of the context a quotation mark is escaped, so only the origin's own member can match.
    let member = format!(r#"%"mark":"{mark}"%"#);
    sql.optional(
        "SELECT nullifier FROM decisions JOIN openings ON openings.position = decisions.position
         WHERE decisions.position >= ?1 AND openings.position >= ?1 AND time >= ?2 AND answer IS NULL
           AND outcome IN ('allowed', 'unenforced') AND agent = ?3 AND context LIKE ?4
         ORDER BY decisions.position DESC LIMIT 1",
        params![start, since, agent, member],
    )
}
