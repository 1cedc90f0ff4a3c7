//! Holding a page of a server's tools against its pins.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zkmcp_receipt::Notice;

use super::pin::{Audience, Definition, Pin, Status};
use crate::{
    error::LedgerError,
    notices::{self, Note},
    sql::{Sql, from_row, params},
    transaction::Transaction,
};

/// A first sight ends with the last page of a list, or after this: a server must not be able to draw it out.
const FIRST_SIGHT_SECONDS: i64 = 60;

/// Of one server, pinned and waiting together. A tool past either is hidden, and not kept.
const MAX_TOOLS: i64 = 10_000;
const MAX_BYTES: i64 = 64 << 20;

/// One page of a server's tools.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sighting {
    pub time: Timestamp,
    pub server: String,
    pub agent: String,
    pub version: String,
    pub audience: Audience,
    pub is_last_page: bool,
    /// What a new or changed tool is noted as. Without it nothing is pinned, and only objections count.
    pub on_change: Option<Notice>,
    pub tools: Vec<Definition>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Sighted {
    /// For each tool of the page.
    pub statuses: Vec<Status>,
    /// What there was to note. A change is noted once.
    pub notes: Vec<Note>,
}

struct PinnedTool {
    tool: String,
    definition: String,
}

from_row!(PinnedTool: tool, definition);

struct ServerRow {
    version: String,
    first_until: i64,
}

from_row!(ServerRow: version, first_until);

/// What one server has pinned and waiting.
#[derive(Clone, Copy)]
struct Used {
    tools: i64,
    bytes: i64,
}

from_row!(Used: tools, bytes);

/// The work on one page.
struct Look<'a> {
    sql: &'a Sql,
    page: &'a Sighting,
    is_first_sight: bool,
    /// Counted when it is first needed: an unchanged list needs none.
    used: Option<Used>,
    newly_pinned: usize,
    notes: Vec<Note>,
}

pub(crate) fn sight(open: &mut Transaction, page: &Sighting) -> Result<Sighted, LedgerError> {
    let mut look = Look {
        sql: &open.sql,
        page,
        is_first_sight: false,
        used: None,
        newly_pinned: 0,
        notes: Vec::new(),
    };
    if page.on_change.is_some() {
        look.at_server()?;
    }
    let unchanged = look.unchanged()?;
    let mut statuses = Vec::new();
    for tool in &page.tools {
        let is_as_pinned =
            tool.objection.is_none() && unchanged.get(&tool.name) == Some(&tool.text);
        statuses.push(if is_as_pinned {
            Status::Pinned
        } else {
            look.at_tool(tool)?
        });
    }
    if look.newly_pinned > 0 {
        look.note(
            Notice::Pinned,
            format!("{} of its tools", look.newly_pinned),
        );
    }
    let notes = look.notes;
    for note in &notes {
        notices::note(open, note)?;
    }
    Ok(Sighted { statuses, notes })
}

