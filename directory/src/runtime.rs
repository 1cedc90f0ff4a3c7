//! Running asynchronous work from code that is not.

use tokio::runtime::Builder;

use crate::error::OperatorError;

/// Runs a future to its end. One thread moves messages; whatever computes goes to others.
pub fn block_on<T>(
    work: impl Future<Output = Result<T, OperatorError>>,
) -> Result<T, OperatorError> {
    run_on(Builder::new_current_thread().max_blocking_threads(16), work)
}

pub fn block_on_all_cores<T>(
    work: impl Future<Output = Result<T, OperatorError>>,
) -> Result<T, OperatorError> {
    run_on(&mut Builder::new_multi_thread(), work)
}

fn run_on<T>(
    builder: &mut Builder,
    work: impl Future<Output = Result<T, OperatorError>>,
) -> Result<T, OperatorError> {
    let runtime = builder.enable_all().build()?;
    let result = runtime.block_on(work);
    // A read of standard input cannot be cancelled, and would hold up an orderly shutdown.
    runtime.shutdown_background();
    result
}
