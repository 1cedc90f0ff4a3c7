//! How long to wait for a lock that another process holds.
//!
//! Calls that share a rate, and the steps of one command, reach the ledger one after another. If each waited in
//! full for a process that is stopped, the last would hear of it after minutes. So after a time-out, the next
//! to come waits only for as long as has passed since. It still tries, and gets a lock that is free.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use crate::error::LedgerError;

pub(super) const LONGEST: Duration = Duration::from_secs(10);

/// The locks that this process failed to get when it last tried, and when that was.
static TIMED_OUT: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());

fn timed_out() -> MutexGuard<'static, BTreeMap<String, Instant>> {
    TIMED_OUT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn has_run_out(lock: &str) -> bool {
    timed_out().contains_key(lock)
}

/// `take` is told how long it may wait.
pub(super) fn wait_for<T>(
    lock: &str,
    take: impl FnOnce(Duration) -> Result<T, LedgerError>,
) -> Result<T, LedgerError> {
    let wait = timed_out()
        .get(lock)
        .map_or(LONGEST, |time| time.elapsed().min(LONGEST));
    let taken = take(wait);
    if matches!(taken, Err(LedgerError::Locked(_))) {
        timed_out().insert(lock.into(), Instant::now());
    } else {
        timed_out().remove(lock);
    }
    taken
}

pub(super) fn locked(what: &str) -> LedgerError {
    LedgerError::Locked(format!(
        "{what} has been locked for {} s",
        LONGEST.as_secs()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn who_comes_after_a_time_out_waits_less_until_the_lock_has_been_had() {
        let fails = |_| Err::<(), _>(locked("it"));
        assert_eq!(wait_for("one", Ok).unwrap(), LONGEST);
        wait_for("one", fails).unwrap_err();
        assert_eq!(wait_for("another", Ok).unwrap(), LONGEST);
        assert!(wait_for("one", Ok).unwrap() < LONGEST);
        assert_eq!(wait_for("one", Ok).unwrap(), LONGEST);
    }
}
