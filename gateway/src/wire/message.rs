//! Requests, notifications and responses, without their ids.

use std::borrow::Cow;

use serde_json::{Value, json};
use zkmcp_facts::Shown;
use zkmcp_gate::Failure;

use super::object::{EMPTY, Object, OwnedObject, object_of, quoted, write_object};

pub(crate) const PARSE_ERROR: i64 = -32700;
pub(crate) const INVALID_REQUEST: i64 = -32600;
pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
pub(crate) const INTERNAL_ERROR: i64 = -32603;
pub(crate) const HEADER_MISMATCH: i64 = -32020;
pub(crate) const MISSING_CAPABILITY: i64 = -32021;
pub(crate) const UNSUPPORTED_VERSION: i64 = -32022;
/// The legacy revisions' error that asks for URLs to be opened.
pub(crate) const URLS_REQUIRED: i64 = -32042;

const WANTS_LOGIN_KEY: &str = "io.zkmcp/wants-login";

/// What is wrong with a message.
pub(crate) struct UnfitMessage {
    /// The JSON-RPC error code.
    pub(crate) code: i64,
    pub(crate) why: String,
}

impl UnfitMessage {
    pub(super) fn invalid(why: impl ToString) -> Self {
        Self {
            code: INVALID_REQUEST,
            why: why.to_string(),
        }
    }

    pub(super) fn unknown(method: &str) -> Self {
        Self {
            code: METHOD_NOT_FOUND,
            why: format!("the method `{:.80}` is not known", Shown(method)),
        }
    }
}

/// A request or a notification. Its method is one from our own list, or one that the configuration allows.
#[derive(Clone)]
pub struct Request {
    pub(super) method: Cow<'static, str>,
    pub(crate) params: Option<OwnedObject>,
}

impl Request {
    pub(crate) fn new(method: &'static str, params: OwnedObject) -> Self {
        Self {
            method: method.into(),
            params: Some(params),
        }
    }

    pub(crate) fn bare(method: &'static str) -> Self {
        Self {
            method: method.into(),
            params: None,
        }
    }

    /// From either side, less any keys of ours.
    pub(super) fn read(
        method: Cow<'static, str>,
        params: Option<&Object>,
    ) -> Result<Self, UnfitMessage> {
        let Some(params) = params else {
            return Ok(Self {
                method,
                params: None,
            });
        };
        let params = params
            .with_our_keys("_meta", &[])
            .map_err(UnfitMessage::invalid)?;
        Ok(Self {
            method,
            params: Some(params),
        })
    }

    pub(crate) fn method(&self) -> &str {
        &self.method
    }

    pub(crate) fn params(&self) -> &OwnedObject {
        self.params.as_ref().unwrap_or(&EMPTY)
    }

    /// In bytes, with what it takes to keep track of it.
    pub(crate) fn size(&self) -> usize {
        self.params().text().len() + self.params().index_bytes() + 4096
    }

    /// The value at `key` in its `_meta`.
    pub(crate) fn meta(&self, key: &str) -> Option<&str> {
        self.params().find(&["_meta", key])
    }

    pub(crate) fn with_params(&self, params: OwnedObject) -> Self {
        Self {
            method: self.method.clone(),
            params: Some(params),
        }
    }

    pub(crate) fn without_params(&self) -> Self {
        Self {
            method: self.method.clone(),
            params: None,
        }
    }

    pub(crate) fn with(&self, key: &str, value: &str) -> Self {
        self.with_params(self.params().with(key, value))
    }

    pub(crate) fn without(&self, keys: &[&str]) -> Self {
        Self {
            method: self.method.clone(),
            params: self.params.as_ref().map(|params| params.without(keys)),
        }
    }

    /// A `_meta` that is no object, which only a server can have sent, is left alone.
    pub(crate) fn with_meta(&self, key: &str, value: &str) -> Self {
        match self.params().with_at(&["_meta", key], value) {
            Ok(params) => self.with_params(params),
            Err(_) => self.clone(),
        }
    }

    pub(crate) fn without_meta(&self, keys: &[&str]) -> Self {
        match self.params().object("_meta").map(|meta| meta.without(keys)) {
            Ok(rest) if rest.text() == "{}" => self.without(&["_meta"]),
            Ok(rest) => self.with("_meta", rest.text()),
            Err(_) => self.clone(),
        }
    }

    /// With `ours` as the only keys of ours in its `_meta`.
    pub(crate) fn stamped(&self, ours: &[(&str, String)]) -> Result<Self, String> {
        let Some(params) = &self.params else {
            return Ok(self.clone());
        };
        Ok(self.with_params(params.with_our_keys("_meta", ours)?))
    }

