//! What a server sends, before anything else in the gateway reads it. Each message of a link passes here.
//!
//! `messages` has its way. `content` scrubs and scans it, `marks` tells the model what came of that, `requests`
//! deals with what a server asks of the client, and `tools` holds a list of tools against the pins.

mod content;
mod exact;
mod marks;
mod messages;
mod reporter;
mod requests;
mod shapes;
mod structured;
mod subject;
mod tools;

pub(crate) use marks::SCAN_KEY;
pub(crate) use messages::Screen;
pub(crate) use subject::MessageSubject;
pub(crate) use tools::{ScreenedTool, Visibility, definition, on_change, version_in};
