//! Paths as text. Nothing here looks at a disk.

/// `path`, from `directory`, without `.` and doubled slashes. It keeps `..`.
pub(super) fn join(directory: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { directory };
    from_names(names(start).chain(names(path)))
}

/// An absolute path with `.` and `..` taken out of its text, as `cd` does it.
pub fn without_parents(path: &str) -> String {
    let mut kept = Vec::new();
    for name in names(path) {
        match name {
            ".." => drop(kept.pop()),
            _ => kept.push(name),
        }
    }
    from_names(kept.into_iter())
}

pub(super) fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

pub(super) fn goes_up(path: &str) -> bool {
    names(path).any(|name| name == "..")
}

/// The last name as it is written, which may be `.` or `..`.
pub(super) fn last_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folder that holds an absolute path.
pub(super) fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        None | Some(("", _)) => "/",
        Some((parent, _)) => parent,
    }
}

/// The way from `folder` down to `path`, if that is below it.
pub(super) fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder.trim_end_matches('/'))?
        .strip_prefix('/')
}

fn from_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let path: String = names.flat_map(|name| ["/", name]).collect();
    if path.is_empty() { "/".into() } else { path }
}
