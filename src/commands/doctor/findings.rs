//! What `doctor` has found, and saying it.

use std::fmt::Display;

use serde::Serialize;
use zkmcp_directory::{OperatorError, words::counted};
use zkmcp_facts::Shown;

use super::gateways::Gateways;
use crate::terminal::output::say;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Level {
    Ok,
    /// Nothing is wrong, and more could be guarded.
    Remark,
    Warning,
    Fault,
}

#[derive(Serialize)]
pub(super) struct Finding {
    pub(super) level: Level,
    about: String,
    message: String,
    remedy: Option<String>,
}

#[derive(Default)]
pub(super) struct DoctorFindings {
    pub(super) all: Vec<Finding>,
    /// The servers that have been tried.
    pub(super) tried: Vec<String>,
    pub(super) gateways: Gateways,
}

impl DoctorFindings {
    pub(super) fn add(
        &mut self,
        level: Level,
        about: impl Display,
        message: impl Display,
        remedy: impl Display,
    ) {
        let remedy = (level != Level::Ok).then(|| remedy.to_string());
        self.all.push(Finding {
            level,
            about: about.to_string(),
            message: message.to_string(),
            remedy,
        });
    }

    pub(super) fn ok(&mut self, about: impl Display, message: impl Display) {
        self.add(Level::Ok, about, message, "");
    }

    /// A fault, if it failed.
    pub(super) fn require<T>(
        &mut self,
        about: impl Display,
        result: Result<T, OperatorError>,
        remedy: impl Display,
    ) -> Option<T> {
        if let Err(failure) = &result {
            self.add(Level::Fault, about, failure, remedy);
        }
        result.ok()
    }

    pub(super) fn count(&self, level: Level) -> usize {
        self.all
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    }

    pub(super) fn say(&self) {
        for Finding {
            level,
            about,
            message,
            remedy,
        } in &self.all
        {
            let level = match level {
                Level::Ok => "ok",
                Level::Remark => "remark",
                Level::Warning => "warning",
                Level::Fault => "FAULT",
            };
            let lines: Vec<_> = message
                .lines()
                .map(|line| format!("{:.1000}", Shown(line)))
                .collect();
            say(format_args!(
                "{level:8} {}: {}",
                Shown(about),
                lines.join("\n         ")
            ));
            if let Some(remedy) = remedy {
                say(format_args!("         remedy: {}", Shown(remedy)));
            }
        }
        let faults = counted(self.count(Level::Fault), "fault");
        let warnings = counted(self.count(Level::Warning), "warning");
        say(format_args!("\n{faults}, {warnings}"));
    }
}
