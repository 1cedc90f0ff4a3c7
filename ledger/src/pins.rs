//! Each server's tools as they were first seen or last accepted, and the changes that wait for a person.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};
use zkmcp_receipt::{Digest, Notice};

use crate::{
    LedgerError, Note,
    sql::{Sql, params},
    transaction::Transaction,
};

/// A first sight ends with the last page of a list, or after this: a server must not be able to draw it out.
const FIRST_SIGHT_SECONDS: i64 = 60;

/// Of one server, pinned and waiting together. A tool past either is hidden, and not kept.
const MAX_TOOLS: i64 = 10_000;
const MAX_BYTES: i64 = 64 << 20;

const ADD_PIN: &str =
    "INSERT INTO pins (server, tool, modern, forced, definition) VALUES (?1, ?2, ?3, ?4, ?5)";

/// One page of a server's tools.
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

/// A server may word one tool differently for each kind of client, so each has a pin of its own.
#[derive(Clone, Copy, Default)]
pub struct Audience {
    /// The server speaks the modern revision of MCP to it.
    pub is_modern: bool,
    /// It has declared that it shows a tool's user interface.
    pub shows_ui: bool,
}

impl Audience {
    const UI: i64 = 2;

    /// As the column `modern` holds it.
    fn number(self) -> i64 {
        i64::from(self.is_modern) + Self::UI * i64::from(self.shows_ui)
    }
}

pub struct Definition {
    pub name: String,
    /// Canonical JSON.
    pub text: String,
    pub objection: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pinned,
    New,
    Changed,
    /// The scan objects to it.
    Suspect,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerPins {
    pub server: String,
    pub pinned_version: String,
    pub version: String,
    pub pinned_tools: i64,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub tool: String,
    pub status: Status,
    pub objection: Option<String>,
    /// A person has accepted the server's other changes, and left this one hidden.
    pub left: bool,
    #[serde(skip)]
    pub pinned: Option<String>,
    #[serde(skip)]
    pub offered: String,
}

impl ServerPins {
    /// Of all that waits, so that a person can accept exactly what they were shown.
    pub fn id(&self) -> String {
        let parts: Vec<_> = self.changes.iter().map(|change| change.offered.as_bytes()).collect();
        Digest::labelled("changes", &parts).to_string().chars().skip(2).take(16).collect()
    }
}

struct Pin {
    definition: String,
    /// A person took it against the scan's objection.
    forced: bool,
    audience: i64,
}

/// The pin for this audience, or else for the one that is most like it.
fn pin(sql: &Sql, server: &str, tool: &str, audience: i64) -> Result<Option<Pin>, LedgerError> {
    let query = "SELECT definition, forced, modern FROM pins WHERE server = ?1 AND tool = ?2";
    let rows = sql.all(query, params![server, tool])?;
    let pins = rows.into_iter().map(|(definition, forced, audience)| Pin { definition, forced, audience });
    Ok(pins.min_by_key(|pin| pin.audience ^ audience))
}

/// A definition less what MCP's extension for user interfaces adds to it.
fn without_ui(definition: &str) -> Option<Value> {
    let mut tool: Map<String, Value> = serde_json::from_str(definition).ok()?;
    if let Some(Value::Object(meta)) = tool.get_mut("_meta") {
        meta.retain(|key, _| key != "ui" && key != "ui/resourceUri");
        if meta.is_empty() {
            tool.remove("_meta");
        }
    }
    Some(tool.into())
}

impl Pin {
    /// Whether `offered` is this tool, as the first client on the other side of the UI extension gets it.
    fn has_other_form(&self, offered: &Definition, audience: i64) -> bool {
        let is_across = (self.audience ^ audience) & Audience::UI != 0;
        let is_harmless = offered.objection.is_none() || self.forced && self.definition == offered.text;
        is_across && is_harmless && without_ui(&self.definition) == without_ui(&offered.text)
    }
}

fn status(objection: Option<&String>, is_pinned: bool) -> Status {
    match objection {
        Some(_) => Status::Suspect,
        None if is_pinned => Status::Changed,
        None => Status::New,
    }
}

impl Sighting {
    fn note(&self, kind: Notice, detail: String) -> Note {
        Note { time: self.time, kind, server: self.server.clone(), agent: self.agent.clone(), detail }
    }
}

impl Transaction<'_> {
    /// How each tool stands, and what there was to note. A change is noted once.
    pub(crate) fn sight(&mut self, page: &Sighting) -> Result<(Vec<Status>, Vec<Note>), LedgerError> {
        let server = &page.server;
        let audience = page.audience.number();
        let mut notes = Vec::new();
        let mut statuses = Vec::new();
        let mut pinned = 0;
        let mut room = None;
        let is_first_sight = page.on_change.is_some() && self.sight_server(page, &mut notes)?;
        let unchanged = self.unchanged(page)?;
        for offered in &page.tools {
            let Definition { name, text, objection } = offered;
            if objection.is_none() && unchanged.get(name) == Some(text) {
                statuses.push(Status::Pinned);
                continue;
            }
            let mut pin = pin(&self.sql, server, name, audience)?;
            if let Some(other) = pin.as_mut().filter(|pin| pin.has_other_form(offered, audience))
                && self.take_room(server, text, &mut room)?
            {
                other.definition.clone_from(text);
                self.sql.execute(ADD_PIN, params![server, name, audience, other.forced, text])?;
                pinned += 1;
            }
            let mut status = status(objection.as_ref(), pin.is_some());
            if pin.is_some_and(|pin| pin.definition == *text && (pin.forced || objection.is_none())) {
                self.sql.execute(
                    "DELETE FROM changes WHERE server = ?1 AND tool = ?2 AND modern = ?3",
                    params![server, name, audience],
                )?;
                status = Status::Pinned;
            } else if is_first_sight && status == Status::New && self.take_room(server, text, &mut room)? {
                self.sql.execute(ADD_PIN, params![server, name, audience, false, text])?;
                status = Status::Pinned;
                pinned += 1;
            } else if self.keep_change(page, (name, text, objection), &mut room)? {
                let (kind, why) = match (objection, status) {
                    (Some(why), _) => (None, why.as_str()),
                    (None, Status::New) => (page.on_change, "it is new"),
                    (None, _) => (page.on_change, "it has changed"),
                };
                notes.push(page.note(kind.unwrap_or(Notice::ToolHidden), format!("{name}: {why}")));
            }
            statuses.push(status);
        }
        notes.extend((pinned > 0).then(|| page.note(Notice::Pinned, format!("{pinned} of its tools"))));
        notes.iter().try_for_each(|note| self.note(note))?;
        Ok((statuses, notes))
    }

