//! The types that only an effect's own facts have. `facts.toml` cannot name them.

use super::{
    definition::{FactType, Normalization, TEXT},
    path,
};
use crate::{letters::spelling, pattern::Pattern, shown::Shown};

const ROOTS: [&str; 2] = ["$WORKSPACE", "$HOME"];
const STARTS: &str = "a path starts with `$WORKSPACE`, `$HOME` or `/`";

pub(crate) static PATH: FactType = FactType {
    name: "effect's path",
    separators: "/",
    is_on_disk: true,
    check_literal: check_path,
    check_pattern,
    ..TEXT
};

pub(crate) static VERB: FactType = FactType {
    name: "verb",
    is_lower_case: true,
    check_literal: |_, literal| {
        if literal.to_lowercase() != literal {
            return Err("a verb is in lower case".into());
        }
        Ok(())
    },
    ..TEXT
};

/// The same text with `/root` for the name that it starts with.
fn as_absolute(text: &str) -> Option<String> {
    match ROOTS.iter().find_map(|root| text.strip_prefix(root)) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => Some(format!("/root{rest}")),
        _ => text.starts_with('/').then(|| text.to_owned()),
    }
}

fn check_path(_: &Normalization, literal: &str) -> Result<(), String> {
    let absolute = as_absolute(literal).ok_or(STARTS)?;
    let mut names = absolute.split('/').skip(1);
    if absolute != "/" && names.any(|name| matches!(name, "" | "." | "..")) {
        return Err("a path has no `//`, `.` or `..`, and does not end with `/`".into());
    }
    check_form(literal)
}

fn check_pattern(_: &Normalization, pattern: &Pattern) -> Result<(), String> {
    let start = pattern.start();
    if as_absolute(start).is_none() && !ROOTS.iter().any(|root| root.starts_with(start)) {
        return Err(STARTS.into());
    }
    path::check_slashes(pattern)?;
    pattern.0.iter().try_for_each(|piece| check_form(piece))
}

fn check_form(text: &str) -> Result<(), String> {
    if spelling(text, false) != text {
        return Err(format!("`{}` is not in Unicode form NFC", Shown(text)));
    }
    Ok(())
}
