//! The `file` type: a path from a repository's root, which is `/`.

use super::definition::{FactType, Normalization, Normalized, TEXT, is_only};
use crate::{json::Json, pattern::Pattern, value::Value};

pub(super) static TYPE: FactType = FactType {
    name: "file",
    options: &["fold_case"],
    separators: "/",
    read,
    check_literal,
    check_pattern,
    ..TEXT
};

/// GitHub's server puts some paths into a URL unescaped, so each is also read as a URL's path is.
fn read(fact: &Normalization, json: &Json) -> Normalized {
    let sent = fact.text(json)?;
    let in_url = decode_all(sent.split(['?', '#']).next().unwrap_or(sent));
    let mut readings = vec![from_root(sent, "/")?, from_root(&in_url, "/")?];
    readings.dedup();
    Ok(fact.texts(readings))
}

/// Git and URLs both take `..` out of the text, whatever is on a disk.
pub(super) fn from_root(sent: &str, root: &str) -> Result<String, &'static str> {
    if sent.contains('\0') {
        return Err("a path may not contain NUL");
    }
    let mut names = Vec::new();
    for name in sent.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop().ok_or("the path leaves the repository")?,
            name => names.push(name),
        }
    }
    Ok(if names.is_empty() {
        root.to_owned()
    } else {
        names.join("/")
    })
}

/// Undoes every escape, as a web server does with a path.
fn decode_all(text: &str) -> String {
    // A form differs from a path only in that these three have a meaning.
    let field = text
        .replace('+', "%2B")
        .replace('&', "%26")
        .replace('=', "%3D");
    url::form_urlencoded::parse(field.as_bytes())
        .map(|(decoded, _)| decoded)
        .collect()
}

fn check_literal(fact: &Normalization, literal: &str) -> Result<(), String> {
    match fact.read_text(literal)?.as_slice() {
        // A name with `%` or `#` in it is a value, beside what a URL makes of it.
        [Value::Text(normal), _] if normal == literal => Ok(()),
        values => is_only(values, literal),
    }
}

pub(super) fn check_pattern(_: &Normalization, pattern: &Pattern) -> Result<(), String> {
    if pattern.start().starts_with('/') || pattern.start().starts_with("./") {
        return Err("its values start with a name in the repository's root".into());
    }
    Ok(())
}
