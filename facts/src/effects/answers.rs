//! What the disk said while a call was read. An opening keeps it, so that the call can be read again anywhere.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::{Deserialize, Serialize};
use zkmcp_effects::{Files, Kind, LocalFiles};

use super::workspace::text;
use crate::links::resolve;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Answers {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    kinds: BTreeMap<String, Kind>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    globs: BTreeMap<String, Vec<String>>,
    /// Where a folder's links lead.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    folders: BTreeMap<String, String>,
}

impl Answers {
    pub(super) fn has_globs(&self) -> bool {
        !self.globs.is_empty()
    }
}

/// A disk that gives each question one answer, and keeps it.
pub(crate) struct Notebook {
    answers: RefCell<Answers>,
    /// The globs that it was asked for, whether or not it could answer.
    patterns: RefCell<BTreeSet<String>>,
    asks_our_disk: bool,
}

impl Notebook {
    /// It knows nothing of a disk that is not `shared`.
    pub(crate) fn blank(shared: bool) -> Self {
        Self {
            answers: RefCell::default(),
            patterns: RefCell::default(),
            asks_our_disk: shared,
        }
    }

    /// It knows only what was answered then.
    pub(crate) fn of(answers: Answers) -> Self {
        Self {
            answers: RefCell::new(answers),
            patterns: RefCell::default(),
            asks_our_disk: false,
        }
    }

    pub(crate) fn into_answers(self) -> Answers {
        self.answers.into_inner()
    }

    pub(super) fn into_patterns(self) -> BTreeSet<String> {
        self.patterns.into_inner()
    }

    pub(crate) fn real_folder(&self, path: &str) -> Option<String> {
        let ask = || Some(text(&resolve(Path::new(path)).ok()?));
        self.answer(&mut self.answers.borrow_mut().folders, path, ask)
    }

    fn answer<T: Clone>(
        &self,
        known: &mut BTreeMap<String, T>,
        question: &str,
        ask: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        if self.asks_our_disk && !known.contains_key(question) {
            known.insert(question.into(), ask()?);
        }
        known.get(question).cloned()
    }
}

impl Files for Notebook {
    fn kind(&self, path: &str) -> Option<Kind> {
        let ask = || LocalFiles.kind(path);
        self.answer(&mut self.answers.borrow_mut().kinds, path, ask)
    }

    fn glob(&self, pattern: &str) -> Option<Vec<String>> {
        self.patterns.borrow_mut().insert(pattern.into());
        let ask = || LocalFiles.glob(pattern);
        self.answer(&mut self.answers.borrow_mut().globs, pattern, ask)
    }
}
