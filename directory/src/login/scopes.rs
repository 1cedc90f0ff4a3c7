//! The scopes that a server has found missing, kept for the next `zkmcp login` to ask for.

use std::path::Path;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    error::OperatorError,
    files::{self, MAX_SMALL_FILE, Readers},
    version::{FirstVersion, parse_json},
};

const MAX_SCOPES: usize = 100;
const MAX_SCOPE_BYTES: usize = 256;

#[derive(Serialize, Deserialize)]
struct Missing {
    version: FirstVersion,
    /// The server that asked for them.
    url: String,
    scopes: Vec<String>,
}

/// A file that cannot be read names none, and the server will name them again.
pub(super) fn missing(path: &Path, url: &Url) -> Vec<String> {
    let text = files::read(path, MAX_SMALL_FILE).unwrap_or_default();
    match parse_json::<Missing>(&text) {
        Ok(missing) if missing.url == url.as_str() => missing.scopes,
        _ => Vec::new(),
    }
}

/// Adds those that a challenge names. The caller holds the login's lock.
pub(super) fn add_missing(path: &Path, url: &Url, named: &str) -> Result<(), OperatorError> {
    let known = missing(path, url);
    let named = named
        .split_whitespace()
        .filter(|scope| scope.len() <= MAX_SCOPE_BYTES)
        .take(MAX_SCOPES);
    let mut scopes = union(known.clone(), named.map(str::to_owned));
    scopes.truncate(MAX_SCOPES);
    if scopes == known {
        return Ok(());
    }
    files::write_json(
        path,
        &Missing {
            version: FirstVersion,
            url: url.to_string(),
            scopes,
        },
        Readers::Owner,
    )
}

pub(crate) fn union(
    mut scopes: Vec<String>,
    more: impl IntoIterator<Item = String>,
) -> Vec<String> {
    for scope in more {
        if !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
    scopes
}
