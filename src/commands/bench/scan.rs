//! What scanning costs beside a proof, and how often it is wrong about ordinary text.

use std::path::Path;

use serde_json::{Value, json};
use zkmcp_directory::{At, OperatorError, files};
use zkmcp_scan::{Scrubber, Suspicion, scan, scan_definition};

use super::{
    figures::{Figures, Goal::AtMost},
    proofs::Proofs,
    samples::{median, time},
};
use crate::{commands::scratch::Scratch, terminal::output::note};

const SIZE: usize = 4 << 20;

fn result(text: &str) -> String {
    json!({ "content": [{ "type": "text", "text": text }] }).to_string()
}

fn filled(sample: &str, size: usize) -> String {
    result(&sample.repeat(size / sample.len()))
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let proofs = Proofs::new(scratch.directory()?)?;
    let engine = proofs.engine(zkmcp_directory::keys::kernel()?)?;
    let rounds = (15 / divisor).max(1);
    let timed = |work: &dyn Fn() -> Result<f64, OperatorError>| {
        Ok::<_, OperatorError>(median(
            &(0..rounds).map(|_| work()).collect::<Result<Vec<_>, _>>()?,
        ))
    };
    let scanning =
        |json: String| timed(&|| time(|| scan(&json, false).map_err(OperatorError::wrong)));
    let proof = timed(&|| proofs.one(Some(&engine)))?;
    let prose = include_str!("../../../docs/serving.md");
    for (id, what, sample) in [
        ("scanProse", "documentation", prose),
        ("scanCode", "source code", include_str!("sidecar.rs")),
        (
            "scanOtherScripts",
            "Persian, Hindi and emoji",
            "می\u{200c}خواهم بروم، क्\u{200d}षमा करें 👩\u{200d}💻 done. ",
        ),
        (
            "scanNearMisses",
            "near misses",
            "ignore all of the previous do not tell the you are now ",
        ),
    ] {
        figures.add(
            id,
            format!("scanning 4 MiB of {what}, against one proof"),
            scanning(filled(sample, SIZE))? / proof,
            "x",
            Some(AtMost(1.0)),
        );
    }
    let whole = scanning(filled(prose, SIZE))?;
    let eighth = scanning(filled(prose, SIZE / 8))?;
    figures.add(
        "scanGrowth",
        "scanning 4 MiB, against an eighth of it",
        whole / eighth,
        "x",
        Some(AtMost(10.0)),
    );
    figures.add(
        "scanMillis",
        "scanning 4 MiB of documentation",
        whole,
        "ms",
        None,
    );
    let scrubber = Scrubber::new(&[("token", "ghp_16C7e42F292c6912E7710c838347Ae178B4a")]);
    let scrubber = scrubber.ok_or_else(|| OperatorError::wrong("there is nothing to scrub"))?;
    let json = filled(prose, SIZE);
    let scrubbing = timed(&|| time(|| Ok(scrubber.scrub(&json).is_ok())))?;
    figures.add(
        "scrub",
        "scrubbing 4 MiB of one secret, against one proof",
        scrubbing / proof,
        "x",
        None,
    );
    Ok(())
}

/// Each file that is objected to is named on standard error.
pub(super) fn false_alarms(corpus: &Path, figures: &mut Figures) -> Result<(), OperatorError> {
    let [
        mut results,
        mut withheld,
        mut marked,
        mut stripped,
        mut tools,
        mut hidden,
    ] = [0.0; 6];
    for file in corpus.read_dir().at(corpus)? {
        let path = file?.path();
        let text = files::read(&path, 4 * SIZE as u64)?;
        if path.to_string_lossy().ends_with(".tools.json") {
            let list: Value = serde_json::from_str(&text).at(&path)?;
            for tool in list
                .get("tools")
                .and_then(Value::as_array)
                .ok_or("it has no `tools`")
                .at(&path)?
            {
                tools += 1.0;
                if let Some(why) = scan_definition(&tool.to_string()).at(&path)? {
                    hidden += 1.0;
                    note(format_args!(
                        "{}: {} is hidden: {why}",
                        path.display(),
                        tool.get("name").unwrap_or_default()
                    ));
                }
            }
            continue;
        }
        let report = scan(&result(&text), false).at(&path)?;
        results += 1.0;
        stripped += f64::from(report.stripped > 0);
        let (count, fate, why) = match report.suspicion {
            None => continue,
            Some(Suspicion::Strong(why)) => (&mut withheld, "withheld", why),
            Some(Suspicion::Doubtful(why)) => (&mut marked, "marked", why),
        };
        *count += 1.0;
        note(format_args!("{}: {fate}: {why}", path.display()));
    }
    let rate = |count: f64| count * 1000.0 / results;
    figures.add("results", "results in the corpus", results, "", None);
    figures.add(
        "withheld",
        "withheld, in 1,000",
        rate(withheld),
        "",
        Some(AtMost(1.0)),
    );
    figures.add("marked", "marked, in 1,000", rate(marked), "", None);
    figures.add(
        "stripped",
        "stripped of something, in 1,000",
        rate(stripped),
        "",
        None,
    );
    figures.add("tools", "tools in the corpus", tools, "", None);
    figures.add("hiddenTools", "tools hidden", hidden, "", None);
    Ok(())
}
