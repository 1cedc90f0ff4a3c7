//! The client's roots. A server whose facts have a `base` is given none, which would move that base.
//!
//! A legacy server may ask for them outside any call, where a modern client takes no request. Without an answer it
//! would serve more than the client means it to, so its question is kept: for `initialize`, if the client falls
//! back to that, and otherwise for the client's next call.

use std::time::Duration;

use tokio::time::Instant;

use super::{Connection, Outgoing, old_server};
use crate::{
    refusal::Failure,
    upstream::Question,
    wire::{
        METHOD_NOT_FOUND, Object, Request, Response, from_client::Asked, revision::CAPABILITIES_KEY,
        write_object,
    },
};

const WHY: &str = "this server is given no roots, because its facts have a `base`";

#[derive(Default)]
pub(super) struct Roots {
    pub(super) withheld: bool,
    /// If the facts gain a `base` after this, the calls that use it are refused.
    pub(super) given: bool,
    /// The server's question, and when it came.
    kept: Option<(Question, Instant)>,
    /// An answer that came after the server had stopped waiting, for when it asks again.
    late_answer: Option<Response>,
}

/// A server is taken to wait this long for an answer. The official SDKs wait longer.
const SERVERS_PATIENCE: Duration = Duration::from_secs(5);

impl Connection {
    async fn grant_roots(&self) -> bool {
        let (allowed, mut state) = (self.route.gate.allows_roots().await, self.state());
        state.roots.given |= allowed;
        state.roots.withheld = !allowed;
        allowed
    }

    /// Takes the capability out of a request, and any roots that it brings unasked.
    pub(super) async fn withhold_roots(&self, Asked { request, .. }: &mut Asked) {
        let (params, meta) = (request.params(), request.meta());
        let (old, new, responses) =
            (params.object("capabilities"), meta.object(CAPABILITIES_KEY), params.object("inputResponses"));
        let has_roots = |(_, response): &(&str, &str)| {
            Object::of(response).members().any(|(key, _)| key.eq_ignore_ascii_case("roots"))
        };
        let brings_roots = responses.members().any(|member| has_roots(&member));
        if old.get("roots").or(new.get("roots")).is_none() && !brings_roots || self.grant_roots().await {
            for (screen, (_, response)) in
                responses.members().filter_map(|member| self.screen.as_ref().zip(Some(member)))
            {
                screen.roots_given(&Object::of(response));
            }
            return;
        }
        let mut without = request.clone();
        if old.get("roots").is_some() {
            without = without.with("capabilities", &old.without(&["roots"]));
        }
        if new.get("roots").is_some() {
            without = without.with_meta(CAPABILITIES_KEY, &new.without(&["roots"]));
        }
        if brings_roots {
            without = without.with(
                "inputResponses",
                &write_object(responses.members().filter(|member| !has_roots(member))),
            );
        }
        *request = without;
    }

    /// A server may ask for roots that the client never offered.
    pub(super) async fn unless_roots_are_withheld(&self, question: Question) -> Option<Question> {
        if question.request.method != "roots/list" || self.grant_roots().await {
            return Some(question);
        }
        question.refuse_as(METHOD_NOT_FOUND, WHY);
        None
    }

    /// Deals with a legacy server's question that came outside any call of its modern client.
    pub(super) async fn keep_or_decline(&self, question: Question) {
        let Some(question) = self.unless_roots_are_withheld(question).await else { return };
        let mut state = self.state();
        let has_roots =
            state.capabilities_told.as_ref().is_some_and(|told| Object::of(told).given("roots").is_some());
        if question.request.method != "roots/list" || !has_roots {
            return old_server::decline(question);
        }
        if let Some(answer) = state.roots.late_answer.take() {
            return question.answer(&answer);
        }
        if let Some((older, _)) = state.roots.kept.replace((question, Instant::now())) {
            old_server::decline(older);
        }
    }

    /// The result that asks a modern client for the roots that its server waits for, if it waits.
    pub(super) fn roots_wanted(&self) -> Option<String> {
        let state = self.state();
        let (question, _) =
            state.roots.kept.as_ref().filter(|(kept, _)| !kept.link.closing.is_cancelled())?;
        Some(old_server::input_required(std::slice::from_ref(question)))
    }

    /// Gives the server the roots that a request has come back with.
    pub(super) async fn answer_kept_roots_question(&self, request: &Request) {
        let Some((question, asked)) = self.state().roots.kept.take() else { return };
        let Some(answer) = old_server::answer_in(request, &question) else {
            self.state().roots.kept = Some((question, asked));
            return;
        };
        let link = question.link.clone();
        question.answer(&answer);
        if asked.elapsed() > SERVERS_PATIENCE {
            self.state().roots.late_answer = Some(answer);
            link.tell(Request { method: "notifications/roots/list_changed", params: None }.write(None)).await;
            // It has asked again, and been answered, by the time that it answers this.
            _ = tokio::time::timeout(SERVERS_PATIENCE, link.ask(Request::new("ping", "{}"), None).answer())
                .await;
        }
    }

    /// For a client that has fallen back to `initialize`, and so takes requests.
    pub(super) async fn pass_on_kept_roots_question(&self) {
        let Some((question, _)) = self.state().roots.kept.take() else { return };
        if let Some(text) = self.for_client(question).await {
            _ = self.general.send(Outgoing::interim(text, None)).await;
        }
    }

    pub(super) async fn check_roots_wanted(&self, input_required: &Object<'_>) -> Result<(), Failure> {
        let is_for_roots =
            |(_, request)| Object::of(request).string("method").as_deref() == Some("roots/list");
        let wanted = input_required.object("inputRequests").members().any(is_for_roots);
        if wanted && !self.grant_roots().await {
            Err(Failure::unanswered(format!("it asks for roots, and {WHY}")))
        } else {
            Ok(())
        }
    }
}
