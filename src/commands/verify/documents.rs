//! Reading the files that are verified.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use indicatif::ProgressBar;
use zkmcp_directory::{
    At, OperatorError,
    files::{self, MAX_SMALL_FILE},
};
use zkmcp_receipt::{Documents, UnverifiedCheckpoint};

use crate::terminal::output::progress;

/// A file's JSON objects, with a bar that follows the reading.
pub(crate) fn open(
    path: &Path,
    doing: &'static str,
) -> Result<(Documents<Box<dyn BufRead>>, ProgressBar), OperatorError> {
    let file = (path != Path::new("-")).then(|| File::open(path)).transpose().at(path)?;
    let bar = progress(
        doing,
        file.as_ref()
            .and_then(|file| file.metadata().ok())
            .filter(|file| file.is_file())
            .map(|file| file.len()),
    );
    let reader: Box<dyn io::Read> =
        file.map_or_else(|| Box::new(io::stdin()) as Box<dyn io::Read>, |file| Box::new(file));
    let reader: Box<dyn BufRead> = Box::new(BufReader::with_capacity(256 << 10, bar.wrap_read(reader)));
    Ok((Documents::new(reader).at(path)?, bar))
}

pub(crate) fn read_checkpoint(path: &Path) -> Result<UnverifiedCheckpoint, OperatorError> {
    UnverifiedCheckpoint::parse(&files::read(path, MAX_SMALL_FILE)?).at(path)
}
