//! The tool through which an agent reads its own decisions.

use serde::Deserialize;
use serde_json::json;
use zkmcp_facts::{Call, Method};
use zkmcp_gate::{Failure, blocking};
use zkmcp_ledger::Filter;
use zkmcp_receipt::{Code, Outcome};

use crate::{
    services::Services,
    wire::{Object, OwnedObject, elements, object_of, string_in},
};

const NAME: &str = "zkmcp_decisions";
const MOST: u32 = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    limit: Option<u32>,
    outcome: Option<Outcome>,
}

pub(crate) fn is_called(call: &Call) -> bool {
    call.method == Method::CallTool && call.name == NAME
}

/// A page of `tools/list`, with this tool on the last page and no other of its name.
pub(crate) fn add_to_list(result: &Object) -> Option<OwnedObject> {
    let is_ours = |tool: &&str| string_in(tool, &["name"]).as_deref() == Some(NAME);
    let tools = elements(result.get("tools")?)?;
    let definition = json!({
        "name": NAME,
        "description": "Lists the latest decisions that the zkMCP gateway made on your own calls: allowed, denied, held for approval, approved or unenforced.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "limit": { "type": "integer", "minimum": 1, "maximum": MOST, "default": 20 },
                "outcome": { "type": "string", "enum": Outcome::ALL },
            },
            "additionalProperties": false,
        },
        "annotations": { "readOnlyHint": true, "openWorldHint": false },
    })
    .to_string();
    let ours = result
        .string("nextCursor")
        .is_none_or(|cursor| cursor.is_empty())
        .then_some(definition.as_str());
    let tools: Vec<_> = tools
        .into_iter()
        .filter(|tool| !is_ours(tool))
        .chain(ours)
        .collect();
    Some(result.with_list("tools", &tools))
}

/// The tool's result. The agent is the connection's own, and no argument can name another.
pub(crate) async fn answer(
    services: &Services,
    agent: &str,
    call: &Call,
) -> Result<OwnedObject, Failure> {
    let query: Query = serde_json::from_str(call.arguments.get())
        .map_err(|error| Failure::invalid(format!("{:.200}", error.to_string())))?;
    let last = Some(query.limit.unwrap_or(20)).filter(|limit| (1..=MOST).contains(limit));
    let last = last.ok_or_else(|| {
        Failure::invalid(format!("argument `limit`: it must be from 1 to {MOST}"))
    })?;
    let history = services.history.clone();
    let agent = agent.to_owned();
    let conceal = services.gate.conceals_approvals();
    blocking(move || {
        let filter = Filter {
            agent: Some(agent),
            outcome: query.outcome,
            last: Some(last),
            conceal,
            ..Filter::default()
        };
        let mut decisions = Vec::new();
        let listed = history.list(&filter, |row| {
            decisions.push(json!({
                "decisionId": row.nullifier, "time": row.time, "outcome": row.outcome, "code": row.code,
                "server": row.server, "method": row.method, "name": row.name,
            }));
        });
        listed.map_err(|error| {
            Failure::new(Code::LedgerUnavailable, "the ledger cannot be read").logging(error)
        })?;
        let decisions = json!({ "decisions": decisions });
        let content = json!([{ "type": "text", "text": decisions.to_string() }]);
        Ok(object_of([("content", content), ("structuredContent", decisions)]))
    })
    .await
}
