//! A modern client with a legacy server. We hold the session, and turn the server's requests into
//! results that ask for input.

use std::{collections::BTreeSet, sync::Arc};

use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use zkmcp_facts::Digest;

use super::{Connection, job::Job, reach::check_subscriptions};
use crate::{
    refusal::Failure,
    upstream::{Greeting, Link, Question},
    wire::{
        INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, Object, Request, Response, URLS_REQUIRED,
        capabilities, elements, id_key, quoted,
        revision::{
            CAPABILITIES_KEY, CLIENT_KEY, LOG_LEVEL_KEY, MODERN, NEWEST_LEGACY, OURSELVES, SERVER_KEY,
            SUBSCRIPTION_KEY, TASKS_EXTENSION, VERSION_KEY,
        },
        write_object,
    },
};

const RESOURCE_NOT_FOUND: i64 = -32002;
const LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// The two eras' tasks differ too much for one to stand in for the other.
pub(super) fn without_tasks(capabilities: &Object) -> String {
    let rest = capabilities.without(&["tasks"]);
    match capabilities.object("extensions") {
        extensions if extensions.get(TASKS_EXTENSION).is_some() => {
            Object::of(&rest).with("extensions", &extensions.without(&[TASKS_EXTENSION]))
        }
        _ => rest,
    }
}

/// The `initialize` that stands for a modern request's `_meta`.
pub(super) fn hello(meta: &Object) -> Request {
    let (version, capabilities) = (quoted(NEWEST_LEGACY), without_tasks(&meta.object(CAPABILITIES_KEY)));
    let client = meta.given(CLIENT_KEY).unwrap_or(OURSELVES);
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
    request.without(&["inputResponses", "requestState"]).without_meta(&[
        VERSION_KEY,
        CAPABILITIES_KEY,
        CLIENT_KEY,
        LOG_LEVEL_KEY,
    ])
}

pub(super) fn complete(response: Response) -> Response {
    response.map_result(|result| Some(result.with("resultType", "\"complete\"")))
}

/// The modern revision forbids that code.
fn listing_urls(error: &Object) -> Response {
    let wanted = elements(error.object("data").get("elicitations")).into_iter().map(Object::of);
    let lines = wanted.flat_map(|wanted| ["message", "url"].map(|key| wanted.string(key)));
    let lines: Vec<_> = [error.string("message")].into_iter().chain(lines).flatten().collect();
    Response::error(INTERNAL_ERROR, &lines.join("\n"))
}

pub(super) fn to_modern(method: &str, response: Response, greeting: &Greeting) -> Response {
    match (&response, response.error_code()) {
        (Response::Error(error), Some(RESOURCE_NOT_FOUND)) => {
            return Response::Error(Object::of(error).with("code", &INVALID_PARAMS.to_string()));
        }
        (Response::Error(error), Some(URLS_REQUIRED)) => return listing_urls(&Object::of(error)),
        _ => {}
    }
    let server = Object::of(&greeting.result).given("serverInfo");
    let response = complete(response)
        .map_result(|result| Some(result.with("_meta", &result.object("_meta").with(SERVER_KEY, server?))));
    // A legacy server makes no promise about how long an answer holds, or for whom.
    let is_cacheable = method.ends_with("/list") || matches!(method, "resources/read" | "server/discover");
    response.map_result(|result| {
        is_cacheable.then(|| Object::of(&result.with("ttlMs", "0")).with("cacheScope", "\"private\""))
    })
}

/// A modern client gets a log message only if its request asks for that level.
pub(super) fn is_wanted(log: &Request, meta: &Object) -> bool {
    let rank = |level: Option<String>| LEVELS.iter().position(|known| Some(*known) == level.as_deref());
    rank(meta.string(LOG_LEVEL_KEY))
        .is_some_and(|least| rank(log.params().string("level")).is_none_or(|level| level >= least))
}

/// For a request that no call of the client's can carry.
pub(super) fn decline(question: Question) {
    match question.request.method {
        "ping" => question.answer(&Response::empty()),
        _ => question.refuse_as(
            METHOD_NOT_FOUND,
            "this client takes requests only during a call, and only those that it has declared",
        ),
    }
}

/// The id is the server's own text, which no scan has read.
fn key_of(question: &Question) -> String {
    let id = id_key(&question.id).unwrap_or_default();
    format!("request-{:.18}", Digest::labelled("request", &[id.as_bytes()]).to_string())
}

pub(super) fn input_required(open: &[Question]) -> String {
    let request = |question: &Question| {
        let (method, params) =
            (quoted(question.request.method), question.request.params.as_deref().unwrap_or("{}"));
        (key_of(question), write_object([("method", &*method), ("params", params)]))
    };
    let requests: Vec<_> = open.iter().map(request).collect();
    let requests = write_object(requests.iter().map(|(key, request)| (key.as_str(), request.as_str())));
    write_object([("resultType", "\"input_required\""), ("inputRequests", &requests)])
}

/// Gives the server the answers in a request, and returns the questions that it leaves open.
pub(super) fn answer_questions(open: Vec<Question>, request: &Request) -> Vec<Question> {
    let mut unanswered = Vec::new();
    for question in open {
        match answer_in(request, &question) {
            Some(answer) => question.answer(&answer),
            None => unanswered.push(question),
        }
    }
    unanswered
}

pub(super) fn answer_in(request: &Request, question: &Question) -> Option<Response> {
    let result = request.params().object("inputResponses").given(&key_of(question))?;
    Response::Result(result.into()).stamped(&[]).ok()
}

