//! A small project on disk, and a short way to write down effects on it.

use std::{collections::BTreeSet, fs, os::unix::fs::symlink};

use tempfile::TempDir;
use zkmcp_effects::{
    Effect, Extent, LocalFiles, Place, Walk,
    shell::{Programs, Shell},
};

pub(crate) struct Project {
    _folder: TempDir,
    pub(crate) root: String,
    pub(crate) programs: Programs,
}

impl Project {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("src/deep")).unwrap();
        fs::create_dir(root.join("odd")).unwrap();
        for file in [
            "a",
            "b",
            ".env",
            "src/x.rs",
            "src/y.rs",
            "src/.z.rs",
            "odd/-r",
            "odd/s p",
        ] {
            fs::write(root.join(file), "text\n").unwrap();
        }
        symlink("src/deep", root.join("link")).unwrap();
        Self {
            _folder: folder,
            root: root.to_str().unwrap().into(),
            programs: Programs::new(),
        }
    }

    pub(crate) fn shell(&self) -> Shell<'_> {
        Shell {
            directory: Some(&self.root),
            home: Some("/home/me"),
            programs: &self.programs,
            files: &LocalFiles,
        }
    }

    pub(crate) fn read(&self, command: &str) -> BTreeSet<Effect> {
        self.shell().read(command).unwrap()
    }

    /// Such as `read a, write src/**, ?`, where `?` is any unknown. Runs are left out.
    pub(crate) fn summary(&self, effects: &BTreeSet<Effect>) -> String {
        let mut parts: Vec<String> = (effects.iter())
            .filter_map(|effect| match effect {
                Effect::Read(place) => Some(format!("read {}", self.place(place))),
                Effect::Write(place) => Some(format!("write {}", self.place(place))),
                Effect::Fetch { url } => Some(format!("fetch {url}")),
                Effect::Unknown { .. } => Some("?".into()),
                Effect::Run { .. } | Effect::Sql { .. } => None,
            })
            .collect();
        let rank = |part: &str| {
            ["read", "write", "fetch", "?"]
                .iter()
                .position(|it| part.starts_with(it))
        };
        parts.sort_by_key(|part| (rank(part), part.clone()));
        parts.dedup();
        parts.join(", ")
    }

    fn path(&self, path: &str) -> String {
        let path = path.replace(&format!("{}/", self.root), "");
        path.replace(&self.root, ".")
    }

    fn place(&self, place: &Place) -> String {
        let path = self.path(&place.path);
        match &place.extent {
            Extent::Itself => path,
            Extent::Subtree(walk) => format!("{path}/**{}", habits(walk)),
            Extent::CopyOf { source, .. } => format!("{path} like {}", self.path(source)),
        }
    }

    pub(crate) fn runs(&self, command: &str) -> Vec<String> {
        let run = |effect| match effect {
            Effect::Run { program, arguments } => {
                Some([vec![self.path(&program)], arguments].concat().join("|"))
            }
            _ => None,
        };
        self.read(command).into_iter().filter_map(run).collect()
    }

    #[track_caller]
    pub(crate) fn check(&self, cases: &[(&str, &str)]) {
        let mut wrong = String::new();
        for (command, expected) in cases {
            let effects = self.read(command);
            let found = self.summary(&effects);
            if found != *expected {
                let last = effects.last();
                wrong += &format!("\n{command}\n  wanted {expected}\n  found  {found}\n  {last:?}");
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    }
}

fn habits(walk: &Walk) -> String {
    let mut habits = String::new();
    for (has, habit) in [
        (walk.follows_links, " +links"),
        (walk.honours_ignore_files, " -ignored"),
        (walk.skips_hidden, " -hidden"),
    ] {
        habits += if has { habit } else { "" };
    }
    habits.extend(walk.only_files.iter().map(|glob| format!(" ={glob}")));
    habits.extend(walk.skipped_files.iter().map(|glob| format!(" -{glob}")));
    habits.extend(walk.skipped_folders.iter().map(|glob| format!(" -{glob}/")));
    habits
}

#[track_caller]
pub(crate) fn check(cases: &[(&str, &str)]) {
    Project::new().check(cases);
}

/// Checks of each command whether it has an unknown effect.
#[track_caller]
pub(crate) fn check_unknown(expected: bool, commands: &[&str]) {
    let project = Project::new();
    let mut wrong = String::new();
    for command in commands {
        let effects = project.read(command);
        if matches!(effects.last(), Some(Effect::Unknown { .. })) != expected {
            wrong += &format!("\n{command}\n  {:?}", effects.last());
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