    pub(crate) fn write(&self, id: Option<&str>) -> String {
        let method = quoted(&self.method);
        let members = [
            id.map(|id| ("id", id)),
            Some(("method", &method)),
            self.params.as_ref().map(|params| ("params", params.text())),
        ];
        write_message(members.into_iter().flatten())
    }
}

#[derive(Clone)]
pub(crate) enum Response {
    Result(OwnedObject),
    Error(OwnedObject),
}

impl Response {
    pub(crate) fn empty() -> Self {
        Self::Result(EMPTY.clone())
    }

    pub(crate) fn error(code: i64, message: &str) -> Self {
        Self::Error(object_of([
            ("code", code.into()),
            ("message", message.into()),
        ]))
    }

    pub(crate) fn error_with(code: i64, message: &str, data: Value) -> Self {
        Self::Error(object_of([
            ("code", code.into()),
            ("message", message.into()),
            ("data", data),
        ]))
    }

    /// The response in a message from either side, less any keys of ours.
    pub(crate) fn read(message: &Object) -> Result<Self, String> {
        match (message.given("result"), message.given("error")) {
            (Some(result), None) => Ok(Self::Result(stamped_result(&Object::parse(result)?, &[])?)),
            (None, Some(error)) => Ok(Self::Error(
                Object::parse(error)?.with_our_keys("data", &[])?,
            )),
            _ => Err(
                "a message needs a `method`, a `result` or an `error`, and only one of them".into(),
            ),
        }
    }

    /// With `ours` as the only keys of ours in it.
    pub(crate) fn stamped(&self, ours: &[(&str, String)]) -> Result<Self, String> {
        Ok(match self {
            Self::Result(result) => Self::Result(stamped_result(result, ours)?),
            Self::Error(error) => Self::Error(error.with_our_keys("data", ours)?),
        })
    }

    pub(crate) fn result(&self) -> Option<&OwnedObject> {
        if let Self::Result(result) = self {
            Some(result)
        } else {
            None
        }
    }

    /// With its result replaced, if it has one and `change` gives another.
    pub(crate) fn map_result(
        self,
        change: impl FnOnce(&OwnedObject) -> Option<OwnedObject>,
    ) -> Self {
        self.result().and_then(change).map_or(self, Self::Result)
    }

    /// A cache that callers share would answer one with what only another may read.
    pub(crate) fn for_one_caller(self) -> Self {
        self.map_result(|result| {
            result
                .get("cacheScope")
                .map(|_| result.with("cacheScope", "\"private\""))
        })
    }

    /// For the command that lists a server, and for no agent.
    pub(crate) fn for_operator(failure: &Failure) -> Self {
        let data = json!({ WANTS_LOGIN_KEY: failure.wants_login });
        Self::error_with(INVALID_REQUEST, &failure.told, data)
    }

    /// Whether this message is such an error, about a login. [`Self::read`] takes the key out, so no
    /// server's own error has it.
    pub(crate) fn wants_login(message: &Object) -> bool {
        message.find(&["error", "data", WANTS_LOGIN_KEY]) == Some("true")
    }

    pub(crate) fn error_code(&self) -> Option<i64> {
        let Self::Error(error) = self else {
            return None;
        };
        Some(
            error
                .get("code")
                .and_then(|code| code.parse().ok())
                .unwrap_or(0),
        )
    }

    /// What an error says, for a sentence of ours.
    pub(crate) fn error_message(&self) -> String {
        let (Self::Result(body) | Self::Error(body)) = self;
        format!(
            "{:.600}",
            Shown(&body.string("message").unwrap_or_default())
        )
    }

    pub(crate) fn write(&self, id: &str) -> String {
        match self {
            Self::Result(result) => write_message([("id", id), ("result", result.text())]),
            Self::Error(error) => write_message([("id", id), ("error", error.text())]),
        }
    }
}

/// With `ours` as the only keys of ours in its `_meta`.
pub(crate) fn stamped_result(
    result: &Object,
    ours: &[(&str, String)],
) -> Result<OwnedObject, String> {
    if result
        .given("_meta")
        .is_some_and(|meta| !meta.starts_with('{'))
    {
        return Err("`_meta` must be an object".into());
    }
    result.with_our_keys("_meta", ours)
}

fn write_message<'m>(members: impl IntoIterator<Item = (&'m str, &'m str)>) -> String {
    write_object([("jsonrpc", "\"2.0\"")].into_iter().chain(members)).into_text()
}
