//! What `bash` really does is among the effects, unless one of them is unknown.

use std::{collections::BTreeSet, env, fs, os::unix::fs::symlink, path::Path};

use rand::{SeedableRng, rngs::StdRng};
use zkmcp_effects::{
    Effect, Extent, LocalFiles, Place, Walk,
    shell::{Programs, Shell},
};

use crate::{
    grammar,
    trace::{self, Deed},
};

const COMMANDS_IN_ONE_TRACE: usize = 100;

const FOLDERS: [&str; 5] = [
    "home",
    "project",
    "project/src",
    "project/src/deep",
    "project/odd",
];
const FILES: [&str; 12] = [
    "home/k",
    "project/a",
    "project/b",
    "project/.env",
    "project/.ignore",
    "project/ignored",
    "project/src/x.rs",
    "project/src/y.rs",
    "project/src/.z.rs",
    "project/src/deep/d.rs",
    "project/odd/-r",
    "project/odd/s p",
];
/// Each with where it leads, from the project.
const LINKS: [(&str, &str); 2] = [("project/link", "src/deep"), ("project/alias", "b")];

fn lay_out(root: &Path) {
    for folder in FOLDERS {
        fs::create_dir_all(root.join(folder)).unwrap();
    }
    for file in FILES {
        let text = if file.ends_with(".ignore") {
            "ignored\n"
        } else {
            "text\n"
        };
        fs::write(root.join(file), text).unwrap();
    }
    for (link, target) in LINKS {
        symlink(target, root.join(link)).unwrap();
    }
}

fn entries() -> impl Iterator<Item = &'static str> {
    FOLDERS
        .into_iter()
        .chain(FILES)
        .chain(LINKS.map(|(link, _)| link))
}

/// What a path from the root may be: as it is written, and through the links of the layout.
fn spellings(path: &str) -> BTreeSet<String> {
    let mut spellings = BTreeSet::from([String::new()]);
    for name in path.split('/').filter(|name| !["", "."].contains(name)) {
        let mut longer = BTreeSet::new();
        for start in spellings {
            let path = match name {
                ".." => start
                    .rsplit_once('/')
                    .map_or("", |(parent, _)| parent)
                    .into(),
                _ => format!("{start}/{name}").trim_start_matches('/').to_owned(),
            };
            let link = LINKS.iter().find(|(link, _)| *link == path);
            longer.extend(link.map(|(_, target)| format!("project/{target}")));
            longer.insert(path);
        }
        spellings = longer;
    }
    spellings
}

/// The ways down from a folder that a walk takes, in the layout.
fn below(folder: &str, walk: &Walk) -> Vec<String> {
    let mut ways = Vec::new();
    for entry in entries() {
        let Some((_, name)) = entry
            .rsplit_once('/')
            .filter(|(parent, _)| *parent == folder)
        else {
            continue;
        };
        let matches = |globs: &[String]| {
            globs
                .iter()
                .any(|glob| glob::Pattern::new(glob).unwrap().matches(name))
        };
        if walk.skips_hidden && name.starts_with('.')
            || walk.honours_ignore_files && name == "ignored"
            || matches(&walk.skipped_folders)
        {
            continue;
        }
        let is_taken = walk.only_files.is_empty() || matches(&walk.only_files);
        if is_taken && !matches(&walk.skipped_files) {
            ways.push(name.to_owned());
        }
        for inner in spellings(entry)
            .iter()
            .filter(|it| walk.follows_links || *it == entry)
        {
            ways.extend(below(inner, walk).iter().map(|way| format!("{name}/{way}")));
        }
    }
    ways
}

/// The paths that a place stands for, from the root.
fn covered(place: &Place, root: &str) -> BTreeSet<String> {
    let from_root = |path: &str| spellings(path.strip_prefix(root).unwrap_or("outside"));
    let ways: Vec<String> = match &place.extent {
        Extent::Itself => Vec::new(),
        Extent::Subtree(walk) => from_root(&place.path)
            .iter()
            .flat_map(|it| below(it, walk))
            .collect(),
        Extent::CopyOf { source, walk } => from_root(source)
            .iter()
            .flat_map(|it| below(it, walk))
            .collect(),
    };
    let paths = ways
        .iter()
        .flat_map(|way| from_root(&format!("{}/{way}", place.path)));
    paths.chain(from_root(&place.path)).collect()
}

fn is_foreseen(deed: &Deed, effects: &BTreeSet<Effect>, root: &str) -> bool {
    let (path, is_write) = match deed {
        Deed::Started(words) => return effects.iter().any(|effect| is_run_of(effect, words)),
        Deed::Read(path) => (path, false),
        Deed::Wrote(path) => (path, true),
    };
    let Some(path) = path.strip_prefix(root) else {
        return true;
    };
    let name = path.rsplit('/').next().unwrap();
    // A folder is opened to list it, and rg reads its ignore file.
    let is_folder = FOLDERS.contains(&path.trim_start_matches('/'))
        || Path::new(&format!("{root}{path}")).is_dir();
    let runs = |name: &str| {
        effects
            .iter()
            .any(|it| matches!(it, Effect::Run { program, .. } if program == name))
    };
    if !is_write && (is_folder || name == ".ignore" && runs("rg")) {
        return true;
    }
    // These replace a file by way of a temporary one beside it.
    if name.starts_with("sed") && runs("sed") || name.starts_with("Cu") && runs("ln") {
        return true;
    }
    let spellings = spellings(path);
    effects.iter().any(|effect| match (effect, is_write) {
        (Effect::Read(place), false) | (Effect::Write(place), true) => {
            !covered(place, root).is_disjoint(&spellings)
        }
        _ => false,
    })
}

