//! Text whose effects are unknown, and that names something of zkMCP's.

use std::collections::BTreeSet;

use zkmcp_facts::Shown;

use super::{Finding, ours::Ours};
use crate::paths::{Bases, PROGRAM, Spellings};

/// The settings with which a client runs no hooks, in lower case.
pub(super) const HOOK_SWITCHES: [&str; 6] = [
    "disableallhooks",
    "allowmanagedhooksonly",
    "hooksconfig",
    "features.hooks",
    "hooks = false",
    "hooks=false",
];

/// Beside those, and the program's name.
const NAMES: [&str; 14] = [
    "zkmcp-managed",
    ".claude.json",
    ".claude/settings",
    ".mcp.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    "mcp remove",
    "mcp rm",
    "mcp add",
    "mcp disable",
];

/// Each costs a look at the disk.
const MAX_PATHS: usize = 2000;

pub(super) fn in_unknown(ours: &Ours, bases: &Bases, text: &str) -> Option<Finding> {
    // A shell joins `zk"mcp"` into one word.
    let text = text.replace(['"', '\'', '\\'], "");
    let name = path_in(ours, bases, &text).or_else(|| name_in(ours, &text))?;
    Some(Finding::Barred(format!(
        "what it does cannot be told, and it mentions `{:.120}`, which zkMCP protects",
        Shown(name)
    )))
}

fn path_in<'t>(ours: &Ours, bases: &Bases, text: &'t str) -> Option<&'t str> {
    let words =
        text.split(|letter: char| letter.is_whitespace() || "()[]<>|&;,=:`".contains(letter));
    let paths: BTreeSet<_> = words.filter(|word| word.contains('/')).collect();
    paths.into_iter().take(MAX_PATHS).find(|word| {
        let path = Spellings::of(bases.absolute(word));
        ours.is_private(&path)
            || ours.is_program(&path)
            || ours.is_administrators(&path)
            || ours.clients_files.iter().any(|(file, _)| file.is(&path))
    })
}

fn name_in(ours: &Ours, text: &str) -> Option<&'static str> {
    // A checkout may be named for zkMCP.
    let workspace = ours.workspace.and_then(|path| path.to_str());
    let text = workspace.map_or_else(|| text.to_owned(), |workspace| text.replace(workspace, "."));
    let words: Vec<_> = text
        .split(|letter: char| letter.is_whitespace() || letter == ',')
        .filter(|word| !word.is_empty())
        .collect();
    let text = words.join(" ").to_lowercase();
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '-';
    if text
        .split(|letter| !is_in_word(letter))
        .any(|word| word == PROGRAM)
    {
        return Some(PROGRAM);
    }
    NAMES
        .into_iter()
        .chain(HOOK_SWITCHES)
        .find(|name| text.contains(name))
}
