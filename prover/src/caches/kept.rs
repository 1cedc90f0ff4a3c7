//! The rules that this process has proved with lately, and where it finds the others' caches.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize},
    },
};

use zkmcp_circuits::{Element, Witness};

use super::{
    baseline::{Baseline, Blank},
    folder::Folder,
    shortcut::Shortcut,
    stored::{BaselineFile, Stored},
};
use crate::{error::ProverError, pace::Load, tables::Tables};

/// Each takes about 25 kB.
pub(super) const KEPT_RULES: usize = 256;

/// No lock is held while rayon is called, since a waiting thread may take up another proof.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct KeptRule {
    pub(crate) baseline: Baseline,
    /// Its proofs, since a cached quotient was last due.
    pub(super) uses: AtomicUsize,
    shortcut: Mutex<Option<Shortcut>>,
}

impl KeptRule {
    /// One whose table has been damaged is let go.
    pub(super) fn shortcut(&self) -> Option<Shortcut> {
        let mut shortcut = lock(&self.shortcut);
        shortcut.take_if(|shortcut| !shortcut.quotient.table.is_intact());
        shortcut.clone()
    }

    pub(super) fn set_shortcut(&self, shortcut: Shortcut) {
        *lock(&self.shortcut) = Some(shortcut);
    }

    pub(super) fn has_own_quotient(&self) -> bool {
        self.shortcut()
            .is_some_and(|shortcut| shortcut.is_own(&self.baseline))
    }
}

pub(crate) struct Caches {
    pub(crate) tables: Tables,
    pub(crate) load: Arc<Load>,
    tables_folder: PathBuf,
    /// The root of the one policy whose caches are on disk, and their folder.
    on_disk: Mutex<Option<(Element, Folder)>>,
    /// The latest first.
    rules: Mutex<VecDeque<Arc<KeptRule>>>,
    /// Whether a thread is at work in the background.
    pub(super) working: AtomicBool,
    /// Once a cached quotient could not be written, as on a full disk, no other is.
    pub(super) disk_failed: AtomicBool,
}

impl Caches {
    pub(crate) fn new(tables: Tables, tables_folder: &Path) -> Arc<Self> {
        Arc::new(Self {
            tables,
            load: Arc::default(),
            tables_folder: tables_folder.into(),
            on_disk: Mutex::default(),
            rules: Mutex::default(),
            working: AtomicBool::new(false),
            disk_failed: AtomicBool::new(false),
        })
    }

    pub(crate) fn keep_on_disk(&self, root: Element) {
        let mut on_disk = lock(&self.on_disk);
        if on_disk.as_ref().is_none_or(|(kept, _)| *kept != root) {
            let folder = Folder::claim(&self.tables_folder, self.tables.key_id, root);
            *on_disk = Some((root, folder));
            lock(&self.rules).retain(|rule| rule.baseline.blank.root() == root);
        }
    }

    /// The rule of `witness` with its baseline: from memory, or else from disk, or else computed.
    pub(crate) fn rule(
        &self,
        root: Element,
        part: u32,
        witness: &Witness,
    ) -> Result<Arc<KeptRule>, ProverError> {
        let is_wanted = |rule: &Arc<KeptRule>| rule.baseline.blank.is_of(root, part, witness);
        let (known, latest) = {
            let rules = lock(&self.rules);
            (
                rules.iter().find(|rule| is_wanted(rule)).cloned(),
                rules.front().cloned(),
            )
        };
        let rule = match known {
            Some(rule) => rule,
            None => {
                let neighbour = latest.as_ref().map(|rule| &rule.baseline);
                Arc::new(KeptRule {
                    baseline: self.baseline(root, part, witness, neighbour)?,
                    uses: AtomicUsize::new(0),
                    shortcut: Mutex::default(),
                })
            }
        };
        let mut rules = lock(&self.rules);
        rules.retain(|other| !is_wanted(other));
        rules.push_front(rule.clone());
        rules.truncate(KEPT_RULES);
        Ok(rule)
    }

    /// The best that there is for this rule. Another process may have made one since its last proof.
    pub(crate) fn shortcut(&self, rule: &KeptRule) -> Option<Shortcut> {
        if !rule.has_own_quotient()
            && let Some(folder) = self.folder(rule.baseline.blank.root())
            && let Some(own) = Shortcut::load(&self.tables, &folder, &rule.baseline)
        {
            rule.set_shortcut(own);
        }
        rule.shortcut()
    }

    pub(super) fn rules(&self) -> Vec<Arc<KeptRule>> {
        lock(&self.rules).iter().cloned().collect()
    }

    pub(super) fn folder(&self, root: Element) -> Option<Folder> {
        let on_disk = lock(&self.on_disk);
        let (kept, folder) = on_disk.as_ref()?;
        (*kept == root).then(|| folder.clone())
    }

    fn baseline(
        &self,
        root: Element,
        part: u32,
        witness: &Witness,
        neighbour: Option<&Baseline>,
    ) -> Result<Baseline, ProverError> {
        let in_folder = |folder| BaselineFile::new(folder, self.tables.key_id, witness);
        let file = self.folder(root).map(in_folder);
        let stored = file.as_ref().and_then(BaselineFile::load);
        // The neighbour's come first, so that what rules have in common is in memory once.
        let known = [
            neighbour.map(|neighbour| &neighbour.blank.hashes),
            stored.as_ref().map(|stored| &stored.hashes),
        ];
        let known: Vec<_> = known.into_iter().flatten().collect();
        let blank = Arc::new(Blank::new(root, part, witness, &known));
        if let Some(Stored { sums, .. }) = stored.filter(|stored| stored.id == blank.id) {
            return Ok(Baseline { blank, sums });
        }

        let baseline = Baseline::compute(&self.tables, blank, neighbour)?;
        self.tables.still_intact()?;
        if let Some(file) = file {
            file.save(&baseline);
        }
        Ok(baseline)
    }
}
