//! The columns of a client's row.

use zkmcp_directory::entries::ClientApp;

/// The key of an argument. `a/b` is the `b` in `a`, or in each item of `a`.
pub(crate) type Key = &'static str;

pub(crate) struct Dialect {
    pub(crate) client: ClientApp,
    pub(super) events: &'static [(&'static str, Moment)],
    pub(super) tools: &'static [(&'static str, &'static [Part])],
    /// The tools that touch nothing. Whatever a subagent does comes to the hook by itself.
    pub(crate) harmless: &'static [&'static str],
    /// The arguments that change nothing of what a call does, and that a model rewords when it tries again.
    pub(crate) cosmetic: &'static [Key],
    pub(crate) server_names: ServerNames,
    pub(crate) start: Start,
    /// It may start each hook through a shell that does not hand on its own input.
    pub(crate) starts_through_shell: bool,
    pub(crate) answers: Answers,
    pub(crate) results: Results,
}

/// How a hook learns the folder in which its client was started.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    /// From this variable, or else from the event.
    Variable(&'static str),
    Event,
    /// The hook is started there. The event's `cwd` is the model's choice.
    Process,
}

/// When an event is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Before,
    /// A second event before a call, which may have been decided at the first. If a tool is named,
    /// the event's own members are that tool's arguments.
    BeforeAgain(Option<&'static str>),
    After,
    AfterFailure,
    SettingsChanged,
}

/// One thing that a tool does, with the arguments that say to what.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Shell {
        command: Key,
        directory: &'static [Key],
    },
    Read(&'static [Key]),
    /// It gives the names in a folder, or those that match a pattern, and opens no file.
    List {
        folder: &'static [Key],
        pattern: Option<Key>,
    },
    /// It opens the files below a folder, as ripgrep does.
    Search {
        folder: &'static [Key],
        glob: Option<Key>,
        no_ignore: Option<Key>,
    },
    /// It opens the files that match some patterns.
    ReadMatching {
        patterns: Key,
        honours_ignore: Key,
    },
    Write {
        path: &'static [Key],
        content: &'static [Key],
    },
    /// It replaces one text with another, once or for each item of the list `each`.
    Edit {
        each: Option<Key>,
        path: Key,
        old: Key,
        new: Key,
        all: Option<Key>,
    },
    /// It changes a file in a way that its arguments do not spell out.
    Change(&'static [Key]),
    Remove(&'static [Key]),
    Patch(Key),
    Fetch(&'static [Key]),
    /// It fetches each URL in a text.
    FetchMentioned(Key),
    WebSearch,
    /// It reads a resource of the MCP server that this argument names.
    Resource(Key),
    /// What it does cannot be read, for this reason.
    Unknown(&'static str),
}

/// How the name of an MCP server's tool is made.
#[derive(Clone, Copy)]
pub(crate) enum ServerNames {
    /// The prefix, the server, the separator and the tool.
    Joined {
        prefix: &'static str,
        separator: &'static str,
    },
    /// The prefix and the tool.
    ToolOnly { prefix: &'static str },
}

/// What the client takes on standard output, beside the exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answers {
    /// Nothing that is known to ask a person, or to skip a prompt.
    StatusOnly,
    /// `permissionDecision`, which can do both.
    PermissionDecision,
    /// `permission`. It wants JSON in any case, and does not always ask when it is told to.
    Permission,
}

/// What a hook can do about a tool's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Results {
    /// Put another of the same shape in its place.
    Replaceable,
    /// Put a sentence in its place, by exiting with 2.
    Blockable,
    /// Only add a sentence.
    Fixed,
}

impl Dialect {
    pub(crate) fn moment(&self, event: &str) -> Option<Moment> {
        let (_, moment) = self.events.iter().find(|(name, _)| *name == event)?;
        Some(*moment)
    }

    pub(crate) fn parts(&self, tool: &str) -> Option<&'static [Part]> {
        if self.harmless.contains(&tool) {
            return Some(&[]);
        }
        let (_, parts) = self.tools.iter().find(|(name, _)| *name == tool)?;
        Some(parts)
    }

    /// Whether one call can come as two events, of which only the first has its id.
    pub(crate) fn repeats_calls(&self) -> bool {
        self.events
            .iter()
            .any(|(_, moment)| matches!(moment, Moment::BeforeAgain(_)))
    }
}

impl ServerNames {
    pub(crate) fn prefix(self) -> &'static str {
        let (Self::Joined { prefix, .. } | Self::ToolOnly { prefix }) = self;
        prefix
    }
}
