//! The effects that a call's arguments name, before links and folders are followed.
//!
//! It asks the disk only through a [`Notebook`], so whoever has an opening can repeat it.

use std::collections::BTreeSet;

use zkmcp_effects::{
    Effect, Extent, Place, TooLarge, Walk,
    shell::{Shell, without_parents},
    sql::Database,
};

use super::{
    answers::Notebook,
    judged::Judged,
    kind::EffectKind,
    source::{Given, SourceType},
    workspace::Workspace,
};
use crate::{
    arguments::Reading,
    call::Invalid,
    types::{path, url},
};

#[derive(Default)]
pub(super) struct Named {
    /// Each path is absolute, and has no `.` or `..`.
    pub(super) places: BTreeSet<(EffectKind, Place)>,
    pub(super) others: BTreeSet<Judged>,
}

struct Reader<'a> {
    reading: &'a Reading<'a>,
    workspace: &'a Workspace,
    disk: &'a Notebook,
    named: Named,
}

pub(super) fn read(
    reading: &Reading,
    workspace: &Workspace,
    disk: &Notebook,
) -> Result<Named, Invalid> {
    let mut reader = Reader {
        reading,
        workspace,
        disk,
        named: Named::default(),
    };
    for given in &reading.given {
        for text in &given.texts {
            reader
                .text(given, text)
                .map_err(|cause| given.source.invalid(cause))?;
        }
    }
    let is_nothing = reader.named.places.is_empty() && reader.named.others.is_empty();
    if is_nothing && !reading.action.has_own_check() {
        reader.unknown("it names nothing that can be judged");
    }
    Ok(reader.named)
}

