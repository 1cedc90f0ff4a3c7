//! A legacy client with a modern server. These put each one's messages in the other's words.

use super::old_server::without_tasks;
use crate::wire::{
    INTERNAL_ERROR, Object, OwnedObject, Request, Response, quoted,
    revision::{
        CAPABILITIES_KEY, CLIENT_KEY, LEGACY, LOG_LEVEL_KEY, MODERN, NEWEST_LEGACY, OURSELVES,
        SERVER_KEY, VERSION_KEY,
    },
    write_object,
};

/// The `_meta` that each modern request carries, from a legacy client's `initialize`.
pub(super) fn envelope(hello: &Request, log_level: Option<&str>) -> OwnedObject {
    let params = hello.params();
    let version = quoted(MODERN);
    let level = log_level.map(quoted);
    let capabilities = without_tasks(params.given("capabilities"));
    let always = [
        (VERSION_KEY, &*version),
        (CAPABILITIES_KEY, &capabilities),
        (CLIENT_KEY, params.given("clientInfo").unwrap_or(OURSELVES)),
    ];
    write_object(
        always
            .into_iter()
            .chain(level.as_deref().map(|level| (LOG_LEVEL_KEY, level))),
    )
}

/// The answer to `initialize`, from the server's to `server/discover`.
pub(super) fn welcome(hello: &Request, discovered: &Object) -> Response {
    let asked = hello
        .params()
        .string("protocolVersion")
        .filter(|version| LEGACY.contains(&version.as_str()));
    let version = quoted(asked.as_deref().unwrap_or(NEWEST_LEGACY));
    let capabilities = without_tasks(discovered.given("capabilities"));
    let server = discovered.find(&["_meta", SERVER_KEY]).unwrap_or(OURSELVES);
    let members = [
        ("protocolVersion", &*version),
        ("capabilities", &capabilities),
        ("serverInfo", server),
    ];
    Response::Result(write_object(
        members.into_iter().chain(
            discovered
                .given("instructions")
                .map(|text| ("instructions", text)),
        ),
    ))
}

/// Legacy clients refuse structured content, and schemas for it, that are not objects.
pub(super) fn to_legacy(method: &str, response: Response) -> Response {
    // Without its `resultType` it would pass for a finished result.
    let is_strange = |result: &OwnedObject| {
        result.given("resultType").is_some()
            && result.string("resultType").as_deref() != Some("complete")
    };
    if response.result().is_some_and(is_strange) {
        return Response::error(
            INTERNAL_ERROR,
            "the server's result is of a kind that this client's revision of MCP does not have",
        );
    }
    let response = response.map_result(|result| {
        if method == "tools/list" {
            let tools: Vec<_> = result
                .list("tools")
                .ok()?
                .into_iter()
                .filter_map(legacy_tool)
                .collect();
            return Some(result.with_list("tools", &tools));
        }
        let is_object = result.get("structuredContent")?.starts_with('{');
        (!is_object).then(|| result.without(&["structuredContent"]))
    });
    response.map_result(|result| Some(result.without(&["resultType", "ttlMs", "cacheScope"])))
}

/// One that cannot be read is left out.
fn legacy_tool(tool: &str) -> Option<String> {
    let tool = Object::parse(tool).ok()?;
    let fits = tool.string_at(&["outputSchema", "type"]).as_deref() == Some("object");
    Some(
        tool.without(if fits { &[] } else { &["outputSchema"] })
            .into_text(),
    )
}

/// A legacy client's request, with what its `initialize` and `logging/setLevel` have said.
pub(super) fn to_modern(
    request: &Request,
    hello: Option<&Request>,
    log_level: Option<&str>,
) -> Request {
    let no_hello = Request::bare("initialize");
    // A legacy client that has set no level takes what the server sends.
    let envelope = envelope(hello.unwrap_or(&no_hello), log_level.or(Some("debug")));
    let mut modern = request.without(&["task"]);
    for (key, value) in envelope.members() {
        modern = modern.with_meta(key, value);
    }
    modern
}
