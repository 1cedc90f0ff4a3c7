//! MCP's revisions. The legacy ones open with `initialize`; in the modern one each request stands alone.

use serde_json::json;
use zkmcp_facts::Shown;

use super::{
    message::{INVALID_PARAMS, Request, Response, UNSUPPORTED_VERSION},
    object::OwnedObject,
};

pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const NEWEST_LEGACY: &str = "2025-11-25";
pub(crate) const LEGACY: [&str; 4] = [NEWEST_LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"];

pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub(crate) const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub(crate) const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
pub(crate) const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
pub(crate) const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// How we name ourselves where a side has not.
pub(crate) const OURSELVES: &str = concat!(
    r#"{"name":"zkmcp","version":""#,
    env!("CARGO_PKG_VERSION"),
    r#""}"#
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Era {
    Legacy,
    Modern,
}

/// The result of `initialize`, or of `server/discover`.
pub(crate) struct Greeting {
    pub(crate) era: Era,
    pub(crate) result: OwnedObject,
}

/// The error for a modern request that lacks what each must carry, or is of another revision.
pub(crate) fn check_modern(request: &Request) -> Result<(), Response> {
    let has_capabilities = request
        .meta(CAPABILITIES_KEY)
        .is_some_and(|given| given.starts_with('{'));
    match request
        .params()
        .string_at(&["_meta", VERSION_KEY])
        .filter(|_| has_capabilities)
    {
        None => Err(Response::error(
            INVALID_PARAMS,
            &format!("`_meta` needs {VERSION_KEY} and {CAPABILITIES_KEY}"),
        )),
        Some(version) if version == MODERN => Ok(()),
        Some(version) => Err(Response::error_with(
            UNSUPPORTED_VERSION,
            &format!(
                "revision `{:.40}` is not supported; use {MODERN}, or `initialize`",
                Shown(&version)
            ),
            json!({ "supported": [MODERN], "requested": version }),
        )),
    }
}
