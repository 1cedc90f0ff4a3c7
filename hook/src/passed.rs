//! The calls that a joined laptop has just let through, for a client that sends two events before each.
//!
//! The team's ledger knows them too. But there it would be the gate's bare word that lets the second event pass.

use std::{fs, path::PathBuf, time::Duration};

use zkmcp_directory::{
    OperatorError,
    config::Config,
    files::{Readers, write},
};
use zkmcp_facts::Digest;

/// How long after a call's first event its second may come.
pub(crate) const SECOND_EVENT_WITHIN: Duration = Duration::from_secs(60);

/// A folder with an empty file for each call's mark.
pub(crate) struct Passed(PathBuf);

fn is_recent(file: &fs::Metadata) -> bool {
    let age = file.modified().ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age < SECOND_EVENT_WITHIN)
}

impl Passed {
    pub(crate) fn of(config: &Config) -> Self {
        Self(config.state_dir().join("passed"))
    }

    pub(crate) fn add(&self, mark: Digest) -> Result<(), OperatorError> {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if entry.metadata().is_ok_and(|file| !is_recent(&file)) {
                _ = fs::remove_file(entry.path());
            }
        }
        write(&self.0.join(mark.to_string()), "", Readers::Owner)
    }

    pub(crate) fn has(&self, mark: Digest) -> bool {
        fs::metadata(self.0.join(mark.to_string())).is_ok_and(|file| is_recent(&file))
    }

    pub(crate) fn remove(&self, mark: Digest) {
        _ = fs::remove_file(self.0.join(mark.to_string()));
    }
}
