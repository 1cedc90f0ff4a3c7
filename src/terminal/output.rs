//! Standard output, standard error, and progress bars.

use std::{
    fmt::{self, Display},
    io,
};

use zkmcp_directory::{Advance, LongWork, Narrator};
use zkmcp_facts::Shown;
pub(crate) use zkmcp_verify::terminal::{note, progress, say};

pub(crate) fn say_json(value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_string_pretty(value)
        .map(say)
        .map_err(io::Error::from)
}

/// Rows on standard output as they are read: lines, or one JSON array.
pub(crate) struct Rows {
    json: bool,
    is_empty: bool,
}

impl Rows {
    pub(crate) fn new(json: bool) -> Self {
        Self {
            json,
            is_empty: true,
        }
    }

    pub(crate) fn say(&mut self, row: impl Display) {
        let lead = if std::mem::take(&mut self.is_empty) {
            "["
        } else {
            ","
        };
        say(format_args!("{}{row}", if self.json { lead } else { "" }));
    }

    /// Says whether there was any.
    pub(crate) fn finish(self) -> bool {
        if self.json {
            say(if self.is_empty { "[]" } else { "]" });
        }
        !self.is_empty
    }
}

/// The lines that differ, with some around them. Any text is shown, and none is obeyed.
pub(crate) fn diff(old: &str, new: &str) -> String {
    let mut config = similar::TextDiff::configure();
    let difference = config
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(old, new);
    let text = difference
        .unified_diff()
        .missing_newline_hint(false)
        .to_string();
    text.lines()
        .map(|line| Shown(&line.replace('\t', "    ")).to_string())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Tells a person at the terminal what is being done to their directory.
pub(crate) struct Terminal;

impl Narrator for Terminal {
    fn say(&self, line: fmt::Arguments) {
        say(line);
    }

    fn begin(&self, work: LongWork) -> Advance {
        let bar = match work {
            LongWork::MakingKeys => progress("Making the Groth16 keys", None),
            LongWork::BuildingTables => progress("Building the prover's tables", Some(1)),
        };
        Box::new(move |done, all| {
            bar.set_length(all);
            bar.set_position(done);
        })
    }
}
