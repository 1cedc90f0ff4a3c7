//! From a client's call to its deeds, by that client's row.

mod arguments;
mod globs;
mod patch;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use arguments::Arguments;
use globs::Reach;
use patch::Step;
use serde_json::{Map, Value};
use zkmcp_facts::Shown;

use crate::{
    deeds::Deeds,
    dialect::Part,
    event::Event,
    paths::{Bases, file_url, tidy},
    rewrite::Rewrite,
};

/// What a call's arguments say that it does. An error names the argument that is wrong.
pub(crate) fn deeds(event: &Event, bases: &Bases) -> Result<Deeds, String> {
    let mut reader = Reader {
        event,
        input: Arguments(&event.input),
        bases,
        deeds: Deeds {
            directory: bases.directory.clone(),
            ..Deeds::default()
        },
    };
    let Some(parts) = event
        .dialect
        .parts(&event.tool)
        .filter(|_| event.server().is_none())
    else {
        reader.unknown_tool();
        return Ok(reader.deeds);
    };
    for part in parts {
        reader.read(*part)?;
    }
    match reader.deeds.host_tool() {
        Some(_) => Ok(reader.deeds),
        None => Err(format!(
            "the arguments of `{}` do not say what it is to act on",
            event.tool
        )),
    }
}

/// Those of the client's own arguments that a warrant names. A command is among the deeds already.
pub(crate) fn arguments_that_matter(event: &Event) -> Map<String, Value> {
    let mut input = event.input.clone();
    for part in event.dialect.parts(&event.tool).unwrap_or_default() {
        input.retain(|key, _| !event.dialect.cosmetic.contains(&key.as_str()));
        if let Part::Shell { command, .. } = part {
            input.shift_remove(*command);
        }
    }
    input
}

struct Reader<'a> {
    event: &'a Event,
    input: Arguments<'a>,
    bases: &'a Bases,
    deeds: Deeds,
}

