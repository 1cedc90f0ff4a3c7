//! The facts and the floor, for a reader.
//!
//! Both are written from what the card commits to, and not from the operator's files, whose
//! comments and layout could mislead.

use serde_json::{Value, json};
use zkmcp_facts::{Floor, Normalizer};

use super::printable::in_ascii;

/// A line for each fact, and for each other setting of `facts.toml`.
pub(crate) fn facts(normalizer: &Normalizer) -> Result<String, String> {
    let text = normalizer.to_json().map_err(|error| error.to_string())?;
    let definition: Value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    let settings = definition.get("facts").and_then(Value::as_object);
    let mut lines = Vec::new();
    for (key, value) in settings.into_iter().flatten() {
        flatten(key, value, &mut lines);
    }
    Ok(in_lines(&lines))
}

fn flatten(path: &str, value: &Value, lines: &mut Vec<String>) {
    let is_a_fact = value.get("type").is_some_and(Value::is_string);
    match value.as_object() {
        Some(table) if !table.is_empty() && !is_a_fact => {
            for (key, inner) in table {
                flatten(&format!("{path}.{}", quoted_if_needed(key)), inner, lines);
            }
        }
        _ => lines.push(format!("{path} = {value}")),
    }
}

fn quoted_if_needed(key: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if !key.is_empty() && key.bytes().all(is_plain) {
        key.into()
    } else {
        json!(key).to_string()
    }
}

/// Each rule in words, and as the card has it: a name or a value could itself be made of such words.
pub(super) fn floor(floor: &Floor) -> String {
    let mut lines = Vec::new();
    for rule in &floor.0 {
        lines.push(rule.to_string());
        lines.push(format!("  exactly: {}", json!(rule)));
    }
    in_lines(&lines)
}

fn in_lines(lines: &[String]) -> String {
    let lines: Vec<_> = lines.iter().map(|line| in_ascii(line)).collect();
    lines.join("\n")
}
