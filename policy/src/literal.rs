//! Literals that the normalizer can never produce. In a `forbid`, such a typo would forbid nothing.

use zkmcp_facts::{Fact, Json, Pattern, Shown, Type, Value};

pub(crate) fn check_text(fact: &Fact, text: &str) -> Result<(), String> {
    let sent = match fact.kind() {
        Type::Host if text.contains('/') => return Err("a host has no scheme or path".into()),
        Type::Host => format!("https://{text}"),
        _ => text.into(),
    };
    match fact.values(&Json::String(sent))?.as_slice() {
        [Value::Text(normal)] if normal == text => Ok(()),
        [normal] => Err(format!("it is normalized to {normal}")),
        _ if fact.kind() == Type::Email => Err("each address is a value of its own".into()),
        // A name with `%` or `#` in it is a value, beside what a URL makes of it.
        [Value::Text(normal), _] if fact.kind() == Type::File && normal == text => Ok(()),
        [.., plain] => Err(format!("it is also read as {plain}, so write that")),
        [] => Err("an empty text is no value".into()),
    }
}

/// Finds the usual mistakes. It never refuses a pattern that some value matches.
pub(crate) fn check_pattern(fact: &Fact, pattern: &Pattern) -> Result<(), String> {
    let [first, .., last] = pattern.0.as_slice() else { return Ok(()) };
    let has = |part: &str| pattern.0.iter().any(|piece| piece.contains(part));
    let all = pattern.0.concat();
    let why = match fact.kind() {
        _ if fact.is_lower_case() && all.to_lowercase() != all => "its values are in lower case".into(),
        Type::Email | Type::Host | Type::Url if !all.is_ascii() => {
            "its values are ASCII: hosts as punycode, the rest escaped".into()
        }
        Type::Email | Type::Host if all.contains(['<', ' ', ',']) || last.ends_with('.') => {
            "its values are bare, with no final dot".into()
        }
        Type::Host if all.contains(['/', '@']) => "a host has no scheme or path".into(),
        Type::File | Type::Pathspec if first.starts_with('/') || first.starts_with("./") => {
            "its values start with a name in the repository's root".into()
        }
        Type::Path if !first.is_empty() && !first.starts_with('/') => "a path starts with `/`".into(),
        Type::Path if last.ends_with('/') && all != "/" => "a path does not end with `/`".into(),
        Type::Path if has("//") || has("/./") || has("/../") => "a path has no `//`, `.` or `..`".into(),
        Type::Path => {
            // Between letters that nothing joins, a piece of a path is as it is in a whole one.
            return pattern.0.iter().try_for_each(|piece| {
                let sample = format!("/0{piece}0");
                let same = fact.values(&Json::String(sample.clone())) == Ok(vec![Value::Text(sample)]);
                if same {
                    Ok(())
                } else {
                    Err(format!("`{}` is not in Unicode form NFC, or no path may hold it", Shown(piece)))
                }
            });
        }
        Type::Url
            if first.matches('/').count() >= 3 && first.ends_with('/') && !first.contains(['?', '#']) =>
        {
            return check_text(fact, first);
        }
        Type::Url
            if !first.is_empty()
                && first
                    .split(':')
                    .next()
                    .is_some_and(|scheme| scheme.contains(|c: char| c == '/' || c.is_ascii_uppercase())) =>
        {
            "a URL starts with its scheme, in lower case".to_owned()
        }
        _ => return Ok(()),
    };
    Err(why)
}
