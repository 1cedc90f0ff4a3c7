//! The forms that a refusal takes in MCP.

use serde_json::{Map, json};
use zkmcp_facts::{Digest, Shown};
use zkmcp_gate::{Explanation, Failure, Refusal};
use zkmcp_receipt::{Code, RECEIPT_KEY, Receipt};

use super::{
    message::{INVALID_PARAMS, Response},
    object::object_of,
};

/// The key of a refusal's details, in `_meta` or in `error.data`.
pub const ERROR_KEY: &str = "io.zkmcp/authorization-error";

#[derive(Clone, Copy)]
pub(crate) enum RefusalForm {
    ToolResult,
    Error,
    ErrorNumbered(i64),
}

/// Of a message that never became a decision, and so is in the log alone.
pub(crate) fn explain_undecided(failure: Failure) -> Explanation {
    let refusal = Refusal::new(failure, Digest::random());
    tracing::info!(
        "refused a message, as {}: {}",
        refusal.decision,
        Shown(refusal.failure.cause())
    );
    refusal.explain()
}

impl RefusalForm {
    /// `receipt` is that of a call that was permitted and sent, and got no answer.
    pub(crate) fn response(self, explanation: Explanation, receipt: Option<&Receipt>) -> Response {
        let Explanation {
            code,
            sentence,
            details,
        } = explanation;
        let mut ours = Map::from_iter([(ERROR_KEY.into(), details.into())]);
        if let Some(receipt) = receipt {
            ours.insert(RECEIPT_KEY.into(), json!(receipt));
        }
        let number = match self {
            Self::ToolResult => {
                let content = json!([{ "type": "text", "text": sentence }]);
                let result = [
                    ("content", content),
                    ("isError", true.into()),
                    ("_meta", ours.into()),
                ];
                return Response::Result(object_of(result));
            }
            Self::ErrorNumbered(number) => number,
            Self::Error if code == Code::InvalidRequest => INVALID_PARAMS,
            // Outside the range that JSON-RPC reserves, and MCP with it.
            Self::Error => -31_000 - i64::from(code.status()),
        };
        Response::error_with(number, &sentence, ours.into())
    }
}
