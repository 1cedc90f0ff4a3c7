//! MCP clients' own files: reading them, and changing them with a person's consent.
//!
//! [`wrap`] puts zkMCP in front of each server of a client, and of its own tools as a hook, and
//! [`unwrap`] takes it out again.
//! [`ClientFile`] reads a file, and [`weakenings`] says what has been edited in a wrapped entry.
//! [`examine_hooks`] says whether a client will run the hook, and [`ClientPlace::judge`] what a write
//! to one of its files would do. [`administrators_files`] makes a client's own managed settings.
//!
//! This crate must not know the command line, and prints nothing: it tells and asks a [`Frontend`].
//! It is internal to `zkmcp`: its interface is not a public API.

mod administered;
mod apply;
mod change;
mod document;
mod entry;
mod file;
mod frontend;
mod hook;
mod joined;
mod kind;
mod likeness;
mod place;
mod plan;
mod program;
mod request;
mod rewrite;
mod servers;
mod splice;
mod undo;
mod unwrap;
mod weakenings;
mod wrap;

pub use administered::administrators_files;
pub use change::FileChange;
pub use entry::ClientEntry;
pub use file::ClientFile;
pub use frontend::Frontend;
pub use hook::{
    examine::{ExaminedHook, HookSource, examine_hooks, unguarded},
    fault::HookFault,
    required::{check_required_hooks, missing_hook},
};
pub use kind::{EntryKind, Invocation, ReadWords, Wrapped};
pub use place::{ClientPlace, client_places};
pub use program::{Program, upgrade_copy};
pub use request::{Consent, Sharing, UnwrapRequest, UnwrapScope, WrapRequest};
pub use servers::Way;
pub use unwrap::unwrap;
pub use weakenings::weakenings;
pub use wrap::wrap;
