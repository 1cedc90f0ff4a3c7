//! MCP clients' own files: reading them, and changing them with a person's consent.
//!
//! [`wrap`] puts zkMCP in front of each server of a client, and [`unwrap`] takes it out again.
//! [`ClientFile`] reads a file, and [`weakenings`] says what has been edited in a wrapped entry.
//!
//! This crate must not know the command line, and prints nothing: it tells and asks a [`Frontend`].
//! It is internal to `zkmcp`: its interface is not a public API.

mod apply;
mod document;
mod entry;
mod file;
mod frontend;
mod kind;
mod likeness;
mod plan;
mod request;
mod rewrite;
mod servers;
mod splice;
mod undo;
mod unwrap;
mod weakenings;
mod wrap;

pub use entry::ClientEntry;
pub use file::ClientFile;
pub use frontend::Frontend;
pub use kind::{EntryKind, Invocation, ReadWords, Wrapped};
pub use request::{Consent, Sharing, UnwrapRequest, UnwrapScope, WrapRequest};
pub use servers::Way;
pub use unwrap::unwrap;
pub use weakenings::weakenings;
pub use wrap::wrap;
