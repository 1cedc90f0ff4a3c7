//! How an administrator's files bind each client. A client is one row here.

use std::path::{Path, PathBuf};

pub struct AdminHabits {
    folder: &'static str,
    /// The file in `folder` that holds the hook and the settings below.
    hooks_file: &'static str,
    servers_file: &'static str,
    /// With it, a user's own switch no longer turns hooks off.
    pub keeps_hooks_on: Lock,
    /// The setting that shuts out all other hooks, which could rewrite a call after ours has judged it.
    pub only_these_hooks: Option<&'static str>,
    /// The switches of a user's that turn an administrator's hook off all the same.
    pub still_obeyed: &'static [&'static str],
    pub other_servers: OtherServers,
}

pub struct Lock {
    pub at: &'static [&'static str],
    pub value: bool,
}

/// What keeps out the servers that are not in the administrator's file.
#[derive(Clone, Copy)]
pub enum OtherServers {
    /// That the file exists.
    Ignored,
    /// A list of the names that may run.
    NotNamed(&'static [&'static str]),
    /// A table, under this key, of the exact command that each name may have.
    NotIdentified(&'static str),
}

pub(super) static CLAUDE_CODE: AdminHabits = AdminHabits {
    folder: if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else {
        "/etc/claude-code"
    },
    hooks_file: "managed-settings.json",
    servers_file: "managed-mcp.json",
    keeps_hooks_on: Lock {
        at: &["disableAllHooks"],
        value: false,
    },
    only_these_hooks: Some("allowManagedHooksOnly"),
    still_obeyed: &[],
    other_servers: OtherServers::Ignored,
};

pub(super) static CODEX: AdminHabits = AdminHabits {
    folder: "/etc/codex",
    hooks_file: "requirements.toml",
    servers_file: "config.toml",
    keeps_hooks_on: Lock {
        at: &["features", "hooks"],
        value: true,
    },
    only_these_hooks: Some("allow_managed_hooks_only"),
    still_obeyed: &[],
    other_servers: OtherServers::NotIdentified("mcp_servers"),
};

pub(super) static GEMINI: AdminHabits = AdminHabits {
    folder: if cfg!(target_os = "macos") {
        "/Library/Application Support/GeminiCli"
    } else {
        "/etc/gemini-cli"
    },
    hooks_file: "settings.json",
    servers_file: "settings.json",
    keeps_hooks_on: Lock {
        at: &["hooksConfig", "enabled"],
        value: true,
    },
    only_these_hooks: None,
    still_obeyed: &["hooksConfig.disabled"],
    other_servers: OtherServers::NotNamed(&["mcp", "allowed"]),
};

impl AdminHabits {
    pub fn folder(&self) -> &'static Path {
        Path::new(self.folder)
    }

    /// Whether an entry of `servers_file` takes the place of a user's of that name. In Codex it is
    /// only a default.
    pub fn prevails(&self) -> bool {
        !matches!(self.other_servers, OtherServers::NotIdentified(_))
    }

    pub fn hooks_place(&self) -> PathBuf {
        self.folder().join(self.hooks_file)
    }

    pub fn servers_place(&self) -> PathBuf {
        self.folder().join(self.servers_file)
    }
}
