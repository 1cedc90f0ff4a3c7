//! Every path that a call's effects reach, through links and folders.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use zkmcp_circuits::Digest;
use zkmcp_effects::{Extent, Place, Walk};

use super::{
    answers::{Answers, Notebook},
    folder::parent,
    judged::Judged,
    kind::EffectKind,
    named::{self, Named},
    walk::{Entry, entries},
    workspace::{Workspace, text},
};
use crate::{
    arguments::Reading,
    call::Invalid,
    case,
    links::{OF_A_PROCESS, Resolver},
    protected::{DiskRefusal, Protected},
    shown::Shown,
};

/// The most paths that one call may reach.
pub(super) const MAX_PATHS: usize = 250_000;

/// The names that decide what a search leaves out.
const IGNORE_FILES: [&str; 5] = [".gitignore", ".ignore", ".rgignore", ".git", "exclude"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub(super) workspace: Workspace,
    pub(super) answers: Answers,
    pub(crate) caseless: bool,
    pub(super) paths: BTreeMap<EffectKind, Reached>,
    /// The effects that have no path.
    pub(super) others: BTreeSet<Judged>,
}

/// Paths as a policy spells them, in the order of the walk. One may be in both.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Reached {
    /// By the call itself, and what their links lead to.
    pub(super) named: IndexSet<String>,
    pub(super) below: IndexSet<String>,
}

type Resolve = fn(&mut Resolver, &Path) -> io::Result<PathBuf>;

struct Surveyor<'a> {
    survey: Survey,
    protected: &'a Protected,
    /// There is none if the server does not share our disk.
    resolver: Option<Resolver>,
    /// The call writes an ignore file, so what those say now tells nothing.
    changes_ignore_files: bool,
    steps: usize,
}

impl Survey {
    pub(crate) fn take(
        reading: &Reading,
        workspace: &Workspace,
        shared: bool,
        protected: &Protected,
    ) -> Result<Self, DiskRefusal> {
        let notebook = Notebook::blank(shared);
        let Named { places, others } =
            named::read(reading, workspace, &notebook).map_err(DiskRefusal::Invalid)?;
        let mut surveyor = Surveyor {
            survey: Self {
                workspace: workspace.clone(),
                answers: notebook.into_answers(),
                caseless: shared && ignores_case(&places),
                paths: BTreeMap::new(),
                others,
            },
            protected,
            resolver: shared.then(Resolver::default),
            changes_ignore_files: places.iter().any(writes_ignore_file),
            steps: 0,
        };
        for (kind, place) in &places {
            surveyor.place(*kind, place)?;
        }
        Ok(surveyor.survey)
    }

    pub(crate) fn digest(&self) -> Digest {
        let mut words = Vec::new();
        for (kind, reached) in &self.paths {
            let sorted: BTreeSet<_> = reached.named.iter().chain(&reached.below).collect();
            words.push(kind.as_str());
            words.extend(sorted.into_iter().map(String::as_str));
        }
        for effect in &self.others {
            words.push(effect.kind.as_str());
            words.extend(effect.input.values().map(String::as_str));
        }
        let words: Vec<_> = words.into_iter().map(str::as_bytes).collect();
        Digest::labelled("effects", &words)
    }
}

