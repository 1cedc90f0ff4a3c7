//! Requests, notifications and responses, without their ids.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{Object, quoted, write_object};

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

/// The code and the words for a malformed message.
pub(super) fn invalid(why: impl ToString) -> (i64, String) {
    (INVALID_REQUEST, why.to_string())
}

/// A request or a notification. Its method is one from our own list, or one that the configuration allows.
#[derive(Clone)]
pub struct Request {
    pub(super) method: Cow<'static, str>,
    pub(crate) params: Option<String>,
}

impl Request {
    pub(crate) fn new(method: &'static str, params: impl ToString) -> Self {
        Self { method: method.into(), params: Some(params.to_string()) }
    }

    pub(crate) fn bare(method: &'static str) -> Self {
        Self { method: method.into(), params: None }
    }

    pub(crate) fn method(&self) -> &str {
        &self.method
    }

    pub(crate) fn with_params(&self, params: Option<String>) -> Self {
        Self { method: self.method.clone(), params }
    }

    pub(crate) fn params(&self) -> Object<'_> {
        Object::of(self.params.as_deref().unwrap_or("{}"))
    }

    /// In bytes, with what it takes to keep track of it.
    pub(crate) fn size(&self) -> usize {
        self.params.as_ref().map_or(0, String::len) + 4096
    }

    pub(crate) fn meta(&self) -> Object<'_> {
        self.params().object("_meta")
    }

    pub(crate) fn with(&self, key: &str, value: &str) -> Self {
        self.with_params(Some(self.params().with(key, value)))
    }

    pub(crate) fn without(&self, keys: &[&str]) -> Self {
        Self {
            method: self.method.clone(),
            params: self.params.as_ref().map(|_| self.params().without(keys)),
        }
    }

    pub(crate) fn with_meta(&self, key: &str, value: &str) -> Self {
        self.with("_meta", &self.meta().with(key, value))
    }

    pub(crate) fn without_meta(&self, keys: &[&str]) -> Self {
        match self.meta().without(keys) {
            rest if rest == "{}" => self.without(&["_meta"]),
            rest => self.with("_meta", &rest),
        }
    }

    /// With `ours` as the only keys of ours in its `_meta`.
    pub(crate) fn stamped(&self, ours: &[(&str, String)]) -> Result<Self, String> {
        let stamp = |params| Object::parse(params)?.with_our_keys("_meta", ours).map(String::from);
        Ok(Self { method: self.method.clone(), params: self.params.as_deref().map(stamp).transpose()? })
    }

    pub(crate) fn write(&self, id: Option<&str>) -> String {
        let method = quoted(&self.method);
        let members = [
            id.map(|id| ("id", id)),
            Some(("method", &method)),
            self.params.as_deref().map(|p| ("params", p)),
        ];
        write_message(members.into_iter().flatten())
    }
}

/// The text of a response's `result` or `error`, which is an object.
#[derive(Clone)]
pub(crate) enum Response {
    Result(String),
    Error(String),
}

impl Response {
    pub(crate) fn empty() -> Self {
        Self::Result("{}".into())
    }

    pub(crate) fn error(code: i64, message: &str) -> Self {
        Self::Error(json!({ "code": code, "message": message }).to_string())
    }

    pub(crate) fn error_with(code: i64, message: &str, data: &Value) -> Self {
        Self::Error(json!({ "code": code, "message": message, "data": data }).to_string())
    }

    /// The response in a message from either side, less any keys of ours.
    pub(super) fn read(message: &Object) -> Result<Self, String> {
        match (message.given("result"), message.given("error")) {
            (Some(result), None) => Self::Result(result.into()).stamped(&[]),
            (None, Some(error)) => Self::Error(error.into()).stamped(&[]),
            _ => Err("a message needs a `method`, a `result` or an `error`, and only one of them".into()),
        }
    }

    /// With `ours` as the only keys of ours in it.
    pub(crate) fn stamped(&self, ours: &[(&str, String)]) -> Result<Self, String> {
        Ok(match self {
            Self::Result(result) => {
                let result = Object::parse(result)?;
                if result.given("_meta").is_some_and(|meta| !meta.starts_with('{')) {
                    return Err("`_meta` must be an object".into());
                }
                Self::Result(result.with_our_keys("_meta", ours)?.into())
            }
            Self::Error(error) => Self::Error(Object::parse(error)?.with_our_keys("data", ours)?.into()),
        })
    }

    pub(crate) fn result(&self) -> Option<Object<'_>> {
        if let Self::Result(result) = self { Some(Object::of(result)) } else { None }
    }

    /// With its result replaced, if it has one and `change` gives another.
    pub(crate) fn map_result(self, change: impl FnOnce(&Object) -> Option<String>) -> Self {
        self.result().and_then(|result| change(&result)).map_or(self, Self::Result)
    }

    /// A cache that callers share would answer one with what only another may read.
    pub(crate) fn for_one_caller(self) -> Self {
        self.map_result(|result| result.get("cacheScope").map(|_| result.with("cacheScope", "\"private\"")))
    }

    pub(crate) fn error_code(&self) -> Option<i64> {
        let Self::Error(error) = self else { return None };
        Some(Object::of(error).get("code").and_then(|code| code.parse().ok()).unwrap_or(0))
    }

    /// What an error says, for a sentence of ours.
    pub(crate) fn error_message(&self) -> String {
        let (Self::Result(body) | Self::Error(body)) = self;
        format!("{:.600}", zkmcp_facts::Shown(&Object::of(body).string("message").unwrap_or_default()))
    }

    pub(crate) fn write(&self, id: &str) -> String {
        match self {
            Self::Result(result) => write_message([("id", id), ("result", result)]),
            Self::Error(error) => write_message([("id", id), ("error", error)]),
        }
    }
}

fn write_message<'m>(members: impl IntoIterator<Item = (&'m str, &'m str)>) -> String {
    write_object([("jsonrpc", "\"2.0\"")].into_iter().chain(members))
}
