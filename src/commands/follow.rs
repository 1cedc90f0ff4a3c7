//! `zkmcp ledger follow`.

use std::{
    collections::BTreeMap,
    io::{self, BufWriter, Write},
    time::Duration,
};

use clap::Args;
use jiff::Timestamp;
use serde::Serialize;
use zkmcp_directory::{
    OperatorError,
    config::Config,
    layout,
    policy::{self, DecidingRule, Grounds, recorded},
};
use zkmcp_facts::{Digest, Normalizer, Value};
use zkmcp_ledger::{Cursor, Feed, Listed, Location, Reader};
use zkmcp_receipt::{Code, Opening, Outcome};

use crate::commands::exit::Exit;

/// Of the format of a line.
const VERSION: u32 = 1;

const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
pub(crate) struct FollowFlags {
    /// Go on after the line that had this `cursor` [default: begin with the first decision]
    #[arg(long, visible_alias = "after", value_name = "CURSOR")]
    cursor: Option<Cursor>,
    /// Stop after the latest decision, and wait for no more
    #[arg(long)]
    stop_at_end: bool,
    /// Add the facts of each of the call's checks
    #[arg(long)]
    facts: bool,
    /// Add the call's arguments
    #[arg(long)]
    arguments: bool,
    /// Add the rules that decided it, which are part of the private policy
    #[arg(long)]
    rule: bool,
}

/// It has nothing that changes after the decision, such as what the server answered.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    version: u32,
    cursor: String,
    index: i64,
    time: Timestamp,
    decision_id: Digest,
    outcome: Outcome,
    code: Option<Code>,
    card_serial: i64,
    agent: Option<&'a str>,
    server: Option<&'a str>,
    method: Option<&'a str>,
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<Vec<BTreeMap<String, Value>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Box<serde_json::value::RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<&'a [DecidingRule]>,
}

struct Follower<'a> {
    config: &'a Config,
    flags: &'a FollowFlags,
    reader: Reader,
    /// That of the card with this serial.
    normalizer: Option<(i64, Normalizer)>,
}

pub(super) fn run(config: &Config, location: &Location, flags: &FollowFlags) -> Exit {
    config.directory.existing(layout::CARD)?;
    // With a cursor there has to be a ledger, and opening it says that there is none.
    while flags.cursor.is_none() && !location.exists() {
        if flags.stop_at_end || is_closed_after_a_pause() {
            return Ok(0);
        }
    }
    let mut follower = Follower {
        config,
        flags,
        reader: Reader::open(location)?,
        normalizer: None,
    };
    let mut feed = Feed::after(flags.cursor);
    loop {
        let batch = feed.read(&follower.reader)?;
        match follower.write(&batch.decisions)? {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(0),
            Err(error) => return Err(OperatorError::Wrong(format!("standard output: {error}"))),
            Ok(()) => {}
        }
        if batch.is_last && (flags.stop_at_end || is_closed_after_a_pause()) {
            return Ok(0);
        }
    }
}

impl Follower<'_> {
    /// The inner error is one of writing.
    fn write(&mut self, rows: &[Listed]) -> Result<io::Result<()>, OperatorError> {
        let mut grounds = Vec::new();
        if self.flags.rule {
            grounds = policy::grounds(self.config, &self.reader, &Vec::from_iter(rows))?;
        }
        let mut out = BufWriter::new(io::stdout().lock());
        for (at, row) in rows.iter().enumerate() {
            let line = self.line(row, grounds.get(at))?;
            if let Err(error) = out.write_all(line.as_bytes()) {
                return Ok(Err(error));
            }
        }
        Ok(out.flush())
    }

    fn line(&mut self, row: &Listed, grounds: Option<&Grounds>) -> Result<String, OperatorError> {
        let mut opening = None;
        if self.flags.facts || self.flags.arguments {
            opening = self.reader.opening(row.nullifier)?;
        }
        let facts = match &opening {
            Some(opening) if self.flags.facts => Some(self.facts(row, opening)?),
            _ => None,
        };
        let line = Line {
            version: VERSION,
            cursor: Cursor::from(row).to_string(),
            index: row.index,
            time: row.time,
            decision_id: row.nullifier,
            outcome: row.outcome,
            code: row.code,
            card_serial: row.card_serial,
            agent: row.agent.as_deref(),
            server: row.server.as_deref(),
            method: row.method.as_deref(),
            name: row.name.as_deref(),
            facts,
            arguments: opening
                .filter(|_| self.flags.arguments)
                .map(|opening| opening.call.arguments),
            why: grounds.map(|grounds| grounds.summary.as_str()),
            rules: grounds.map(|grounds| grounds.rules.as_slice()),
        };
        let json = serde_json::to_string(&line).map_err(OperatorError::wrong)?;
        Ok(on_one_line(&json))
    }

    fn facts(
        &mut self,
        row: &Listed,
        opening: &Opening,
    ) -> Result<Vec<BTreeMap<String, Value>>, OperatorError> {
        let normalizer = match self.normalizer.take() {
            Some((serial, normalizer)) if serial == row.card_serial => normalizer,
            _ => {
                let card = self.reader.card(row.nullifier)?;
                let normalizer = opening.normalizer.open(&card);
                normalizer.map_err(OperatorError::wrong)?
            }
        };
        let facts = recorded::facts(&normalizer, opening);
        self.normalizer = Some((row.card_serial, normalizer));
        Ok(facts)
    }
}

/// Arguments are kept as they were sent, with any line breaks between their tokens. Inside a text, some readers
/// of lines also break at Unicode's separators, and a terminal obeys the C1 controls.
fn on_one_line(json: &str) -> String {
    let mut line = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        match character {
            '\n' | '\r' | '\t' => line.push(' '),
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' => {
                line.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => line.push(character),
        }
    }
    line + "\n"
}

/// Whether the reader of standard output has gone, which no write would show while the ledger is quiet.
#[cfg(unix)]
fn is_closed_after_a_pause() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    std::thread::sleep(LOOK_EVERY);
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    let is_gone = |fd: &PollFd| fd.revents().intersects(PollFlags::ERR | PollFlags::HUP);
    poll(&mut watched, Some(&Timespec::default())).is_ok() && watched.iter().any(is_gone)
}

#[cfg(not(unix))]
fn is_closed_after_a_pause() -> bool {
    std::thread::sleep(LOOK_EVERY);
    false
}
