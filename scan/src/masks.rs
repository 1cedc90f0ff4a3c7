//! Secrets that show by their form what they are.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

const MASK: &str = "[secret masked by zkMCP]";

const FORMS: [&str; 10] = [
    // A key that is cut short is masked as far as it goes.
    r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(([A-Za-z0-9+/=:,.\\\s]|-[A-Za-z0-9])*-----END [A-Z ]*-----|(\s|\\n)+[A-Za-z0-9+/=\\\s]{40,})",
    r"\b(AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}|glpat-[\w-]{20,})",
    r"\bsk-(ant-|proj-)[\w-]{32,}|\bsk-[A-Za-z0-9]{32,}",
    r"\b[sr]k_(live|test)_[A-Za-z0-9]{20,}",
    r"\bxox[abeprs]-[\w-]{20,}",
    r"\bAIza[\w-]{35}",
    r"\b(npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|hf_[A-Za-z]{34})",
    r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    r"\b(zkmcp_[0-9a-f]{64}|AGE-SECRET-KEY-(PQ-)?1[A-Z0-9]{58})",
];

static ANY: LazyLock<Option<Regex>> =
    LazyLock::new(|| crate::cues::compile(&FORMS.map(String::from)));

/// The text with each of them masked, if it has any.
pub(crate) fn mask(text: &str, count: &mut usize) -> Option<String> {
    let Some(regex) = &*ANY else {
        return Some(MASK.into());
    };
    let mut out = String::new();
    let mut copied = 0;
    for secret in regex.find_iter(text) {
        out.extend([text.get(copied..secret.start()).unwrap_or_default(), MASK]);
        copied = secret.end();
        *count += 1;
    }
    (copied > 0).then(|| out + text.get(copied..).unwrap_or_default())
}
