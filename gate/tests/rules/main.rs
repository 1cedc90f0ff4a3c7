//! The gate's rules, on a real ledger, policy compiler and prover, with a clock that the test moves.
//! `site.rs` is the owner's side of the fixture, and `agent.rs` the caller's.

#![expect(
    clippy::unwrap_used,
    clippy::panic,
    reason = "the fixtures fail a test by panicking, as the tests do"
)]

mod agent;
mod database;
mod log;
mod prover;
mod site;

mod approvals;
mod arguments;
mod budgets;
mod cards;
mod delegation;
mod dialogs;
mod effects;
mod groups;
mod guard;
mod guard_log;
mod large_calls;
mod lies;
mod modes;
mod passkeys;
mod readings;
mod reasons;
mod settling;
mod taint;
mod waits;
mod warrants;

use std::sync::LazyLock;

use tokio::runtime::Runtime;

fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

#[track_caller]
fn assert_has(text: impl ToString, wanted: &str) {
    let text = text.to_string();
    assert!(
        text.contains(wanted),
        "expected {wanted:?} in: {text:.3000}"
    );
}
