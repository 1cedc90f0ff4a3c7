//! A page of a server's tools, held against the scan and the pins.

use std::borrow::Cow;

use jiff::Timestamp;
use zkmcp_facts::{Digest, Json};
use zkmcp_gate::Failure;
use zkmcp_ledger::{Audience, Definition, Sighted, Sighting, Status};
use zkmcp_receipt::Notice;
use zkmcp_scan::Scrubber;

use super::{
    content::read,
    exact::exact,
    reporter::{Reporter, announce},
    subject::MessageSubject,
};
use crate::{
    settings::{Defences, Pinning, Scanning},
    wire::{
        Era, Object, Request, elements, quoted,
        revision::{Greeting, SERVER_KEY},
        string_in,
    },
};

const MAX_DEFINITION_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 1024;
const MAX_PAGE: usize = 10_000;
const UI_EXTENSION: &str = "io.modelcontextprotocol/ui";

/// A tool as it may be passed on.
pub(crate) struct ScreenedTool {
    pub(crate) name: String,
    pub(crate) definition: String,
    pub(crate) visibility: Visibility,
}

impl ScreenedTool {
    /// Where there is no screen. One that cannot be read is hidden.
    pub(crate) fn unscreened(definition: &str) -> Self {
        let tool = Object::parse(definition).ok();
        let visibility = if tool.is_some() {
            Visibility::Offered
        } else {
            Visibility::Hidden
        };
        let name = tool
            .and_then(|tool| tool.string("name"))
            .unwrap_or_default();
        Self {
            name,
            definition: definition.into(),
            visibility,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visibility {
    #[default]
    Offered,
    /// It is new or has changed, and whoever sees or calls it is tainted.
    Tainting,
    Hidden,
}

/// The version that a server gave in its handshake.
pub(crate) fn version_in(greeting: &Object) -> String {
    let about = greeting
        .given("serverInfo")
        .or_else(|| greeting.find(&["_meta", SERVER_KEY]));
    let version = about.and_then(|about| string_in(about, &["version"]));
    version.unwrap_or_default().chars().take(100).collect()
}

/// A pin is of the canonical form, so the order of keys and the spelling of numbers are no change.
pub(crate) fn definition(sent: &str, scan: Scanning) -> Definition {
    let name = exact(sent, &["name"])
        .ok()
        .and_then(|tool| tool.string("name"));
    let name = name.filter(|name| name.len() <= MAX_NAME_BYTES);
    let checked = match zkmcp_scan::scan_definition(sent) {
        _ if sent.len() > MAX_DEFINITION_BYTES => {
            Err("it is over 1 MiB, which is too large to check".into())
        }
        Err(excess) => Err(excess.to_string()),
        Ok(found) => match Json::parse(sent) {
            Ok(json) if name.is_some() => {
                Ok((json.canonical(), found.filter(|_| scan != Scanning::Off)))
            }
            _ => Err("it has no name, or can be read in two ways".into()),
        },
    };
    let (text, objection) = match checked {
        Ok((text, found)) => (text, found.map(str::to_owned)),
        Err(why) => (
            quoted(&Digest::labelled("definition", &[sent.as_bytes()]).to_string()),
            Some(why),
        ),
    };
    Definition {
        name: name.unwrap_or_default(),
        text,
        objection,
    }
}

pub(crate) fn on_change(pins: Pinning) -> Option<Notice> {
    match pins {
        Pinning::Off => None,
        Pinning::Taint => Some(Notice::ToolTaints),
        Pinning::Hide => Some(Notice::ToolHidden),
    }
}

struct ReadPage {
    was_scrubbed: bool,
    tools: Vec<ReadTool>,
}

struct ReadTool {
    text: String,
    definition: Definition,
}

fn read_page(list: &str, scrubber: Option<&Scrubber>, scan: Scanning) -> Result<ReadPage, String> {
    let scrubbed = match scrubber {
        Some(scrubber) => scrubber.scrub(list).map_err(|why| why.to_string())?,
        None => list.into(),
    };
    let tools = elements(&scrubbed).ok_or("its `tools` is not a list")?;
    if tools.len() > MAX_PAGE {
        return Err(format!("it lists more than {MAX_PAGE} tools on one page"));
    }
    let read = |tool: &str| ReadTool {
        text: tool.into(),
        definition: definition(tool, scan),
    };
    Ok(ReadPage {
        was_scrubbed: matches!(scrubbed, Cow::Owned(_)),
        tools: tools.into_iter().map(read).collect(),
    })
}

pub(super) async fn screen_page(
    reporter: &Reporter,
    page: &Object<'_>,
    greeting: Option<&Greeting>,
    hello: &Request,
) -> Result<Vec<ScreenedTool>, Failure> {
    let Defences { pins, scan, .. } = reporter.settings.defences;
    let scrubber = reporter.services.vault.scrubber().await;
    let subject = MessageSubject::answer("tools/list", None);
    let list = page.given("tools").unwrap_or("[]").to_owned();
    let listed = match read(list, move |list| {
        read_page(&list, scrubber.as_deref(), scan)
    })
    .await?
    {
        Ok(listed) => listed,
        Err(why) => return Err(reporter.withhold(&subject, why, String::new()).await),
    };
    if listed.was_scrubbed {
        reporter
            .note_on(&subject, Notice::Scrubbed, "it held a value from the vault")
            .await;
    }
    let mut sighting = Sighting {
        time: Timestamp::now(),
        server: reporter.settings.server.clone(),
        agent: reporter.agent.clone(),
        version: greeting
            .map(|greeting| version_in(&greeting.result))
            .unwrap_or_default(),
        audience: Audience {
            is_modern: greeting.is_some_and(|greeting| greeting.era == Era::Modern),
            shows_ui: hello
                .params()
                .find(&["capabilities", "extensions", UI_EXTENSION])
                .is_some(),
        },
        is_last_page: page.given("nextCursor").is_none(),
        on_change: on_change(pins),
        tools: Vec::new(),
    };
    let mut screened = Vec::new();
    for ReadTool { text, definition } in listed.tools {
        let name = definition.name.clone();
        let mut visibility = Visibility::Offered;
        // Without pins, only a tool that the scan objects to concerns the ledger.
        if pins != Pinning::Off || definition.objection.is_some() {
            visibility = Visibility::Hidden;
            sighting.tools.push(definition);
        }
        screened.push(ScreenedTool {
            name,
            definition: text,
            visibility,
        });
    }
    if pins == Pinning::Off && sighting.tools.is_empty() {
        return Ok(screened);
    }
    let Sighted { statuses, notes } = reporter.services.gate.sight(sighting).await?;
    notes.iter().for_each(announce);
    // Each tool that the ledger was asked about is hidden unless its answer says otherwise.
    let asked_about = screened
        .iter_mut()
        .filter(|tool| tool.visibility == Visibility::Hidden);
    for (tool, status) in asked_about.zip(statuses) {
        tool.visibility = match status {
            Status::Pinned => Visibility::Offered,
            Status::New | Status::Changed if pins == Pinning::Taint => Visibility::Tainting,
            _ => Visibility::Hidden,
        };
    }
    Ok(screened)
}
