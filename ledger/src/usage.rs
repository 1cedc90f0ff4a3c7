//! Counts and sums over time. Each row holds a running total, so a window of any size costs two look-ups.

use crate::{
    error::LedgerError,
    sql::{FromRow, Sql, SqlRow, params},
};

/// In place of an agent, on the rows that total all agents. No agent has this name.
const ALL: &str = "";

/// One usage, as one agent sees it now.
#[derive(Clone)]
pub struct Meter {
    pub key: String,
    /// `None` if all agents share it.
    pub agent: Option<String>,
    /// The first millisecond of its window.
    pub since: i64,
}

struct Running {
    time: i64,
    total: i128,
}

impl FromRow for Running {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        Ok(Self {
            time: row.take()?,
            total: i128::from_be_bytes(row.take()?),
        })
    }
}

fn last_before(
    sql: &Sql,
    key: &str,
    agent: &str,
    time: i64,
) -> Result<Option<Running>, LedgerError> {
    sql.optional(
        "SELECT time, total FROM usage WHERE key = ?1 AND agent = ?2 AND time < ?3
         ORDER BY time DESC LIMIT 1",
        params![key, agent, time],
    )
}

impl Meter {
    /// As the column `agent` holds it.
    pub(crate) fn owner(&self) -> &str {
        self.agent.as_deref().unwrap_or(ALL)
    }

    /// The window has no end, so what was spent before the clock stepped back still counts.
    pub(crate) fn read(&self, sql: &Sql) -> Result<i64, LedgerError> {
        let total_before = |time| {
            last_before(sql, &self.key, self.owner(), time)
                .map(|row| row.map_or(0, |row| row.total))
        };
        Ok(i64::try_from(total_before(i64::MAX)? - total_before(self.since)?).unwrap_or(i64::MAX))
    }
}

/// Both the agent's total and that of all are kept, so that `per` can change. No row is dated before an
/// earlier one, whatever the clock says.
pub(crate) fn add(
    sql: &Sql,
    key: &str,
    agent: &str,
    now: i64,
    amount: i64,
) -> Result<(), LedgerError> {
    let mut time = now;
    for agent in [ALL, agent] {
        let last = last_before(sql, key, agent, i64::MAX)?.unwrap_or(Running {
            time: now,
            total: 0,
        });
        time = time.max(last.time);
        let total = last.total.saturating_add(amount.into());
        sql.execute(
            "INSERT INTO usage (key, agent, time, total) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (key, agent, time) DO UPDATE SET total = ?4",
            params![key, agent, time, total.to_be_bytes()],
        )?;
    }
    Ok(())
}

/// The agents that have added to a usage since that millisecond.
pub(crate) fn agents(
    sql: &Sql,
    key: &str,
    since: i64,
    most: usize,
) -> Result<Vec<String>, LedgerError> {
    let next = "SELECT agent FROM usage WHERE key = ?1 AND agent > ?2 ORDER BY agent LIMIT 1";
    let mut agents = Vec::new();
    let mut after = ALL.to_owned();
    while agents.len() < most
        && let Some(agent) = sql.optional::<String>(next, params![key, after])?
    {
        if last_before(sql, key, &agent, i64::MAX)?.is_some_and(|last| last.time >= since) {
            agents.push(agent.clone());
        }
        after = agent;
    }
    Ok(agents)
}
