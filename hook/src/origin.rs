//! Where a call comes from, for its opening, and what ties a client's later events to it.

use zkmcp_facts::{Digest, Origin};

use crate::{deeds::Deeds, event::Event};

/// A session's id is the client's to choose, and is stored with each call.
const MAX_SESSION_BYTES: usize = 256;

pub(crate) fn origin(event: &Event, mark: Option<Digest>) -> Origin {
    let mut session = event.session();
    session.truncate(session.floor_char_boundary(MAX_SESSION_BYTES));
    Origin {
        client: event.dialect.client.name().into(),
        session,
        user: user(),
        host: zkmcp_gate::host_name(),
        mark,
    }
}

/// It is the same in each event of one call. Without an id that all of them have, it is made of the deeds.
pub(crate) fn mark(event: &Event, deeds: Option<&Deeds>) -> Digest {
    let id = event
        .text("tool_use_id")
        .filter(|_| !event.dialect.repeats_calls());
    let call = id.unwrap_or_else(|| serde_json::to_string(&deeds).unwrap_or_default());
    Digest::labelled(
        "hook call",
        &[
            event.dialect.client.name().as_bytes(),
            event.session().as_bytes(),
            call.as_bytes(),
        ],
    )
}

/// The account that this process runs under.
pub fn user() -> String {
    let name = ["USER", "LOGNAME", "USERNAME"]
        .iter()
        .find_map(|name| std::env::var(name).ok());
    #[cfg(unix)]
    let name = name.or_else(|| Some(format!("uid {}", rustix::process::getuid().as_raw())));
    name.unwrap_or_default()
}
