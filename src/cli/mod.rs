//! The flags of the commands for clients' own files.

mod defence;

pub(crate) use defence::*;
