//! The files that a client may take a tool's path to mean.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use percent_encoding::percent_decode_str;
use url::Url;

pub(crate) const PROGRAM: &str = "zkmcp";

/// This program, and each place where a client or a person would find another in its stead.
pub(crate) fn installed_programs() -> impl Iterator<Item = PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut places: Vec<_> = std::env::split_paths(&search_path)
        .map(|folder| folder.join(PROGRAM))
        .collect();
    places.extend(std::env::current_exe());
    places.extend(std::env::args_os().next().map(PathBuf::from));
    places.into_iter().filter(|path| path.is_absolute())
}

/// Where relative paths and `~` start.
#[derive(Clone)]
pub(crate) struct Bases {
    pub(crate) directory: PathBuf,
    pub(crate) home: Option<PathBuf>,
}

impl Bases {
    /// Absolute, with each `..` kept.
    pub(crate) fn absolute(&self, text: &str) -> PathBuf {
        let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| {
            let rest = text.strip_prefix(home)?;
            (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_start_matches('/'))
        });
        match (in_home, &self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.directory.join(text),
        }
    }

    /// Each path that `text` may lead a client to. Claude Code trims a path, Gemini CLI decodes it and
    /// drops a leading `@`, and both take `..` out before the kernel sees it. All are judged.
    pub(crate) fn meanings(&self, text: &str) -> BTreeSet<PathBuf> {
        if let Some(path) = file_url(text.trim()) {
            return [tidy(&path)].into();
        }
        let trimmed = text.trim().replace('\0', "");
        let bare = trimmed
            .strip_prefix('@')
            .map_or(&*trimmed, |rest| rest.trim_start_matches('/'));
        let decoded = [&*trimmed, bare].map(|text| percent_decode_str(text).decode_utf8_lossy());
        let mut paths = BTreeSet::new();
        for spelling in [text, &trimmed, bare]
            .into_iter()
            .chain(decoded.iter().map(|text| &**text))
        {
            let mut sent = vec![self.absolute(spelling)];
            // No client expands a variable in a path.
            if spelling.starts_with('$') {
                sent.push(self.directory.join(spelling));
            }
            for path in sent {
                let tidied = tidy(&path);
                if tidied != path && real(&tidied) != real(&path) {
                    paths.insert(real(&path));
                }
                paths.insert(tidied);
            }
        }
        paths
    }
}

pub(crate) fn file_url(text: &str) -> Option<PathBuf> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "file")?;
    url.to_file_path().ok()
}

/// Without `.` and `..`, by its text alone.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = tidied.pop(),
            other => tidied.push(other),
        }
    }
    tidied
}

/// Past its links. A path whose links cannot be followed leads nowhere else.
pub(crate) fn real(path: &Path) -> PathBuf {
    zkmcp_facts::resolve_links(path).unwrap_or_else(|_| tidy(path))
}

/// A path as it is named and as it resolves, each in one letter case, since a disk may ignore case.
pub(crate) struct Spellings {
    path: PathBuf,
    folded: [PathBuf; 2],
}

impl Spellings {
    pub(crate) fn of(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self {
            path: path.into(),
            folded: [tidy(path), real(path)]
                .map(|path| zkmcp_facts::fold(&path.to_string_lossy()).into()),
        }
    }

    pub(crate) fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok()
    }

    /// The way from `folder` down to this path, if this is that folder or lies in it.
    pub(crate) fn below(&self, folder: &Self) -> Option<&Path> {
        self.folded.iter().find_map(|path| {
            folder
                .folded
                .iter()
                .find_map(|folder| path.strip_prefix(folder).ok())
        })
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.folded.iter().any(|path| other.folded.contains(path))
    }
}
