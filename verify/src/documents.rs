//! Reading the files that are verified.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use indicatif::ProgressBar;
use zkmcp_receipt::{Documents, UnverifiedCheckpoint};

use crate::{
    error::{At, VerifyError},
    terminal::progress,
};

const MAX_CHECKPOINT_BYTES: u64 = 4 << 20;

/// A file's JSON objects, with a bar that follows the reading.
pub struct DocumentFile {
    pub documents: Documents<'static>,
    pub(super) bar: ProgressBar,
}

pub fn open(path: &Path, doing: &'static str) -> Result<DocumentFile, VerifyError> {
    let mut length = None;
    let reader: Box<dyn Read> = if path == Path::new("-") {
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

/// The text of a file of at most `limit` bytes, less a byte order mark.
pub(super) fn read_text(path: &Path, limit: u64) -> Result<String, VerifyError> {
    let mut bytes = Vec::new();
    let file = File::open(path).at(path)?;
    file.take(limit + 1).read_to_end(&mut bytes).at(path)?;
    if bytes.len() as u64 > limit {
        let size = match limit >> 20 {
            0 => format!("{} KiB", limit >> 10),
            mebibytes => format!("{mebibytes} MiB"),
        };
        return Err(format!("it is larger than the limit of {size}")).at(path);
    }
    let text = str::from_utf8(&bytes)
        .map_err(|_| "it is not UTF-8; save it as UTF-8")
        .at(path)?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).into())
}

pub fn read_checkpoint(path: &Path) -> Result<UnverifiedCheckpoint, VerifyError> {
    UnverifiedCheckpoint::parse(&read_text(path, MAX_CHECKPOINT_BYTES)?).at(path)
}
