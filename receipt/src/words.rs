//! Numbers and facts, as messages have them.

use std::{collections::BTreeMap, fmt::Display};

use zkmcp_facts::{Shown, Value};

/// `1 check`, `2 checks`.
pub fn counted<N: Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// One check's facts.
pub fn facts_in_words(facts: &BTreeMap<String, Value>) -> String {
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
