//! Running a command's asynchronous part, and listening.

use std::fmt::Display;

use zkmcp_directory::OperatorError;
use zkmcp_gateway::{Listener, Tls};

use crate::terminal::log;

pub(crate) fn block_on<T>(
    work: impl Future<Output = Result<T, OperatorError>>,
) -> Result<T, OperatorError> {
    zkmcp_directory::runtime::block_on(logged(work))
}

pub(crate) fn block_on_all_cores<T>(
    work: impl Future<Output = Result<T, OperatorError>>,
) -> Result<T, OperatorError> {
    zkmcp_directory::runtime::block_on_all_cores(logged(work))
}

/// The log sums up a flood of lines while the work runs.
async fn logged<T>(work: impl Future<Output = T>) -> T {
    tokio::spawn(log::keep_periods());
    let result = work.await;
    log::end_period();
    result
}

pub(crate) fn cannot_listen(address: &str, error: impl Display) -> OperatorError {
    OperatorError::Wrong(format!("cannot listen on {address}: {error}"))
}

pub(crate) async fn bind(address: &str, tls: Option<Tls>) -> Result<Listener, OperatorError> {
    Listener::bind(address, tls)
        .await
        .map_err(|error| cannot_listen(address, error))
}