pub(super) fn end_of_listen(response: Response, id: &str) -> Response {
    complete(response)
        .map_result(|result| Some(result.with("_meta", &result.object("_meta").with(SUBSCRIPTION_KEY, id))))
}

impl Connection {
    /// The question, if this request's client can be asked it.
    pub(super) async fn admit_question(&self, question: Question, request: &Request) -> Option<Question> {
        let question = self.unless_roots_are_withheld(question).await?;
        if capabilities::takes(&request.meta().object(CAPABILITIES_KEY), &question.request) {
            return Some(question);
        }
        decline(question);
        None
    }

    /// The answer to a request that the legacy revisions have no method for.
    pub(super) async fn stand_in_for_old_server(
        &self,
        job: &mut Job,
        link: &Arc<Link>,
    ) -> Result<Option<Response>, Failure> {
        let Some(greeting) = link.greeting() else { return Ok(None) };
        let welcome = Object::of(&greeting.result);
        Ok(Some(match job.method() {
            // This is the server's own answer, and it makes a client of both eras fall back to `initialize`.
            "server/discover" if self.roots_wanted().is_some() => {
                Response::error(METHOD_NOT_FOUND, "this server asks for roots as it starts; use `initialize`")
            }
            "server/discover" => {
                let (versions, capabilities) =
                    (json!([MODERN]).to_string(), without_tasks(&welcome.object("capabilities")));
                let members = [("supportedVersions", &*versions), ("capabilities", &capabilities)];
                let result = write_object(
                    members
                        .into_iter()
                        .chain(welcome.given("instructions").map(|text| ("instructions", text))),
                );
                to_modern(job.method(), Response::Result(result), &greeting)
            }
            "subscriptions/listen" => {
                let (mut subscribed, cancel) = (Vec::new(), job.cancel.token.clone());
                let listening = self.listen_to_old_server(job, link, &welcome, &mut subscribed);
                let ended =
                    self.closed.run_until_cancelled(cancel.run_until_cancelled(listening)).await.flatten();
                self.unsubscribe(link, subscribed);
                ended.transpose()?;
                end_of_listen(Response::empty(), &job.asked.id)
            }
            method if method.starts_with("tasks/") => {
                Response::error(METHOD_NOT_FOUND, "tasks do not cross from one era of MCP to the other")
            }
            _ => return Ok(None),
        }))
    }

    async fn listen_to_old_server(
        &self,
        job: &mut Job,
        link: &Arc<Link>,
        welcome: &Object<'_>,
        subscribed: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let (request, capabilities, mut changes) =
            (job.asked.request.clone(), welcome.object("capabilities"), self.changes.subscribe());
        let filter = request.params().object("notifications");
        job.sent();
        let is_agreed = |list: &&str| {
            filter.get(&format!("{list}ListChanged")) == Some("true")
                && capabilities.object(list).get("listChanged") == Some("true")
        };
        let lists: Vec<_> = ["tools", "prompts", "resources"].into_iter().filter(is_agreed).collect();
        let uris = filter
            .get("resourceSubscriptions")
            .filter(|_| capabilities.object("resources").get("subscribe") == Some("true"));
        let mut watched = Vec::new();
        for uri in
            uris.and_then(|uris| serde_json::from_str::<BTreeSet<String>>(uris).ok()).unwrap_or_default()
        {
            check_subscriptions(self.state().subscribed.len() + 1, &uri)?;
            *self.state().subscribed.entry(uri.clone()).or_default() += 1;
            subscribed.push(uri.clone());
            let answer =
                link.ask(Request::new("resources/subscribe", json!({ "uri": uri })), None).answer().await?;
            watched.extend(answer.result().map(|_| uri));
        }
        let mut agreed: serde_json::Map<_, _> =
            lists.iter().map(|list| (format!("{list}ListChanged"), true.into())).collect();
        agreed
            .extend((!watched.is_empty()).then(|| ("resourceSubscriptions".into(), watched.clone().into())));
        let mut next =
            Request::new("notifications/subscriptions/acknowledged", json!({ "notifications": agreed }));
        loop {
            self.say(job, next.with_meta(SUBSCRIPTION_KEY, &job.asked.id).write(None)).await;
            next = loop {
                let change = match link.closing.run_until_cancelled(changes.recv()).await {
                    Some(Ok(change)) => change,
                    Some(Err(RecvError::Lagged(_))) => {
                        return Err(Failure::overloaded("changes that the client has not read"));
                    }
                    _ => return Err(Failure::unreachable(link.why_closed())),
                };
                // A server may report a change to a part of the resource that was subscribed to.
                let updated = change
                    .params()
                    .string("uri")
                    .is_some_and(|uri| watched.iter().any(|watched| uri.starts_with(watched)));
                if updated
                    || lists.iter().any(|list| change.method == format!("notifications/{list}/list_changed"))
                {
                    break Request::clone(&change);
                }
            };
        }
    }

    fn unsubscribe(&self, link: &Arc<Link>, uris: Vec<String>) {
        let subscribed = &mut self.state().subscribed;
        for uri in uris {
            match subscribed.get_mut(&uri) {
                Some(count @ 2..) => *count -= 1,
                _ => {
                    subscribed.remove(&uri);
                    tokio::spawn(
                        link.ask(Request::new("resources/unsubscribe", json!({ "uri": uri })), None).answer(),
                    );
                }
            }
        }
    }
}
