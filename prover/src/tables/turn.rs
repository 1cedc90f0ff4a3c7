//! Of several processes that start together, one builds the tables and the others wait for it.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

/// A build takes a few seconds. This leaves time for one more before a call's usual deadline.
pub(crate) const BUILDERS_PATIENCE: Duration = Duration::from_secs(8);

const INTERVAL: Duration = Duration::from_millis(20);

pub(crate) struct BuildersTurn {
    /// Where to write the tables until they are whole. No other process writes there.
    pub(crate) partial: PathBuf,
    _lock: Option<File>,
}

/// The lock only saves work, so one that is held past `patience` is done without.
pub(crate) fn turn_to_build(tables: &Path, patience: Duration) -> io::Result<BuildersTurn> {
    if let Some(folder) = tables.parent() {
        fs::create_dir_all(folder)?;
    }
    let path = tables.with_extension("lock");
    let lock = File::create(&path)?;
    let began = Instant::now();
    loop {
        match lock.try_lock() {
            Ok(()) => {
                return Ok(BuildersTurn {
                    partial: tables.with_extension("partial"),
                    _lock: Some(lock),
                });
            }
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if began.elapsed() < patience => thread::sleep(INTERVAL),
            Err(TryLockError::WouldBlock) => break,
        }
    }
    tracing::warn!(
        "another process holds {} to build the prover's tables, and may have been stopped; building them here",
        path.display()
    );
    Ok(BuildersTurn {
        partial: tables.with_extension(format!("partial-{}", std::process::id())),
        _lock: None,
    })
}

#[test]
fn a_builder_that_keeps_the_lock_holds_nobody_up_for_ever() {
    let folder = tempfile::tempdir().unwrap();
    let tables = folder.path().join("tables.bin");
    let stopped = turn_to_build(&tables, Duration::ZERO).unwrap();
    let second = turn_to_build(&tables, Duration::ZERO).unwrap();
    assert_ne!(second.partial, stopped.partial);
    let usual = stopped.partial.clone();
    drop(stopped);
    assert_eq!(
        turn_to_build(&tables, Duration::ZERO).unwrap().partial,
        usual
    );
}
