//! What paths mean on the disk that the gateway shares with a server.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Component, Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;
use zkmcp_circuits::MAX_CHECKS;

use crate::{Fact, Invalid, Reading, Resolved, Value, case, path, repository, version::Version};

/// Linux gives up after this many links too.
const MAX_LINKS: usize = 40;

/// `NAME_MAX` on Linux and macOS.
const MAX_NAME_BYTES: usize = 255;

#[derive(Debug, thiserror::Error)]
pub enum DiskRefusal {
    #[error(transparent)]
    Invalid(Invalid),
    #[error("a path reaches zkMCP's own directory")]
    Protected,
}

/// What the disk adds to a call's [`Context`](crate::Context).
#[derive(Debug, Default)]
pub struct OnDisk {
    pub resolved: Resolved,
    pub caseless: bool,
}

pub struct Disk {
    shared: bool,
    protected: Vec<PathBuf>,
}

impl Disk {
    /// `shared` says that the server sees our disk. No path may reach into a `protected` folder.
    pub fn new(shared: bool, protected: &[&Path]) -> io::Result<Self> {
        let mut spellings = Vec::new();
        for folder in protected {
            let absolute = std::path::absolute(folder)?;
            spellings.extend([folded(&resolve(&absolute)?), folded(&absolute)]);
        }
        Ok(Self { shared, protected: spellings })
    }

    /// The paths that the call touches beyond those that it names.
    pub fn resolve(&self, reading: &Reading) -> Result<OnDisk, DiskRefusal> {
        let mut on_disk = OnDisk::default();
        for (name, fact) in reading.action.facts.iter().filter(|(_, fact)| fact.is_on_disk()) {
            let Some(values) = reading.facts.get(name.as_str()) else { continue };
            let invalid = |cause: io::Error| {
                DiskRefusal::Invalid(Invalid::argument(fact.pointers.first().map_or(&[], |keys| keys), cause))
            };
            let mut reached = BTreeSet::new();
            for sent in &values.paths {
                if !self.reach(fact, Path::new(sent), &mut reached).map_err(invalid)? {
                    return Err(DiskRefusal::Protected);
                }
            }
            if self.shared && reached.iter().any(|path| case::is_ignored(path)) {
                match reading.version {
                    // Such a card has no rules for folded checks, but it does judge other paths.
                    Version::First => {
                        let likeliest: Vec<_> =
                            reached.iter().map(|path| case::likeliest_spelling(path)).collect();
                        reached.extend(likeliest);
                    }
                    Version::Second => on_disk.caseless = true,
                }
            }
            if let Some(repositories) = fact.spec.within.as_deref().and_then(|name| reading.facts.get(name)) {
                for repository in &repositories.paths {
                    for value in values.distinct.iter().flatten() {
                        let Value::Text(pathspec) = value else { continue };
                        self.expand(Path::new(repository), pathspec, &mut reached).map_err(invalid)?;
                    }
                }
            }
            for found in reached {
                let text = found
                    .to_str()
                    .ok_or_else(|| invalid(io::Error::other("it leads to a name that is not UTF-8")))?;
                let spelling = path::spelling(text, fact.spec.fold_case);
                if !values.distinct.contains(&Some(Value::Text(spelling.clone()))) {
                    on_disk.resolved.entry(name.clone()).or_default().insert(spelling);
                }
            }
        }
        Ok(on_disk)
    }

    /// Adds each file that a pathspec could match, by its path from the repository's root.
    fn expand(&self, root: &Path, pathspec: &str, reached: &mut BTreeSet<PathBuf>) -> io::Result<()> {
        let top = repository::reach_of(pathspec);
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

    /// Adds what one path leads to. False if any of it is protected.
    fn reach(&self, fact: &Fact, sent: &Path, reached: &mut BTreeSet<PathBuf>) -> io::Result<bool> {
        let subtree = fact.spec.subtree;
        let mut pending = vec![sent.to_owned()];
        while let Some(named) = pending.pop() {
            let real = if self.shared { resolve(&named)? } else { named.clone() };
            let reaches = |path: PathBuf| {
                self.protected
                    .iter()
                    .any(|folder| path.starts_with(folder) || (subtree && folder.starts_with(&path)))
            };
            if reaches(folded(&named)) || reaches(folded(&real)) {
                return Ok(false);
            }
            if subtree && !self.shared {
                return Err(io::Error::other(
                    "its folder cannot be listed, because `resolve_links` is off for this server",
                ));
            }
            // A link inside the folder is moved or removed as a link: its target counts, but is not entered.
            if subtree && real.is_dir() && (named == sent || !named.is_symlink()) {
                for entry in fs::read_dir(&real)?.take(MAX_CHECKS + 1) {
                    pending.push(named.join(entry?.file_name()));
                }
            }
            reached.extend([named, real]);
            if subtree && reached.len() + pending.len() > MAX_CHECKS {
                return Err(io::Error::other(format!(
                    "it covers more than {MAX_CHECKS} paths; take a smaller folder"
                )));
            }
        }
        Ok(true)
    }
}

/// A disk may ignore case, so the protected folders are compared in any case.
fn folded(path: &Path) -> PathBuf {
    path::spelling(&path.to_string_lossy(), true).into()
}

/// Follows every link, dangling ones too. What does not exist yet is kept as it is written.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { return Ok(real) };
        let mut after = components.as_path().to_owned();
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::RootDir | Component::Prefix(_) => real.push(component),
            Component::Normal(name) => {
                real = entry(&real, name.as_ref())?;
                if real.is_symlink() {
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(io::Error::other("its links form a loop"));
                    }
                    after = fs::read_link(&real)?.join(after);
                    real.pop();
                }
            }
        }
        rest = after;
    }
}

/// The entry that a server opens for `name`: the exact one, or else one that differs only in Unicode
/// normal form, which is what macOS and the official filesystem server fall back to.
fn entry(folder: &Path, name: &Path) -> io::Result<PathBuf> {
    let exact = folder.join(name);
    match exact.symlink_metadata().map_err(|error| error.kind()) {
        Ok(_) | Err(io::ErrorKind::NotADirectory) => return Ok(exact),
        Err(io::ErrorKind::NotFound) => {}
        Err(io::ErrorKind::InvalidFilename) => return Err(too_long(&exact, name)),
        Err(kind) => return Err(io::Error::other(format!("its links cannot be followed: {kind}"))),
    }
    let name = name.to_string_lossy();
    // These three are the only ASCII characters that another character normalizes to.
    if (name.is_ascii() && !name.contains(['K', ';', '`'])) || !folder.is_dir() {
        return Ok(exact);
    }
    for sibling in fs::read_dir(folder)? {
        let sibling = sibling?;
        if sibling.file_name().to_string_lossy().nfc().eq(name.nfc()) {
            return Ok(sibling.path());
        }
    }
    Ok(exact)
}

/// The system gives one error for a name that is too long and for a whole path that is.
fn too_long(path: &Path, name: &Path) -> io::Error {
    let length = path.as_os_str().len();
    io::Error::other(if length >= path::MAX_BYTES {
        "the path is too long: this system takes at most 4,095 bytes".to_owned()
    } else if name.as_os_str().len() > MAX_NAME_BYTES {
        format!("a name in the path is longer than {MAX_NAME_BYTES} bytes")
    } else {
        format!("the path is too long for this disk, at {length} bytes")
    })
}
