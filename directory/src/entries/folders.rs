//! The folders that variables can move a client's files to.

use std::path::PathBuf;

pub(super) fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

pub(super) fn codex_home() -> Option<PathBuf> {
    folder_in("CODEX_HOME").or_else(|| Some(dirs::home_dir()?.join(".codex")))
}

pub(super) fn gemini_home() -> Option<PathBuf> {
    folder_in("GEMINI_CLI_HOME").or_else(dirs::home_dir)
}
