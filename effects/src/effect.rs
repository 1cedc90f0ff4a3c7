//! One thing that a command or a statement does.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Read(Place),
    /// Making, changing, removing and moving are all writes.
    Write(Place),
    Run {
        /// A bare name if it is found through `PATH`, and otherwise an absolute path.
        program: String,
        /// As the program gets them, but without a known program's global options.
        arguments: Vec<String>,
    },
    Fetch {
        /// Absolute, with its scheme.
        url: String,
    },
    Sql {
        verb: String,
        /// With its schema. It is a function's name for `call`, and empty if no table is touched.
        table: String,
    },
    Unknown {
        reason: String,
    },
}

impl Effect {
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::Unknown {
            reason: reason.into(),
        }
    }
}

/// A file or a folder, and how much of what is below it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Absolute. It keeps each `..` that the kernel would resolve, since that may follow a link.
    pub path: String,
    pub extent: Extent,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Itself,
    /// Itself, and what is below it now.
    Subtree(Walk),
    /// Itself, and below it a path for each that is below `source`, as after `cp -r` or `mv`.
    CopyOf {
        source: String,
        walk: Walk,
    },
}

/// How a program goes through a folder. The default takes every entry, and enters no link.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Walk {
    pub follows_links: bool,
    /// It leaves out what ripgrep's ignore files name: `.gitignore`, `.ignore` and `.rgignore`.
    pub honours_ignore_files: bool,
    pub skips_hidden: bool,
    /// If there are any, it opens only the files whose names match one of these globs.
    pub only_files: Vec<String>,
    /// It does not open the files whose names match one of these globs.
    pub skipped_files: Vec<String>,
    /// It does not enter the folders whose names match one of these globs.
    pub skipped_folders: Vec<String>,
}

/// A text is past one of the stated limits.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TooLarge(pub String);
