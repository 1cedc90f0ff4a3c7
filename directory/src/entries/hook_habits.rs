//! What each client does with hooks. A client is one row here.

use std::path::{Path, PathBuf};

use super::folders::{codex_home, folder_in, gemini_home};

pub struct HookHabits {
    /// The folder that `users_files` are in.
    pub(super) folder: fn() -> Option<PathBuf>,
    /// The hook is installed in the first. The others can turn it off.
    pub(super) users_files: &'static [&'static str],
    /// Those of a project that can hold hooks or turn them off.
    pub(super) projects_files: &'static [&'static str],
    /// An administrator's.
    pub(super) system_files: &'static [&'static str],
    /// The first is the one that comes before each tool.
    pub events: &'static [&'static str],
    pub nesting: Nesting,
    /// A minute, in the client's unit. Our own deadline is shorter.
    pub timeout: u64,
    pub fail_closed: Option<FailClosed>,
    /// What a file of hooks must have as its `version`.
    pub version: Option<u64>,
    pub form: Form,
    pub switches: &'static [Switch],
    pub trust: HookTrust,
    /// What a person should know once the hook is installed.
    pub advice: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// An event lists its handlers.
    Flat,
    /// An event lists groups, and each group has handlers under `hooks`.
    Grouped,
}

/// The setting of a handler that makes its failure or its timeout block the call.
#[derive(Clone, Copy)]
pub enum FailClosed {
    Flag(&'static str),
    Word(&'static str, &'static str),
}

/// What the client takes in a file of hooks. With anything else, it passes over the whole file.
pub struct Form {
    /// Without this it takes neither comments nor trailing commas.
    pub comments: bool,
    pub bom: bool,
    /// The only keys that may stand at the top, if the client refuses others.
    pub keys: Option<&'static [&'static str]>,
}

/// A setting that turns hooks off.
pub struct Switch {
    /// `*` stands for any key.
    pub at: &'static [&'static str],
    pub off: OffWhen,
}

#[derive(Clone, Copy)]
pub enum OffWhen {
    Set,
    Cleared,
    /// It is a list that holds the command of a hook.
    Listed,
}

/// What a person must trust before the client runs a hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookTrust {
    Nothing,
    /// Each hook, by a hash in this one of `users_files`.
    EachHook(&'static str),
    /// The folder that the client works in, by a rule in this one of `users_files`.
    Folder(&'static str),
}

const fn switch(at: &'static [&'static str], off: OffWhen) -> Switch {
    Switch { at, off }
}

pub(super) static CLAUDE_CODE: HookHabits = HookHabits {
    folder: || folder_in("CLAUDE_CONFIG_DIR").or_else(|| Some(dirs::home_dir()?.join(".claude"))),
    users_files: &["settings.json"],
    projects_files: &[".claude/settings.json", ".claude/settings.local.json"],
    system_files: &[
        "/etc/claude-code/managed-settings.json",
        "/Library/Application Support/ClaudeCode/managed-settings.json",
    ],
    events: &[
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "ConfigChange",
    ],
    nesting: Nesting::Grouped,
    timeout: 60,
    fail_closed: Some(FailClosed::Word("onFailure", "block")),
    version: None,
    form: Form {
        comments: false,
        bom: true,
        keys: None,
    },
    switches: &[
        switch(&["disableAllHooks"], OffWhen::Set),
        switch(&["allowManagedHooksOnly"], OffWhen::Set),
        // The flags `--bare` and `--safe-mode` set these.
        switch(&["env", "CLAUDE_CODE_SIMPLE"], OffWhen::Set),
        switch(&["env", "CLAUDE_CODE_SAFE_MODE"], OffWhen::Set),
    ],
    trust: HookTrust::Nothing,
    advice: "To have Claude Code ask you where the policy needs a person, put trusted_clients = \
             [\"claude-code\"] under the agent's table in zkmcp.toml, such as [agents.default]. In a team, \
             that file is the gate's.\n\
             Cursor runs Claude Code's hooks too, and so does VS Code once its setting \
             `chat.useClaudeHooks` is on.",
};

