//! Standard output, standard error and progress bars, as both programs use them.

use std::{
    fmt::Display,
    io::{self, Write},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A line on standard output. If that cannot be written the command ends, quietly when the reader
/// has only stopped reading.
pub fn say(line: impl Display) {
    if let Err(error) = writeln!(io::stdout(), "{line}") {
        if error.kind() != io::ErrorKind::BrokenPipe {
            note(format_args!("zkmcp: standard output: {error}"));
        }
        std::process::exit(2);
    }
}

/// A line on standard error.
pub fn note(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// On standard error, and only if that is a terminal. Without a length it counts instead.
pub fn progress(message: &'static str, length: Option<u64>) -> ProgressBar {
    let template = if length.is_some() {
        "{msg} {wide_bar} {percent}%"
    } else {
        "{msg} {spinner} {elapsed}"
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_message(message);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(100));
    }
    bar.with_finish(ProgressFinish::AndClear)
}