impl Reader<'_> {
    fn text(&mut self, given: &Given, text: &str) -> Result<(), String> {
        match given.source.spec.kind {
            SourceType::Shell => self.command(given, text)?,
            SourceType::Sql => self.statements(given, text)?,
            SourceType::Read => self.path(EffectKind::Read, given, text)?,
            SourceType::Write => self.path(EffectKind::Write, given, text)?,
            SourceType::Fetch => self.fetch(text)?,
            SourceType::Unknown => self.unknown(text),
        }
        Ok(())
    }

    fn command(&mut self, given: &Given, command: &str) -> Result<(), String> {
        if given.is_unexpected_list {
            self.unknown("a list may be several commands, or the words of one");
        }
        for directory in self.directories(given)? {
            let shell = Shell {
                directory: directory.as_deref(),
                home: self.workspace.home(),
                programs: &self.reading.declared.programs,
                files: self.disk,
            };
            let mut effects = shell.read(command).map_err(|TooLarge(why)| why)?;
            // A command such as `cd src` does no more than look at the folder that it starts in.
            if effects.is_empty() {
                effects.extend(directory.map(|path| Effect::Read(itself(path))));
            }
            for effect in effects {
                self.effect(effect);
            }
        }
        Ok(())
    }

    fn statements(&mut self, given: &Given, statements: &str) -> Result<(), String> {
        let spec = &given.source.spec;
        let database = Database {
            dialect: spec.dialect.ok_or("its dialect is not known")?,
            schema: spec.schema.as_deref(),
        };
        for effect in database.read(statements).map_err(|TooLarge(why)| why)? {
            self.effect(effect);
        }
        Ok(())
    }

    fn path(&mut self, kind: EffectKind, given: &Given, sent: &str) -> Result<(), String> {
        let spec = &given.source.spec;
        // What a server does with a link in a folder is not known, so it is taken to follow it.
        let walk = Walk {
            follows_links: !spec.search,
            honours_ignore_files: spec.search,
            ..Walk::default()
        };
        let mut extents = vec![Extent::Itself];
        if spec.subtree || spec.search {
            extents = vec![Extent::Subtree(walk.clone())];
        }
        for copied in &given.copies_of {
            for source in self.argument(given, copied)? {
                let walk = walk.clone();
                extents.push(Extent::CopyOf { source, walk });
            }
        }
        for path in self.argument(given, sent)? {
            for extent in extents.iter().cloned() {
                let path = path.clone();
                self.place(kind, Place { path, extent });
            }
        }
        Ok(())
    }

    /// Each absolute path that a server may take an argument for.
    fn argument(&mut self, given: &Given, sent: &str) -> Result<BTreeSet<String>, String> {
        if given.source.spec.absolute && !sent.starts_with('/') {
            return Err("the path must be absolute".into());
        }
        let mut paths = BTreeSet::new();
        for directory in self.directories(given)? {
            paths.extend(self.readings(sent, directory.as_deref())?);
        }
        if paths.is_empty() {
            self.unknown("the folder that a relative path starts from is not known");
        }
        Ok(paths)
    }

    /// Some servers expand `~` and take `..` out of the text, and some leave both to the system.
    fn readings(&self, sent: &str, directory: Option<&str>) -> Result<Vec<String>, String> {
        path::check_plain(sent)?;
        let mut paths = Vec::new();
        if sent.starts_with('/') {
            paths.push(sent.to_owned());
        } else {
            paths.extend(directory.map(|directory| format!("{directory}/{sent}")));
        }
        if let Some(rest) = sent.strip_prefix('~') {
            let home = self.workspace.home();
            let home = home.filter(|_| rest.is_empty() || rest.starts_with('/'));
            let home = home.ok_or("what its `~` stands for is not known; give the path in full")?;
            paths.push(format!("{home}{rest}"));
        }
        let by_text: Vec<_> = paths.iter().map(|path| without_parents(path)).collect();
        paths.extend(by_text);
        Ok(paths)
    }

    /// The folders that the call may work in, with `None` for one that is not known.
    fn directories(&mut self, given: &Given) -> Result<BTreeSet<Option<String>>, String> {
        let mut starts: Vec<_> = self.workspace.starts().iter().cloned().map(Some).collect();
        if starts.is_empty() {
            starts.push(None);
        }
        let mut directories = BTreeSet::new();
        for sent in &given.directories {
            let Some(sent) = sent else {
                directories.extend(starts.iter().cloned());
                continue;
            };
            for start in &starts {
                let readings = self.readings(sent, start.as_deref());
                let readings = readings.map_err(|cause| format!("its folder: {cause}"))?;
                if readings.is_empty() {
                    directories.insert(None);
                }
                for path in readings {
                    let path = self.settled(&path);
                    directories.insert(Some(self.disk.real_folder(&path).unwrap_or(path)));
                }
            }
        }
        Ok(directories)
    }

    fn effect(&mut self, effect: Effect) {
        match effect {
            Effect::Read(place) => self.place(EffectKind::Read, place),
            Effect::Write(place) => self.place(EffectKind::Write, place),
            Effect::Run { program, arguments } => self.run(program, &arguments),
            Effect::Fetch { url } => {
                if let Err(why) = self.fetch(&url) {
                    self.unknown(format!("a URL cannot be judged: {why}"));
                }
            }
            Effect::Sql { verb, table } => {
                let input = [("verb", verb), ("table", table)];
                self.add(Judged::new(EffectKind::Sql, input));
            }
            Effect::Unknown { reason } => self.unknown(reason),
        }
    }

    fn run(&mut self, mut program: String, arguments: &[String]) {
        if program.starts_with('/') {
            program = self.workspace.spell(&self.settled(&program), false);
        }
        let mut words = vec![program.as_str()];
        words.extend(arguments.iter().map(String::as_str));
        let command = words.join(" ");
        let input = [("program", program), ("command", command)];
        self.add(Judged::new(EffectKind::Run, input));
    }

    fn fetch(&mut self, sent: &str) -> Result<(), &'static str> {
        let url = url::parse(sent)?;
        if url.scheme() == "file" {
            let path = url.to_file_path().ok();
            let path = path.and_then(|path| path.into_os_string().into_string().ok());
            let path = path.ok_or("the URL names no file of the server's own disk")?;
            self.place(EffectKind::Read, itself(path));
        }
        let host = url.host_str().unwrap_or_default().to_owned();
        let input = [("url", url.into()), ("host", host)];
        self.add(Judged::new(EffectKind::Fetch, input));
        Ok(())
    }

    fn place(&mut self, kind: EffectKind, mut place: Place) {
        place.path = self.settled(&place.path);
        if let Extent::CopyOf { source, .. } = &mut place.extent {
            *source = self.settled(source);
        }
        self.named.places.insert((kind, place));
    }

    /// The path with no `.`, and with each `..` resolved as the kernel does it.
    fn settled(&mut self, path: &str) -> String {
        let ended = format!("{path}/");
        let Some((before, after)) = ended.rsplit_once("/../") else {
            return without_parents(path);
        };
        match self.disk.real_folder(&format!("{before}/..")) {
            Some(folder) => without_parents(&format!("{folder}/{after}")),
            None => {
                self.unknown("a path has `..`, and its links cannot be followed");
                without_parents(path)
            }
        }
    }

    fn unknown(&mut self, reason: impl Into<String>) {
        self.add(Judged::unknown(reason));
    }

    fn add(&mut self, effect: Judged) {
        self.named.others.insert(effect);
    }
}

fn itself(path: String) -> Place {
    Place {
        path,
        extent: Extent::Itself,
    }
}