    /// The pins of a page's tools for which no change waits: the usual case, in a few round trips.
    fn unchanged(&self, page: &Sighting) -> Result<BTreeMap<String, String>, LedgerError> {
        const AT_ONCE: usize = 64;
        let marks: Vec<_> = (3..).take(AT_ONCE).map(|number| format!("?{number}")).collect();
        let query = format!(
            "SELECT tool, definition FROM pins WHERE server = ?1 AND modern = ?2 AND tool IN ({})
               AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.server = ?1 AND changes.tool = pins.tool)",
            marks.join(",")
        );
        let mut pins = BTreeMap::new();
        for tools in page.tools.chunks(AT_ONCE) {
            let mut params = params![page.server, page.audience.number()].to_vec();
            params.extend(tools.iter().cycle().take(AT_ONCE).map(|tool| tool.name.clone().into()));
            pins.extend(self.sql.all::<(String, String)>(&query, &params)?);
        }
        Ok(pins)
    }

    /// Whether this page belongs to the first sight of its server.
    fn sight_server(&self, page: &Sighting, notes: &mut Vec<Note>) -> Result<bool, LedgerError> {
        let sql = &self.sql;
        let server = &page.server;
        let now = page.time.as_second();
        sql.execute(
            "INSERT INTO servers VALUES (?1, ?2, ?2, ?3) ON CONFLICT DO NOTHING",
            params![server, page.version, now + FIRST_SIGHT_SECONDS],
        )?;
        let (version, until): (String, i64) =
            sql.one("SELECT version, first_until FROM servers WHERE server = ?1", params![server])?;
        if version != page.version && !page.version.is_empty() {
            sql.execute("UPDATE servers SET version = ?2 WHERE server = ?1", params![server, &page.version])?;
            notes.push(page.note(Notice::VersionChanged, format!("from {version} to {}", page.version)));
        }
        if page.is_last_page && until > 0 {
            sql.execute("UPDATE servers SET first_until = 0 WHERE server = ?1", params![server])?;
        }
        Ok(now < until)
    }

    /// False if it was known, or there is no room for it.
    fn keep_change(
        &self,
        Sighting { server, audience, .. }: &Sighting,
        (name, text, objection): (&str, &str, &Option<String>),
        room: &mut Option<(i64, i64)>,
    ) -> Result<bool, LedgerError> {
        let known = "SELECT 1 FROM changes WHERE server = ?1 AND tool = ?2 AND definition = ?3 AND objection IS NOT DISTINCT FROM ?4";
        if self.sql.exists(known, params![server, name, text, objection])?
            || !self.take_room(server, text, room)?
        {
            return Ok(false);
        }
        let row = params![server, name, audience.number(), objection, text];
        Ok(self.sql.execute("INSERT INTO changes VALUES (?1, ?2, ?3, ?4, 0, ?5)
            ON CONFLICT (server, tool) DO UPDATE SET modern = ?3, objection = ?4, left_hidden = 0, definition = ?5", row)? > 0)
    }

    /// `used` is counted when it is first needed: an unchanged list needs none.
    fn take_room(
        &self,
        server: &str,
        text: &str,
        used: &mut Option<(i64, i64)>,
    ) -> Result<bool, LedgerError> {
        let count = "SELECT count(*), coalesce(sum(bytes), 0) FROM (
            SELECT octet_length(definition) AS bytes FROM pins WHERE server = ?1
            UNION ALL SELECT octet_length(definition) FROM changes WHERE server = ?1) AS kept";
        let (tools, bytes) = used.map_or_else(|| self.sql.one(count, params![server]), Ok)?;
        let (tools, bytes) = *used.insert((tools + 1, bytes + text.len() as i64));
        Ok(tools <= MAX_TOOLS && bytes <= MAX_BYTES)
    }

    /// Pins what waits, and returns how things stood. A suspect tool is taken only if it is `forced`.
    pub(crate) fn accept_pins(
        &mut self,
        server: &str,
        shown: Option<&str>,
        forced: &[String],
    ) -> Result<ServerPins, LedgerError> {
        let refused = |why: String| Err(LedgerError::Refused(why));
        let Some(before) = list(&self.sql)?.into_iter().find(|pins| pins.server == server) else {
            return refused(format!("nothing is pinned for `{server}`; `zkmcp pins` lists the servers"));
        };
        if shown.is_some_and(|shown| shown != before.id()) {
            return refused("the server's tools have changed again; look at `zkmcp pins` once more".into());
        }
        if let Some(unknown) =
            forced.iter().find(|tool| before.changes.iter().all(|change| change.tool != **tool))
        {
            return refused(format!("no tool `{unknown}` of `{server}` is waiting"));
        }
        let mut taken = Vec::new();
        for Change { tool, objection, .. } in &before.changes {
            if objection.is_none() || forced.contains(tool) {
                self.sql.execute(
                    "INSERT INTO pins SELECT server, tool, modern, CASE WHEN objection IS NULL THEN 0 ELSE 1 END, definition
                     FROM changes WHERE server = ?1 AND tool = ?2
                     ON CONFLICT (server, tool, modern) DO UPDATE SET forced = excluded.forced, definition = excluded.definition",
                    params![server, tool],
                )?;
                self.sql
                    .execute("DELETE FROM changes WHERE server = ?1 AND tool = ?2", params![server, tool])?;
                taken.push(tool.as_str());
            }
        }
        self.sql.execute("UPDATE changes SET left_hidden = 1 WHERE server = ?1", params![server])?;
        self.sql.execute("UPDATE servers SET pinned_version = version WHERE server = ?1", params![server])?;
        let detail = format!("version {}; tools: {:.2000}", before.version, taken.join(", "));
        let time = Timestamp::now();
        let server = server.into();
        self.note(&Note { time, kind: Notice::PinsAccepted, server, agent: String::new(), detail })?;
        Ok(before)
    }
}

