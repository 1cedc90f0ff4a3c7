//! The client's roots. A server whose facts have a `base` is given none, which would move that base.
//!
//! A legacy server may ask for them outside any call, where a modern client takes no request. Without an answer it
//! would serve more than the client means it to, so its request is kept: for `initialize`, if the client falls back
//! to that, and otherwise for the client's next call.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::{Instant, timeout};
use zkmcp_gate::{Failure, lock};

use super::old_server;
use crate::{
    decider::Decider,
    screen::Screen,
    upstream::{Link, ServerRequest},
    wire::{
        EMPTY, METHOD_NOT_FOUND, Object, OwnMethod, OwnedObject, Request, Response,
        revision::CAPABILITIES_KEY, string_in, write_object,
    },
};

pub(super) const LIST_ROOTS: &str = "roots/list";

const WHY: &str = "this server is given no roots, because its facts have a `base`";

/// A server is taken to wait this long for an answer. The official SDKs wait longer.
const SERVERS_PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Roots {
    decider: Decider,
    screen: Option<Arc<Screen>>,
    state: Mutex<RootsState>,
}

#[derive(Default)]
struct RootsState {
    are_withheld: bool,
    were_given: bool,
    kept: Option<KeptRequest>,
    /// An answer that came after the server had stopped waiting, for when it asks again.
    late_answer: Option<LateAnswer>,
}

struct LateAnswer {
    response: Response,
    came: Instant,
}

struct KeptRequest {
    request: ServerRequest,
    came: Instant,
}

impl Roots {
    pub(super) fn new(decider: Decider, screen: Option<Arc<Screen>>) -> Self {
        Self {
            decider,
            screen,
            state: Mutex::default(),
        }
    }

    pub(super) fn are_withheld(&self) -> bool {
        lock(&self.state).are_withheld
    }

    /// If the facts gain a `base` after this, the calls that use it are refused.
    pub(super) fn were_given(&self) -> bool {
        lock(&self.state).were_given
    }

    async fn grant(&self) -> bool {
        let allowed = self.decider.allows_roots().await;
        let mut state = lock(&self.state);
        state.were_given |= allowed;
        state.are_withheld = !allowed;
        allowed
    }

    /// Of a client's answer to a request, which may hold roots.
    pub(super) fn note(&self, result: &Object) {
        if let Some(screen) = &self.screen {
            screen.reporter.roots_given(result);
        }
    }

    /// Where they are withheld, takes the capability out of a request, and any roots that it brings unasked.
    pub(super) async fn vet(&self, request: &mut Request) {
        let Some(without) = without_roots(request.params()) else {
            return;
        };
        if !self.grant().await {
            *request = request.with_params(without);
            return;
        }
        let Ok(responses) = request.params().object("inputResponses") else {
            return;
        };
        for (_, response) in responses.members() {
            if let Ok(response) = Object::parse(response) {
                self.note(&response);
            }
        }
    }

    /// Refuses a server's request if it is for roots that are withheld. It may ask though the client offered none.
    pub(super) async fn admit(&self, asked: ServerRequest) -> Option<ServerRequest> {
        if asked.request.method() != LIST_ROOTS || self.grant().await {
            return Some(asked);
        }
        asked.refuse_as(METHOD_NOT_FOUND, WHY);
        None
    }

    /// The same, for a modern server's result that asks for input.
    pub(super) async fn admit_input_requests(&self, result: &Object<'_>) -> Result<(), Failure> {
        let requests = result
            .object("inputRequests")
            .map_err(Failure::unanswered)?;
        let may_be_for_roots = |(_, request)| {
            string_in(request, &["method"]).is_none_or(|method| method == LIST_ROOTS)
        };
        if requests.members().any(may_be_for_roots) && !self.grant().await {
            return Err(Failure::unanswered(format!("it asks for roots, and {WHY}")));
        }
        Ok(())
    }

    pub(super) fn keep(&self, request: ServerRequest) {
        let mut state = lock(&self.state);
        if let Some(late) = state.late_answer.take()
            && late.came.elapsed() <= SERVERS_PATIENCE
        {
            return request.answer(&late.response);
        }
        if let Some(older) = state.kept.replace(KeptRequest {
            request,
            came: Instant::now(),
        }) {
            old_server::decline(older.request);
        }
    }

    pub(super) fn take_kept(&self) -> Option<ServerRequest> {
        lock(&self.state).kept.take().map(|kept| kept.request)
    }

    /// The result that asks a modern client for the roots that its server waits for, if it waits.
    pub(super) fn wanted(&self) -> Option<OwnedObject> {
        let state = lock(&self.state);
        let kept = state
            .kept
            .as_ref()
            .filter(|kept| kept.request.is_awaited())?;
        Some(old_server::input_required(std::slice::from_ref(
            &kept.request,
        )))
    }

    /// Gives the server the roots that a modern client's request has come back with.
    pub(super) async fn answer_kept(&self, link: &Link, request: &Request) {
        let Some(kept) = lock(&self.state).kept.take() else {
            return;
        };
        let Some(answer) = old_server::answer_in(request, &kept.request) else {
            lock(&self.state).kept = Some(kept);
            return;
        };
        let is_awaited = kept.request.is_awaited();
        kept.request.answer(&answer);
        if kept.came.elapsed() <= SERVERS_PATIENCE {
            return;
        }
        lock(&self.state).late_answer = Some(LateAnswer {
            response: answer,
            came: Instant::now(),
        });
        if is_awaited {
            link.tell(OwnMethod::RootsChanged.bare()).await;
            // It has asked again by the time that it answers this.
            _ = timeout(
                SERVERS_PATIENCE,
                link.ask(OwnMethod::Ping.with(EMPTY.clone())).answer(),
            )
            .await;
        }
    }
}

/// A request's parameters without the capability and any roots, if they have either.
fn without_roots(params: &Object) -> Option<OwnedObject> {
    let mut changed = None;
    for path in [&["capabilities"][..], &["_meta", CAPABILITIES_KEY]] {
        if let Some(Ok(declared)) = params.find(path).map(Object::parse)
            && declared.get("roots").is_some()
            && let Ok(rest) = changed
                .as_ref()
                .unwrap_or(params)
                .with_at(path, declared.without(&["roots"]).text())
        {
            changed = Some(rest);
        }
    }
    let rest = changed.as_ref().unwrap_or(params);
    match params.object("inputResponses") {
        Ok(responses)
            if !responses
                .members()
                .any(|(_, response)| may_hold_roots(response)) =>
        {
            changed
        }
        Ok(responses) => {
            let others = responses
                .members()
                .filter(|(_, response)| !may_hold_roots(response));
            Some(rest.with("inputResponses", write_object(others).text()))
        }
        Err(_) => Some(rest.without(&["inputResponses"])),
    }
}

fn may_hold_roots(response: &str) -> bool {
    let Ok(response) = Object::parse(response) else {
        return true;
    };
    response
        .members()
        .any(|(key, _)| key.eq_ignore_ascii_case("roots"))
}
