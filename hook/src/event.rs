//! One event, as a client writes it to a hook's standard input.

use std::{collections::BTreeMap, io::Read, path::PathBuf};

use serde_json::{Map, Value, value::RawValue};
use zkmcp_facts::{Json, Shown};

use crate::dialect::{self, Dialect, Moment, ServerNames, Start};

/// A result may hold a whole image or document.
const MAX_BYTES: u64 = 64 << 20;

/// In these modes a client is not known to put a hook's question to a person.
const UNATTENDED: [&str; 2] = ["bypassPermissions", "dontAsk"];

/// Where the event itself stands for a tool's arguments, these are they.
const OWN_ARGUMENTS: [&str; 2] = ["command", "file_path"];

pub(crate) struct Event {
    pub(crate) dialect: &'static Dialect,
    pub(crate) name: String,
    pub(crate) moment: Moment,
    pub(crate) tool: String,
    pub(crate) input: Map<String, Value>,
    /// A result is kept as the text that it came as, since it may hold half a surrogate pair.
    members: BTreeMap<String, Box<RawValue>>,
}

impl Event {
    pub(crate) fn read(named: &'static Dialect, from: impl Read) -> Result<Self, String> {
        let mut text = String::new();
        from.take(MAX_BYTES + 1)
            .read_to_string(&mut text)
            .map_err(|error| format!("the event cannot be read: {error}"))?;
        if text.len() as u64 > MAX_BYTES {
            return Err(format!("the event is larger than {} MiB", MAX_BYTES >> 20));
        }
        Self::parse(named, text.trim_start_matches('\u{feff}'))
    }

    pub(crate) fn parse(named: &'static Dialect, text: &str) -> Result<Self, String> {
        let malformed =
            |why: &dyn ToString| format!("the event does not parse: {}", why.to_string());
        let mut event = Self {
            dialect: named,
            name: String::new(),
            moment: Moment::Before,
            tool: String::new(),
            input: Map::new(),
            members: serde_json::from_str(text).map_err(|error| malformed(&error))?,
        };
        let name = event
            .text("hook_event_name")
            .ok_or("the event has no `hook_event_name`")?;
        event.tool = event.text("tool_name").unwrap_or_default();
        event.dialect = dialect::of_sender(named, &name, &event.tool);
        event.moment = event.dialect.moment(&name).ok_or_else(|| {
            format!(
                "`{:.80}` is not an event of {} that this hook takes",
                Shown(&name),
                named.client
            )
        })?;
        event.name = name;
        if matches!(event.moment, Moment::Before | Moment::BeforeAgain(_)) {
            // Of two equal keys, the client might act on the one that we did not judge.
            Json::parse(text).map_err(|error| malformed(&error))?;
        }
        match event.moment {
            Moment::SettingsChanged => {}
            Moment::BeforeAgain(Some(tool)) => {
                event.tool = tool.into();
                let own = OWN_ARGUMENTS
                    .iter()
                    .filter_map(|key| Some(((*key).into(), event.value(key)?)));
                event.input = own.collect();
            }
            _ if event.tool.is_empty() => return Err("the event has no `tool_name`".into()),
            _ => {
                event.input = event
                    .arguments()
                    .ok_or("the event's `tool_input` is not an object, or is nested too deeply")?
            }
        }
        // The event that is only for servers' tools gives a tool's name bare.
        if event.moment == Moment::BeforeAgain(None)
            && let ServerNames::ToolOnly { prefix } = event.dialect.server_names
            && !event.tool.starts_with(prefix)
        {
            event.tool.insert_str(0, prefix);
        }
        Ok(event)
    }

    /// Cursor sends those of a server's tool as JSON in a string.
    fn arguments(&self) -> Option<Map<String, Value>> {
        if !self.members.contains_key("tool_input") {
            return Some(Map::new());
        }
        match self.value("tool_input")? {
            Value::Object(arguments) => Some(arguments),
            Value::String(json) => serde_json::from_str(&json).ok(),
            _ => None,
        }
    }

    fn value(&self, key: &str) -> Option<Value> {
        serde_json::from_str(self.members.get(key)?.get()).ok()
    }

    /// Clients send an empty text for what they do not know.
    pub(crate) fn text(&self, key: &str) -> Option<String> {
        let text: String = serde_json::from_str(self.members.get(key)?.get()).ok()?;
        (!text.is_empty()).then_some(text)
    }

    pub(crate) fn session(&self) -> String {
        let id = ["conversation_id", "session_id", "sessionId"]
            .iter()
            .find_map(|key| self.text(key));
        id.unwrap_or_default()
    }

    /// The folder in which the client was started. It does not follow `cd`.
    pub(crate) fn start(&self) -> Option<PathBuf> {
        let sent = || {
            self.text_in("workspace_roots", "/0")
                .or_else(|| self.text("cwd"))
        };
        let start = match self.dialect.start {
            Start::Variable(name) => std::env::var(name)
                .ok()
                .filter(|folder| !folder.is_empty())
                .or_else(sent),
            Start::Event => sent(),
            Start::Process => None,
        };
        start
            .map(PathBuf::from)
            .or_else(|| std::env::current_dir().ok())
    }

    /// The MCP server whose tool is called, if the client names it apart from the tool.
    pub(crate) fn server(&self) -> Option<String> {
        self.text_in("mcp_server", "/name")
            .or_else(|| self.text_in("mcp_context", "/server_name"))
            .or_else(|| self.text("mcp_server_name"))
    }

    fn text_in(&self, key: &str, pointer: &str) -> Option<String> {
        Some(self.value(key)?.pointer(pointer)?.as_str()?.into())
    }

    pub(crate) fn is_attended(&self) -> bool {
        self.text("permission_mode")
            .is_none_or(|mode| !UNATTENDED.contains(&mode.as_str()))
    }

    /// As JSON.
    pub(crate) fn result(&self) -> Option<&str> {
        let result = ["tool_response", "tool_output", "error", "error_message"]
            .iter()
            .find_map(|key| self.members.get(*key))?;
        Some(result.get())
    }

    /// Gemini CLI has no event for a failure, and says so in the result.
    pub(crate) fn has_failed(&self) -> bool {
        let has_error = |result: Value| result.get("error").is_some_and(|error| !error.is_null());
        self.moment == Moment::AfterFailure || self.value("tool_response").is_some_and(has_error)
    }
}
