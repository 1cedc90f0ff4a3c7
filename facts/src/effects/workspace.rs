//! The workspace and the home folder, by which a path is spelt the same on every machine.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    letters::{fold, spelling},
    links::resolve,
};

/// How a policy spells the workspace.
pub const WORKSPACE: &str = "$WORKSPACE";
pub(crate) const HOME: &str = "$HOME";

/// `root` and `home` have the real path first, and then the one that was given, if a link makes it another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workspace {
    root: Vec<String>,
    home: Vec<String>,
    /// The folders that a relative path may start from, if the call names none.
    starts: Vec<String>,
}

impl Workspace {
    /// The repository in which a client was started, or else that folder. There is none if rules on
    /// `$HOME` or on absolute paths would then be blind to what they are meant for.
    pub fn around(start: &Path, home: Option<&Path>) -> io::Result<Self> {
        let mut workspace = Self::without_root(home)?;
        let start = resolve(&std::path::absolute(start)?)?;
        let repository = start
            .ancestors()
            .find(|folder| folder.join(".git").exists());
        let root = repository
            .into_iter()
            .chain([start.as_path()])
            .find(|folder| workspace.may_have_as_root(folder));
        workspace.root.extend(root.map(text));
        // A server inherits the client's folder, so one that is started below the root may work there.
        workspace.starts = workspace.root.clone();
        workspace.starts.push(text(&start));
        workspace.starts.dedup();
        Ok(workspace)
    }

    /// A folder of this machine that the operator has named.
    pub fn given(root: &Path, home: Option<&Path>) -> io::Result<Self> {
        let mut workspace = Self::without_root(home)?;
        let real = resolve(&std::path::absolute(root)?)?;
        if !real.is_dir() {
            return Err(io::Error::other("the workspace is not a folder"));
        }
        workspace.check_root(&real)?;
        workspace.root = real_and_given(root)?;
        workspace.starts = vec![text(&real)];
        Ok(workspace)
    }

    /// A folder of a server's own machine.
    pub fn elsewhere(root: &Path, home: Option<&Path>) -> io::Result<Self> {
        if !root.is_absolute() || root.iter().any(|name| name == "..") {
            let why = "the workspace of a server on another disk is an absolute path, with no `..`";
            return Err(io::Error::other(why));
        }
        Self::without_root(home)?.check_root(root)?;
        let root = vec![text(&PathBuf::from_iter(root.components()))];
        Ok(Self {
            starts: root.clone(),
            root,
            home: Vec::new(),
        })
    }

    fn without_root(home: Option<&Path>) -> io::Result<Self> {
        // Some services are given `/` for a home.
        let home = home.filter(|home| home.parent().is_some());
        Ok(Self {
            home: home.map(real_and_given).transpose()?.unwrap_or_default(),
            ..Self::default()
        })
    }

    fn check_root(&self, folder: &Path) -> io::Result<()> {
        if self.may_have_as_root(folder) {
            return Ok(());
        }
        Err(io::Error::other(
            "`/`, the home folder, its ancestors and its dot-folders cannot be the workspace, \
             since rules on `$HOME` do not see inside one; name a project's folder",
        ))
    }

    fn may_have_as_root(&self, folder: &Path) -> bool {
        let folder = PathBuf::from(fold(&text(folder)));
        let hides = |home: &String| {
            let home = PathBuf::from(fold(home));
            let is_in_dot_folder = folder
                .strip_prefix(&home)
                .is_ok_and(|below| text(below).starts_with('.'));
            home.starts_with(&folder) || is_in_dot_folder
        };
        folder.parent().is_some() && !self.home.iter().any(hides)
    }

    pub fn root(&self) -> Option<&str> {
        self.root.first().map(String::as_str)
    }

    pub fn home(&self) -> Option<&str> {
        self.home.first().map(String::as_str)
    }

    pub(crate) fn starts(&self) -> &[String] {
        &self.starts
    }

    /// An absolute path as a policy sees it. On a disk that ignores case, `/users/me` is `$HOME` too.
    pub fn spell(&self, absolute: &str, caseless: bool) -> String {
        let path = spelling(absolute, false);
        for (name, folders) in [(WORKSPACE, &self.root), (HOME, &self.home)] {
            for folder in folders {
                if let Some(rest) = after(&path, &spelling(folder, false), caseless) {
                    return format!("{name}{rest}");
                }
            }
        }
        path
    }
}

/// What follows `folder` in `path`, from the slash on, if the path is that folder or lies in it.
fn after<'p>(path: &'p str, folder: &str, caseless: bool) -> Option<&'p str> {
    let depth = folder.matches('/').count();
    let end = path.match_indices('/').nth(depth);
    let (start, rest) = path.split_at(end.map_or(path.len(), |(at, _)| at));
    (start == folder || caseless && fold(start) == fold(folder)).then_some(rest)
}

fn real_and_given(folder: &Path) -> io::Result<Vec<String>> {
    let given = PathBuf::from_iter(std::path::absolute(folder)?.components());
    let mut both = vec![text(&resolve(&given)?), text(&given)];
    both.dedup();
    Ok(both)
}

pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
