//! What paths mean on the disk that the gateway shares with a server.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use zkmcp_circuits::{Digest, MAX_CHECKS};

use crate::{
    arguments::Reading,
    call::{Context, Invalid, Resolved},
    case,
    effects::{Opinion, Workspace, survey::Survey},
    fact::Fact,
    floor::Floor,
    letters,
    links::resolve,
    protected::{DiskRefusal, Protected},
    types::pathspec::reach_of,
    value::Value,
    version::Version,
};

/// What the disk adds to a call's [`Context`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OnDisk {
    pub resolved: Resolved,
    pub caseless: bool,
    survey: Option<Survey>,
}

impl OnDisk {
    /// It changes with any effect of the call, and with any path that one reaches.
    pub fn effects_digest(&self) -> Option<Digest> {
        self.survey.as_ref().map(Survey::digest)
    }

    /// What a laptop says of its disk, with all that the call itself names. This looks at no disk.
    pub fn as_told(mut self, reading: &Reading) -> Result<Self, DiskRefusal> {
        match (&mut self.survey, reading.action.has_effects()) {
            (None, false) => {}
            (Some(survey), true) => survey
                .complete(reading, self.caseless)
                .map_err(DiskRefusal::Invalid)?,
            _ => {
                let why = "the laptop's view of its disk is not of this tool";
                return Err(DiskRefusal::Invalid(Invalid(why.into())));
            }
        }
        Ok(self)
    }

    /// Whether a context that a gate has made holds all of this, so that its checks cover every path.
    pub fn is_in(&self, context: &Context, reading: &Reading, floor: Option<&Floor>) -> bool {
        let has_effects = match (&self.survey, &context.effects) {
            (None, None) => true,
            (Some(survey), Some(effects)) => survey.is_in(effects, reading, floor, self.caseless),
            _ => false,
        };
        has_effects && context.resolved == self.resolved && context.caseless == self.caseless
    }

    /// The rest of the context must be there already, since it can decide which folders are allowed whole.
    pub fn add_to(self, context: &mut Context, reading: &Reading, opinion: &mut Opinion) {
        context.resolved = self.resolved;
        context.caseless = self.caseless;
        context.effects = None;
        context.effects = self
            .survey
            .map(|survey| survey.arrange(reading, context, opinion));
    }
}

pub struct Disk {
    shared: bool,
    protected: Protected,
    workspace: Workspace,
}

impl Disk {
    /// `shared` says that the server sees our disk. No path may reach into a `protected` folder.
    pub fn new(shared: bool, protected: &[&Path]) -> io::Result<Self> {
        Ok(Self {
            shared,
            protected: Protected::new(protected)?,
            workspace: Workspace::default(),
        })
    }

