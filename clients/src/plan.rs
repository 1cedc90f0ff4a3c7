//! What `wrap-config` would make of each entry: which server it is, and whether that one is new.

use std::{collections::BTreeMap, path::Path};

use url::Url;
use zkmcp_directory::{
    OperatorError,
    config::Config,
    entries::{HookHabits, Launch, Made, WrapRecord},
    init,
    upstream::Address,
};
use zkmcp_facts::{HOST, Shown, check_server_name, suggestion};
use zkmcp_gate::Active;

use crate::{
    document::Replacement,
    entry::ClientEntry,
    file::ClientFile,
    frontend::Frontend,
    hook::edit::{HookStep, Installer},
    kind::{self, EntryKind, Wrapped},
    likeness::Likeness,
    request::{Sharing, WrapRequest},
    rewrite::{Ourselves, set_agent},
    servers::Way,
    weakenings::weakenings,
};

/// All that is to change in one file.
pub(crate) struct Plan<'a> {
    pub(crate) file: &'a ClientFile,
    pub(crate) steps: Vec<Step<'a>>,
    pub(crate) hook: Option<HookStep>,
}

impl Plan<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.hook.is_none()
    }

    pub(crate) fn text(&self) -> Result<String, OperatorError> {
        let made = self.steps.iter().map(|step| &step.made);
        let whole = self.hook.iter().map(|hook| Replacement {
            at: &[],
            value: hook.value.clone(),
        });
        let entries = made.map(|made| Replacement {
            at: &made.at,
            value: made.wrapped.clone(),
        });
        self.file.with(&Vec::from_iter(whole.chain(entries)))
    }
}

pub(crate) struct Step<'a> {
    pub(crate) entry: &'a ClientEntry,
    pub(crate) made: Made,
    /// Only for a server that the directory does not have.
    pub(crate) way: Option<Way>,
}

pub(crate) struct Planner<'a> {
    request: &'a WrapRequest,
    record: &'a WrapRecord,
    frontend: &'a Frontend<'a>,
    us: Ourselves,
    /// `host` stands for the client's own tools, and so for no server.
    is_host_taken: bool,
    /// Each server that has a name so far.
    ways: BTreeMap<String, Way>,
    /// The entries that are wrapped or about to be, by their server's name.
    entries: BTreeMap<String, Vec<Likeness>>,
}

/// Names that a server could have for what a client calls `key`, best first.
fn names(key: &str) -> impl Iterator<Item = String> {
    let words = key
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let stem = format!("{:.48}", words.collect::<Vec<_>>().join("-"));
    let stem = if check_server_name(&stem).is_ok() {
        stem
    } else {
        format!("server-{stem}").trim_end_matches('-').into()
    };
    (1..u32::MAX).map(move |count| {
        if count == 1 {
            stem.clone()
        } else {
            format!("{stem}-{count}")
        }
    })
}

/// Whether a server's table sends what the entry would, to where it would.
fn serves(table: &Address, entry: &ClientEntry, url: &Url, server: &str) -> bool {
    let wanted = entry.address(url, server);
    let headers = |address: &Address| {
        BTreeMap::from_iter(
            address
                .headers
                .clone()
                .into_iter()
                .chain(address.optional_headers.clone()),
        )
    };
    let has_query = if table.query.is_some() {
        table.query == wanted.query
    } else {
        table.url.query() == url.query()
    };
    table.url.origin() == url.origin() && has_query && headers(table) == headers(&wanted)
}

impl<'a> Planner<'a> {
    pub(crate) fn new(
        config: &Config,
        record: &'a WrapRecord,
        request: &'a WrapRequest,
        frontend: &'a Frontend<'a>,
    ) -> Result<Self, OperatorError> {
        let us = Ourselves::new(&config.directory, request.agent.clone())?;
        if let Some(path) = [&us.program, &us.dir]
            .into_iter()
            .find(|path| request.client.has_variables(path))
        {
            return Err(OperatorError::Wrong(format!(
                "the client would take part of {path} for a variable"
            )));
        }
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        for file in &record.files {
            for made in &file.entries {
                let launch = Launch::new(file.client, file.place(), &made.at, &made.original);
                if let Ok(kind) = kind::read(file.client, &made.original, frontend.read_words) {
                    entries
                        .entry(made.server.clone())
                        .or_default()
                        .push(Likeness::of(&kind, &launch));
                }
            }
        }
        let ways = config
            .servers
            .iter()
            .map(|(name, own)| (name.clone(), Way::configured(own)))
            .collect();
        Ok(Self {
            request,
            record,
            frontend,
            us,
            is_host_taken: request.hook || init::has_host(&config.directory).unwrap_or(false),
            ways,
            entries,
        })
    }

