//! Reading the files that are verified.

use std::{fs::File, io, path::Path};

use indicatif::ProgressBar;
use zkmcp_directory::{
    At, OperatorError,
    files::{self, MAX_SMALL_FILE},
};
use zkmcp_receipt::{Documents, UnverifiedCheckpoint};

use crate::terminal::output::progress;

/// A file's JSON objects, with a bar that follows the reading.
pub(crate) struct DocumentFile {
    pub(crate) documents: Documents<'static>,
    pub(super) bar: ProgressBar,
}

pub(crate) fn open(path: &Path, doing: &'static str) -> Result<DocumentFile, OperatorError> {
    let mut length = None;
    let reader: Box<dyn io::Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let file = File::open(path).at(path)?;
        length = file
            .metadata()
            .ok()
            .filter(|about| about.is_file())
            .map(|about| about.len());
        Box::new(file)
    };
    let bar = progress(doing, length);
    Ok(DocumentFile {
        documents: Documents::new(bar.wrap_read(reader)).at(path)?,
        bar,
    })
}

pub(super) fn read_text(path: &Path, limit: u64) -> Result<String, OperatorError> {
    files::read(path, limit)
}

pub(crate) fn read_checkpoint(path: &Path) -> Result<UnverifiedCheckpoint, OperatorError> {
    UnverifiedCheckpoint::parse(&read_text(path, MAX_SMALL_FILE)?).at(path)
}
