//! Reading small files, and noticing that they have changed.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let size = if limit >= 1 << 20 {
            format!("{} MiB", limit >> 20)
        } else {
            format!("{} KiB", limit >> 10)
        };
        return Err(io::Error::other(format!(
            "it is larger than the limit of {size}"
        )));
    }
    Ok(bytes)
}

/// The UTF-8 text of a file of at most `limit` bytes, less a byte order mark.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let text = String::from_utf8(read_bytes(path, limit)?)
        .map_err(|_| io::Error::other("it is not UTF-8; save it as UTF-8"))?;
    Ok(text
        .strip_prefix('\u{feff}')
        .map(str::to_owned)
        .unwrap_or(text))
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    NotTaken,
    Missing,
    File {
        bytes: u64,
        modified: Option<SystemTime>,
        created: Option<SystemTime>,
    },
}

/// A file, and how it looked when it was last dealt with.
pub struct Watched {
    path: PathBuf,
    seen: Look,
}

impl Watched {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            seen: Look::NotTaken,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// True the first time, and after each change.
    pub fn changed(&mut self) -> bool {
        let now = fs::metadata(&self.path).map_or(Look::Missing, |file| Look::File {
            bytes: file.len(),
            modified: file.modified().ok(),
            created: file.created().ok(),
        });
        std::mem::replace(&mut self.seen, now) != now
    }

    /// Makes the next look count as a change.
    pub fn forget(&mut self) {
        self.seen = Look::NotTaken;
    }
}