impl Reader<'_> {
    fn read(&mut self, part: Part) -> Result<(), String> {
        match part {
            Part::Shell { command, directory } => self.shell(command, directory)?,
            Part::Read(keys) => self.deeds.read.extend(self.paths(keys)?),
            Part::List { folder, pattern } => self.list(folder, pattern)?,
            Part::Search {
                folder,
                glob,
                no_ignore,
            } => self.search(folder, glob, no_ignore)?,
            Part::ReadMatching {
                patterns,
                honours_ignore,
            } => self.read_matching(patterns, honours_ignore)?,
            Part::Write { path, content } => {
                let text = content.iter().find_map(|key| self.input.text(key).ok()?);
                let rewrite = text.map_or(Rewrite::Untold, |text| Rewrite::Whole(text.into()));
                self.write(self.paths(path)?, &[rewrite]);
            }
            Part::Edit {
                each,
                path,
                old,
                new,
                all,
            } => {
                let items = each.map(|key| self.input.values(key));
                let edits = items.map_or(vec![self.input.0], |items| {
                    items.into_iter().filter_map(Value::as_object).collect()
                });
                for edit in edits.into_iter().map(Arguments) {
                    let rewrite = match (edit.text(old)?, edit.text(new)?) {
                        (Some(old), Some(new)) => Rewrite::Replace {
                            old: old.into(),
                            new: new.into(),
                            everywhere: all.is_some_and(|key| edit.is(key, true)),
                        },
                        _ => Rewrite::Untold,
                    };
                    if let Some(path) = edit.text(path)?.or(self.input.text(path)?) {
                        self.edit(self.bases.meanings(path), &[rewrite]);
                    }
                }
            }
            Part::Change(keys) => self.edit(self.paths(keys)?, &[Rewrite::Untold]),
            Part::Remove(keys) => self.deeds.remove.extend(self.paths(keys)?),
            Part::Patch(key) => self.patch(self.input.text(key)?.unwrap_or_default()),
            Part::Fetch(keys) => self
                .input
                .texts(keys)?
                .into_iter()
                .for_each(|url| self.fetch(url)),
            Part::FetchMentioned(key) => {
                let text = self.input.text(key)?.unwrap_or_default();
                // JavaScript also takes a byte order mark for a space.
                let words =
                    text.split(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
                words
                    .filter(|word| word.contains("://"))
                    .for_each(|url| self.fetch(url));
            }
            Part::WebSearch => self.outside("a search of the web".into()),
            Part::Resource(_) => self.outside("a resource of a server that is not wrapped".into()),
            Part::Unknown(reason) => _ = self.deeds.unknown.insert(reason.into()),
        }
        Ok(())
    }

    fn unknown_tool(&mut self) {
        let tool = Shown(&self.event.tool);
        if self.event.server().is_some()
            || self
                .event
                .tool
                .starts_with(self.event.dialect.server_names.prefix())
        {
            self.outside(format!(
                "`{tool:.200}`, a tool of a server that is not wrapped"
            ));
        } else {
            self.deeds
                .unknown
                .insert(format!("`{tool:.200}`, a tool that zkMCP does not know"));
        }
    }

    fn outside(&mut self, reason: String) {
        self.deeds.unknown.insert(reason);
        self.deeds.is_from_outside = true;
    }

    fn paths(&self, keys: &[&str]) -> Result<BTreeSet<PathBuf>, String> {
        let texts = self.input.texts(keys)?;
        Ok(texts
            .into_iter()
            .flat_map(|text| self.bases.meanings(text))
            .collect())
    }

    /// A tool that names no folder works in the call's directory.
    fn folders(&self, keys: &[&str]) -> Result<BTreeSet<PathBuf>, String> {
        let mut folders = self.paths(keys)?;
        if folders.is_empty() {
            folders.insert(self.bases.directory.clone());
        }
        Ok(folders)
    }

    fn shell(&mut self, command: &str, directory: &[&str]) -> Result<(), String> {
        self.deeds.command = self.input.text(command)?.map(String::from);
        let mut folders = self.paths(directory)?;
        // A command cannot run in a folder that is not there.
        if folders.len() > 1 {
            let first = folders.first().cloned();
            folders.retain(|folder| folder.is_dir());
            folders.extend(first.filter(|_| folders.is_empty()));
        }
        if folders.len() > 1 {
            return Err(
                "its directory can be read in more than one way; give a plain, absolute path"
                    .into(),
            );
        }
        if let Some(folder) = folders.pop_first() {
            self.deeds.directory = folder;
        }
        Ok(())
    }

    fn list(&mut self, folder: &[&str], pattern: Option<&str>) -> Result<(), String> {
        let pattern = self.input.texts(pattern.as_slice())?;
        for directory in self.folders(folder)? {
            let bases = Bases {
                directory,
                home: self.bases.home.clone(),
            };
            match pattern
                .first()
                .map_or(Reach::Below(""), |pattern| globs::reach(pattern))
            {
                Reach::Exactly(path) | Reach::Below(path) => {
                    self.deeds.read.extend(bases.meanings(path))
                }
                Reach::Anywhere => self.unbounded_pattern(),
            }
        }
        Ok(())
    }

    fn unbounded_pattern(&mut self) {
        self.outside("a pattern that can match outside its folder".into());
    }

    fn search(
        &mut self,
        folder: &[&str],
        glob: Option<&str>,
        no_ignore: Option<&str>,
    ) -> Result<(), String> {
        let mut folders = self.folders(folder)?;
        let globs = self.input.texts(glob.as_slice())?;
        // A tool that takes no folder takes an absolute pattern in its place.
        if folder.is_empty()
            && let Some(Reach::Exactly(path) | Reach::Below(path)) =
                globs.first().map(|glob| globs::reach(glob))
            && Path::new(path).is_absolute()
        {
            folders = self.bases.meanings(path);
        }
        for folder in folders {
            let further = match globs.as_slice() {
                _ if no_ignore.is_some_and(|key| self.input.is(key, true)) => None,
                [] => Some(BTreeSet::new()),
                globs => globs::brought_in(&folder, &self.bases.directory, &globs.join(" ")),
            };
            match further {
                Some(files) => {
                    self.deeds.read.extend(files);
                    self.deeds.search.insert(folder);
                }
                None => _ = self.deeds.read_all.insert(folder),
            }
        }
        Ok(())
    }

    fn read_matching(&mut self, patterns: &str, honours_ignore: &str) -> Result<(), String> {
        let reads_ignored = self.input.is(honours_ignore, false);
        for pattern in self.input.texts(&[patterns])? {
            let pattern = pattern.replace('\\', "/");
            let (Reach::Exactly(path) | Reach::Below(path)) = globs::reach(&pattern) else {
                self.unbounded_pattern();
                continue;
            };
            // It matches names in any letter case.
            let lower_case = tidy(&self.bases.absolute(&path.to_lowercase()));
            for path in self
                .bases
                .meanings(path)
                .into_iter()
                .chain(lower_case.exists().then_some(lower_case))
            {
                let deeds = match path.is_dir() {
                    false => &mut self.deeds.read,
                    true if reads_ignored => &mut self.deeds.read_all,
                    true => &mut self.deeds.search,
                };
                deeds.insert(path);
            }
        }
        Ok(())
    }

    fn write(&mut self, paths: BTreeSet<PathBuf>, rewrites: &[Rewrite]) {
        for path in paths {
            self.deeds
                .rewrites
                .entry(path.clone())
                .or_default()
                .extend_from_slice(rewrites);
            self.deeds.write.insert(path);
        }
    }

    /// An edit shows the model some of the file, or at least whether a text is in it.
    fn edit(&mut self, paths: BTreeSet<PathBuf>, rewrites: &[Rewrite]) {
        self.deeds.read.extend(paths.clone());
        self.write(paths, rewrites);
    }

    fn patch(&mut self, patch: &str) {
        let mut updated = BTreeSet::new();
        for step in patch::steps(patch) {
            match step {
                Step::Add { path, text } => {
                    self.write(self.bases.meanings(path), &[Rewrite::Whole(text)])
                }
                Step::Update { path, hunks } => {
                    updated = self.bases.meanings(path);
                    self.edit(updated.clone(), &hunks);
                }
                Step::Move { to } => {
                    self.write(
                        std::mem::take(&mut updated),
                        &[Rewrite::Whole(String::new())],
                    );
                    self.write(self.bases.meanings(to), &[Rewrite::Untold]);
                }
                Step::Delete { path } => {
                    self.write(self.bases.meanings(path), &[Rewrite::Whole(String::new())])
                }
            }
        }
    }

    fn fetch(&mut self, url: &str) {
        match (file_url(url), url::Url::parse(url)) {
            (Some(path), _) => _ = self.deeds.read.insert(tidy(&path)),
            (None, Ok(parsed)) if matches!(parsed.scheme(), "http" | "https") => {
                _ = self.deeds.fetch.insert(url.into())
            }
            _ => self.outside("an address that is not a plain HTTP URL".into()),
        }
    }
}
