//! Which rules get a cached quotient, and making it in the background.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    thread,
};

use zkmcp_circuits::Element;

use super::{
    folder::NoTurn,
    kept::{Caches, KeptRule},
    shortcut::{CachedQuotient, Draft, Shortcut},
};
use crate::pace::Pace;

/// After this many proofs under a policy, its busiest rule gets a cached quotient, which the others borrow.
pub(super) const PROOFS_BEFORE_THE_FIRST: usize = 32;

/// A further one speeds up only its own rule, and by less, so that rule must have made this many.
const PROOFS_BEFORE_ANOTHER: usize = 128;

enum Job {
    Build(Arc<KeptRule>),
    Lend(Arc<CachedQuotient>),
}

/// Counts a proof, and starts the work that it makes due. Nothing waits for that work, not even the
/// process's exit.
pub(crate) fn count_use(caches: &Arc<Caches>, rule: &Arc<KeptRule>) {
    rule.uses.fetch_add(1, Relaxed);
    if rule.has_own_quotient() || caches.working.swap(true, Relaxed) {
        return;
    }
    let root = rule.baseline.blank.root();
    let started = due(caches, rule).is_some_and(|job| {
        let caches = caches.clone();
        let work = move || {
            run(&caches, root, job);
            caches.working.store(false, Relaxed);
        };
        let worker = thread::Builder::new().name("prover-caches".into());
        worker.spawn(work).is_ok()
    });
    if !started {
        caches.working.store(false, Relaxed);
    }
}

fn rules_of(caches: &Caches, root: Element) -> Vec<Arc<KeptRule>> {
    let mut rules = caches.rules();
    rules.retain(|rule| rule.baseline.blank.root() == root);
    rules
}

/// The counts start again when a build is due, so one that comes to nothing is not tried at once again.
fn due(caches: &Caches, rule: &Arc<KeptRule>) -> Option<Job> {
    let uses = |rule: &Arc<KeptRule>| rule.uses.load(Relaxed);
    if rule.shortcut().is_some() {
        return (uses(rule) >= PROOFS_BEFORE_ANOTHER).then(|| {
            rule.uses.store(0, Relaxed);
            Job::Build(rule.clone())
        });
    }
    let rules = rules_of(caches, rule.baseline.blank.root());
    if let Some(lender) = rules.iter().find_map(|rule| rule.shortcut()) {
        return Some(Job::Lend(lender.quotient.clone()));
    }
    if rules.iter().map(uses).sum::<usize>() < PROOFS_BEFORE_THE_FIRST {
        return None;
    }
    let busiest = rules.iter().max_by_key(|rule| rule.uses.swap(0, Relaxed));
    busiest.cloned().map(Job::Build)
}

fn run(caches: &Caches, root: Element, job: Job) -> Option<()> {
    let pace = Pace::background(caches.load.clone())?;
    let quotient = match job {
        Job::Lend(quotient) => quotient,
        Job::Build(rule) => {
            let own = build(caches, &rule, &pace)?;
            let quotient = own.quotient.clone();
            rule.set_shortcut(own);
            tracing::debug!("the prover has made a cached quotient");
            quotient
        }
    };
    for rule in rules_of(caches, root) {
        if rule.shortcut().is_none() {
            let borrow = || Shortcut::borrow(&caches.tables, &rule.baseline, quotient.clone());
            rule.set_shortcut(pace.step(borrow).ok()?);
        }
    }
    Some(())
}

/// On disk if it can be. A process keeps at most one in its own memory.
pub(super) fn build(caches: &Caches, rule: &KeptRule, pace: &Pace) -> Option<Shortcut> {
    let folder = caches.folder(rule.baseline.blank.root());
    let folder = folder.filter(|_| !caches.disk_failed.load(Relaxed));
    let turn = match folder.map(|folder| folder.turn_to_build()) {
        Some(Ok(turn)) => Some(turn),
        Some(Err(NoTurn::NotNeeded)) => return None,
        Some(Err(NoTurn::Unwritable)) | None => None,
    };
    let mut shortcuts = caches
        .rules()
        .into_iter()
        .filter_map(|rule| rule.shortcut());
    let memory_is_free = !shortcuts.any(|shortcut| shortcut.quotient.table.is_in_memory());
    if turn.is_none() && !memory_is_free {
        return None;
    }

    let draft = Draft::new(&caches.tables, &rule.baseline, pace).ok()?;
    if let Some(turn) = turn {
        match draft.write_to_disk(&turn) {
            Some(shortcut) => return Some(shortcut),
            None => caches.disk_failed.store(true, Relaxed),
        }
    }
    memory_is_free.then(|| draft.keep_in_memory())?
}
