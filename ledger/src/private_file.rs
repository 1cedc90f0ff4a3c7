//! Files that only their owner reads.

use std::fs::OpenOptions;

/// Opens a file for writing, and makes it with mode 600 if need be.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
