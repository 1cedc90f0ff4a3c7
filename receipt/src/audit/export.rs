//! An export is a header, every entry, and a checkpoint over them all. In version 2, checkpoints
//! that witnesses have cosigned stand among the entries.

use serde::Deserialize;

use crate::{fault::Fault, log_kind::LogKind, versioned::Versioned};

impl LogKind {
    pub fn export_header(self) -> String {
        serde_json::json!({ "format": self.format(), "version": 1 }).to_string()
    }
}

pub fn export_header() -> String {
    LogKind::Ledger.export_header()
}

pub fn cosigned_export_header() -> String {
    serde_json::json!({ "format": LogKind::Ledger.format(), "version": 2 }).to_string()
}

/// It follows the entry that its checkpoint ends with.
pub fn export_cosigned(checkpoint: &str) -> String {
    serde_json::json!({ "cosigned": checkpoint }).to_string()
}

pub fn export_footer(checkpoint: &str) -> String {
    serde_json::json!({ "checkpoint": checkpoint }).to_string()
}

/// Returns the export's version.
pub(crate) fn check_header(kind: LogKind, text: &str) -> Result<u64, Fault> {
    let name = kind.export_name();
    let no_header = || {
        Fault::Ledger(format!(
            "the file does not start with the header of a {name}"
        ))
    };
    let stored = Versioned::read(name, text).map_err(|_| no_header())?;
    let header: Header = match stored.version {
        1 => stored.parse().map_err(|_| no_header())?,
        2 if matches!(kind, LogKind::Ledger) => stored.parse().map_err(|_| no_header())?,
        _ => return Err(stored.unknown()),
    };
    if header.format == kind.format() {
        Ok(stored.version)
    } else {
        Err(no_header())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    format: String,
    #[serde(rename = "version")]
    _version: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Footer {
    pub(crate) checkpoint: String,
}