impl Surveyor<'_> {
    fn place(&mut self, kind: EffectKind, place: &Place) -> Result<(), DiskRefusal> {
        let top = Path::new(&place.path);
        let real = self.real(top, Resolver::resolve)?;
        let takes_all = matches!(&place.extent, Extent::Subtree(walk) if leaves_nothing_out(walk));
        for path in [top, &real] {
            self.protected.keep_out(path, takes_all)?;
            let spelt = self.spell(path);
            self.reached(kind).named.insert(spelt);
        }
        self.count_step(top)?;
        match &place.extent {
            Extent::Itself => Ok(()),
            Extent::Subtree(walk) => self.below(kind, top, top, walk),
            Extent::CopyOf { source, walk } => self.below(kind, top, Path::new(source), walk),
        }
    }

    /// Adds a path below `top` for each that is below `source`.
    fn below(
        &mut self,
        kind: EffectKind,
        top: &Path,
        source: &Path,
        walk: &Walk,
    ) -> Result<(), DiskRefusal> {
        if self.resolver.is_none() {
            self.unknown("what a folder holds cannot be seen on this server's disk");
            return Ok(());
        }
        if !source.is_dir() {
            return Ok(());
        }
        let walk = Walk {
            honours_ignore_files: walk.honours_ignore_files && !self.changes_ignore_files,
            ..walk.clone()
        };
        for entry in entries(source, &walk) {
            self.count_step(source)?;
            let (Entry::File(found) | Entry::Folder(found) | Entry::Link(found)) = &entry else {
                self.unknown("a folder cannot be listed");
                continue;
            };
            let path = top.join(found.strip_prefix(source).unwrap_or(found));
            // A copy is written through a link that is in its way.
            let may_follow_link =
                top != source || walk.follows_links && matches!(entry, Entry::Link(_));
            let real = if may_follow_link {
                self.real(&path, Resolver::resolve)?
            } else {
                self.real(&path, Resolver::resolve_folder_of)?
            };
            // A file is in a protected folder only if a folder that came before it is.
            if may_follow_link || matches!(entry, Entry::Folder(_)) {
                self.protected.keep_out(&real, false)?;
            }
            if real != path {
                let spelt = self.spell(&real);
                self.reached(kind).below.insert(spelt);
            }
            let spelt = self.spell(&path);
            self.reached(kind).below.insert(spelt);
        }
        Ok(())
    }

    fn real(&mut self, path: &Path, resolve: Resolve) -> Result<PathBuf, DiskRefusal> {
        let Some(resolver) = &mut self.resolver else {
            return Ok(path.into());
        };
        match resolve(resolver, path) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                self.unknown(OF_A_PROCESS);
                Ok(path.into())
            }
            real => real.map_err(|error| invalid(path, error)),
        }
    }

    fn spell(&self, path: &Path) -> String {
        let workspace = &self.survey.workspace;
        workspace.spell(&path.to_string_lossy(), self.survey.caseless)
    }

    fn reached(&mut self, kind: EffectKind) -> &mut Reached {
        self.survey.paths.entry(kind).or_default()
    }

    fn unknown(&mut self, reason: &str) {
        self.survey.others.insert(Judged::unknown(reason));
    }

    fn count_step(&mut self, path: &Path) -> Result<(), DiskRefusal> {
        self.steps += 1;
        if self.steps <= MAX_PATHS {
            return Ok(());
        }
        let cause = format!("the call reaches more than {MAX_PATHS} paths; take a smaller folder");
        Err(invalid(path, io::Error::other(cause)))
    }
}

fn leaves_nothing_out(walk: &Walk) -> bool {
    let everything = Walk {
        follows_links: walk.follows_links,
        ..Walk::default()
    };
    *walk == everything
}

fn writes_ignore_file((kind, place): &(EffectKind, Place)) -> bool {
    let name = place.path.rsplit('/').next().unwrap_or_default();
    *kind == EffectKind::Write && IGNORE_FILES.contains(&name.to_ascii_lowercase().as_str())
}

/// A glob can name thousands of files in one folder, so only a few of each are tried.
fn ignores_case(places: &BTreeSet<(EffectKind, Place)>) -> bool {
    const TRIED_IN_A_FOLDER: usize = 16;
    let mut tried = BTreeMap::<&str, usize>::new();
    places.iter().any(|(_, place)| {
        let count = tried.entry(parent(&place.path)).or_default();
        *count += 1;
        let path = Path::new(&place.path);
        // A link can lead to another disk.
        let is_ignored_there = || {
            path.canonicalize()
                .is_ok_and(|real| real != path && case::is_ignored(&real))
        };
        *count <= TRIED_IN_A_FOLDER && (case::is_ignored(path) || is_ignored_there())
    })
}

fn invalid(path: &Path, cause: io::Error) -> DiskRefusal {
    DiskRefusal::Invalid(Invalid(format!("`{:.200}`: {cause}", Shown(&text(path)))))
}
