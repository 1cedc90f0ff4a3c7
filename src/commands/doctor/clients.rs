//! What is wrapped in each client's files, and what is not.

use std::path::{Path, PathBuf};

use zkmcp_clients::{ClientEntry, ClientFile, EntryKind, ReadWords, Way, Wrapped, weakenings};
use zkmcp_directory::{
    config::{Config, mode_name},
    entries::{ClientApp, Made, WrapRecord},
};

use super::{
    findings::{DoctorFindings, Level},
    servers,
};

pub(super) fn check(
    findings: &mut DoctorFindings,
    config: &Config,
    record: &WrapRecord,
    starts_servers: bool,
    read_words: ReadWords,
) {
    for Sought { client, place } in places(record) {
        let touched = record.files.iter().find(|touched| touched.place() == place);
        let file = match ClientFile::read(client, &place, read_words) {
            Ok(file) => file,
            // The hook's own check reports it.
            Err(_) if touched.is_some_and(|touched| touched.entries.is_empty()) => continue,
            Err(failure) => {
                let level = if touched.is_some() && place.exists() {
                    Level::Fault
                } else {
                    Level::Warning
                };
                findings.add(
                    level,
                    client,
                    failure.message(),
                    "mend or restore that file",
                );
                continue;
            }
        };
        // By the place, so that an entry is still missed if a link has come to lead elsewhere.
        let all_made = touched
            .or(record.file(&file.path))
            .map_or(&[][..], |touched| &touched.entries);
        for entry in &file.entries {
            let made = made_of(all_made, &file, entry);
            let about = format!("{} `{:.200}`", file.client, entry.name());
            let subject = Examined {
                config,
                file: &file,
                entry,
                made,
                about,
            };
            match &entry.kind {
                Ok(EntryKind::Wrapped(wrapped)) => {
                    subject.wrapped(findings, wrapped, starts_servers)
                }
                _ => subject.unwrapped(findings),
            }
        }
    }
}

/// What we made of an entry, even if it has been renamed since.
fn made_of<'a>(all: &'a [Made], file: &ClientFile, entry: &ClientEntry) -> Option<&'a Made> {
    let is_gone = |made: &&Made| file.entries.iter().all(|entry| entry.at != made.at);
    let is_alike = |made: &&Made| match &entry.kind {
        Ok(EntryKind::Wrapped(wrapped)) => wrapped.server == made.server,
        _ => entry.value == made.original,
    };
    all.iter()
        .find(|made| made.at == entry.at)
        .or_else(|| all.iter().filter(is_gone).find(is_alike))
}

struct Sought {
    client: ClientApp,
    place: PathBuf,
}

/// Where each wrapped file is looked for, and each other file of a client that exists.
fn places(record: &WrapRecord) -> Vec<Sought> {
    let mut places: Vec<_> = record
        .files
        .iter()
        .map(|file| Sought {
            client: file.client,
            place: file.place().to_owned(),
        })
        .collect();
    for client in ClientApp::ALL {
        for place in client.places() {
            let Ok(path) = place.canonicalize() else {
                continue;
            };
            if !places
                .iter()
                .any(|known| known.place.canonicalize().is_ok_and(|known| known == path))
            {
                places.push(Sought { client, place });
            }
        }
    }
    places
}

struct Examined<'a> {
    config: &'a Config,
    file: &'a ClientFile,
    entry: &'a ClientEntry,
    /// What a person agreed to, if `wrap-config` wrapped it.
    made: Option<&'a Made>,
    about: String,
}

