//! The paths that no learned rule reaches, whatever folder it allows.
//!
//! None of these patterns is a plain prefix or suffix, so a rule discloses them all as one atom.

use zkmcp_facts::{Action, EffectKind, Fact, Pattern, fold};

const CREDENTIALS: [&str; 22] = [
    "*/.env*",
    "*/.ssh*",
    "*/.aws*",
    "*/.azure*",
    "*/.docker/*",
    "*/.gnupg*",
    "*/.kube*",
    "*/.netrc*",
    "*/.npmrc*",
    "*/.pgpass*",
    "*/.pypirc*",
    "*/.git-credentials*",
    "*/credentials*",
    "*/secrets*",
    "*/id_rsa*",
    "*/id_ecdsa*",
    "*/id_ed25519*",
    "*.tfstate",
    "*.key",
    "*.p12",
    "*.pem",
    "*.pfx",
];

/// Git, an editor or a client runs or obeys these without being asked.
const OBEYED: [&str; 10] = [
    "*/.git/*",
    "*/.github/workflows*",
    "*/.husky*",
    "*/.vscode*",
    "*/.claude/settings*",
    "*/.codex*",
    "*/.cursor*",
    "*/.gemini*",
    "*/.mcp.*",
    "*/.zkmcp.*",
];

pub(super) fn is_path(fact: &Fact) -> bool {
    matches!(
        fact.type_name(),
        "path" | "file" | "pathspec" | "effect's path"
    )
}

/// Nothing says what a tool does with its path, so it may write there.
fn only_reads(action: &Action) -> bool {
    action.effect == Some(EffectKind::Read)
}

fn patterns(texts: &'static [&str]) -> impl Iterator<Item = Pattern> {
    let pieces = |text: &&str| Pattern(text.split('*').map(String::from).collect());
    texts.iter().map(pieces)
}

fn matches(texts: &'static [&str], path: &str) -> bool {
    // A path from a repository's root has no slash before its first name.
    let path = format!("/{}", fold(path));
    patterns(texts).any(|pattern| pattern.matches(&path))
}

pub(super) fn is_credential(path: &str) -> bool {
    matches(&CREDENTIALS, path)
}

pub(super) fn is_obeyed(action: &Action, path: &str) -> bool {
    !only_reads(action) && matches(&OBEYED, path)
}

/// What a rule that allows folders to this action must leave out.
pub(super) fn exceptions(action: &Action) -> Vec<Pattern> {
    let mut all: Vec<_> = patterns(&CREDENTIALS).collect();
    if !only_reads(action) {
        all.extend(patterns(&OBEYED));
    }
    all
}
