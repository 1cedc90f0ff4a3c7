//! What a client has declared that it can be asked.

use super::{Object, Request};

/// A client that names no mode has forms.
pub(crate) fn elicits(capabilities: &Object, mode: &str) -> bool {
    let modes = capabilities.given("elicitation").map(Object::of);
    modes.is_some_and(|modes| modes.get(mode).is_some() || mode == "form" && modes.get("url").is_none())
}

pub(crate) fn takes(capabilities: &Object, request: &Request) -> bool {
    match request.method().split_once('/') {
        Some(("elicitation", _)) => {
            elicits(capabilities, request.params().string("mode").as_deref().unwrap_or("form"))
        }
        Some(("tasks", _)) | None => false,
        Some((family, _)) => capabilities.get(family).is_some(),
    }
}
