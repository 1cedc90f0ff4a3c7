//! The tool through which an agent reads its own decisions.

use serde::Deserialize;
use serde_json::json;
use zkmcp_facts::{Call, Method};
use zkmcp_gate::Failure;
use zkmcp_receipt::Outcome;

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
    let decisions = services.gate.decisions(agent, query.outcome, last).await?;
    let decisions = json!({ "decisions": decisions });
    let content = json!([{ "type": "text", "text": decisions.to_string() }]);
    Ok(object_of([
        ("content", content),
        ("structuredContent", decisions),
    ]))
}
