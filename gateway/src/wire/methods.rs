//! The methods of MCP, and the parameters that each defines. Any other could be a way to run a tool
//! that we do not know to guard.

use std::borrow::Cow;

use super::revision::Era;

/// A method, and its parameters beside `_meta`.
pub(super) type Known = (&'static str, &'static [&'static str]);

/// Further methods that the configuration lets pass.
pub(crate) type Allowed<'a> = &'a [String];

pub(crate) const ELICIT: &str = "elicitation/create";

const PAGED: &[&str] = &["cursor"];
const TASK: &[&str] = &["taskId"];

const REQUESTS: [Known; 7] = [
    ("tools/list", PAGED),
    ("prompts/list", PAGED),
    ("resources/list", PAGED),
    ("resources/templates/list", PAGED),
    ("tasks/get", TASK),
    ("tasks/cancel", TASK),
    ("completion/complete", &["ref", "argument", "context"]),
];

const LEGACY_REQUESTS: [Known; 10] = [
    (
        "initialize",
        &["protocolVersion", "capabilities", "clientInfo"],
    ),
    ("ping", &[]),
    ("tools/call", &["name", "arguments", "task"]),
    ("prompts/get", &["name", "arguments"]),
    ("resources/read", &["uri"]),
    ("resources/subscribe", &["uri"]),
    ("resources/unsubscribe", &["uri"]),
    ("tasks/list", PAGED),
    ("tasks/result", TASK),
    ("logging/setLevel", &["level"]),
];

const MODERN_REQUESTS: [Known; 6] = [
    ("server/discover", &[]),
    (
        "tools/call",
        &["name", "arguments", "inputResponses", "requestState"],
    ),
    (
        "prompts/get",
        &["name", "arguments", "inputResponses", "requestState"],
    ),
    ("resources/read", &["uri", "inputResponses", "requestState"]),
    ("subscriptions/listen", &["notifications"]),
    ("tasks/update", &["taskId", "inputResponses"]),
];

const CLIENT_NOTIFICATIONS: [Known; 5] = [
    ("notifications/initialized", &[]),
    ("notifications/cancelled", &["requestId", "reason"]),
    (
        "notifications/progress",
        &["progressToken", "progress", "total", "message"],
    ),
    ("notifications/roots/list_changed", &[]),
    (
        "notifications/tasks/status",
        &[
            "taskId",
            "status",
            "statusMessage",
            "createdAt",
            "lastUpdatedAt",
            "ttl",
            "pollInterval",
        ],
    ),
];

const SERVER_REQUESTS: [&str; 8] = [
    "ping",
    "roots/list",
    "sampling/createMessage",
    ELICIT,
    "tasks/list",
    "tasks/get",
    "tasks/result",
    "tasks/cancel",
];

const SERVER_NOTIFICATIONS: [&str; 11] = [
    "notifications/cancelled",
    "notifications/progress",
    "notifications/message",
    "notifications/tools/list_changed",
    "notifications/prompts/list_changed",
    "notifications/resources/list_changed",
    "notifications/resources/updated",
    "notifications/tasks",
    "notifications/tasks/status",
    "notifications/elicitation/complete",
    "notifications/subscriptions/acknowledged",
];

pub(super) fn client_request(method: &str, era: Era) -> Option<Known> {
    let own: &[Known] = if era == Era::Modern {
        &MODERN_REQUESTS
    } else {
        &LEGACY_REQUESTS
    };
    own.iter()
        .chain(&REQUESTS)
        .find(|(name, _)| *name == method)
        .copied()
}

pub(super) fn client_notification(method: &str) -> Option<Known> {
    CLIENT_NOTIFICATIONS
        .into_iter()
        .find(|(name, _)| *name == method)
}

pub(super) fn of_server(
    method: &str,
    is_request: bool,
    allowed: Allowed,
) -> Option<Cow<'static, str>> {
    let known: &[&str] = if is_request {
        &SERVER_REQUESTS
    } else {
        &SERVER_NOTIFICATIONS
    };
    match known.iter().find(|name| **name == method) {
        Some(name) => Some(Cow::Borrowed(name)),
        None => allowed
            .iter()
            .find(|name| *name == method)
            .cloned()
            .map(Cow::Owned),
    }
}

/// In any letter case, and from either side. No configuration may let one of these pass unread.
pub fn is_known_method(method: &str) -> bool {
    let of_client = REQUESTS
        .iter()
        .chain(&LEGACY_REQUESTS)
        .chain(&MODERN_REQUESTS)
        .chain(&CLIENT_NOTIFICATIONS);
    let mut all = of_client
        .map(|(name, _)| name)
        .chain(&SERVER_REQUESTS)
        .chain(&SERVER_NOTIFICATIONS);
    all.any(|name| name.eq_ignore_ascii_case(method))
}