impl Examined<'_> {
    /// What is a fault in an entry that we wrapped may be a person's choice in any other.
    fn level(&self) -> Level {
        if self.made.is_some() {
            Level::Fault
        } else {
            Level::Warning
        }
    }

    fn unwrapped(&self, findings: &mut DoctorFindings) {
        let Self {
            file, entry, about, ..
        } = self;
        let path = file.path.display();
        let wrapping = file.command("wrap-config");
        let gateway = entry.url().and_then(|url| findings.gateways.at(url));
        match (gateway, &entry.kind, self.made) {
            (Some(origin), _, None) => {
                findings.ok(
                    about,
                    format_args!("it goes through the zkMCP gateway at {origin}"),
                );
            }
            // Any server can say that it is a gateway, so a person should know of the change.
            (Some(origin), _, Some(_)) => findings.add(
                Level::Warning,
                about,
                format_args!(
                    "it was wrapped here, and now goes through the zkMCP gateway at {origin}"
                ),
                format_args!(
                    "if that is your team's, `{}` forgets the rest",
                    file.command("unwrap-config")
                ),
            ),
            (None, Err(why), _) => findings.add(
                self.level(),
                about,
                format_args!("it is not wrapped: {why}"),
                format_args!("edit it in {path}"),
            ),
            (None, Ok(_), Some(_)) => findings.add(
                Level::Fault,
                about,
                "it was wrapped, and something has unwrapped it",
                format_args!("{wrapping}; or, if that was meant, `zkmcp unwrap-config`"),
            ),
            (None, Ok(_), None) => {
                findings.add(Level::Warning, about, "it is not wrapped", wrapping)
            }
        }
    }

    fn wrapped(&self, findings: &mut DoctorFindings, wrapped: &Wrapped, starts_servers: bool) {
        let Self {
            config,
            file,
            entry,
            made,
            about,
        } = self;
        let Wrapped {
            program, server, ..
        } = wrapped;
        let path = file.path.display();
        if Path::new(program).is_absolute() && !Path::new(program).exists() {
            let message = format_args!("it runs {program}, which is gone");
            return findings.add(Level::Fault, about, message, file.command("wrap-config"));
        }
        let variables = file
            .launch(&entry.at, &entry.value)
            .variables()
            .unwrap_or_default();
        let dir = wrapped
            .dir
            .clone()
            .or_else(|| variables.get("ZKMCP_DIR").map(PathBuf::from));
        if let Some(dir) = dir
            && dir.canonicalize().ok() != config.directory.path().canonicalize().ok()
        {
            let remedy = format_args!("zkmcp doctor --dir \"{}\"", dir.display());
            return findings.add(
                self.level(),
                about,
                "it is wrapped for another directory",
                remedy,
            );
        }
        let before = findings.all.len();
        self.weakenings(findings, wrapped);
        if findings.all.len() > before {
            return;
        }
        findings.ok(about, format_args!("wrapped as `{server}`, in {path}"));
        if made.is_none() && variables.contains_key(zkmcp_directory::config::LEDGER_URL) {
            let message = "with ZKMCP_LEDGER_URL it may record its calls, and spend its budgets, in another ledger";
            findings.add(
                Level::Warning,
                about,
                message,
                "see that it is the ledger of this directory",
            );
        }
        if made.is_some() && !self.is_agreed() {
            let message = "it has been edited, and only its client starts it as it is now";
            findings.add(Level::Warning, about, message, self.accepting());
        }
        // A project's file comes from anyone, so we run only what a person has agreed to.
        if starts_servers && self.is_agreed() && !findings.tried.contains(server) {
            self.start(findings, wrapped);
        }
    }

    fn is_agreed(&self) -> bool {
        self.made
            .is_some_and(|made| made.wrapped == self.entry.value)
    }

    fn accepting(&self) -> String {
        format!("{} --accept-edits", self.file.command("wrap-config"))
    }

    fn weakenings(&self, findings: &mut DoctorFindings, wrapped: &Wrapped) {
        let Self {
            config,
            file,
            entry,
            made,
            about,
        } = self;
        let server = &wrapped.server;
        let path = file.path.display();
        let accepting = self.accepting();
        if let Some(mode) = wrapped.mode
            && mode < config.strictness(server).mode
        {
            findings.add(
                if self.is_agreed() {
                    Level::Warning
                } else {
                    Level::Fault
                },
                about,
                format_args!(
                    "its --mode {} is weaker than the mode of `{server}`",
                    mode_name(mode)
                ),
                format_args!("take that flag out of {path}; a server's mode belongs in zkmcp.toml"),
            );
        }
        for weakening in made
            .iter()
            .flat_map(|made| weakenings(file, entry, wrapped, &made.wrapped))
        {
            let remedy = format_args!("undo that in {path}; or, if it was meant, {accepting}");
            findings.add(Level::Fault, about, weakening, remedy);
        }
    }

    fn start(
        &self,
        findings: &mut DoctorFindings,
        Wrapped {
            server, command, ..
        }: &Wrapped,
    ) {
        let Self {
            config,
            file,
            entry,
            about,
            ..
        } = self;
        let launch = file.launch(&entry.at, &entry.value);
        let why = match launch.check_variables() {
            Err(failure) => failure.message().to_owned(),
            Ok(()) if entry.is_disabled() => "it is turned off".into(),
            Ok(()) => {
                let way = match config.servers.get(server) {
                    Some(own) if command.is_empty() => Way::configured(own),
                    _ => Way::Command(command.clone()),
                };
                return servers::tried(
                    findings,
                    config,
                    server,
                    way.offer(config, server, &launch),
                );
            }
        };
        findings.tried.push(server.clone());
        let message = format_args!("it was not tried: {why}");
        findings.add(
            Level::Warning,
            about,
            message,
            "see that it starts in the client",
        );
    }
}
