//! The `pathspec` type: what `git add` takes, from the repository's root, which is `.`.

use super::{
    definition::{FactType, Normalization, Normalized, TEXT},
    file,
};
use crate::json::Json;

/// What makes a pathspec a glob.
const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];

pub(super) static TYPE: FactType = FactType {
    name: "pathspec",
    options: &["within"],
    separators: "/",
    read,
    is_on_disk: true,
    check_pattern: file::check_pattern,
    ..TEXT
};

fn read(fact: &Normalization, json: &Json) -> Normalized {
    let sent = fact.text(json)?;
    if sent.starts_with([':', '/']) {
        return Err(
            "it may not start with `:` or `/`; give the path from the repository's root".into(),
        );
    }
    Ok(fact.texts([file::from_root(sent, ".")?]))
}

/// The file or folder that holds all that a pathspec can match.
pub(crate) fn reach_of(pathspec: &str) -> &str {
    match pathspec.split_once(WILDCARDS) {
        Some((literal, _)) => literal.rsplit_once('/').map_or(".", |(folder, _)| folder),
        None => pathspec,
    }
}