    pub fn in_workspace(self, workspace: Workspace) -> Self {
        Self { workspace, ..self }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The paths that the call touches beyond those that it names.
    pub fn resolve(&self, reading: &Reading) -> Result<OnDisk, DiskRefusal> {
        let mut on_disk = OnDisk::default();
        for (name, fact) in reading
            .action
            .facts
            .iter()
            .filter(|(_, fact)| fact.is_on_disk())
        {
            let Some(values) = reading.facts.get(name.as_str()) else {
                continue;
            };
            let mut reached = BTreeSet::new();
            for sent in &values.paths {
                self.reach(fact, Path::new(sent), &mut reached)?;
            }
            if self.shared && reached.iter().any(|path| case::is_ignored(path)) {
                match reading.version {
                    // Such a card has no rules for folded checks, but it does judge other paths.
                    Version::First => {
                        let likeliest: Vec<_> = reached
                            .iter()
                            .map(|path| case::likeliest_spelling(path))
                            .collect();
                        reached.extend(likeliest);
                    }
                    Version::Second => on_disk.caseless = true,
                }
            }
            if let Some(repositories) = fact
                .spec
                .within
                .as_deref()
                .and_then(|name| reading.facts.get(name))
            {
                for repository in &repositories.paths {
                    for value in values.distinct.iter().flatten() {
                        let Value::Text(pathspec) = value else {
                            continue;
                        };
                        self.expand(Path::new(repository), pathspec, &mut reached)
                            .map_err(|cause| invalid(fact, cause))?;
                    }
                }
            }
            for found in reached {
                let text = found
                    .to_str()
                    .ok_or_else(|| invalid(fact, "it leads to a name that is not UTF-8"))?;
                let spelling = letters::spelling(text, fact.spec.fold_case);
                if !values
                    .distinct
                    .contains(&Some(Value::Text(spelling.clone())))
                {
                    on_disk
                        .resolved
                        .entry(name.clone())
                        .or_default()
                        .insert(spelling);
                }
            }
        }
        if reading.action.has_effects() {
            let survey = Survey::take(reading, &self.workspace, self.shared, &self.protected)?;
            on_disk.caseless |= survey.caseless;
            on_disk.survey = Some(survey);
        }
        Ok(on_disk)
    }

    /// Adds each file that a pathspec could match, by its path from the repository's root.
    fn expand(
        &self,
        root: &Path,
        pathspec: &str,
        reached: &mut BTreeSet<PathBuf>,
    ) -> io::Result<()> {
        let top = reach_of(pathspec);
        if !self.shared {
            if top == "." || top != pathspec {
                return Err(io::Error::other(
                    "its files cannot be listed, because `resolve_links` is off for this server; name each",
                ));
            }
            return Ok(());
        }
        let mut pending = vec![PathBuf::from(if top == "." { "" } else { top })];
        while let Some(relative) = pending.pop() {
            let path = root.join(&relative);
            match path.symlink_metadata() {
                // Git stages a link as a link.
                Ok(entry) if entry.is_dir() => {
                    for entry in fs::read_dir(&path)?.take(MAX_CHECKS + 2) {
                        let name = entry?.file_name();
                        if name != ".git" {
                            pending.push(relative.join(name));
                        }
                    }
                }
                Ok(_) => _ = reached.insert(relative),
                Err(_) => {}
            }
            if reached.len() + pending.len() > MAX_CHECKS {
                return Err(io::Error::other(format!(
                    "it covers more than {MAX_CHECKS} paths; name the files"
                )));
            }
        }
        Ok(())
    }

    /// Adds what one path leads to.
    fn reach(
        &self,
        fact: &Fact,
        sent: &Path,
        reached: &mut BTreeSet<PathBuf>,
    ) -> Result<(), DiskRefusal> {
        let failed = |cause: io::Error| invalid(fact, cause);
        let subtree = fact.spec.subtree;
        let mut pending = vec![sent.to_owned()];
        while let Some(named) = pending.pop() {
            let real = if self.shared {
                resolve(&named).map_err(failed)?
            } else {
                named.clone()
            };
            self.protected.keep_out(&named, subtree)?;
            self.protected.keep_out(&real, subtree)?;
            if subtree && !self.shared {
                return Err(invalid(
                    fact,
                    "its folder cannot be listed, because `resolve_links` is off for this server",
                ));
            }
            // A link inside the folder is moved or removed as a link: its target counts, but is not entered.
            if subtree && real.is_dir() && (named == sent || !named.is_symlink()) {
                for entry in fs::read_dir(&real).map_err(failed)?.take(MAX_CHECKS + 1) {
                    pending.push(named.join(entry.map_err(failed)?.file_name()));
                }
            }
            reached.extend([named, real]);
            if subtree && reached.len() + pending.len() > MAX_CHECKS {
                return Err(invalid(
                    fact,
                    format!("it covers more than {MAX_CHECKS} paths; take a smaller folder"),
                ));
            }
        }
        Ok(())
    }
}

fn invalid(fact: &Fact, cause: impl std::fmt::Display) -> DiskRefusal {
    DiskRefusal::Invalid(Invalid::argument(
        fact.pointers.first().map_or(&[], |keys| keys),
        cause,
    ))
}