/// The stated limit: the command changes a folder that has two paths, and then sees that by the
/// other one. The write itself must be among the effects.
fn sees_own_change_through_link(deed: &Deed, effects: &BTreeSet<Effect>, root: &str) -> bool {
    let paths: Vec<String> = match deed {
        Deed::Started(words) => words.iter().map(|word| format!("project/{word}")).collect(),
        Deed::Read(path) => path
            .strip_prefix(root)
            .map(String::from)
            .into_iter()
            .collect(),
        Deed::Wrote(_) => Vec::new(),
    };
    let is_written = |path: &String| {
        effects
            .iter()
            .any(|it| matches!(it, Effect::Write(place) if covered(place, root).contains(path)))
    };
    let climbs_from_link = effects
        .iter()
        .any(|it| matches!(it, Effect::Write(place) if place.path.contains("/link/../")));
    let has_lost_matches = paths.iter().any(|path| path == "project/l*/*")
        && is_written(&"project/src/deep/d.rs".into());
    has_lost_matches
        || paths.iter().flat_map(|path| spellings(path)).any(|path| {
            (path.starts_with("project/src/deep/") || climbs_from_link)
                && !FILES.contains(&path.as_str())
                && is_written(&path)
        })
}

/// The words must be the same too, unless one is filled in as the command runs.
fn is_run_of(effect: &Effect, words: &[String]) -> bool {
    let Effect::Run { program, arguments } = effect else {
        return false;
    };
    let is_open = |word: &String| {
        ["$", "`", "{}", "/dev/fd/"]
            .iter()
            .any(|it| word.contains(it))
    };
    // The trace does not show an empty word.
    let shown = arguments.iter().filter(|word| !word.is_empty());
    *program == words[0] && (shown.eq(&words[1..]) || arguments.iter().any(is_open))
}

fn number_from(variable: &str, usual: u64) -> u64 {
    env::var(variable).map_or(usual, |text| text.parse().unwrap())
}

#[test]
#[ignore = "needs Linux, bash, strace and ripgrep"]
fn whatever_bash_starts_opens_makes_or_removes_is_among_the_effects() {
    let first = number_from("ZKMCP_SHELL_SEED", 0);
    let count = number_from("ZKMCP_SHELL_CASES", 600);
    let mut seeds = first..first + count;
    let mut known = 0;
    let mut deeds = 0;
    let mut missed = 0;
    let mut through_link = 0;
    while !seeds.is_empty() {
        let folder = tempfile::tempdir().unwrap();
        let scratch = folder.path().canonicalize().unwrap();
        let mut cases = Vec::new();
        while cases.len() < COMMANDS_IN_ONE_TRACE
            && let Some(seed) = seeds.next()
        {
            let root = format!("{}/{}", scratch.display(), cases.len());
            if !Path::new(&root).exists() {
                lay_out(Path::new(&root));
            }
            let command = grammar::command(&mut StdRng::seed_from_u64(seed));
            let shell = Shell {
                directory: Some(&format!("{root}/project")),
                home: Some(&format!("{root}/home")),
                programs: &Programs::new(),
                files: &LocalFiles,
            };
            let effects = shell.read(&command).unwrap();
            // With an unknown it would pass whatever it did, so it is not run.
            if !matches!(effects.last(), Some(Effect::Unknown { .. })) {
                cases.push((seed, command, effects, root));
            }
        }
        known += cases.len();
        let commands: Vec<&str> = cases
            .iter()
            .map(|(_, command, ..)| command.as_str())
            .collect();
        for ((seed, command, effects, root), done) in
            cases.iter().zip(trace::deeds(&scratch, &commands))
        {
            let is_inside = |deed: &&Deed| !matches!(deed, Deed::Read(path) | Deed::Wrote(path) if !path.starts_with(root));
            deeds += done.iter().filter(is_inside).count();
            let unforeseen = done.iter().filter(|deed| !is_foreseen(deed, effects, root));
            let (excused, unforeseen): (Vec<_>, Vec<_>) =
                unforeseen.partition(|deed| sees_own_change_through_link(deed, effects, root));
            through_link += usize::from(!excused.is_empty());
            if let Some(deed) = unforeseen.first() {
                missed += 1;
                println!("seed {seed}: {command:?} did {deed:?}");
            }
        }
    }
    println!(
        "{count} commands, {known} with no unknown, {deeds} deeds, {through_link} through the link, {missed} missed"
    );
    assert_eq!(missed, 0);
    assert!(known * 2 > count as usize && deeds > known);
}
