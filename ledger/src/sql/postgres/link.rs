//! One live connection, waiting for its answers, and what can go wrong with it.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, mpsc},
    time::Duration,
};

use tokio::{runtime::Runtime, task::AbortHandle};
use tokio_postgres::{
    Client, Error, Statement,
    error::{Severity, SqlState},
};

use crate::{error::LedgerError, sql::patience};

/// For any one answer. It is longer than `lock_timeout`, so that the server can say what is wrong.
pub(super) const PATIENCE: Duration = Duration::from_secs(15);

/// Of its own, since callers block, and some of them on a runtime's thread.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("postgres")
        .enable_all()
        .build()
});

pub(super) struct PostgresLink {
    pub(super) client: Arc<Client>,
    pub(super) statements: HashMap<String, Statement>,
    pub(super) socket: AbortHandle,
}

impl Drop for PostgresLink {
    fn drop(&mut self) {
        self.socket.abort();
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Trouble {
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
        let Some(answer) = error.as_db_error() else {
            return Self::Lost(why);
        };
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

pub(super) fn cause(error: &Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        // Its details can quote a row.
        (Some(error), _) => error.message().into(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

pub(super) fn wait<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Trouble> {
    wait_for(PATIENCE, work)
}

pub(super) fn wait_for<T: Send + 'static>(
    patience: Duration,
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Trouble> {
    let (sender, outcome) = mpsc::channel();
    let runtime = RUNTIME
        .as_ref()
        .map_err(|error| Trouble::Refused(LedgerError::Unavailable(error.to_string())))?;
    let task = runtime.spawn(async move { _ = sender.send(work.await) });
    let Ok(outcome) = outcome.recv_timeout(patience) else {
        task.abort();
        return Err(Trouble::Silent("PostgreSQL gave no answer in time".into()));
    };
    Ok(outcome?)
}

impl PostgresLink {
    pub(super) fn prepare(&mut self, query: &str) -> Result<Statement, Trouble> {
        if let Some(known) = self.statements.get(query) {
            return Ok(known.clone());
        }
        let client = self.client.clone();
        let text = query.replace('?', "$");
        let statement = wait(async move { client.prepare(&text).await })?;
        self.statements.insert(query.into(), statement.clone());
        Ok(statement)
    }
}