pub(crate) fn list(sql: &Sql) -> Result<Vec<ServerPins>, LedgerError> {
    let servers = "SELECT server, coalesce(pinned_version, ''), coalesce(version, ''),
             (SELECT count(DISTINCT tool) FROM pins WHERE pins.server = known.server)
         FROM (SELECT server FROM servers UNION SELECT server FROM changes) AS known LEFT JOIN servers USING (server)";
    let mut all = BTreeMap::new();
    for (server, pinned_version, version, pinned_tools) in sql.all::<(String, _, _, _)>(servers, &[])? {
        all.insert(
            server.clone(),
            ServerPins { server, pinned_version, version, pinned_tools, changes: Vec::new() },
        );
    }
    let changes =
        "SELECT server, tool, modern, objection, left_hidden, definition FROM changes ORDER BY tool";
    for (server, tool, modern, objection, left, offered) in
        sql.all::<(String, String, _, Option<_>, _, _)>(changes, &[])?
    {
        let pinned = pin(sql, &server, &tool, modern)?.map(|pin| pin.definition);
        let status = status(objection.as_ref(), pinned.is_some());
        let change = Change { tool, status, objection, left, pinned, offered };
        all.entry(server).and_modify(|pins| pins.changes.push(change));
    }
    Ok(all.into_values().collect())
}
