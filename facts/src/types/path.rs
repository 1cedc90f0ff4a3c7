//! The `path` type.

use super::definition::{FactType, Normalization, Normalized, TEXT};
use crate::{json::Json, letters::spelling, pattern::Pattern, shown::Shown, value::Value};

pub(super) static TYPE: FactType = FactType {
    name: "path",
    options: &["fold_case", "base", "subtree"],
    separators: "/",
    read,
    is_on_disk: true,
    absolute_path: Some(|fact, sent| absolute(sent, fact.base.as_deref())),
    check_pattern,
    example: |_| Some("like \"/home/me/project/*\""),
    ..TEXT
};

/// Linux's `PATH_MAX`, which counts the final NUL.
pub(crate) const MAX_BYTES: usize = 4096;

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let path = absolute(fact.text(json)?, fact.base.as_deref())?;
    Ok(vec![Value::Text(spelling(&path, fact.fold_case))])
}

/// The absolute path, with no `.` and no doubled or final `/`. Its letters are still as they were
/// sent, because that is what the disk is asked about.
pub(crate) fn absolute(sent: &str, base: Option<&str>) -> Result<String, &'static str> {
    check_plain(sent)?;
    // Only a leading `~` is expanded by shells and servers; `notes.txt~` is an ordinary name.
    if sent.starts_with('~') || sent.split('/').any(|name| name == "~") {
        return Err("a path may not use `~`; give it in full");
    }
    // Dropping `link/..` from the text would name another file than the one that is opened.
    if sent.split('/').any(|name| name == "..") {
        return Err("a path may not contain `..`; give it in full");
    }
    let base = if sent.starts_with('/') {
        ""
    } else {
        base.ok_or("the path must be absolute")?
    };
    let names: Vec<_> = base
        .split('/')
        .chain(sent.split('/'))
        .filter(|name| !matches!(*name, "" | "."))
        .collect();
    Ok(format!("/{}", names.join("/")))
}

/// Refuses what is no path, and what servers read in different ways whatever the disk holds.
pub(crate) fn check_plain(sent: &str) -> Result<(), &'static str> {
    if sent.is_empty() {
        return Err("the path is empty");
    }
    if sent.len() > MAX_BYTES {
        return Err("the path is longer than 4,096 bytes");
    }
    if sent.contains(['\0', '\\']) {
        return Err("a path may not contain NUL or a backslash");
    }
    // Some servers trim a path before they open it, and some do not.
    if sent.trim() != sent {
        return Err("a path may not begin or end with white space");
    }
    Ok(())
}

pub(super) fn check_slashes(pattern: &Pattern) -> Result<(), String> {
    if pattern.end().ends_with('/') && pattern.letters() != "/" {
        return Err("a path does not end with `/`".into());
    }
    let has = |part: &str| pattern.0.iter().any(|piece| piece.contains(part));
    if has("//") || has("/./") || has("/../") {
        return Err("a path has no `//`, `.` or `..`".into());
    }
    Ok(())
}

fn check_pattern(fact: &Normalization, pattern: &Pattern) -> Result<(), String> {
    if !pattern.start().is_empty() && !pattern.start().starts_with('/') {
        return Err("a path starts with `/`".into());
    }
    check_slashes(pattern)?;
    for piece in &pattern.0 {
        // Between letters that nothing joins, a piece of a path is as it is in a whole one.
        let sample = format!("/0{piece}0");
        if fact.read_text(&sample) != Ok(vec![Value::Text(sample)]) {
            let piece = Shown(piece);
            return Err(format!(
                "`{piece}` is not in Unicode form NFC, or no path may hold it"
            ));
        }
    }
    Ok(())
}
