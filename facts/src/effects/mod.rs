//! Effects: a call is judged by what it does, and each thing that it does is a check of its own.
//!
//! A call's arguments are first read as the effects that they name (`named`). The disk then says
//! what those reach through links and folders (`survey`). Last, the many paths of a folder are put
//! in a few checks (`arrange`). The result is a part of the call's context, so an opening has it.

pub(crate) mod actions;
mod agreement;
mod answers;
mod arrange;
mod blame;
pub mod folder;
mod judged;
mod kind;
mod likeness;
mod named;
pub(crate) mod source;
pub(crate) mod survey;
mod told;
mod walk;
mod workspace;

pub use arrange::Opinion;
pub use judged::{Effects, Judged};
pub use kind::EffectKind;
pub use workspace::{WORKSPACE, Workspace};
