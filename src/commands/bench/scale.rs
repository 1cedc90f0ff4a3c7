//! Ten times the usual policy, arguments, agents and ledger, each against the usual.

use std::fs;

use serde_json::{Value, json};
use zkmcp_directory::{
    OperatorError,
    config::Config,
    files::{self, MAX_SMALL_FILE},
    layout,
};
use zkmcp_gateway::Bearers;
use zkmcp_receipt::RECEIPT_KEY;

use super::{
    figures::{Figures, Goal::AtMost},
    filler::Filler,
    peer::{Peer, WRAP, nth_write},
    samples::{median, time},
    sidecar,
};
use crate::commands::{runtime::block_on, scratch::Scratch};

/// The median time of a write with so many bytes.
fn call(scratch: &Scratch, calls: usize, bytes: usize) -> Result<f64, OperatorError> {
    let mut wrap = Peer::start(scratch.command(&WRAP)?.env("ZKMCP_LOG", "warn"))?;
    let one = |n| {
        let params = json!({
            "name": "write_file",
            "arguments": { "path": nth_write(n, "src").get("path"), "content": "fn main(){}\n".repeat(bytes / 12) },
        });
        time(|| {
            wrap.send("tools/call", &params)
                .and_then(|()| wrap.receive(RECEIPT_KEY))
        })
    };
    Ok(median(&(0..calls).map(one).collect::<Result<Vec<_>, _>>()?))
}

fn ratio(
    mut measure: impl FnMut(usize) -> Result<[f64; 2], OperatorError>,
) -> Result<[f64; 2], OperatorError> {
    let [a, b] = measure(1)?;
    let [c, d] = measure(10)?;
    Ok([c / a, d / b])
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let directory = scratch.directory()?;
    let calls = 200 / divisor;
    let mut add =
        |id, what: &str, value, bound| figures.add(id, what, value, "x", Some(AtMost(bound)));

    let [small, large] = ratio(|times| {
        Ok([
            call(scratch, calls, times * 1000)?,
            call(scratch, calls, times * 100_000)?,
        ])
    })?;
    add(
        "arguments",
        "a call with 10 kB of arguments, against 1 kB",
        small,
        1.5,
    );
    add(
        "largeArguments",
        "a call with 1 MB of arguments, against 100 kB",
        large,
        10.0,
    );

    let policy = directory.file(layout::POLICY);
    let rules = 100usize.div_ceil(divisor);
    let usual = files::read(&policy, MAX_SMALL_FILE)?;
    let [compile, proved] = ratio(|times| {
        let permit = |n| {
            format!(
                "permit (principal == Agent::\"a{n}\", action == files::Action::\"write_file\", resource) when {{ context.input.path like \"/team/{n}/*\" }};\n"
            )
        };
        fs::write(
            &policy,
            usual.clone() + &(0..times * rules).map(permit).collect::<String>(),
        )?;
        Ok([
            time(|| scratch.succeed(&["policy", "compile"]))?,
            call(scratch, calls, 1000)?,
        ])
    })?;
    add(
        "compile",
        &format!("compiling {} permits, against {rules}", 10 * rules),
        compile,
        10.0,
    );
    add("policy", "a call under them", proved, 1.5);

    let agents = 1000 / divisor;
    let mut bearers =
        Bearers::read(&directory.file(layout::BEARERS)).map_err(OperatorError::wrong)?;
    let [served, started] = ratio(|times| {
        let tokens = (bearers.bearers.len()..times * agents)
            .map(|n| bearers.add(&format!("a{n}")).map_err(OperatorError::wrong));
        let token = tokens
            .collect::<Result<Vec<_>, _>>()?
            .pop()
            .unwrap_or_default();
        fs::write(
            directory.file(layout::BEARERS),
            Value::to_string(&json!(bearers)),
        )?;
        sidecar::one_agent(scratch, &token, calls)
    })?;
    add(
        "agents",
        &format!(
            "a call through `serve` with {} agents' tokens, against {agents}",
            10 * agents
        ),
        served,
        1.5,
    );
    add("agentsStart", "starting `serve` with them", started, 10.0);

    let entries = 10_000 / divisor;
    let mut filled = 0;
    let [recorded, exported] = ratio(|times| {
        let more = times * entries - std::mem::replace(&mut filled, times * entries);
        block_on(async {
            Filler::new(&directory, &Config::load(&directory)?.ledger_file())
                .await?
                .fill(more, Filler::denial)
                .await
        })?;
        Ok([
            call(scratch, calls, 1000)?,
            time(|| scratch.succeed(&["ledger", "export"]))?,
        ])
    })?;
    add(
        "ledger",
        &format!(
            "a call with {} more entries in the ledger, against {entries}",
            10 * entries
        ),
        recorded,
        1.5,
    );
    add("export", "exporting them", exported, 10.0);
    Ok(())
}
