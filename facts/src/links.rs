//! Following a path through its links, as a server will.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs, io,
    path::{Component, Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;

use crate::types::path;

/// Linux gives up after this many links too.
const MAX_LINKS: usize = 40;

/// `NAME_MAX` on Linux and macOS.
const MAX_NAME_BYTES: usize = 255;

/// `/proc/self/cwd` is one folder for us, and another for the server. The error is of the kind `Unsupported`.
pub(crate) const OF_A_PROCESS: &str = "a path leads through the folders or open files of a process";

/// Resolves many paths, and the folder of each only once.
#[derive(Default)]
pub(crate) struct Resolver(HashMap<OsString, PathBuf>);

impl Resolver {
    pub(crate) fn resolve(&mut self, path: &Path) -> io::Result<PathBuf> {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return resolve(path);
        };
        resolve_from(self.folder(folder)?, name.as_ref())
    }

    /// The path's last name stays as it is, even if it is a link.
    pub(crate) fn resolve_folder_of(&mut self, path: &Path) -> io::Result<PathBuf> {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return resolve(path);
        };
        Ok(self.folder(folder)?.join(name))
    }

    fn folder(&mut self, folder: &Path) -> io::Result<PathBuf> {
        if let Some(real) = self.0.get(folder.as_os_str()) {
            return Ok(real.clone());
        }
        let real = resolve(folder)?;
        self.0.insert(folder.into(), real.clone());
        Ok(real)
    }
}

/// Follows every link, dangling ones too. What does not exist yet is kept as it is written.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    resolve_from(PathBuf::new(), path)
}

/// `real` is a folder with no link in its path.
fn resolve_from(mut real: PathBuf, path: &Path) -> io::Result<PathBuf> {
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else {
            return Ok(real);
        };
        let mut after = components.as_path().to_owned();
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::RootDir | Component::Prefix(_) => real.push(component),
            Component::Normal(name) => {
                real = entry(&real, name.as_ref())?;
                if real.is_symlink() {
                    if real.starts_with("/proc") && real.components().count() > 3 {
                        return Err(io::Error::new(io::ErrorKind::Unsupported, OF_A_PROCESS));
                    }
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(io::Error::other("its links form a loop"));
                    }
                    after = fs::read_link(&real)?.join(after);
                    real.pop();
                }
            }
        }
        rest = after;
    }
}

/// The entry that a server opens for `name`: the exact one, or else one that differs only in Unicode
/// normal form, which is what macOS and the official filesystem server fall back to.
fn entry(folder: &Path, name: &Path) -> io::Result<PathBuf> {
    let exact = folder.join(name);
    match exact.symlink_metadata().map_err(|error| error.kind()) {
        Ok(_) | Err(io::ErrorKind::NotADirectory) => return Ok(exact),
        Err(io::ErrorKind::NotFound) => {}
        Err(io::ErrorKind::InvalidFilename) => return Err(too_long(&exact, name)),
        Err(kind) => {
            return Err(io::Error::other(format!(
                "its links cannot be followed: {kind}"
            )));
        }
    }
    let name = name.to_string_lossy();
    // These three are the only ASCII characters that another character normalizes to.
    if (name.is_ascii() && !name.contains(['K', ';', '`'])) || !folder.is_dir() {
        return Ok(exact);
    }
    for sibling in fs::read_dir(folder)? {
        let sibling = sibling?;
        if sibling.file_name().to_string_lossy().nfc().eq(name.nfc()) {
            return Ok(sibling.path());
        }
    }
    Ok(exact)
}

/// The system gives one error for a name that is too long and for a whole path that is.
fn too_long(path: &Path, name: &Path) -> io::Error {
    let length = path.as_os_str().len();
    io::Error::other(if length >= path::MAX_BYTES {
        "the path is too long: this system takes at most 4,095 bytes".to_owned()
    } else if name.as_os_str().len() > MAX_NAME_BYTES {
        format!("a name in the path is longer than {MAX_NAME_BYTES} bytes")
    } else {
        format!("the path is too long for this disk, at {length} bytes")
    })
}