pub(super) static CODEX: HookHabits = HookHabits {
    folder: codex_home,
    users_files: &["hooks.json", "config.toml"],
    projects_files: &[".codex/hooks.json", ".codex/config.toml"],
    system_files: &["/etc/codex/config.toml", "/etc/codex/requirements.toml"],
    events: &["PreToolUse", "PostToolUse"],
    nesting: Nesting::Grouped,
    timeout: 60,
    fail_closed: None,
    version: None,
    form: Form {
        comments: false,
        bom: false,
        keys: Some(&["description", "hooks"]),
    },
    switches: &[
        switch(&["features", "hooks"], OffWhen::Cleared),
        switch(&["features", "codex_hooks"], OffWhen::Cleared),
        switch(&["profiles", "*", "features", "hooks"], OffWhen::Cleared),
        switch(
            &["profiles", "*", "features", "codex_hooks"],
            OffWhen::Cleared,
        ),
        switch(&["allow_managed_hooks_only"], OffWhen::Set),
    ],
    trust: HookTrust::EachHook("config.toml"),
    advice: "Codex runs a tool if its hook has not answered within a minute.",
};

pub(super) static GEMINI: HookHabits = HookHabits {
    folder: || Some(gemini_home()?.join(".gemini")),
    users_files: &["settings.json", "trustedFolders.json"],
    projects_files: &[".gemini/settings.json"],
    system_files: &[
        "/etc/gemini-cli/settings.json",
        "/Library/Application Support/GeminiCli/settings.json",
    ],
    events: &["BeforeTool", "AfterTool"],
    nesting: Nesting::Grouped,
    timeout: 60_000,
    fail_closed: None,
    version: None,
    form: Form {
        comments: true,
        // It does not start at all with one, and says why.
        bom: true,
        keys: None,
    },
    switches: &[
        switch(&["hooksConfig", "enabled"], OffWhen::Cleared),
        switch(&["hooksConfig", "disabled"], OffWhen::Listed),
        // Where earlier versions had them.
        switch(&["hooks", "enabled"], OffWhen::Cleared),
        switch(&["hooks", "disabled"], OffWhen::Listed),
        switch(&["tools", "enableHooks"], OffWhen::Cleared),
    ],
    trust: HookTrust::Folder("trustedFolders.json"),
    advice: "Gemini CLI runs no hook in a folder that you have not trusted.",
};

pub(super) static CURSOR: HookHabits = HookHabits {
    folder: || Some(dirs::home_dir()?.join(".cursor")),
    users_files: &["hooks.json"],
    projects_files: &[".cursor/hooks.json"],
    system_files: &[],
    events: &[
        "preToolUse",
        "beforeShellExecution",
        "beforeReadFile",
        "beforeMCPExecution",
        "postToolUse",
        "postToolUseFailure",
    ],
    nesting: Nesting::Flat,
    timeout: 60,
    fail_closed: Some(FailClosed::Flag("failClosed")),
    version: Some(1),
    form: Form {
        comments: true,
        bom: true,
        keys: None,
    },
    switches: &[],
    trust: HookTrust::Nothing,
    advice: "This hook follows Cursor's documentation, and has not been tried with Cursor itself.",
};

impl HookHabits {
    /// One of the user's own files.
    pub fn users_file(&self, name: &str) -> Option<PathBuf> {
        Some((self.folder)()?.join(name))
    }

    /// Where the hook is installed, unless a person names another file.
    pub fn usual_place(&self) -> Option<PathBuf> {
        self.users_file(self.users_files.first()?)
    }

    /// Every file that can hold a hook or turn hooks off, for a client that works in `project`.
    pub fn places(&self, project: &Path) -> Vec<PathBuf> {
        let users = self.users_files.iter();
        let mut places: Vec<_> = users.filter_map(|name| self.users_file(name)).collect();
        places.extend(self.projects_files.iter().map(|name| project.join(name)));
        places.extend(self.system_files.iter().map(PathBuf::from));
        places
    }

    /// Whether a file has a name under which the client reads hooks as we write them.
    pub fn can_hold_hook(&self, place: &Path) -> bool {
        let mut names = self.projects_files.iter().map(Path::new);
        place
            .extension()
            .is_some_and(|extension| extension == "json")
            && names.any(|name| name.file_name() == place.file_name())
    }
}
