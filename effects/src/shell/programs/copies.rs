//! Copying, moving and linking, where the destination may be a name or a folder.

use super::invocation::Invocation;
use crate::{
    Extent, Kind, Walk,
    shell::{
        argument::{Argument, Origin},
        paths,
        reader::Reader,
        state::State,
        table::{Role, Trait},
    },
};

/// Past this, each source of a move is taken for a folder, to spare the questions.
const MOST_SOURCES_ASKED: usize = 32;

/// What a destination may be.
struct Destination {
    path: String,
    may_be_folder: bool,
    may_be_name: bool,
}

impl Destination {
    fn targets(&self, source: &str) -> Vec<String> {
        let mut targets = Vec::new();
        if self.may_be_folder {
            let name = paths::last_name(source);
            targets.push(paths::join(
                &self.path,
                if name == ".." { "." } else { name },
            ));
        }
        if self.may_be_name {
            targets.push(self.path.clone());
        }
        targets
    }
}

impl Reader<'_> {
    pub(super) fn copy(&mut self, invocation: &Invocation, extent: &Extent, state: &State) {
        let roles = [Role::Copy, Role::Move, Role::Link, Role::Symlink];
        let sources = invocation
            .words
            .iter()
            .filter(|cast| roles.contains(&cast.role));
        let sources: Vec<_> = sources.collect();
        if sources.is_empty() {
            return;
        }
        let destination = self.destination(invocation, sources.len(), state);
        for source in &sources {
            let word = &source.word;
            let targets = destination.iter().flat_map(|it| it.targets(&word.text));
            let mut targets: Vec<String> = targets.collect();
            if word.doubt().is_some_and(|doubt| !doubt.is_likely) {
                self.text(word, "a path");
                targets = destination.iter().map(|it| it.path.clone()).collect();
            }
            match source.role {
                Role::Symlink => self.symlink(word, &targets, state),
                Role::Move => {
                    let asks = sources.len() <= MOST_SOURCES_ASKED;
                    self.move_to(word, &targets, asks, &invocation.name, state);
                }
                _ => {
                    self.read_word(word, extent.clone(), state);
                    // What is written through a hard link is written to its source.
                    if source.role == Role::Link || invocation.has(Trait::InPlace) {
                        self.write_word(word, extent.clone(), state);
                    }
                    self.write_copies(word, &targets, extent, state);
                }
            }
        }
    }

    fn destination(
        &mut self,
        invocation: &Invocation,
        sources: usize,
        state: &State,
    ) -> Option<Destination> {
        let here = Argument::new(".");
        let folder = invocation.in_role(Role::DestinationFolder).next_back();
        let word = folder
            .or(invocation.in_role(Role::Destination).next_back())
            .unwrap_or(&here);
        if invocation.has(Trait::MakesParents) {
            self.make_parents(word, state);
        }
        let path = self.path(word, state)?;
        let replaces = invocation.has(Trait::ReplacesDestination);
        if !replaces && (folder.is_some() || sources > 1 || word.text == ".") {
            return Some(Destination {
                path,
                may_be_folder: true,
                may_be_name: invocation.has(Trait::MakesParents),
            });
        }
        let kind = self.disk.settled_kind(&path);
        Some(Destination {
            path,
            may_be_folder: kind.is_none_or(|kind| kind == Kind::Folder),
            may_be_name: replaces || kind != Some(Kind::Folder),
        })
    }

    fn write_copies(
        &mut self,
        source: &Argument,
        targets: &[String],
        extent: &Extent,
        state: &State,
    ) {
        for target in targets {
            let extent = match (extent, self.path(source, state)) {
                (Extent::Subtree(walk), Some(source)) => Extent::CopyOf {
                    source,
                    walk: walk.clone(),
                },
                _ => Extent::Itself,
            };
            if target != "/dev/null" || extent != Extent::Itself {
                self.write(target.clone(), extent, state);
            }
        }
    }

    fn move_to(
        &mut self,
        source: &Argument,
        targets: &[String],
        asks: bool,
        name: &str,
        state: &State,
    ) {
        let path = self.path(source, state);
        let is_file = |reader: &mut Self, path: &str| {
            reader.disk.is_new_file(path) || reader.disk.settled_kind(path) == Some(Kind::File)
        };
        let file = path.filter(|path| asks && is_file(self, path));
        let extent = match file {
            Some(_) => Extent::Itself,
            None => Extent::Subtree(Walk::default()),
        };
        self.read_word(source, extent.clone(), state);
        self.write_word(source, extent.clone(), state);
        for target in targets {
            match &file {
                None => self.disk.note_rearranging(name),
                // A link that stays in its folder leads where it did, and that has been judged.
                Some(file) if paths::parent(file) == paths::parent(target) => {}
                Some(_) => self.disk.note_moved_file(target),
            }
            // A move replaces even a device.
            if target == "/dev/null" {
                self.write(target.clone(), Extent::Itself, state);
            }
        }
        self.write_copies(source, targets, &extent, state);
    }

    /// A link's text starts from the folder of the link.
    fn symlink(&mut self, text: &Argument, links: &[String], state: &State) {
        for link in links {
            if text.known().is_some() && !matches!(text.origin, Origin::Pipe) {
                self.read(
                    paths::join(paths::parent(link), &text.text),
                    Extent::Itself,
                    state,
                );
            }
            self.write(link.clone(), Extent::Itself, state);
        }
    }
}
