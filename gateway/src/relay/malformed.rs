//! What becomes of a message from the client that cannot be passed on.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Call, Method};
use zkmcp_gate::{Attempt, Decision, Failure};

use super::{
    old_server,
    outlet::{Arrival, Outgoing},
    questions::Questions,
    route::Route,
};
use crate::{
    screen::Screen,
    wire::{
        INVALID_REQUEST, METHOD_NOT_FOUND, RefusalForm, Response, explain_undecided,
        from_client::Rejected, id_key,
    },
};

#[derive(Clone)]
pub(super) struct MalformedMessages {
    pub(super) route: Arc<Route>,
    pub(super) screen: Option<Arc<Screen>>,
    pub(super) questions: Arc<Questions>,
}

impl MalformedMessages {
    pub(super) async fn handle(self, rejected: Rejected, arrival: Arrival) {
        let Rejected {
            id,
            method,
            number,
            why,
            ..
        } = &rejected;
        if let (Some(screen), Some(method), METHOD_NOT_FOUND) = (&self.screen, method, *number) {
            screen
                .reporter
                .unknown("client", method, id.is_some())
                .await;
        }
        if method.is_none()
            && let Some(key) = id.as_deref().and_then(id_key)
            && let Some(asker) = self.questions.take(&key)
        {
            asker.answer(&Response::error(
                INVALID_REQUEST,
                &format!("zkMCP dropped the client's answer: {why}"),
            ));
            return tracing::warn!("dropped the client's answer to the server: {why}");
        }
        let response = match method.as_deref().and_then(Method::from_name) {
            Some(guarded) => {
                self.refuse_malformed_call(guarded, &rejected, &arrival)
                    .await
            }
            None if method.is_some() && id.is_none() => {
                return tracing::warn!("dropped a notification from the client: {why}");
            }
            None => RefusalForm::ErrorNumbered(*number)
                .response(explain_undecided(Failure::invalid(why)), None),
        };
        _ = arrival
            .outlet
            .send(Outgoing::answer(
                id.as_deref().unwrap_or("null"),
                &response,
                None,
            ))
            .await;
    }

    /// It is a decision like any other, so it is recorded, with the start of the message for its arguments.
    async fn refuse_malformed_call(
        &self,
        method: Method,
        rejected: &Rejected,
        arrival: &Arrival,
    ) -> Response {
        let arguments = serde_json::value::to_raw_value(&rejected.quoted).unwrap_or_default();
        let call = Call {
            server: self.route.decider.server().into(),
            method,
            name: String::new(),
            arguments,
        };
        let mut attempt = Attempt::new(call, arrival.caller.clone());
        attempt.barred = Some(Failure::invalid(&rejected.why));
        let explanation = match self
            .route
            .decider
            .authorize(attempt, &CancellationToken::new())
            .await
        {
            Decision::Refusal(refusal) => refusal.explain(),
            // What is barred is always refused.
            Decision::Permit(_) | Decision::Question(_) => {
                explain_undecided(Failure::invalid(&rejected.why))
            }
        };
        let form = match rejected.id {
            Some(_) => self.route.refusal_form(method.as_str()),
            None => RefusalForm::ErrorNumbered(rejected.number),
        };
        // Its era may not be known, and a legacy client takes no notice of this.
        old_server::complete(form.response(explanation, None))
    }
}
