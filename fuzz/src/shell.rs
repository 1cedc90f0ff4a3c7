//! The reader of shell commands.

use std::{cell::RefCell, collections::BTreeSet};

use zkmcp_effects::{
    Effect, Files, Kind,
    shell::{Programs, Shell},
};

/// A disk that answers by the length of the question, and remembers what it was asked.
#[derive(Default)]
struct MadeUpFiles(RefCell<Vec<String>>);

impl Files for MadeUpFiles {
    fn kind(&self, path: &str) -> Option<Kind> {
        assert!(path.starts_with('/'));
        self.0.borrow_mut().push(path.into());
        let kinds = [Kind::File, Kind::Folder, Kind::Missing];
        kinds.get(path.len() % 4).copied()
    }

    fn glob(&self, pattern: &str) -> Option<Vec<String>> {
        assert!(pattern.starts_with('/'));
        self.0.borrow_mut().push(pattern.into());
        let matches = ["/work/-r".to_owned(), "/work/é b".to_owned()];
        matches.get(..pattern.len() % 4).map(<[_]>::to_vec)
    }
}

fn read(command: &str, files: &MadeUpFiles) -> Option<BTreeSet<Effect>> {
    let shell = Shell {
        directory: Some("/work"),
        home: Some("/home/me"),
        programs: &Programs::new(),
        files,
    };
    shell.read(command).ok()
}

pub(crate) fn commands(text: &str) {
    let command = format!("cat /secret\n{text}");
    let files = MadeUpFiles::default();
    let Some(effects) = read(&command, &files) else {
        return;
    };
    let first_line = read("cat /secret", &MadeUpFiles::default()).unwrap();
    assert!(effects.is_superset(&first_line));
    for effect in &effects {
        if let Effect::Read(place) | Effect::Write(place) = effect {
            assert!(place.path.starts_with('/'));
        }
    }

    let again = MadeUpFiles::default();
    assert_eq!(read(&command, &again), Some(effects));
    assert_eq!(files.0, again.0);
}
