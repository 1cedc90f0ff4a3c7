//! What a client has declared that it can be asked. A declaration that cannot be read declares nothing.

use super::{
    message::Request,
    object::{Object, find_in},
};

/// A client that names no mode has forms.
pub(crate) fn elicits(capabilities: &str, mode: &str) -> bool {
    let Some(Ok(modes)) = find_in(capabilities, &["elicitation"]).map(Object::parse) else {
        return false;
    };
    modes.get(mode).is_some() || mode == "form" && modes.get("url").is_none()
}

pub(crate) fn takes(capabilities: Option<&str>, request: &Request) -> bool {
    let Some(capabilities) = capabilities else {
        return false;
    };
    match request.method().split_once('/') {
        Some(("elicitation", _)) => elicits(
            capabilities,
            request.params().string("mode").as_deref().unwrap_or("form"),
        ),
        Some(("tasks", _)) | None => false,
        Some((family, _)) => find_in(capabilities, &[family]).is_some(),
    }
}