impl Look<'_> {
    fn at_server(&mut self) -> Result<(), LedgerError> {
        let Sighting {
            server,
            version,
            time,
            is_last_page,
            ..
        } = self.page;
        let now = time.as_second();
        self.sql.execute(
            "INSERT INTO servers (server, pinned_version, version, first_until)
             VALUES (?1, ?2, ?2, ?3) ON CONFLICT DO NOTHING",
            params![server, version, now + FIRST_SIGHT_SECONDS],
        )?;
        let query = "SELECT version, first_until FROM servers WHERE server = ?1";
        let known: ServerRow = self.sql.one(query, params![server])?;
        if known.version != *version && !version.is_empty() {
            let update = "UPDATE servers SET version = ?2 WHERE server = ?1";
            self.sql.execute(update, params![server, version])?;
            self.note(
                Notice::VersionChanged,
                format!("from {} to {version}", known.version),
            );
        }
        if *is_last_page && known.first_until > 0 {
            let update = "UPDATE servers SET first_until = 0 WHERE server = ?1";
            self.sql.execute(update, params![server])?;
        }
        self.is_first_sight = now < known.first_until;
        Ok(())
    }

    /// The pins of a page's tools for which no change waits: the usual case, in a few round trips.
    fn unchanged(&self) -> Result<BTreeMap<String, String>, LedgerError> {
        const AT_ONCE: usize = 64;
        let page = self.page;
        let marks: Vec<_> = (3..)
            .take(AT_ONCE)
            .map(|number| format!("?{number}"))
            .collect();
        let query = format!(
            "SELECT tool, definition FROM pins
             WHERE server = ?1 AND modern = ?2 AND tool IN ({})
               AND NOT EXISTS (SELECT 1 FROM changes
                   WHERE changes.server = ?1 AND changes.tool = pins.tool)",
            marks.join(",")
        );
        let mut pins = BTreeMap::new();
        for tools in page.tools.chunks(AT_ONCE) {
            let mut params = params![page.server, page.audience.number()].to_vec();
            params.extend(
                tools
                    .iter()
                    .cycle()
                    .take(AT_ONCE)
                    .map(|tool| tool.name.clone().into()),
            );
            for PinnedTool { tool, definition } in self.sql.all(&query, &params)? {
                pins.insert(tool, definition);
            }
        }
        Ok(pins)
    }

    fn at_tool(&mut self, offered: &Definition) -> Result<Status, LedgerError> {
        let server = &self.page.server;
        let audience = self.page.audience.number();
        let mut pin = Pin::find(self.sql, server, &offered.name, audience)?;
        if let Some(pin) = &mut pin
            && pin.has_other_form(offered, audience)
            && self.finds_room(offered)?
        {
            pin.definition.clone_from(&offered.text);
            self.add_pin(offered, pin.forced)?;
        }
        if pin.as_ref().is_some_and(|pin| pin.covers(offered)) {
            self.sql.execute(
                "DELETE FROM changes WHERE server = ?1 AND tool = ?2 AND modern = ?3",
                params![server, offered.name, audience],
            )?;
            return Ok(Status::Pinned);
        }
        let status = Status::waiting(offered.objection.as_deref(), pin.as_ref());
        if self.is_first_sight && status == Status::New && self.finds_room(offered)? {
            self.add_pin(offered, false)?;
            return Ok(Status::Pinned);
        }
        self.keep_change(offered, status)?;
        Ok(status)
    }

    fn add_pin(&mut self, offered: &Definition, forced: bool) -> Result<(), LedgerError> {
        let Sighting {
            server, audience, ..
        } = self.page;
        self.sql.execute(
            "INSERT INTO pins (server, tool, modern, forced, definition)
             VALUES (?1, ?2, ?3, ?4, ?5)",
            params![
                server,
                offered.name,
                audience.number(),
                forced,
                offered.text
            ],
        )?;
        self.newly_pinned += 1;
        Ok(())
    }

    /// Does nothing if the change is known, or there is no room for it.
    fn keep_change(&mut self, offered: &Definition, status: Status) -> Result<(), LedgerError> {
        let Sighting {
            server,
            audience,
            on_change,
            ..
        } = self.page;
        let Definition {
            name,
            text,
            objection,
        } = offered;
        let is_known = self.sql.exists(
            "SELECT 1 FROM changes WHERE server = ?1 AND tool = ?2 AND definition = ?3
               AND objection IS NOT DISTINCT FROM ?4",
            params![server, name, text, objection],
        )?;
        if is_known || !self.finds_room(offered)? {
            return Ok(());
        }
        self.sql.execute(
            "INSERT INTO changes (server, tool, modern, objection, left_hidden, definition)
             VALUES (?1, ?2, ?3, ?4, 0, ?5) ON CONFLICT (server, tool)
             DO UPDATE SET modern = ?3, objection = ?4, left_hidden = 0, definition = ?5",
            params![server, name, audience.number(), objection, text],
        )?;
        let kind = on_change.unwrap_or(Notice::ToolHidden);
        match objection {
            Some(why) => self.note(Notice::ToolHidden, format!("{name}: {why}")),
            None if status == Status::New => self.note(kind, format!("{name}: it is new")),
            None => self.note(kind, format!("{name}: it has changed")),
        }
        Ok(())
    }

    /// The tool counts towards the server's limits from now on, whether or not it fits.
    fn finds_room(&mut self, offered: &Definition) -> Result<bool, LedgerError> {
        let count = "SELECT count(*), coalesce(sum(bytes), 0) FROM (
            SELECT octet_length(definition) AS bytes FROM pins WHERE server = ?1
            UNION ALL SELECT octet_length(definition) FROM changes WHERE server = ?1) AS kept";
        let mut used = match self.used {
            Some(used) => used,
            None => self.sql.one(count, params![self.page.server])?,
        };
        used.tools += 1;
        used.bytes += offered.text.len() as i64;
        self.used = Some(used);
        Ok(used.tools <= MAX_TOOLS && used.bytes <= MAX_BYTES)
    }

    fn note(&mut self, kind: Notice, detail: String) {
        let Sighting {
            time,
            server,
            agent,
            ..
        } = self.page;
        self.notes.push(Note {
            time: *time,
            kind,
            server: server.clone(),
            agent: agent.clone(),
            detail,
        });
    }
}
