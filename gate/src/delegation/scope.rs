//! Scopes, and which of them cover a call.

use std::collections::BTreeSet;

use zkmcp_facts::{Call, EffectKind, Method};

/// How many dots deep a scope can be.
const MAX_DEPTH: usize = 16;
const MAX_BYTES: usize = 256;

const EFFECTS: &str = "effects/";

pub fn check_scope(scope: &str) -> Result<String, String> {
    let kinds = EffectKind::ALL.map(EffectKind::as_str);
    if scope
        .strip_prefix(EFFECTS)
        .is_some_and(|kind| !kinds.contains(&kind))
    {
        return Err(format!(
            "`{EFFECTS}` is followed by one of {}",
            kinds.join(", ")
        ));
    }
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

/// Whether a scope covers calls by what they do, and not by their tools' names.
pub fn names_effects(scope: &str) -> bool {
    scope.starts_with(EFFECTS)
}

/// Lists of scopes, of each of which a token must have one. A call is covered by its name, or else by
/// every kind of effect that it has.
pub(super) fn needs(call: &Call, effects: &BTreeSet<EffectKind>) -> Vec<Vec<String>> {
    let by_name = scopes_covering(call);
    if effects.is_empty() {
        return vec![by_name];
    }
    let or_effect =
        |kind: &EffectKind| [by_name.as_slice(), &[format!("{EFFECTS}{}", kind.as_str())]].concat();
    effects.iter().map(or_effect).collect()
}

fn scopes_covering(call: &Call) -> Vec<String> {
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
