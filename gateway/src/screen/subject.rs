//! What a message from a server is about.

use zkmcp_facts::{Method, Shown};

use crate::wire::Request;

/// What a message is, or is the answer to.
#[derive(Clone)]
pub(crate) struct MessageSubject {
    method: String,
    /// With the name that was called, if there is one.
    pub(super) words: String,
    pub(super) is_answer: bool,
}

impl MessageSubject {
    pub(crate) fn answer_to(request: &Request) -> Self {
        let params = Method::from_name(request.method()).map(|_| request.params());
        let name = params.and_then(|params| params.string("name").or_else(|| params.string("uri")));
        Self::answer(request.method(), name.as_deref())
    }

    pub(super) fn answer(method: &str, name: Option<&str>) -> Self {
        let name = name
            .map(|name| format!(" {:.120}", Shown(name)))
            .unwrap_or_default();
        Self {
            method: method.into(),
            words: format!("{method}{name}"),
            is_answer: true,
        }
    }

    pub(super) fn unasked(method: &str) -> Self {
        Self {
            method: method.into(),
            words: method.into(),
            is_answer: false,
        }
    }

    pub(crate) fn method(&self) -> &str {
        &self.method
    }
}
