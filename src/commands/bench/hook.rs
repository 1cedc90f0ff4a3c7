//! The real hook, from its start to its exit, against one stock proof.

use std::{fs, process::Child, time::Duration};

use serde_json::json;
use zkmcp_directory::OperatorError;

use super::{
    figures::{Figures, Goal::AtMost},
    proofs::Proofs,
    samples::{median, memory, time},
};
use crate::commands::scratch::Scratch;

const RULES: &str = r#"
permit (principal, action == Effect::Action::"read", resource)
when { context.input.path like "$WORKSPACE/*" } unless { context.input.path like "*/.env" };
permit (principal, action == Effect::Action::"run", resource)
when { ["cat", "grep", "wc"].contains(context.input.program) };
"#;

const ROUNDS: usize = 20;
const CALLS_IN_A_ROUND: usize = 5;
const AT_ONCE: usize = 8;

const ALLOWED: i32 = 0;
const REFUSED: i32 = 2;

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    scratch.add_host(RULES)?;
    let proofs = Proofs::new(scratch.directory()?)?;
    let read = |name: &str| scratch.start_hook("Read", &json!({ "file_path": name }));
    let pipeline = json!({ "command": "cat notes.md | grep Monday | wc -l" });
    // The first call makes the ledger.
    ends_with(read("notes.md")?, ALLOWED)?;

    let mut stock = Vec::new();
    let mut allowed = Vec::new();
    let mut denied = Vec::new();
    let mut pipelines = Vec::new();
    let mut megabytes = Vec::new();
    let mut refused = 0;
    for _ in 0..ROUNDS.div_ceil(divisor) {
        stock.push(proofs.one(None)?);
        for _ in 0..CALLS_IN_A_ROUND {
            allowed.push(time(|| ends_with(read("notes.md")?, ALLOWED))?);
            denied.push(time(|| ends_with(read(".env")?, REFUSED))?);
            pipelines.push(time(|| {
                ends_with(scratch.start_hook("Bash", &pipeline)?, ALLOWED)
            })?);
        }
        megabytes.extend(peak_memory(read("notes.md")?)?);
        let crowd: Result<Vec<_>, _> = (0..AT_ONCE).map(|_| read("notes.md")).collect();
        for hook in crowd? {
            refused += u32::from(ends_with(hook, ALLOWED).is_err());
        }
    }

    let stock = median(&stock);
    for (id, what, samples, most) in [
        ("hookAllowed", "an allowed Read", &allowed, 0.25),
        (
            "hookPipeline",
            "a pipeline of three programs",
            &pipelines,
            0.7,
        ),
        ("hookDenied", "a denied Read", &denied, 0.15),
    ] {
        let took = median(samples);
        let what = format!("{what} ({took:.1} ms), in stock proofs ({stock:.0} ms)");
        figures.add(id, what, took / stock, "x", Some(AtMost(most)));
    }
    if let Some(peak) = megabytes.into_iter().reduce(f64::max) {
        figures.add(
            "hookMemory",
            "the most private memory that a hook was seen to have",
            peak,
            "MB",
            Some(AtMost(30.0)),
        );
    }
    figures.add(
        "hookRefused",
        "allowed calls that were refused, with eight hooks at once",
        refused.into(),
        "",
        Some(AtMost(0.0)),
    );
    Ok(())
}

fn ends_with(hook: Child, status: i32) -> Result<(), OperatorError> {
    let output = hook.wait_with_output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.code() == Some(status)
        && (status == ALLOWED || said.contains("AUTHORIZATION_DENIED"))
    {
        Ok(())
    } else {
        Err(OperatorError::No(format!(
            "the hook ended with {}: {said}",
            output.status
        )))
    }
}

/// Of the hook and the process that it watches, looked at every millisecond.
fn peak_memory(mut hook: Child) -> Result<Option<f64>, OperatorError> {
    let id = hook.id();
    let mut sizes = Vec::new();
    while hook.try_wait()?.is_none() {
        let children =
            fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        let worker = children
            .trim()
            .parse()
            .ok()
            .and_then(|worker| memory(worker, "RssAnon:"));
        sizes.extend(
            worker
                .zip(memory(id, "RssAnon:"))
                .map(|(worker, watcher)| worker + watcher),
        );
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(sizes.into_iter().reduce(f64::max))
}
