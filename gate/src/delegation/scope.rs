//! Scopes, and which of them cover a call.

use zkmcp_facts::{Call, Method};

/// How many dots deep a scope can be.
const MAX_DEPTH: usize = 16;
const MAX_BYTES: usize = 256;

pub fn check_scope(scope: &str) -> Result<String, String> {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || b"_-/:".contains(&byte);
    let is_name = scope
        .split('.')
        .all(|part| !part.is_empty() && part.bytes().all(is_letter));
    let fits = scope.len() <= MAX_BYTES && scope.split('.').count() <= MAX_DEPTH;
    if scope == "*" || is_name && fits {
        return Ok(scope.into());
    }
    Err(
        "a scope is `*`, or a tool's name or the start of one up to a dot, as in `resolve` or \
         `resolve.entity`"
            .into(),
    )
}

pub(super) fn scopes_covering(call: &Call) -> Vec<String> {
    let name = match call.method {
        Method::CallTool => call.name.clone(),
        Method::GetPrompt => format!("prompts/{}", call.name),
        Method::ReadResource => "resources/read".into(),
    };
    let starts = name
        .match_indices('.')
        .take(MAX_DEPTH)
        .filter_map(|(dot, _)| name.get(..dot));
    ["*", &name]
        .into_iter()
        .chain(starts)
        .map(str::to_owned)
        .collect()
}
