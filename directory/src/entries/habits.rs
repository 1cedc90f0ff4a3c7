//! What each client's documentation says of its files. A client is one row here.

use std::path::PathBuf;

use super::{
    folders::{codex_home, folder_in, gemini_home},
    hook_habits::{self, HookHabits},
};

pub struct Habits {
    pub(super) name: &'static str,
    /// The folder that `users_file` is in.
    pub(super) folder: fn() -> Option<PathBuf>,
    pub(super) users_file: &'static str,
    pub(super) projects_file: Option<&'static str>,
    pub syntax: Syntax,
    /// The keys that lead to each table of servers.
    pub groups: &'static [&'static [&'static str]],
    /// Whether the user's file has a further table for each project, under `projects`.
    pub(super) lists_projects: bool,
    pub urls: Urls,
    pub(super) variables: Option<Variables>,
    pub(super) takes_cwd: bool,
    pub(super) takes_env_file: bool,
    /// Whether an entry's `PATH` is added to the client's own, and does not replace it.
    pub(super) appends_to_path: bool,
    pub own_tools: OwnTools,
}

/// Whether a client has tools beside those of its servers, and how the hook comes before them.
#[derive(Clone, Copy)]
pub enum OwnTools {
    None,
    Hooked(&'static HookHabits),
    /// It runs the hooks of another client.
    Borrowing {
        /// That client's name.
        from: &'static str,
        /// What a person must do for it to run them.
        how: &'static str,
    },
}

#[derive(Clone, Copy)]
pub enum Syntax {
    /// With comments and trailing commas. We add neither to a file that has none.
    Json,
    Toml,
}

/// Whether an entry can name a remote server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urls {
    Never,
    OnlyWithType,
    Always,
}

#[derive(Clone, Copy)]
pub(super) struct Variables {
    /// In each match, exactly one group captures the variable's name.
    pub(super) pattern: &'static str,
    pub(super) names: VariableNames,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum VariableNames {
    /// `NAME` and `NAME:-default`, from the environment.
    Shell,
    /// `env:NAME`, `userHome`, `workspaceFolder` and their like.
    Editor,
}

pub(super) static CLAUDE_DESKTOP: Habits = Habits {
    name: "claude-desktop",
    folder: dirs::config_dir,
    users_file: "Claude/claude_desktop_config.json",
    projects_file: None,
    syntax: Syntax::Json,
    groups: &[&["mcpServers"]],
    lists_projects: false,
    urls: Urls::Never,
    variables: None,
    takes_cwd: true,
    takes_env_file: false,
    appends_to_path: false,
    own_tools: OwnTools::None,
};

pub(super) static CLAUDE_CODE: Habits = Habits {
    name: "claude-code",
    folder: || folder_in("CLAUDE_CONFIG_DIR").or_else(dirs::home_dir),
    users_file: ".claude.json",
    projects_file: Some(".mcp.json"),
    syntax: Syntax::Json,
    groups: &[&["mcpServers"]],
    lists_projects: true,
    urls: Urls::OnlyWithType,
    variables: Some(Variables {
        pattern: r"\$\{([^}]+)\}",
        names: VariableNames::Shell,
    }),
    // It starts every server where it was started itself.
    takes_cwd: false,
    takes_env_file: false,
    appends_to_path: false,
    own_tools: OwnTools::Hooked(&hook_habits::CLAUDE_CODE),
};

pub(super) static CURSOR: Habits = Habits {
    name: "cursor",
    folder: dirs::home_dir,
    users_file: ".cursor/mcp.json",
    projects_file: Some(".cursor/mcp.json"),
    syntax: Syntax::Json,
    groups: &[&["mcpServers"]],
    lists_projects: false,
    urls: Urls::Always,
    variables: Some(Variables {
        pattern: r"\$\{([^}]+)\}",
        names: VariableNames::Editor,
    }),
    takes_cwd: true,
    takes_env_file: true,
    appends_to_path: false,
    own_tools: OwnTools::Hooked(&hook_habits::CURSOR),
};

pub(super) static VSCODE: Habits = Habits {
    name: "vscode",
    folder: dirs::config_dir,
    users_file: "Code/User/mcp.json",
    projects_file: Some(".vscode/mcp.json"),
    syntax: Syntax::Json,
    // `mcp.json`, `settings.json`, a workspace's file, and a portable `.mcp.json`.
    groups: &[
        &["servers"],
        &["mcp", "servers"],
        &["settings", "mcp", "servers"],
        &["mcpServers"],
    ],
    lists_projects: false,
    urls: Urls::Always,
    variables: Some(Variables {
        pattern: r"\$\{([^}]+)\}|^(~)",
        names: VariableNames::Editor,
    }),
    takes_cwd: true,
    takes_env_file: true,
    appends_to_path: true,
    own_tools: OwnTools::Borrowing {
        from: "claude-code",
        how: "turn on the setting `chat.useClaudeHooks`",
    },
};

pub(super) static CODEX: Habits = Habits {
    name: "codex",
    folder: codex_home,
    users_file: "config.toml",
    projects_file: Some(".codex/config.toml"),
    syntax: Syntax::Toml,
    groups: &[&["mcp_servers"]],
    lists_projects: false,
    urls: Urls::Always,
    variables: None,
    takes_cwd: true,
    takes_env_file: false,
    appends_to_path: false,
    own_tools: OwnTools::Hooked(&hook_habits::CODEX),
};

pub(super) static GEMINI: Habits = Habits {
    name: "gemini",
    folder: gemini_home,
    users_file: ".gemini/settings.json",
    projects_file: Some(".gemini/settings.json"),
    syntax: Syntax::Json,
    groups: &[&["mcpServers"]],
    lists_projects: false,
    urls: Urls::Always,
    variables: Some(Variables {
        pattern: r"\$\{([^}]+)\}|\$([A-Za-z0-9_]+)",
        names: VariableNames::Shell,
    }),
    takes_cwd: true,
    takes_env_file: false,
    appends_to_path: false,
    own_tools: OwnTools::Hooked(&hook_habits::GEMINI),
};
