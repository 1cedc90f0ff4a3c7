//! Texts that differ only in case or in Unicode normal form.

use unicode_normalization::UnicodeNormalization;

/// The spelling that a policy sees.
pub(crate) fn spelling(absolute: &str, fold_case: bool) -> String {
    // A walk spells every path of a folder, and nearly all are ASCII.
    if absolute.is_ascii() {
        return if fold_case {
            absolute.to_ascii_lowercase()
        } else {
            absolute.to_owned()
        };
    }
    let composed: String = absolute.nfc().collect();
    if fold_case {
        lower(&composed).nfc().collect()
    } else {
        composed
    }
}

/// What all the spellings of a path have in common on a disk that ignores case, where `ß` can be `ss`.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    caseless::default_case_fold_str(&spelling(text, true))
        .nfc()
        .collect()
}

/// Lower case, by way of upper case, so that `ſ` is `s` as it is to a disk that ignores case.
pub(crate) fn lower(text: &str) -> String {
    let upper = |c: char| {
        let mut upper = c.to_uppercase();
        if upper.len() == 1 {
            upper.next().unwrap_or(c)
        } else {
            c
        }
    };
    text.chars()
        .map(upper)
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether two different names are the same to a reader that ignores case.
pub(crate) fn differ_only_by_case(a: &str, b: &str) -> bool {
    // No character folds to more than three, of at most four bytes each.
    a != b
        && a.len() <= 12 * b.len()
        && b.len() <= 12 * a.len()
        && caseless::default_caseless_match_str(&lower(a), &lower(b))
}
