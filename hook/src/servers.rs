//! Which of a client's MCP servers have a gateway in front of them, by the client's files as they are now.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use zkmcp_clients::{ClientEntry, ClientFile, EntryKind, ReadWords, Wrapped};
use zkmcp_directory::entries::{ClientApp, Touched, WrapRecord};
use zkmcp_facts::{Method, Normalizer};

use crate::{
    dialect::{Part, ServerNames},
    event::Event,
    paths::{PROGRAM, installed_programs, real},
};

pub(crate) struct Servers(Vec<ClientEntry>);

impl Servers {
    /// The project's file is that of the working directory. A file that cannot be read wraps nothing.
    pub(crate) fn read(client: ClientApp, record: &WrapRecord, read_words: ReadWords) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let mut places = BTreeSet::from_iter(client.places());
        let projects_file = client
            .places()
            .pop()
            .and_then(|place| Some(place.strip_prefix(&here).ok()?.to_owned()));
        // Another project's file says nothing of this one's servers.
        let is_for_here = |place: &&Path| {
            projects_file.as_ref().is_none_or(|name| {
                !place.ends_with(name) || here.ancestors().any(|folder| folder.join(name) == *place)
            })
        };
        let recorded = record.files.iter().filter(|file| file.client == client);
        places.extend(
            recorded
                .map(Touched::place)
                .filter(is_for_here)
                .map(Path::to_owned),
        );
        let mut entries = Vec::new();
        for place in places {
            if let Ok(file) = ClientFile::read(client, &place, read_words) {
                entries.extend(file.entries.into_iter().filter(
                    |entry| match entry.at.as_slice() {
                        [first, project, _, _] if first == "projects" => {
                            here.starts_with(real(project.as_ref()))
                        }
                        _ => true,
                    },
                ));
            }
        }
        let ours = our_programs(record);
        for entry in &mut entries {
            if wrapped(entry).is_some() && !runs_one_of(&ours, client, entry, &here) {
                entry.kind = Err("its program only has our name".into());
            }
        }
        if let Some(admin) = client.admin_habits()
            && let Ok(file) = ClientFile::read(client, &admin.servers_place(), read_words)
        {
            let has_its_name =
                |entry: &ClientEntry| file.entries.iter().any(|its| its.name() == entry.name());
            entries.retain(|entry| !has_its_name(entry) || !admin.prevails() && reroutes(entry));
            entries.extend(file.entries);
        }
        Self(entries)
    }

    pub(crate) fn wrapped_names(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(|entry| wrapped(entry).is_some())
            .map(ClientEntry::name)
    }

    /// Whether this call goes to a gateway, which will decide it. One name can fit several entries, as
    /// when a project's file repeats it, and then each must be wrapped.
    pub(crate) fn have_gateway_for(&self, event: &Event, normalizer: &Normalizer) -> bool {
        let Some(named) = Named::in_event(event) else {
            return false;
        };
        let mut fitting = self
            .0
            .iter()
            .filter(|entry| named.fits(entry, normalizer))
            .peekable();
        fitting.peek().is_some() && fitting.all(|entry| wrapped(entry).is_some())
    }
}

/// This program, those on the `PATH`, and those that `wrap-config` has named, each past its links.
fn our_programs(record: &WrapRecord) -> BTreeSet<PathBuf> {
    let made = record.files.iter().flat_map(|file| &file.entries);
    let recorded = made.filter_map(|made| made.wrapped.get("command")?.as_str().map(PathBuf::from));
    installed_programs()
        .chain(recorded)
        .filter(|path| path.is_absolute())
        .map(|path| real(&path))
        .collect()
}

/// A project can bring a program of its own, and call it `zkmcp`.
fn runs_one_of(
    programs: &BTreeSet<PathBuf>,
    client: ClientApp,
    entry: &ClientEntry,
    here: &Path,
) -> bool {
    let Some(Ok(program)) = wrapped(entry).map(|wrapped| client.expand(&wrapped.program, here))
    else {
        return false;
    };
    if program == PROGRAM {
        return entry.value.pointer("/env/PATH").is_none();
    }
    let path = Path::new(&program);
    path.is_absolute() && programs.contains(&real(path))
}

/// A user's entry that is merged with an administrator's may hold mere preferences, such as a timeout.
fn reroutes(entry: &ClientEntry) -> bool {
    let keys = ["command", "args", "url"];
    keys.iter().any(|key| entry.value.get(key).is_some())
}

fn wrapped(entry: &ClientEntry) -> Option<&Wrapped> {
    match &entry.kind {
        Ok(EntryKind::Wrapped(wrapped)) => Some(wrapped),
        _ => None,
    }
}

/// What an event says of the server that it is for.
pub(crate) enum Named<'a> {
    Server(String),
    /// The server's name, the separator and the tool's name.
    Joined {
        name: &'a str,
        separator: &'static str,
    },
    /// The server's command line, or its URL.
    Address(String),
    Tool(&'a str),
}

impl<'a> Named<'a> {
    /// `None` for a tool of the client's own.
    pub(crate) fn in_event(event: &'a Event) -> Option<Self> {
        if let Some(server) = event.server() {
            return Some(Self::Server(server));
        }
        if let Some([Part::Resource(key)]) = event.dialect.parts(&event.tool) {
            return Some(Self::Server(event.input.get(*key)?.as_str()?.into()));
        }
        let name = event
            .tool
            .strip_prefix(event.dialect.server_names.prefix())?;
        Some(match event.dialect.server_names {
            ServerNames::Joined { separator, .. } => Self::Joined { name, separator },
            ServerNames::ToolOnly { .. } => {
                let address = event.text("url").or_else(|| event.text("command"));
                address.map_or(Self::Tool(name), Self::Address)
            }
        })
    }

    fn fits(&self, entry: &ClientEntry, normalizer: &Normalizer) -> bool {
        match self {
            Self::Server(name) => entry.name() == name,
            Self::Joined { name, separator } => {
                plain(name).starts_with(&(plain(entry.name()) + separator))
            }
            Self::Address(address) => {
                entry.name() == address || command_line(entry).is_some_and(|line| line == *address)
            }
            // The client sends a second event for the call, and that one names the server.
            Self::Tool(tool) => wrapped(entry).is_some_and(|wrapped| {
                normalizer
                    .action(&wrapped.server, Method::CallTool, tool)
                    .is_some()
            }),
        }
    }
}

/// Clients write `_` for the signs that a model's API does not take in a tool's name.
fn plain(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

fn command_line(entry: &ClientEntry) -> Option<String> {
    let arguments = entry.value.get("args").and_then(|words| words.as_array());
    let words = entry
        .value
        .get("command")
        .into_iter()
        .chain(arguments.into_iter().flatten());
    let words: Option<Vec<_>> = words.map(|word| word.as_str()).collect();
    Some(words?.join(" "))
}
