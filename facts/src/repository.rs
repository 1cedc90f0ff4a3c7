//! The types for what git and its hosts are given: `slug`, `ref`, `file` and `pathspec`.

use crate::web;

/// What makes a pathspec a glob.
const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];

/// A name that a server puts into a URL as it is, so it must stay one segment. An empty one is no value.
pub(crate) fn slug(sent: &str) -> Result<Vec<String>, &'static str> {
    if sent.is_empty() {
        return Ok(Vec::new());
    }
    let is_plain = sent.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_plain || matches!(sent, "." | "..") {
        return Err("it must be one name, of letters, digits, `-`, `_` and `.`");
    }
    Ok(vec![sent.to_owned()])
}

/// A branch, tag or revision as it was sent, and the short name that it starts from. An empty one is no value.
pub(crate) fn reference(sent: &str) -> Vec<String> {
    if sent.is_empty() {
        return Vec::new();
    }
    let name = sent.split(['~', '^']).next().unwrap_or(sent);
    let name = name.split("@{").next().unwrap_or(name);
    let qualifiers = ["refs/heads/", "refs/tags/", "heads/", "tags/"];
    let short = qualifiers.iter().find_map(|qualifier| name.strip_prefix(qualifier)).unwrap_or(name);
    distinct(sent.to_owned(), short.to_owned())
}

/// A path from a repository's root, which is `/`. GitHub's server puts some into a URL unescaped, so
/// it is also read as a URL's path is.
pub(crate) fn file(sent: &str) -> Result<Vec<String>, &'static str> {
    let in_url = web::decode_all(sent.split(['?', '#']).next().unwrap_or(sent));
    Ok(distinct(from_root(sent, "/")?, from_root(&in_url, "/")?))
}

/// What `git add` takes, from the repository's root, which is `.`.
pub(crate) fn pathspec(sent: &str) -> Result<String, &'static str> {
    if sent.starts_with([':', '/']) {
        return Err("it may not start with `:` or `/`; give the path from the repository's root");
    }
    from_root(sent, ".")
}

/// The file or folder that holds all that a pathspec can match.
pub(crate) fn reach_of(pathspec: &str) -> &str {
    match pathspec.split_once(WILDCARDS) {
        Some((literal, _)) => literal.rsplit_once('/').map_or(".", |(folder, _)| folder),
        None => pathspec,
    }
}

/// Git and URLs both take `..` out of the text, whatever is on a disk.
fn from_root(sent: &str, root: &str) -> Result<String, &'static str> {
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
    Ok(if names.is_empty() { root.to_owned() } else { names.join("/") })
}

fn distinct(first: String, second: String) -> Vec<String> {
    if first == second { vec![first] } else { vec![first, second] }
}
