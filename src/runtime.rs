//! Running a command's asynchronous part, and listening.

use std::fmt::Display;

use tokio::runtime::Builder;
use zkmcp_gateway::{Listener, Tls};

use crate::{failure::Failure, log};

/// Runs a future to its end. One thread moves messages; whatever computes goes to others.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    run_on(Builder::new_current_thread().max_blocking_threads(16), work)
}

pub(crate) fn block_on_all_cores<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    run_on(&mut Builder::new_multi_thread(), work)
}

fn run_on<T>(builder: &mut Builder, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = builder.enable_all().build()?;
    runtime.spawn(log::keep_periods());
    let result = runtime.block_on(work);
    log::end_period();
    // A read of standard input cannot be cancelled, and would hold up an orderly shutdown.
    runtime.shutdown_background();
    result
}

pub(crate) fn cannot_listen(address: &str, error: impl Display) -> Failure {
    Failure::Wrong(format!("cannot listen on {address}: {error}"))
}

pub(crate) async fn bind(address: &str, tls: Option<Tls>) -> Result<Listener, Failure> {
    Listener::bind(address, tls).await.map_err(|error| cannot_listen(address, error))
}
