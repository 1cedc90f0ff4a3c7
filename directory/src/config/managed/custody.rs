//! Whether only an administrator can change what a path leads to.

use std::{
    io,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub(super) enum CustodyError {
    #[error("{0} does not belong to root; an administrator must run `chown root` on it")]
    #[cfg(unix)]
    Owner(PathBuf),
    #[error("others than root can change {0}; an administrator must run `chmod go-w` on it")]
    #[cfg(unix)]
    Mode(PathBuf),
    #[error("{0} cannot be looked at: {1}")]
    Unseen(PathBuf, io::Error),
    #[error("it is not a plain file")]
    NotAFile,
}

/// The user who is trusted beside root.
#[derive(Clone, Copy)]
pub(super) struct Administrator(pub(super) u32);

impl Administrator {
    pub(super) const ROOT: Self = Self(0);

    pub(super) fn check_file(self, path: &Path) -> Result<(), CustodyError> {
        // This also ends a loop of links, before the walk below could go round it.
        let file = path.metadata().map_err(unseen(path))?;
        if !file.is_file() {
            return Err(CustodyError::NotAFile);
        }
        self.check_way(path)
    }

    /// Whoever can change a folder or a link on the way can put another file at its end.
    #[cfg(unix)]
    fn check_way(self, path: &Path) -> Result<(), CustodyError> {
        use std::os::unix::fs::MetadataExt;

        for step in path.ancestors() {
            // In a container without privileges, `/` seems to belong to nobody.
            let Some(folder) = step.parent() else { break };
            let about = step.symlink_metadata().map_err(unseen(step))?;
            if about.uid() != Self::ROOT.0 && about.uid() != self.0 {
                return Err(CustodyError::Owner(step.into()));
            }
            // In a sticky folder only an entry's owner can replace it.
            let is_sticky = about.is_dir() && about.mode() & 0o1000 != 0;
            if about.is_symlink() {
                let target = step.read_link().map_err(unseen(step))?;
                self.check_way(&folder.join(target))?;
            } else if about.mode() & 0o022 != 0 && !is_sticky {
                return Err(CustodyError::Mode(step.into()));
            }
        }
        Ok(())
    }

    /// The file is under `Program Files`, whose access list lets only administrators write.
    #[cfg(not(unix))]
    fn check_way(self, _: &Path) -> Result<(), CustodyError> {
        Ok(())
    }
}

fn unseen(path: &Path) -> impl FnOnce(io::Error) -> CustodyError {
    move |error| CustodyError::Unseen(path.into(), error)
}
