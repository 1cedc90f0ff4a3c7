//! `zkmcp laptops`: who has joined this gate.

use clap::Args;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use zkmcp_directory::{Directory, config::Config, layout, ledger, words::counted};
use zkmcp_facts::Shown;
use zkmcp_ledger::Laptop;

use super::{
    exit::Exit,
    flags::Format,
    values::{A_YEAR, lifetime},
};
use crate::terminal::output::{note, say, say_json};

#[derive(Args)]
pub(crate) struct LaptopsFlags {
    /// A laptop is quiet once it has made no call for this long
    #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = lifetime::<A_YEAR>)]
    quiet_after: SignedDuration,
    /// List only the quiet ones
    #[arg(long)]
    only_quiet: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    laptop: Laptop,
    quiet: bool,
}

const HEADINGS: [&str; 7] = [
    "AGENT",
    "HOST",
    "CLIENT",
    "VERSION",
    "JOINED",
    "LAST CALL",
    "",
];

pub(crate) fn run(directory: &Directory, flags: &LaptopsFlags) -> Exit {
    directory.existing(layout::CARD)?;
    let laptops = match ledger::reader(&Config::load(directory)?)? {
        Some(reader) => reader.laptops()?,
        None => Vec::new(),
    };
    let total = laptops.len();
    let now = Timestamp::now();
    // Starting a server is no call: a laptop whose hook is off may still do that.
    let judged = laptops.into_iter().map(|laptop| Listed {
        quiet: now.duration_since(laptop.last_call.unwrap_or(laptop.joined)) >= flags.quiet_after,
        laptop,
    });
    let listed: Vec<_> = judged
        .filter(|row| row.quiet || !flags.only_quiet)
        .collect();
    if flags.format.json {
        say_json(&listed)?;
    } else if total == 0 {
        note("zkmcp: no laptop has joined; one does so with `zkmcp join`");
    } else {
        say_table(&listed);
        let quiet = listed.iter().filter(|row| row.quiet).count();
        say(format_args!(
            "\n{}, {quiet} quiet",
            counted(total, "laptop")
        ));
    }
    Ok(0)
}

/// A laptop names its own host, client and version, so they are cut and shown as text.
fn cells(Listed { laptop, quiet }: &Listed) -> [String; 7] {
    let shown = |text: &str| match text {
        "" => "-".into(),
        text => format!("{:.40}", Shown(text)),
    };
    [
        Shown(&laptop.agent).to_string(),
        shown(&laptop.host),
        shown(&laptop.client),
        shown(&laptop.version),
        laptop.joined.strftime("%F").to_string(),
        laptop
            .last_call
            .map_or("never".into(), |time| time.to_string()),
        if *quiet { "QUIET" } else { "" }.into(),
    ]
}

fn say_table(listed: &[Listed]) {
    let mut rows = vec![HEADINGS.map(String::from)];
    rows.extend(listed.iter().map(cells));
    let mut widths = [0; HEADINGS.len()];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    for row in &rows {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"));
        say(Vec::from_iter(padded).join("  ").trim_end());
    }
}
