//! What each client's documentation says of its files: where they are, how they are written, and
//! which variables they take.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A program that starts MCP servers from a file of its own.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClientApp {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

/// The keys that lead from the root of a client's file to a value.
pub type KeyPath = Vec<String>;

impl fmt::Display for ClientApp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl ClientApp {
    pub const ALL: [Self; 6] =
        [Self::ClaudeDesktop, Self::ClaudeCode, Self::Cursor, Self::Vscode, Self::Codex, Self::Gemini];

    /// As flags and `clients.json` have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "claude-desktop",
            Self::ClaudeCode => "claude-code",
            Self::Cursor => "cursor",
            Self::Vscode => "vscode",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// The user's own file, and that of the project in the working directory.
    pub fn places(self) -> Vec<PathBuf> {
        let home = dirs::home_dir();
        let settings = dirs::config_dir();
        let (folder, users, projects) = match self {
            Self::ClaudeDesktop => (settings, "Claude/claude_desktop_config.json", None),
            Self::ClaudeCode => (variable("CLAUDE_CONFIG_DIR").or(home), ".claude.json", Some(".mcp.json")),
            Self::Cursor => (home, ".cursor/mcp.json", Some(".cursor/mcp.json")),
            Self::Vscode => (settings, "Code/User/mcp.json", Some(".vscode/mcp.json")),
            Self::Codex => {
                let folder = variable("CODEX_HOME").or(home.map(|home| home.join(".codex")));
                (folder, "config.toml", Some(".codex/config.toml"))
            }
            Self::Gemini => {
                (variable("GEMINI_CLI_HOME").or(home), ".gemini/settings.json", Some(".gemini/settings.json"))
            }
        };
        let projects = projects.and_then(|file| std::path::absolute(file).ok());
        folder.map(|folder| folder.join(users)).into_iter().chain(projects).collect()
    }

    /// Claude Code starts every server where it was started itself.
    pub(super) fn takes_cwd(self) -> bool {
        self != Self::ClaudeCode
    }

    pub(super) fn takes_env_file(self) -> bool {
        matches!(self, Self::Cursor | Self::Vscode)
    }

    /// Whether an entry's `PATH` is added to the client's own, and does not replace it.
    pub(super) fn appends_to_path(self) -> bool {
        self == Self::Vscode
    }

    /// Where a file has its tables of servers.
    pub fn groups(self, file: &Value) -> Vec<KeyPath> {
        let usual: &[&[&str]] = match self {
            Self::Codex => &[&["mcp_servers"]],
            // `mcp.json`, `settings.json`, a workspace's file, and a portable `.mcp.json`.
            Self::Vscode => {
                &[&["servers"], &["mcp", "servers"], &["settings", "mcp", "servers"], &["mcpServers"]]
            }
            _ => &[&["mcpServers"]],
        };
        let projects = file.get("projects").and_then(Value::as_object).filter(|_| self == Self::ClaudeCode);
        let local = projects.into_iter().flatten().map(|(folder, _)| vec!["projects", folder, "mcpServers"]);
        let all = usual.iter().map(|keys| keys.to_vec()).chain(local);
        all.map(|keys| keys.into_iter().map(String::from).collect()).collect()
    }

    /// The folder that an entry's relative paths and `${workspaceFolder}` start from, unless the entry is
    /// for every project.
    pub(super) fn project(self, file: &Path, at: &[String]) -> Option<PathBuf> {
        if let [first, project, ..] = at
            && first == "projects"
        {
            return Some(project.into());
        }
        let is_file = |users: &PathBuf| users == file || users.canonicalize().is_ok_and(|real| real == file);
        if self.places().first().is_some_and(is_file) {
            return None;
        }
        let mut folder = file.parent()?;
        if folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            folder = folder.parent()?;
        }
        Some(folder.canonicalize().unwrap_or_else(|_| folder.into()))
    }

    fn variables(self) -> Option<Regex> {
        let pattern = match self {
            Self::ClaudeDesktop | Self::Codex => return None,
            Self::ClaudeCode | Self::Cursor => r"\$\{([^}]+)\}",
            Self::Vscode => r"\$\{([^}]+)\}|^(~)",
            Self::Gemini => r"\$\{([^}]+)\}|\$([A-Za-z0-9_]+)",
        };
        Regex::new(pattern).ok()
    }

    pub fn has_variables(self, text: &str) -> bool {
        self.variables().is_some_and(|variables| variables.is_match(text))
    }

    /// As the client would, so that we can start the server once ourselves. The file keeps its variables.
    pub fn expand(self, text: &str, workspace: &Path) -> Result<String, String> {
        let Some(variables) = self.variables() else { return Ok(text.into()) };
        let mut expanded = String::new();
        let mut done = 0;
        for found in variables.captures_iter(text) {
            let (whole, [name]) = found.extract();
            let value = self.value(name, workspace);
            let value = value.ok_or_else(|| format!("only the client knows the value of {whole}"))?;
            let span = found.get_match().range();
            expanded.extend([text.get(done..span.start).unwrap_or_default(), &value]);
            done = span.end;
        }
        Ok(expanded + text.get(done..).unwrap_or_default())
    }

    fn value(self, name: &str, workspace: &Path) -> Option<String> {
        if matches!(self, Self::ClaudeCode | Self::Gemini) {
            let (name, default) = name.split_once(":-").map_or((name, None), |(name, or)| (name, Some(or)));
            return std::env::var(name).ok().or(default.map(String::from));
        }
        match name {
            "userHome" | "~" => dirs::home_dir()?.to_str().map(String::from),
            "workspaceFolder" => workspace.to_str().map(String::from),
            "workspaceFolderBasename" => workspace.file_name()?.to_str().map(String::from),
            "pathSeparator" | "/" => Some(std::path::MAIN_SEPARATOR.into()),
            _ => std::env::var(name.strip_prefix("env:")?).ok(),
        }
    }
}
