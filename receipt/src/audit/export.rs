//! An export is a header, every entry, and a checkpoint over them all.

use serde::Deserialize;

use crate::{fault::Fault, versioned::Versioned};

const FORMAT: &str = "zkmcp-ledger";

pub fn export_header() -> String {
    serde_json::json!({ "format": FORMAT, "version": 1 }).to_string()
}

pub fn export_footer(checkpoint: &str) -> String {
    serde_json::json!({ "checkpoint": checkpoint }).to_string()
}

pub(super) fn check_header(text: &str) -> Result<(), Fault> {
    let no_header =
        || Fault::Ledger("the file does not start with the header of a ledger export".into());
    let stored = Versioned::read("ledger export", text).map_err(|_| no_header())?;
    let header: Header = match stored.version {
        1 => stored.parse().map_err(|_| no_header())?,
        _ => return Err(stored.unknown()),
    };
    if header.format == FORMAT {
        Ok(())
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
pub(super) struct Footer {
    pub(super) checkpoint: String,
}
