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
    let is_word = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-/:".contains(&byte));
    if is_word {
        name.into()
    } else {
        Shown(&Json::String(name.into()).canonical()).to_string()
    }
}

pub(super) fn verb(method: Method) -> &'static str {
    match method {
        Method::CallTool => "run",
        Method::GetPrompt => "get the prompt",
        Method::ReadResource => "read",
    }
}

/// The arguments that the policy reads come first, so that others cannot push them out of sight.
pub fn sentence(normalizer: Option<&Normalizer>, agent: &str, call: &Call) -> String {
    let action = normalizer.and_then(|facts| facts.action(&call.server, call.method, &call.name));
    let judged: Vec<_> = action
        .iter()
        .flat_map(|action| action.judged_arguments())
        .filter_map(|keys| Some(plain(keys.first()?)))
        .collect();
    let mut arguments = every_argument(call);
    arguments.sort_by_key(|(name, _)| !judged.contains(name));

    let mut named = Vec::new();
    for (name, value) in arguments.iter().take(MOST_NAMED) {
        named.push(format!("{:.80} = {:.200}", Shown(name), Shown(value)));
    }
    if arguments.len() > MOST_NAMED {
        named.push(format!("and {} more", arguments.len() - MOST_NAMED));
    }
    let values = if named.is_empty() {
        String::new()
    } else {
        format!(", with {}", named.join(", "))
    };
    format!(
        "The agent {} asks to {} {:.500} on {}{values}.",
        plain(agent),
        verb(call.method),
        Shown(&plain(&call.name)),
        plain(&call.server)
    )
}
