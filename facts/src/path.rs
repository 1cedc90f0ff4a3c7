//! The `path` type.

use unicode_normalization::UnicodeNormalization;

/// Linux's `PATH_MAX`, which counts the final NUL.
pub(crate) const MAX_BYTES: usize = 4096;

/// The absolute path, with no `.` and no doubled or final `/`. Its letters are still as they were
/// sent, because that is what the disk is asked about.
pub(crate) fn absolute(sent: &str, base: Option<&str>) -> Result<String, &'static str> {
    if sent.is_empty() {
        return Err("the path is empty");
    }
    if sent.len() > MAX_BYTES {
        return Err("the path is longer than 4,096 bytes");
    }
    if sent.contains(['\0', '\\']) {
        return Err("a path may not contain NUL or a backslash");
    }
    // Only a leading `~` is expanded by shells and servers; `notes.txt~` is an ordinary name.
    if sent.starts_with('~') || sent.split('/').any(|name| name == "~") {
        return Err("a path may not use `~`; give it in full");
    }
    // Dropping `link/..` from the text would name another file than the one that is opened.
    if sent.split('/').any(|name| name == "..") {
        return Err("a path may not contain `..`; give it in full");
    }
    // Some servers trim a path before they open it, and some do not.
    if sent.trim() != sent {
        return Err("a path may not begin or end with white space");
    }
    let base = if sent.starts_with('/') { "" } else { base.ok_or("the path must be absolute")? };
    let names: Vec<_> =
        base.split('/').chain(sent.split('/')).filter(|name| !matches!(*name, "" | ".")).collect();
    Ok(format!("/{}", names.join("/")))
}

/// The spelling that a policy sees.
pub(crate) fn spelling(absolute: &str, fold_case: bool) -> String {
    let composed: String = absolute.nfc().collect();
    if fold_case { lower(&composed).nfc().collect() } else { composed }
}

/// What all the spellings of a path have in common on a disk that ignores case, where `ß` can be `ss`.
pub fn fold(text: &str) -> String {
    caseless::default_case_fold_str(&spelling(text, true)).nfc().collect()
}

/// Lower case, by way of upper case, so that `ſ` is `s` as it is to a disk that ignores case.
pub(crate) fn lower(text: &str) -> String {
    let upper = |c: char| {
        let mut upper = c.to_uppercase();
        if upper.len() == 1 { upper.next().unwrap_or(c) } else { c }
    };
    text.chars().map(upper).flat_map(char::to_lowercase).collect()
}

/// Whether two different names are the same to a reader that ignores case.
pub(crate) fn differ_only_by_case(a: &str, b: &str) -> bool {
    // No character folds to more than three, of at most four bytes each.
    a != b
        && a.len() <= 12 * b.len()
        && b.len() <= 12 * a.len()
        && caseless::default_caseless_match_str(&lower(a), &lower(b))
}
