//! The clients that we know, and how each finds its files and fills in their variables.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    admin_habits::{self, AdminHabits},
    habits::{self, Habits, OwnTools, Syntax, VariableNames},
    hook_habits::HookHabits,
};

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

impl ClientApp {
    pub const ALL: [Self; 6] = [
        Self::ClaudeDesktop,
        Self::ClaudeCode,
        Self::Cursor,
        Self::Vscode,
        Self::Codex,
        Self::Gemini,
    ];

    pub fn habits(self) -> &'static Habits {
        match self {
            Self::ClaudeDesktop => &habits::CLAUDE_DESKTOP,
            Self::ClaudeCode => &habits::CLAUDE_CODE,
            Self::Cursor => &habits::CURSOR,
            Self::Vscode => &habits::VSCODE,
            Self::Codex => &habits::CODEX,
            Self::Gemini => &habits::GEMINI,
        }
    }

    /// As flags and `clients.json` have it.
    pub fn name(self) -> &'static str {
        self.habits().name
    }

    /// The user's own file, and that of the project in the working directory.
    pub fn places(self) -> Vec<PathBuf> {
        self.places_in(Path::new(""))
    }

    /// The user's own file, and that of a project.
    pub fn places_in(self, project: &Path) -> Vec<PathBuf> {
        let habits = self.habits();
        let users = (habits.folder)().map(|folder| folder.join(habits.users_file));
        let projects = habits
            .projects_file
            .and_then(|file| std::path::absolute(project.join(file)).ok());
        users.into_iter().chain(projects).collect()
    }

    /// Whether it has been run here: a client makes its file, or the folder of its settings, at its first start.
    pub fn is_installed(self) -> bool {
        let habits = self.habits();
        let users = (habits.folder)().map(|folder| folder.join(habits.users_file));
        let settings = self.hook_habits().and_then(HookHabits::usual_place);
        let folder = settings.as_deref().and_then(Path::parent);
        users.is_some_and(|file| file.exists()) || folder.is_some_and(Path::is_dir)
    }

    pub fn hook_habits(self) -> Option<&'static HookHabits> {
        match self.habits().own_tools {
            OwnTools::Hooked(habits) => Some(habits),
            OwnTools::None | OwnTools::Borrowing { .. } => None,
        }
    }

    pub fn admin_habits(self) -> Option<&'static AdminHabits> {
        match self {
            Self::ClaudeCode => Some(&admin_habits::CLAUDE_CODE),
            Self::Codex => Some(&admin_habits::CODEX),
            Self::Gemini => Some(&admin_habits::GEMINI),
            Self::ClaudeDesktop | Self::Cursor | Self::Vscode => None,
        }
    }

    /// Hooks are in JSON, whatever the client's other files are in.
    pub fn syntax(self, place: &Path) -> Syntax {
        match self.hook_habits() {
            Some(habits) if habits.can_hold_hook(place) => Syntax::Json,
            _ => self.habits().syntax,
        }
    }

    /// Where a file has its tables of servers.
    pub fn groups(self, file: &Value) -> Vec<KeyPath> {
        let habits = self.habits();
        let owned = |keys: &[&str]| keys.iter().map(ToString::to_string).collect();
        let mut groups: Vec<KeyPath> = habits.groups.iter().map(|keys| owned(keys)).collect();
        if habits.lists_projects
            && let Some(projects) = file.get("projects").and_then(Value::as_object)
        {
            groups.extend(
                projects
                    .keys()
                    .map(|folder| owned(&["projects", folder, "mcpServers"])),
            );
        }
        groups
    }

    /// The folder that an entry's relative paths and `${workspaceFolder}` start from, unless the entry is
    /// for every project.
    pub(super) fn project(self, file: &Path, at: &[String]) -> Option<PathBuf> {
        if let [first, project, ..] = at
            && first == "projects"
        {
            return Some(project.into());
        }
        let is_file =
            |users: &PathBuf| users == file || users.canonicalize().is_ok_and(|real| real == file);
        if self.places().first().is_some_and(is_file) {
            return None;
        }
        let mut folder = file.parent()?;
        if folder
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        {
            folder = folder.parent()?;
        }
        Some(folder.canonicalize().unwrap_or_else(|_| folder.into()))
    }

    fn variables(self) -> Option<Regex> {
        Regex::new(self.habits().variables?.pattern).ok()
    }

    pub fn has_variables(self, text: &str) -> bool {
        self.variables()
            .is_some_and(|variables| variables.is_match(text))
    }

    /// As the client would, so that we can start the server once ourselves. The file keeps its variables.
    pub fn expand(self, text: &str, workspace: &Path) -> Result<String, String> {
        let Some(variables) = self.variables() else {
            return Ok(text.into());
        };
        let mut expanded = String::new();
        let mut done = 0;
        for found in variables.captures_iter(text) {
            let (whole, [name]) = found.extract();
            let value = self.value(name, workspace);
            let value =
                value.ok_or_else(|| format!("only the client knows the value of {whole}"))?;
            let span = found.get_match().range();
            expanded.extend([text.get(done..span.start).unwrap_or_default(), &value]);
            done = span.end;
        }
        Ok(expanded + text.get(done..).unwrap_or_default())
    }

    fn value(self, name: &str, workspace: &Path) -> Option<String> {
        if self.habits().variables?.names == VariableNames::Shell {
            let (name, default) = name
                .split_once(":-")
                .map_or((name, None), |(name, or)| (name, Some(or)));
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
