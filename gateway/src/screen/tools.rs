//! A page of a server's tools, held against the scan and the pins.

use jiff::Timestamp;
use zkmcp_facts::{Digest, Json};
use zkmcp_gate::Failure;
use zkmcp_ledger::{Audience, Definition, Sighted, Sighting, Status};
use zkmcp_receipt::Notice;

use super::{Screen, Subject, announce, content::read, exact, withheld};
use crate::{
    settings::{Defences, Pinning, Scanning},
    wire::{
        Era, Object, elements, quoted,
        revision::{Greeting, SERVER_KEY},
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
    /// Where there is no screen.
    pub(crate) fn unscreened(definition: &str) -> Self {
        let name = Object::of(definition).string("name").unwrap_or_default();
        Self { name, definition: definition.into(), visibility: Visibility::Offered }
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
pub(crate) fn version_in(greeting: &str) -> String {
    let greeting = Object::of(greeting);
    let about = greeting.given("serverInfo").or(greeting.object("_meta").given(SERVER_KEY));
    Object::of(about.unwrap_or("{}")).string("version").unwrap_or_default().chars().take(100).collect()
}

/// A pin is of the canonical form, so the order of keys and the spelling of numbers are no change.
pub(crate) fn definition(sent: &str, scan: Scanning) -> Definition {
    let name = exact(sent, &["name"]).ok().and_then(|tool| tool.string("name"));
    let name = name.filter(|name| name.len() <= MAX_NAME_BYTES);
    let checked = match zkmcp_scan::scan_definition(sent) {
        _ if sent.len() > MAX_DEFINITION_BYTES => Err("it is over 1 MiB, which is too large to check".into()),
        Err(excess) => Err(excess.to_string()),
        Ok(found) => match Json::parse(sent) {
            Ok(json) if name.is_some() => Ok((json.canonical(), found.filter(|_| scan != Scanning::Off))),
            _ => Err("it has no name, or can be read in two ways".into()),
        },
    };
    let (text, objection) = match checked {
        Ok((text, found)) => (text, found.map(str::to_owned)),
        Err(why) => (quoted(&Digest::labelled("definition", &[sent.as_bytes()]).to_string()), Some(why)),
    };
    Definition { name: name.unwrap_or_default(), text, objection }
}

pub(crate) fn on_change(pins: Pinning) -> Option<Notice> {
    match pins {
        Pinning::Off => None,
        Pinning::Taint => Some(Notice::ToolTaints),
        Pinning::Hide => Some(Notice::ToolHidden),
    }
}

impl Screen {
    /// Each tool of a page as it may be passed on, with its name and how it stands. The
    /// `capabilities` are those of the client that it is for.
    pub(crate) async fn tools(
        &self,
        page: &Object<'_>,
        greeting: Option<&Greeting>,
        capabilities: &Object<'_>,
    ) -> Result<Vec<ScreenedTool>, Failure> {
        let Defences { pins, scan, .. } = *self.defences();
        let scrubber = self.scrubber().await;
        let reading = read(page.get("tools").unwrap_or("[]").into(), move |list| {
            let scrubbed =
                scrubber.map(|scrubber| scrubber.scrub(&list)).transpose().map_err(|why| why.to_string())?;
            let (was_scrubbed, list) = scrubbed.flatten().map_or((false, list), |list| (true, list));
            let tools = Some(elements(Some(&list))).filter(|tools| tools.len() <= MAX_PAGE);
            let tools = tools.ok_or(format!("it lists more than {MAX_PAGE} tools on one page"))?;
            let each = tools.into_iter().map(|tool| (tool.to_owned(), definition(tool, scan)));
            Ok::<(_, (Vec<_>, Vec<_>)), String>((was_scrubbed, each.unzip()))
        });
        let subject = Subject::answer("tools/list", None);
        let (was_scrubbed, (texts, tools)) = match reading.await? {
            Ok(read) => read,
            Err(why) => return Err(withheld(self.withhold(&subject, why, String::new()).await)),
        };
        if was_scrubbed {
            self.note_on(&subject, Notice::Scrubbed, "it held a value from the vault").await;
        }
        // Without pins, only a tool that the scan objects to concerns the ledger.
        let concerns = |tool: &Definition| pins != Pinning::Off || tool.objection.is_some();
        let names: Vec<_> = tools.iter().map(|tool| (tool.name.clone(), concerns(tool))).collect();
        let sighting = Sighting {
            time: Timestamp::now(),
            server: self.settings.server.clone(),
            agent: self.agent.clone(),
            version: greeting.map(|greeting| version_in(&greeting.result)).unwrap_or_default(),
            audience: Audience {
                is_modern: greeting.is_some_and(|greeting| greeting.era == Era::Modern),
                shows_ui: capabilities.object("extensions").given(UI_EXTENSION).is_some(),
            },
            is_last_page: page.given("nextCursor").is_none(),
            on_change: on_change(pins),
            tools: tools.into_iter().filter(concerns).collect(),
        };
        let Sighted { statuses, notes } = match sighting.tools.is_empty() && pins == Pinning::Off {
            true => Default::default(),
            false => self.services.gate.ledger().sight(sighting).await?,
        };
        notes.iter().for_each(announce);
        let mut statuses = statuses.into_iter();
        let each = texts.into_iter().zip(names).map(|(text, (name, was_asked))| {
            let visibility = match if was_asked { statuses.next() } else { Some(Status::Pinned) } {
                Some(Status::Pinned) => Visibility::Offered,
                Some(Status::New | Status::Changed) if pins == Pinning::Taint => Visibility::Tainting,
                _ => Visibility::Hidden,
            };
            ScreenedTool { name, definition: text, visibility }
        });
        Ok(each.collect())
    }
}
