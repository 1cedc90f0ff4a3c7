//! A permitted call, from when it is sent until it is settled.

use serde_json::{Value, json};
use zkmcp_facts::{Digest, Shown};
use zkmcp_gate::{Failure, Permit, Refusal};
use zkmcp_receipt::{Answer, Code, RECEIPT_KEY, Receipt, ResultSalt};

use super::{job::Job, tasks::Provenance};
use crate::{
    decider::Decider,
    wire::{Response, WARNING_KEY},
};

/// Its call is settled when it is dropped, so no path can forget to. It does not hold the call's arguments.
pub(super) struct Flight {
    decider: Decider,
    pub(super) decision: Digest,
    pub(super) provenance: Provenance,
    receipt: Option<Box<Receipt>>,
    answer: Answer,
    result_salt: Option<ResultSalt>,
    /// The salted hash of what the server answered.
    result: Option<Digest>,
}

impl Flight {
    pub(super) fn new(decider: &Decider, permit: &Permit) -> Self {
        let mut stamps = Vec::new();
        if let Some(receipt) = permit.receipt() {
            stamps.push((RECEIPT_KEY, json!(receipt).to_string()));
        }
        if let Some(warning) = permit.warning() {
            stamps.push((
                WARNING_KEY,
                Value::from(warning.explain().details).to_string(),
            ));
        }
        Self {
            decider: decider.clone(),
            decision: permit.decision(),
            provenance: Provenance {
                stamps,
                is_untrusted: permit.is_untrusted(),
            },
            receipt: permit.receipt().cloned().map(Box::new),
            answer: Answer::Cancelled,
            result_salt: decider.result_salt(permit),
            result: None,
        }
    }

    pub(super) fn answered(mut self, response: &Response) {
        let has_failed = response
            .result()
            .is_none_or(|result| result.get("isError") == Some("true"));
        self.answer = if has_failed {
            Answer::Error
        } else {
            Answer::Result
        };
        let (Response::Result(object) | Response::Error(object)) = response;
        self.result = self
            .result_salt
            .as_ref()
            .map(|salt| salt.commit(object.text()));
    }

    /// What the client is told. The call is spent, so its receipt goes with the bad news.
    pub(super) fn unanswered(mut self, job: &Job, failure: Failure) -> Response {
        self.answer = match failure.code {
            Code::Withheld => Answer::Withheld,
            Code::Cancelled => Answer::Cancelled,
            _ => {
                tracing::warn!(
                    "decision {} got no answer: {}",
                    self.decision,
                    Shown(failure.cause())
                );
                Answer::Lost
            }
        };
        job.explain(
            Refusal::new(failure, self.decision).explain(),
            self.receipt.as_deref(),
        )
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        self.decider.settle(self.decision, self.answer, self.result);
    }
}
