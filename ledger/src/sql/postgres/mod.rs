//! A connection to PostgreSQL that blocks like one to SQLite, gives up on a silent server, and is made again
//! when it is lost.

mod connect;
mod server;
mod url;
mod value;

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, LazyLock, mpsc},
    time::{Duration, Instant},
};

pub use server::Server;
use tokio::{runtime::Runtime, task::AbortHandle};
use tokio_postgres::{
    Client, Error, Statement,
    error::{Severity, SqlState},
    types::ToSql,
};
pub use url::split_password;
use value::Cell;

use super::{Params, Sql, Value, params, patience, pending};
use crate::LedgerError;

/// For any one answer. It is longer than `lock_timeout`, so that the server can say what is wrong.
const PATIENCE: Duration = Duration::from_secs(15);

/// After a silence, those who waited behind it fail at once, and not each after a silence of their own.
const REST: Duration = Duration::from_secs(1);

/// Of its own, since callers block, and some of them on a runtime's thread.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_name("postgres").enable_all().build()
});

pub(super) struct Session {
    server: Server,
    state: RefCell<State>,
}

enum State {
    Closed,
    Silent { at: Instant, why: String },
    Open(Link),
}

struct Link {
    client: Arc<Client>,
    statements: HashMap<String, Statement>,
    socket: AbortHandle,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.socket.abort();
    }
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error("{0}")]
    Silent(String),
    /// The connection is of no more use.
    #[error("{0}")]
    Lost(String),
    #[error("{0}")]
    WrongPassword(String),
    #[error("{0}")]
    Refused(LedgerError),
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        let why = cause(&error);
        let Some(answer) = error.as_db_error() else { return Self::Lost(why) };
        match *answer.code() {
            SqlState::INVALID_PASSWORD => Self::WrongPassword(why),
            // Another host may be the primary by now.
            SqlState::READ_ONLY_SQL_TRANSACTION => Self::Lost(why),
            _ if answer.parsed_severity() != Some(Severity::Error) => Self::Lost(why),
            SqlState::LOCK_NOT_AVAILABLE => Self::Refused(patience::locked("it")),
            SqlState::DISK_FULL => Self::Refused(LedgerError::Full(why)),
            _ => Self::Refused(LedgerError::Unavailable(why)),
        }
    }
}

fn cause(error: &Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        // Its details can quote a row.
        (Some(error), _) => error.message().into(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

fn wait<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Trouble> {
    wait_for(PATIENCE, work)
}

fn wait_for<T: Send + 'static>(
    patience: Duration,
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Trouble> {
    let (sender, outcome) = mpsc::channel();
    let runtime =
        RUNTIME.as_ref().map_err(|error| Trouble::Refused(LedgerError::Unavailable(error.to_string())))?;
    let task = runtime.spawn(async move { _ = sender.send(work.await) });
    let Ok(outcome) = outcome.recv_timeout(patience) else {
        task.abort();
        return Err(Trouble::Silent("PostgreSQL gave no answer in time".into()));
    };
    Ok(outcome?)
}

impl Link {
    fn prepare(&mut self, query: &str) -> Result<(Arc<Client>, Statement), Trouble> {
        let statement = match self.statements.get(query) {
            Some(known) => known.clone(),
            None => {
                let client = self.client.clone();
                let text = query.replace('?', "$");
                let new = wait(async move { client.prepare(&text).await })?;
                self.statements.entry(query.into()).or_insert(new).clone()
            }
        };
        Ok((self.client.clone(), statement))
    }
}

impl Session {
    pub(super) fn new(server: &Server) -> Self {
        Self { server: server.clone(), state: RefCell::new(State::Closed) }
    }

    /// Outside a transaction nothing is written, so work that finds its connection lost is done again on a new one.
    fn run<T>(
        &self,
        in_transaction: bool,
        work: impl Fn(&mut Link) -> Result<T, Trouble>,
    ) -> Result<T, LedgerError> {
        let state = &mut *self.state.borrow_mut();
        let mut outcome = match state {
            State::Open(link) => work(link),
            State::Silent { at, why } if in_transaction || at.elapsed() < REST => {
                return Err(LedgerError::Unavailable(why.clone()));
            }
            _ => Err(Trouble::Lost("the connection to PostgreSQL was lost".into())),
        };
        if !in_transaction && matches!(outcome, Err(Trouble::Lost(_))) {
            *state = State::Closed;
            outcome = connect::connect(&self.server).and_then(|mut link| {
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
                *state = State::Silent { at: Instant::now(), why: why.clone() };
                LedgerError::Unavailable(why)
            }
        })
    }

    pub(super) fn query(
        &self,
        query: &str,
        params: Params,
        in_transaction: bool,
    ) -> Result<Vec<Vec<Value>>, LedgerError> {
        self.run(in_transaction, |link| {
            let (client, statement) = link.prepare(query)?;
            let cells = cells(params);
            wait(async move {
                let params: Vec<_> = cells.iter().map(|cell| cell as &(dyn ToSql + Sync)).collect();
                let rows = client.query(&statement, &params).await?;
                rows.iter()
                    .map(|row| (0..row.len()).map(|at| row.try_get(at).map(|Cell(value)| value)).collect())
                    .collect()
            })
        })
    }

    pub(super) fn execute(
        &self,
        query: &str,
        params: Params,
        in_transaction: bool,
    ) -> Result<usize, LedgerError> {
        self.run(in_transaction, |link| {
            let (client, statement) = link.prepare(query)?;
            let cells = cells(params);
            wait(async move { Ok(client.execute_raw(&statement, cells.iter()).await? as usize) })
        })
    }

    pub(super) fn batch(&self, statements: &str, in_transaction: bool) -> Result<(), LedgerError> {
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

/// A step is written with SQLite's types. Text compares by its bytes in both.
fn in_its_words(step: &str) -> String {
    let words = [
        (", WITHOUT ROWID", ""),
        (" STRICT", ""),
        (" INTEGER", " BIGINT"),
        (" BLOB", " BYTEA"),
        (" TEXT", " TEXT COLLATE \"C\""),
        ("x''", "''"),
    ];
    words.into_iter().fold(step.into(), |step, (sqlite, postgres)| step.replace(sqlite, postgres))
}

/// Replicas that start together take turns. The lock's number spells our name.
pub(super) fn migrate(sql: &Sql, steps: &[&str]) -> Result<(), LedgerError> {
    let version = || {
        let (is_there,) = sql.one("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'zkmcp_schema'", &[])?;
        if is_there {
            sql.one("SELECT version FROM zkmcp_schema", &[]).map(|(version,)| version)
        } else {
            Ok(0)
        }
    };
    if pending(steps, version()?)?.next().is_none() {
        return Ok(());
    }
    let open = sql.begin(
        "",
        "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(x'7a6b6d6370'::bigint)",
    )?;
    for (next, step) in pending(steps, version()?)? {
        if next == 1 {
            open.batch("", "CREATE TABLE zkmcp_schema AS SELECT 0::bigint AS version")?;
        }
        open.batch("", &in_its_words(step))?;
        open.execute("UPDATE zkmcp_schema SET version = ?1", params![next])?;
    }
    open.commit()
}
