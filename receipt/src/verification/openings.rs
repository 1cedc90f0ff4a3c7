//! Reading a file of openings.

use std::{io, path::Path};

use super::findings::Findings;
use crate::{documents::Document, opening::Opening};

/// `path` is the file's name in a fault.
pub fn read_openings(
    documents: impl Iterator<Item = io::Result<Document>>,
    path: &Path,
    findings: &mut Findings,
) -> io::Result<Vec<Opening>> {
    let mut openings = Vec::new();
    for document in documents {
        let Document { line, json } = document?;
        match Opening::parse(json.get()) {
            Ok(opening) => openings.push(opening),
            Err(fault) => findings
                .opening_faults
                .push(format!("{}, line {line}: {fault}", path.display())),
        }
    }
    Ok(openings)
}
