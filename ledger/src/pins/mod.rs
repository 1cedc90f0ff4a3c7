//! Each server's tools as they were first seen or last accepted, and the changes that wait for a person.

mod changes;
mod pin;
mod sight;

pub use changes::{Change, ServerPins};
pub(crate) use changes::{accept, list};
pub use pin::{Audience, Definition, Status};
pub(crate) use sight::sight;
pub use sight::{Sighted, Sighting};
