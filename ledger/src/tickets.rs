//! A fair line, across processes, for calls that move the same usage.
//!
//! A proof rests on a usage, so it is spoilt by any call that adds to that usage first. A call that is slow to prove
//! would lose that race for ever. So it takes a ticket, and while that holds only earlier tickets may add.

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    sql::{Sql, params},
    usage::Meter,
};

/// A ticket lapses this long after it was last renewed, so a holder that is stopped holds nobody up for long.
const LIFETIME_MS: i64 = 6000;
const RENEWED_AFTER_MS: i64 = 1500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    First,
    Behind,
}

pub(crate) fn give_back(sql: &Sql, holder: Digest) -> Result<usize, LedgerError> {
    sql.execute("DELETE FROM tickets WHERE holder = ?1", params![holder])
}

pub(crate) fn hold(
    sql: &Sql,
    holder: Digest,
    meters: &[Meter],
    now: i64,
) -> Result<Position, LedgerError> {
    let until = now + LIFETIME_MS;
    // One that is dated far ahead is from before the clock was set back.
    sql.execute(
        "DELETE FROM tickets WHERE until <= ?1 OR until > ?2",
        params![now, until + LIFETIME_MS],
    )?;
    let renew = "UPDATE tickets SET until = ?2 WHERE holder = ?1 AND until <= ?3";
    sql.execute(renew, params![holder.0, until, until - RENEWED_AFTER_MS])?;
    if !sql.exists("SELECT 1 FROM tickets WHERE holder = ?1", params![holder.0])? {
        let turn: i64 = sql.one("SELECT coalesce(max(turn), 0) + 1 FROM tickets", &[])?;
        for meter in meters {
            sql.execute(
                "INSERT INTO tickets (holder, turn, key, agent, until) VALUES (?1, ?2, ?3, ?4, ?5)",
                params![holder.0, turn, meter.key, meter.owner(), until],
            )?;
        }
    }
    position(sql, holder, meters, now)
}

/// Where a call stands in the lines of these meters. One with no ticket is behind every ticket.
pub(crate) fn position<'m>(
    sql: &Sql,
    holder: Digest,
    meters: impl IntoIterator<Item = &'m Meter>,
    now: i64,
) -> Result<Position, LedgerError> {
    let earlier = "SELECT 1 FROM tickets AS other WHERE key = ?2 AND agent = ?3 AND until > ?4
        AND NOT EXISTS (SELECT 1 FROM tickets WHERE holder = ?1 AND turn <= other.turn)";
    for meter in meters {
        if sql.exists(earlier, params![holder.0, meter.key, meter.owner(), now])? {
            return Ok(Position::Behind);
        }
    }
    Ok(Position::First)
}

#[cfg(test)]
mod tests {
    use super::{Position::*, *};
    use crate::schema::STEPS;

    #[test]
    fn tickets_are_served_in_order_and_one_that_is_not_renewed_lapses() {
        let folder = tempfile::tempdir().unwrap();
        let sql = Sql::sqlite(&folder.path().join("ledger.sqlite"), &STEPS).unwrap();
        let meter = |agent: &str| {
            [Meter {
                key: "rate".into(),
                agent: Some(agent.into()),
                since: 0,
            }]
        };
        let [large, small, later] = [1, 2, 3].map(|byte| Digest([byte; 32]));

        assert_eq!(hold(&sql, large, &meter("ann"), 0).unwrap(), First);
        assert_eq!(position(&sql, small, &meter("ann"), 0).unwrap(), Behind);
        assert_eq!(position(&sql, small, &meter("bob"), 0).unwrap(), First);
        assert_eq!(hold(&sql, small, &meter("ann"), 0).unwrap(), Behind);
        assert_eq!(hold(&sql, large, &meter("ann"), 4000).unwrap(), First);
        assert_eq!(hold(&sql, small, &meter("ann"), 5000).unwrap(), Behind);
        assert_eq!(hold(&sql, later, &meter("ann"), 9000).unwrap(), Behind);
        assert_eq!(
            hold(&sql, small, &meter("ann"), 4000 + LIFETIME_MS).unwrap(),
            First
        );
    }
}
