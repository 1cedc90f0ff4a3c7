//! A wrapper's memory while its server reads nothing, and after the server has caught up.

use std::{fs, thread::sleep, time::Duration};

use serde_json::json;
use zkmcp_directory::OperatorError;
use zkmcp_receipt::RECEIPT_KEY;

use super::{
    figures::{Figures, Goal::AtMost},
    peer::{Peer, STALLED, WRAP},
    samples::memory,
};
use crate::commands::scratch::Scratch;

/// Together they are just under what a connection may have in flight.
const CALLS: usize = 17;
const BYTES_EACH: usize = 15_000_000;

/// Long enough for the last call to be proved, and for freed memory to go back to the system.
const SETTLING: Duration = Duration::from_secs(4);

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let mut wrap = Peer::start(scratch.command(&WRAP)?.env("ZKMCP_LOG", "warn"))?;
    wrap.write("src", RECEIPT_KEY)?;
    let bytes = BYTES_EACH / divisor;
    let arguments = json!({ "path": "/repo/src/large.rs", "content": "x".repeat(bytes) });
    let params = json!({ "name": "write_file", "arguments": arguments });

    fs::write(scratch.file(STALLED), "")?;
    let sent = (0..CALLS).try_for_each(|_| wrap.send("tools/call", &params));
    sleep(SETTLING);
    let stalled = memory(wrap.child.id(), "RssAnon:");
    fs::remove_file(scratch.file(STALLED))?;
    sent?;

    for _ in 0..CALLS {
        wrap.receive(RECEIPT_KEY)?;
    }
    sleep(SETTLING);
    let afterwards = memory(wrap.child.id(), "RssAnon:");

    // Only Linux tells.
    if let Some((stalled, afterwards)) = stalled.zip(afterwards) {
        let in_flight = (CALLS * bytes) as f64 / 1e6;
        let what = format!(
            "private memory with {in_flight:.0} MB of calls for a stalled server, against them"
        );
        figures.add("stalled", what, stalled / in_flight, "x", Some(AtMost(2.0)));
        figures.add(
            "afterStall",
            "private memory once it has read them",
            afterwards,
            "MB",
            Some(AtMost(30.0)),
        );
    }
    Ok(())
}
