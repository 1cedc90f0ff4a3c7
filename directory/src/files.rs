//! Reading files within a limit, and writing them durably.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use zeroize::Zeroizing;
use zkmcp_gate::read_text;
use zkmcp_proto::Token;
use zkmcp_receipt::{Card, MAX_CARD_BYTES};

use crate::error::{At, OperatorError};

/// The limit on each TOML file and key.
pub const MAX_SMALL_FILE: u64 = 4 << 20;

/// Waits for a lock across processes, on a file in a private folder.
pub fn lock(path: &Path) -> Result<fs::File, OperatorError> {
    if let Some(folder) = path.parent() {
        make_private_folder(folder).at(path)?;
    }
    let file = options(Readers::Owner)
        .write(true)
        .create(true)
        .open(path)
        .at(path)?;
    file.lock().at(path)?;
    Ok(file)
}

pub fn read(path: &Path, limit: u64) -> Result<String, OperatorError> {
    read_text(path, limit).at(path)
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, OperatorError> {
    zkmcp_gate::read_bytes(path, limit).at(path)
}

/// The text of a file that need not exist.
pub fn read_optional(path: &Path, limit: u64) -> Result<Option<String>, OperatorError> {
    match read_text(path, limit) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        text => text.map(Some).at(path),
    }
}

pub fn read_token(path: &Path) -> Result<Token, OperatorError> {
    Token::new(&Zeroizing::new(read(path, MAX_SMALL_FILE)?))
        .ok_or("a token is 32 to 512 visible ASCII characters")
        .at(path)
}

pub fn read_card(path: &Path) -> Result<Card, OperatorError> {
    Card::parse(&read(path, MAX_CARD_BYTES)?).at(path)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// Mode 600.
    Owner,
    Anyone,
}

#[cfg_attr(
    not(unix),
    expect(unused_mut, unused_variables, reason = "only Unix has modes")
)]
pub fn options(readers: Readers) -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if readers == Readers::Owner {
            0o600
        } else {
            0o644
        },
    );
    options
}

fn make_private_folder(path: &Path) -> io::Result<()> {
    if let Some(above) = path.parent() {
        fs::create_dir_all(above)?;
    }
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// Replaces a file in one step, and durably: a reader finds the old bytes or the new.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>, readers: Readers) -> Result<(), OperatorError> {
    write_with(path, bytes.as_ref(), readers, None)
}

pub fn write_json(
    path: &Path,
    value: &impl serde::Serialize,
    readers: Readers,
) -> Result<(), OperatorError> {
    write(
        path,
        serde_json::to_string_pretty(value).at(path)? + "\n",
        readers,
    )
}

/// As [`write`], for another program's file, which keeps its permissions, and stays where a link to it points.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<(), OperatorError> {
    let target = path.canonicalize().at(path)?;
    let permissions = path.metadata().at(path)?.permissions();
    write_with(&target, bytes, Readers::Owner, Some(permissions))
}

fn write_with(
    path: &Path,
    bytes: &[u8],
    readers: Readers,
    permissions: Option<fs::Permissions>,
) -> Result<(), OperatorError> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let replace = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| {
            options(readers).write(true).create_new(true).open(path)
        })?;
        file.write_all(bytes)?;
        if let Some(kept) = permissions {
            file.as_file().set_permissions(kept)?;
        }
        file.as_file().sync_all()?;
        file.persist(path)?;
        if cfg!(unix) {
            fs::File::open(folder)?.sync_all()
        } else {
            Ok(())
        }
    };
    replace().at(path)
}
