//! From files to their folders.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_facts::{WORKSPACE, folder::parent};

/// So many files directly in a folder stand for all of it.
const SEVERAL_FILES: usize = 2;

/// So do this many of its files and sub-folders together.
const SEVERAL_ENTRIES: usize = 3;

/// The machine's settings, devices and processes. No folder below these is allowed whole.
const SYSTEM: [&str; 6] = ["boot", "dev", "etc", "proc", "run", "sys"];

/// Everybody has files in these, so only a folder below them says anything of the work.
const SHARED: [&str; 17] = [
    "Applications",
    "Library",
    "System",
    "Volumes",
    "bin",
    "home",
    "lib",
    "local",
    "media",
    "mnt",
    "opt",
    "sbin",
    "srv",
    "tmp",
    "usr",
    "var",
    "Users",
];

/// Whether a careful person would allow all that is below this prefix, which ends in a slash.
pub(super) fn may_allow(prefix: &str) -> bool {
    let names: Vec<_> = prefix.split_terminator('/').collect();
    match names.as_slice() {
        [] => false,
        [WORKSPACE, ..] => true,
        ["$HOME", below @ ..] => may_allow_in_home(below),
        ["", below @ ..] => may_allow_from_root(below),
        // At a repository's root, as `.github` is. The patterns of sensitive paths need a slash before such a name.
        [only] => !only.starts_with('.'),
        _ => true,
    }
}

fn may_allow_from_root(names: &[&str]) -> bool {
    match names {
        [] => false,
        // macOS has its `/etc` and `/tmp` in the first, and WSL has the disks of Windows in the second.
        ["private", below @ ..] => may_allow_from_root(below),
        ["mnt", disk, below @ ..] if disk.len() == 1 => may_allow_from_root(below),
        ["root", below @ ..]
        | ["home" | "Users", _, below @ ..]
        | ["var", "home", _, below @ ..] => may_allow_in_home(below),
        [top, ..] if SYSTEM.contains(top) => false,
        ["var", "run", ..] => false,
        [shared] | ["usr" | "var", shared] => !SHARED.contains(shared),
        _ => true,
    }
}

/// Programs keep their logins in their dot-folders, and one level below, as in `.config/gh`.
fn may_allow_in_home(names: &[&str]) -> bool {
    match names {
        [] => false,
        [first, ..] if first.starts_with('.') || *first == "Library" => names.len() > 2,
        _ => true,
    }
}

/// The prefixes that are allowed whole. None lies below another.
pub(super) struct Folders(BTreeSet<String>);

impl Folders {
    /// `whole` has the prefixes of folders that a call reached as a whole.
    pub(super) fn of(paths: &BTreeSet<&str>, whole: &BTreeSet<&str>) -> Self {
        let mut entries: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for path in paths.iter().chain(whole) {
            let mut entry = path.trim_end_matches('/');
            while !parent(entry).is_empty() {
                let folder = parent(entry);
                entries.entry(folder).or_default().insert(entry);
                entry = folder.strip_suffix('/').unwrap_or_default();
            }
        }
        let is_file = |entry: &&&str| {
            let prefix = format!("{entry}/");
            !entries.contains_key(prefix.as_str()) && !whole.contains(prefix.as_str())
        };
        let mut chosen = whole.clone();
        for (folder, inside) in &entries {
            let files = inside.iter().filter(is_file).count();
            if files >= SEVERAL_FILES || inside.len() >= SEVERAL_ENTRIES {
                chosen.insert(folder);
            }
        }
        // A prefix sorts before all that is below it.
        let mut widest = Self(BTreeSet::new());
        for folder in chosen {
            if may_allow(folder) && widest.around(folder).is_none() {
                widest.0.insert(folder.into());
            }
        }
        widest
    }

    pub(super) fn around(&self, path: &str) -> Option<&str> {
        let ends = path.match_indices('/').map(|(at, _)| at);
        let mut prefixes = ends.filter_map(|end| path.get(..=end));
        prefixes.find_map(|prefix| self.0.get(prefix).map(String::as_str))
    }
}
