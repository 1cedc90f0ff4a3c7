//! The times of a call's stages, from a wrapper's debug log.

use std::{fs, path::PathBuf};

use zkmcp_directory::OperatorError;

use super::peer::{Peer, WRAP};
use crate::commands::scratch::Scratch;

pub(super) struct LoggedWrapper {
    pub(super) peer: Peer,
    log: PathBuf,
}

impl LoggedWrapper {
    pub(super) fn start(scratch: &Scratch) -> Result<Self, OperatorError> {
        let log = scratch.file("stages.log");
        let mut command = scratch.command(&WRAP)?;
        command
            .env("ZKMCP_LOG", "debug")
            .stderr(fs::File::create(&log)?);
        Ok(Self {
            peer: Peer::start(&mut command)?,
            log,
        })
    }

    pub(super) fn finish(self) -> Result<Stages, OperatorError> {
        drop(self.peer);
        Ok(Stages(fs::read_to_string(self.log)?))
    }
}

pub(super) struct Stages(String);

impl Stages {
    /// In milliseconds, in the order of the calls.
    pub(super) fn times(&self, stage: &str) -> Vec<f64> {
        let prefix = format!("zkmcp: stage {stage} ");
        let micros = self.0.lines().filter_map(|line| {
            let micros = line.strip_prefix(&prefix)?.strip_suffix(" us")?;
            micros.parse::<f64>().ok()
        });
        micros.map(|micros| micros / 1e3).collect()
    }
}
