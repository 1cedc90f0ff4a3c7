//! The real binary, end to end. The tests play its clients and servers, and need a Unix `sh`.

#![expect(
    clippy::unwrap_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "the fixtures fail a test by panicking, as the tests do"
)]

mod approvals;
mod arguments;
mod attestations;
mod budgets;
mod cards;
mod claims;
mod clients;
mod commands;
mod console;
mod cosigner;
mod crashes;
mod crates;
mod database;
mod delegation;
mod dishonest;
mod effects;
mod entries;
mod eras;
mod evidence;
mod examples;
mod faults;
mod fleet;
mod following;
mod front;
mod guard;
mod guard_log;
mod hook;
mod identity;
mod installing;
mod keys;
mod limits;
mod losses;
mod modes;
mod operation;
mod pins;
mod postgres;
mod privacy;
mod processes;
mod projects;
mod prompts;
mod protocol;
mod provers;
mod quirks;
mod readings;
mod reasons;
mod receipts;
mod released;
mod remotes;
mod report;
mod requests;
mod reviews;
mod scanning;
mod site;
mod stage;
mod starter;
mod taint;
mod team;
mod transports;
mod unreadable;
mod upgrades;
mod vault;
mod waiting;
mod warrants;
mod web;
mod webhooks;
mod wire;
mod witnesses;

const RECEIPT: &str = "io.zkmcp/authorization-receipt";
const ERROR: &str = "io.zkmcp/authorization-error";

const DENIED: &str = "policy.AUTHORIZATION_DENIED";
const HELD: &str = "policy.APPROVAL_REQUIRED";
const DECLINED: &str = "approval.DECLINED";
const INVALID: &str = "gateway.INVALID_MCP_REQUEST";
const UNVERIFIED: &str = "proof.VERIFICATION_FAILED";
const UNAVAILABLE: &str = "proof.SERVER_UNAVAILABLE";
const UNANSWERED: &str = "gateway.UPSTREAM_TOOL_FAILED";
const REPLAYED: &str = "replay.NULLIFIER_ALREADY_USED";

#[track_caller]
fn assert_has(text: impl ToString, wanted: &str) {
    let text = text.to_string();
    assert!(
        text.contains(wanted),
        "expected {wanted:?} in: {text:.3000}"
    );
}

/// Waits for what another process is about to do. The limit only turns a hang into a failure.
#[track_caller]
fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..24_000 {
        if let Some(found) = look() {
            return found;
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    panic!("it never came about: {what}");
}
