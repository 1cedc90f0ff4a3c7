//! Compiling an allow list and a deny list.

use std::fs;

use serde_json::Value;
use zkmcp_directory::{OperatorError, layout};

use super::{
    figures::{Figures, Goal::AtMost},
    samples::time,
};
use crate::commands::scratch::Scratch;

const FACTS: &str = "[servers.files.tools.copy]
facts.from = { type = \"path\", from = [\"/from\"] }
facts.to = { type = \"host\", from = [\"/to\"] }
";

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let entries = 10_000 / divisor;
    let list = |entry: fn(usize) -> String| Value::from_iter((0..entries).map(entry));
    let policy = format!(
        "permit (principal, action == files::Action::\"copy\", resource) when {{ {}.contains(context.input.from) }};\n\
         forbid (principal, action == files::Action::\"copy\", resource) when {{ {}.contains(context.input.to) }};\n",
        list(|n| format!("/data/report-{n}.csv")),
        list(|n| format!("host-{n}.example")),
    );
    fs::write(scratch.directory()?.file(layout::FACTS), FACTS)?;
    fs::write(scratch.directory()?.file(layout::POLICY), policy)?;
    let mut report = String::new();
    let took = time(|| {
        scratch
            .succeed(&["policy", "compile", "--json"])
            .map(|output| report = output)
    })?;
    let report: Value = serde_json::from_str(&report).map_err(OperatorError::wrong)?;
    let figure = |key| report.get(key).and_then(Value::as_f64).unwrap_or(f64::NAN);
    figures.add(
        "compile",
        format!("compiling an allow list and a deny list of {entries} entries each"),
        took / 1e3,
        "s",
        Some(AtMost(10.0)),
    );
    figures.add("parts", "its parts", figure("parts"), "", Some(AtMost(2.0)));
    figures.add("rules", "its rules", figure("rules"), "", None);
    Ok(())
}
