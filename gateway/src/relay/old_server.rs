//! A modern client with a legacy server. These put each one's messages in the other's words, and turn the server's
//! requests into results that ask for input.

use serde_json::json;
use zkmcp_facts::Digest;

use crate::{
    upstream::ServerRequest,
    wire::{
        INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, Object, OwnedObject, Request, Response,
        URLS_REQUIRED, elements, id_key, quoted,
        revision::{
            CAPABILITIES_KEY, CLIENT_KEY, Greeting, LOG_LEVEL_KEY, MODERN, NEWEST_LEGACY,
            OURSELVES, SERVER_KEY, SUBSCRIPTION_KEY, TASKS_EXTENSION, VERSION_KEY,
        },
        stamped_result, string_in, write_object,
    },
};

const RESOURCE_NOT_FOUND: i64 = -32002;
const LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];

/// The two eras' tasks differ too much for one to stand in for the other.
/// What cannot be read is left as it is, for its reader to refuse.
pub(super) fn without_tasks(capabilities: Option<&str>) -> String {
    let text = capabilities.unwrap_or("{}");
    let Ok(capabilities) = Object::parse(text) else {
        return text.into();
    };
    let rest = capabilities.without(&["tasks"]);
    match capabilities.object("extensions") {
        Ok(extensions) if extensions.get(TASKS_EXTENSION).is_some() => rest
            .with("extensions", extensions.without(&[TASKS_EXTENSION]).text())
            .into_text(),
        _ => rest.into_text(),
    }
}

/// The `initialize` that stands for a modern request's `_meta`.
pub(super) fn hello(request: &Request) -> Request {
    let version = quoted(NEWEST_LEGACY);
    let capabilities = without_tasks(request.meta(CAPABILITIES_KEY));
    let client = request.meta(CLIENT_KEY).unwrap_or(OURSELVES);
    Request::new(
        "initialize",
        write_object([
            ("protocolVersion", &*version),
            ("capabilities", &capabilities),
            ("clientInfo", client),
        ]),
    )
}

pub(super) fn to_legacy(request: &Request) -> Request {
    request
        .without(&["inputResponses", "requestState"])
        .without_meta(&[VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY, LOG_LEVEL_KEY])
}

pub(super) fn complete(response: Response) -> Response {
    response.map_result(|result| Some(result.with("resultType", "\"complete\"")))
}

/// The modern revision forbids that code.
fn listing_urls(error: &Object) -> Response {
    let mut lines = Vec::from_iter(error.string("message"));
    for wanted in error
        .find(&["data", "elicitations"])
        .and_then(elements)
        .into_iter()
        .flatten()
    {
        lines.extend(string_in(wanted, &["message"]));
        lines.extend(string_in(wanted, &["url"]));
    }
    Response::error(INTERNAL_ERROR, &lines.join("\n"))
}

pub(super) fn to_modern(method: &str, response: Response, greeting: &Greeting) -> Response {
    match (&response, response.error_code()) {
        (Response::Error(error), Some(RESOURCE_NOT_FOUND)) => {
            return Response::Error(error.with("code", &INVALID_PARAMS.to_string()));
        }
        (Response::Error(error), Some(URLS_REQUIRED)) => return listing_urls(error),
        _ => {}
    }
    let server = greeting.result.given("serverInfo");
    let response = complete(response)
        .map_result(|result| result.with_at(&["_meta", SERVER_KEY], server?).ok());
    // A legacy server makes no promise about how long an answer holds, or for whom.
    let is_cacheable =
        method.ends_with("/list") || matches!(method, "resources/read" | "server/discover");
    response.map_result(|result| {
        is_cacheable.then(|| result.with("ttlMs", "0").with("cacheScope", "\"private\""))
    })
}

/// A modern client gets a log message only if its request asks for that level.
pub(super) fn is_wanted(log: &Request, request: &Request) -> bool {
    let rank = |level: Option<String>| {
        LEVELS
            .iter()
            .position(|known| Some(*known) == level.as_deref())
    };
    rank(request.params().string_at(&["_meta", LOG_LEVEL_KEY]))
        .is_some_and(|least| rank(log.params().string("level")).is_none_or(|level| level >= least))
}

/// For a request that no call of the client's can carry.
pub(super) fn decline(question: ServerRequest) {
    match question.request.method() {
        "ping" => question.answer(&Response::empty()),
        _ => question.refuse_as(
            METHOD_NOT_FOUND,
            "this client takes requests only during a call, and only those that it has declared",
        ),
    }
}

/// The id is the server's own text, which no scan has read.
fn key_of(question: &ServerRequest) -> String {
    let id = id_key(&question.id).unwrap_or_default();
    format!(
        "request-{:.18}",
        Digest::labelled("request", &[id.as_bytes()]).to_string()
    )
}

pub(super) fn input_required(open: &[ServerRequest]) -> OwnedObject {
    let request = |question: &ServerRequest| {
        let method = quoted(question.request.method());
        let params = question.request.params().text();
        (
            key_of(question),
            write_object([("method", &*method), ("params", params)]),
        )
    };
    let requests: Vec<_> = open.iter().map(request).collect();
    let requests = write_object(
        requests
            .iter()
            .map(|(key, request)| (key.as_str(), request.text())),
    );
    write_object([
        ("resultType", "\"input_required\""),
        ("inputRequests", requests.text()),
    ])
}

/// Gives the server the answers in a request, and returns the questions that it leaves open.
pub(super) fn answer_requests(open: Vec<ServerRequest>, request: &Request) -> Vec<ServerRequest> {
    let mut unanswered = Vec::new();
    for question in open {
        match answer_in(request, &question) {
            Some(answer) => question.answer(&answer),
            None => unanswered.push(question),
        }
    }
    unanswered
}

pub(super) fn answer_in(request: &Request, question: &ServerRequest) -> Option<Response> {
    let result = request
        .params()
        .find(&["inputResponses", &key_of(question)])?;
    stamped_result(&Object::parse(result).ok()?, &[])
        .ok()
        .map(Response::Result)
}

pub(super) fn end_of_listen(response: Response, id: &str) -> Response {
    complete(response).map_result(|result| result.with_at(&["_meta", SUBSCRIPTION_KEY], id).ok())
}

/// The answer to `server/discover`, from the server's to `initialize`.
pub(super) fn discovered(greeting: &Greeting) -> Response {
    let welcome = &greeting.result;
    let versions = json!([MODERN]).to_string();
    let capabilities = without_tasks(welcome.given("capabilities"));
    let mut members = vec![
        ("supportedVersions", versions.as_str()),
        ("capabilities", &capabilities),
    ];
    members.extend(
        welcome
            .given("instructions")
            .map(|text| ("instructions", text)),
    );
    to_modern(
        "server/discover",
        Response::Result(write_object(members)),
        greeting,
    )
}