    /// Lets `--as` name a server of the team's that has no table here.
    pub(crate) fn share_with(&mut self, team: &Active) {
        for Sharing { server, .. } in &self.request.shared {
            if team.normalizer.runs_on_laptops(server) {
                self.ways
                    .entry(server.clone())
                    .or_insert(Way::Command(Vec::new()));
            }
        }
    }

    /// Each `--as` must name an entry that can run as a server that is there.
    pub(crate) fn check_shared(&self, files: &[ClientFile]) -> Result<(), OperatorError> {
        for Sharing {
            entry: name,
            server,
        } in &self.request.shared
        {
            let wrong = |why: String| {
                Err(OperatorError::Wrong(format!(
                    "--as {:.200}={server}: {why}",
                    Shown(name)
                )))
            };
            let Some(way) = self.ways.get(server) else {
                let hint = suggestion(server, self.ways.keys().map(String::as_str));
                return wrong(format!("zkmcp.toml has no [servers.{server}]{hint}"));
            };
            let all = || files.iter().flat_map(|file| &file.entries);
            if all().all(|entry| entry.name() != name) {
                return wrong(format!(
                    "the client has no such entry{}",
                    suggestion(name, all().map(ClientEntry::name))
                ));
            }
            for entry in all().filter(|entry| entry.name() == name) {
                let can_share = match (&entry.kind, way) {
                    (Err(why), _) => return wrong(why.clone()),
                    (Ok(EntryKind::Command(_)), Way::Command(_)) => true,
                    (Ok(EntryKind::Wrapped(wrapped)), Way::Command(_)) => {
                        !wrapped.command.is_empty()
                    }
                    (Ok(EntryKind::Wrapped(wrapped)), Way::Remote(_)) => wrapped.server == *server,
                    (Ok(EntryKind::Remote(url)), Way::Remote(table)) => {
                        serves(table, entry, url, server) && is_same_path(&table.url, url)
                    }
                    _ => false,
                };
                if !can_share {
                    return wrong(
                        "both must be commands, or have one URL and the same headers".into(),
                    );
                }
            }
        }
        Ok(())
    }

