//! A call as the person who approves it reads it. Control and direction characters are written out.

use zkmcp_facts::{Call, Json, Method, Normalizer, Shown};

const MOST_NAMED: usize = 12;

/// Each argument's name and value, whole. A value is JSON, so no text can pass for another argument.
pub fn every_argument(call: &Call) -> Vec<(String, String)> {
    let arguments = Json::parse(call.arguments.get()).unwrap_or(Json::Null);
    arguments
        .members()
        .iter()
        .map(|(name, value)| (plain(name), Shown(&value.canonical()).to_string()))
        .collect()
}

/// As it is if it is one word, and otherwise in quotes.
pub(super) fn plain(name: &str) -> String {
    let is_word =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/:".contains(&byte));
    if is_word { name.into() } else { Shown(&Json::String(name.into()).canonical()).to_string() }
}

/// The arguments that the policy reads come first, so that others cannot push them out of sight.
pub fn sentence(normalizer: Option<&Normalizer>, agent: &str, call: &Call) -> String {
    let action = normalizer.and_then(|normalizer| normalizer.action(&call.server, call.method, &call.name));
    let pointers = || action.iter().flat_map(|action| action.facts.values()).flat_map(|fact| fact.pointers());
    let mut arguments = every_argument(call);
    arguments
        .sort_by_key(|(name, _)| !pointers().any(|keys| keys.first().is_some_and(|key| plain(key) == *name)));
    let mut named: Vec<_> = arguments
        .iter()
        .take(MOST_NAMED)
        .map(|(name, value)| format!("{:.80} = {:.200}", Shown(name), Shown(value)))
        .collect();
    named.extend(arguments.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more", more + 1)));
    let values = if named.is_empty() { String::new() } else { format!(", with {}", named.join(", ")) };
    let operation = match call.method {
        Method::CallTool => "run",
        Method::GetPrompt => "get the prompt",
        Method::ReadResource => "read",
    };
    format!(
        "The agent {} asks to {operation} {:.500} on {}{values}.",
        plain(agent),
        Shown(&plain(&call.name)),
        plain(&call.server)
    )
}
