//! A connection to PostgreSQL that blocks like one to SQLite, gives up on a silent server, and is made again
//! when it is lost.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use rusqlite::types::Value;
use tokio_postgres::types::ToSql;

use super::{
    connect::connect,
    link::{PostgresLink, Trouble, wait},
    server::PostgresServer,
    value::Cell,
};
use crate::{error::LedgerError, sql::row::Params};

/// After a silence, those who waited behind it fail at once, and not each after a silence of their own.
const REST: Duration = Duration::from_secs(1);

pub(crate) struct PostgresSession {
    server: PostgresServer,
    state: RefCell<State>,
}

enum State {
    Closed,
    Silent { at: Instant, why: String },
    Open(PostgresLink),
}

impl PostgresSession {
    pub(crate) fn new(server: &PostgresServer) -> Self {
        Self {
            server: server.clone(),
            state: RefCell::new(State::Closed),
        }
    }

    /// Outside a transaction nothing is written, so work that finds its connection lost is done again on a new one.
    fn run<T>(
        &self,
        in_transaction: bool,
        work: impl Fn(&mut PostgresLink) -> Result<T, Trouble>,
    ) -> Result<T, LedgerError> {
        let state = &mut *self.state.borrow_mut();
        let mut outcome = match state {
            State::Open(link) => work(link),
            State::Silent { at, why } if in_transaction || at.elapsed() < REST => {
                return Err(LedgerError::Unavailable(why.clone()));
            }
            _ => Err(Trouble::Lost(
                "the connection to PostgreSQL was lost".into(),
            )),
        };
        if !in_transaction && matches!(outcome, Err(Trouble::Lost(_))) {
            *state = State::Closed;
            outcome = connect(&self.server).and_then(|mut link| {
                let outcome = work(&mut link);
                *state = State::Open(link);
                outcome
            });
        }
        outcome.map_err(|trouble| match trouble {
            Trouble::Refused(error) => error,
            Trouble::Lost(why) | Trouble::WrongPassword(why) => {
                *state = State::Closed;
                LedgerError::Unavailable(why)
            }
            Trouble::Silent(why) => {
                *state = State::Silent {
                    at: Instant::now(),
                    why: why.clone(),
                };
                LedgerError::Unavailable(why)
            }
        })
    }

    pub(crate) fn query(
        &self,
        query: &str,
        params: Params,
        in_transaction: bool,
    ) -> Result<Vec<Vec<Value>>, LedgerError> {
        self.run(in_transaction, |link| {
            let statement = link.prepare(query)?;
            let client = link.client.clone();
            let cells = cells(params);
            wait(async move {
                let params: Vec<_> = cells
                    .iter()
                    .map(|cell| cell as &(dyn ToSql + Sync))
                    .collect();
                let rows = client.query(&statement, &params).await?;
                rows.iter()
                    .map(|row| {
                        (0..row.len())
                            .map(|at| row.try_get(at).map(|Cell(value)| value))
                            .collect()
                    })
                    .collect()
            })
        })
    }

    pub(crate) fn execute(
        &self,
        query: &str,
        params: Params,
        in_transaction: bool,
    ) -> Result<usize, LedgerError> {
        self.run(in_transaction, |link| {
            let statement = link.prepare(query)?;
            let client = link.client.clone();
            let cells = cells(params);
            wait(async move { Ok(client.execute_raw(&statement, cells.iter()).await? as usize) })
        })
    }

    pub(crate) fn batch(&self, statements: &str, in_transaction: bool) -> Result<(), LedgerError> {
        self.run(in_transaction, |link| {
            let client = link.client.clone();
            let statements = statements.to_owned();
            wait(async move { client.batch_execute(&statements).await })
        })
    }
}

fn cells(params: Params) -> Vec<Cell> {
    params.iter().cloned().map(Cell).collect()
}