    pub(crate) fn step<'e>(
        &mut self,
        file: &ClientFile,
        entry: &'e ClientEntry,
    ) -> Option<Step<'e>> {
        match &entry.kind {
            Err(why) => {
                file.leaves(entry, why, self.frontend);
                None
            }
            Ok(EntryKind::Wrapped(wrapped)) => Some(Step {
                entry,
                made: self.again(file, entry, wrapped)?,
                way: None,
            }),
            Ok(kind) => self.first(file, entry, kind),
        }
    }

    /// `None` if the file and our record of it are as they should be.
    pub(crate) fn hook(
        &self,
        habits: &HookHabits,
        file: &ClientFile,
    ) -> Result<Option<HookStep>, OperatorError> {
        let earlier = self.record.file(&file.path);
        let installer = Installer {
            habits,
            file,
            us: &self.us,
            earlier: earlier.and_then(|touched| touched.hook.as_ref()),
            accept_edits: self.request.accept_edits,
        };
        let step = installer.step()?;
        let is_done = step.value == file.value && installer.earlier == Some(&step.made);
        Ok((!is_done).then_some(step))
    }

    fn shared(&self, entry: &ClientEntry) -> Option<&'a String> {
        let sharing = self
            .request
            .shared
            .iter()
            .find(|sharing| sharing.entry == entry.name())?;
        Some(&sharing.server)
    }

    fn first<'e>(
        &mut self,
        file: &ClientFile,
        entry: &'e ClientEntry,
        kind: &EntryKind,
    ) -> Option<Step<'e>> {
        let launch = file.launch(&entry.at, &entry.value);
        // A server keeps its name, and so its policy and its mode, when its command is edited.
        let kept = self
            .record
            .made(&file.path, &entry.at)
            .map(|made| &made.server);
        let kept = kept.filter(|name| {
            matches!(
                (kind, self.ways.get(*name)),
                (EntryKind::Command(_), Some(Way::Command(_)))
            )
        });
        let server = match self.shared(entry).or(kept) {
            Some(server) => server.clone(),
            None => names(entry.name()).find(|name| self.fits(name, entry, kind, &launch))?,
        };
        if server != entry.name() {
            self.frontend.say(format_args!(
                "`{:.200}` is `{server}` in the policy.",
                Shown(entry.name())
            ));
        }
        let mut way = None;
        if !self.ways.contains_key(&server) {
            let new = match kind {
                EntryKind::Remote(url) => Way::Remote(entry.address(url, &server)),
                EntryKind::Command(command) | EntryKind::Wrapped(Wrapped { command, .. }) => {
                    Way::Command(command.clone())
                }
            };
            self.ways.insert(server.clone(), new.clone());
            way = Some(new);
        }
        self.entries
            .entry(server.clone())
            .or_default()
            .push(Likeness::of(kind, &launch));
        let wrapped = entry.wrapped(&self.us, &server);
        Some(Step {
            entry,
            made: Made {
                at: entry.at.clone(),
                server,
                original: entry.value.clone(),
                wrapped,
            },
            way,
        })
    }

    /// Whether a name is free, or is that of this very server.
    fn fits(&self, name: &str, entry: &ClientEntry, kind: &EntryKind, launch: &Launch) -> bool {
        if name == HOST && self.is_host_taken {
            return false;
        }
        let Some(way) = self.ways.get(name) else {
            // A policy spells `-` as `_`.
            return self
                .ways
                .keys()
                .all(|other| other.replace('-', "_") != name.replace('-', "_"));
        };
        let likeness = Likeness::of(kind, launch);
        let is_like_table = match (kind, way) {
            (EntryKind::Command(_), Way::Command(words)) => {
                words.is_empty() || Likeness::of_command(words, launch).is_like(&likeness)
            }
            (EntryKind::Remote(url), Way::Remote(table)) if serves(table, entry, url, name) => {
                is_same_path(&table.url, url)
            }
            _ => return false,
        };
        // An entry tells more than a table does: it has a folder, and variables.
        match self.entries.get(name) {
            None => is_like_table,
            Some(others) => others.iter().any(|other| other.is_like(&likeness)),
        }
    }

    /// For an entry that is wrapped already, if anything is to change in it or in our record of it.
    fn again(&self, file: &ClientFile, entry: &ClientEntry, now: &Wrapped) -> Option<Made> {
        let shared = self.shared(entry).filter(|server| **server != now.server);
        let agent = self.us.agent.as_ref().filter(|agent| **agent != now.agent);
        let Some(earlier) = self.record.made(&file.path, &entry.at) else {
            if shared.is_some() || agent.is_some() {
                file.leaves(
                    entry,
                    "it was wrapped by hand, or for another --dir",
                    self.frontend,
                );
            }
            return None;
        };
        let mut made = Made {
            at: entry.at.clone(),
            server: now.server.clone(),
            original: entry.unwrapped(&now.command, Some(earlier))?,
            wrapped: entry.value.clone(),
        };
        let is_gone =
            now.program.contains(std::path::is_separator) && !Path::new(&now.program).exists();
        let has_moved = is_gone || self.us.outlasts(&now.program);
        let is_edited = entry.value != earlier.wrapped;
        if is_edited && self.request.accept_edits {
            self.frontend.say(format_args!(
                "The edits to `{:.200}` will count as agreed:",
                Shown(entry.name())
            ));
            self.frontend.say((self.frontend.diff)(
                &format!("{:#}\n", earlier.wrapped),
                &format!("{:#}\n", entry.value),
            ));
        } else if is_edited {
            // A program that is gone is replaced below, whatever its name.
            let mut judged = now.clone();
            if has_moved {
                judged.program = earlier.wrapped.get("command")?.as_str()?.into();
            }
            // Writing it would record those edits as agreed.
            if !weakenings(file, entry, &judged, &earlier.wrapped).is_empty() || now.mode.is_some()
            {
                let why = "it has been edited; `zkmcp doctor` says how, and --accept-edits agrees \
                           to that";
                file.leaves(entry, why, self.frontend);
                return None;
            }
        }
        if has_moved {
            *made.wrapped.get_mut("command")? = self.us.program.as_str().into();
        }
        if let Some(server) = shared {
            let words = made.wrapped.get_mut("args")?.as_array_mut()?;
            let flag = words.iter().position(|word| word == "--server")?;
            *words.get_mut(flag + 1)? = server.as_str().into();
            made.server.clone_from(server);
        }
        if let Some(agent) = agent {
            set_agent(made.wrapped.get_mut("args")?.as_array_mut()?, agent);
        }
        let is_accepted = is_edited && self.request.accept_edits;
        (has_moved || shared.is_some() || agent.is_some() || is_accepted).then_some(made)
    }
}

/// A redirect often adds or drops the last slash.
fn is_same_path(one: &Url, other: &Url) -> bool {
    one.path().trim_end_matches('/') == other.path().trim_end_matches('/')
}
