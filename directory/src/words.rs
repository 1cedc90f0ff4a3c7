//! Numbers and facts, as messages have them.

use std::fmt::Display;

use zkmcp_facts::Shown;
use zkmcp_gate::WaitingCall;

/// `1 check`, `2 checks`.
pub fn counted<N: Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// One check's facts.
pub fn facts_in_words(facts: &std::collections::BTreeMap<String, zkmcp_facts::Value>) -> String {
    let each: Vec<_> = facts
        .iter()
        .map(|(name, value)| format!("{name} = {:.300}", Shown(&value.to_string())))
        .collect();
    if each.is_empty() {
        "no facts".into()
    } else {
        each.join(", ")
    }
}

/// How far a waiting call is from running.
pub fn approval_progress(request: &WaitingCall) -> String {
    let names = Vec::from_iter(request.approved_by.iter().map(String::as_str)).join(" and ");
    match (request.needed as usize).saturating_sub(request.approved_by.len()) {
        0 => format!("Approved by {names}: it runs when the agent retries it."),
        left if names.is_empty() => format!("It needs {}.", counted(left, "approval")),
        left => format!("Approved by {names}; it needs {left} more."),
    }
}
