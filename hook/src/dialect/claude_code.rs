//! Claude Code, from the types of its tools in version 2.1.

use zkmcp_directory::entries::ClientApp;

use super::row::{Answers, Dialect, Moment, Part, Results, ServerNames, Start};

const SHELL: Part = Part::Shell {
    command: "command",
    directory: &[],
};

const fn edit(each: Option<&'static str>) -> Part {
    Part::Edit {
        each,
        path: "file_path",
        old: "old_string",
        new: "new_string",
        all: Some("replace_all"),
    }
}

pub(super) static DIALECT: Dialect = Dialect {
    client: ClientApp::ClaudeCode,
    events: &[
        ("PreToolUse", Moment::Before),
        ("PostToolUse", Moment::After),
        ("PostToolUseFailure", Moment::AfterFailure),
        ("ConfigChange", Moment::SettingsChanged),
    ],
    tools: &[
        ("Bash", &[SHELL]),
        ("Monitor", &[SHELL, Part::Fetch(&["ws/url"])]),
        ("PowerShell", &[Part::Unknown("a PowerShell command")]),
        ("Read", &[Part::Read(&["file_path"])]),
        ("NotebookRead", &[Part::Read(&["notebook_path"])]),
        ("LSP", &[Part::Read(&["filePath"])]),
        (
            "LS",
            &[Part::List {
                folder: &["path"],
                pattern: None,
            }],
        ),
        (
            "Glob",
            &[Part::List {
                folder: &["path"],
                pattern: Some("pattern"),
            }],
        ),
        (
            "Grep",
            &[Part::Search {
                folder: &["path"],
                glob: Some("glob"),
                no_ignore: None,
            }],
        ),
        (
            "Write",
            &[Part::Write {
                path: &["file_path"],
                content: &["content"],
            }],
        ),
        ("Edit", &[edit(None)]),
        ("MultiEdit", &[edit(Some("edits"))]),
        ("NotebookEdit", &[Part::Change(&["notebook_path"])]),
        ("WebFetch", &[Part::Fetch(&["url"])]),
        ("WebSearch", &[Part::WebSearch]),
        ("ReadMcpResourceTool", &[Part::Resource("server")]),
        ("ReadMcpResourceDirTool", &[Part::Resource("server")]),
    ],
    harmless: &[
        "Agent",
        "AskUserQuestion",
        "BashOutput",
        "CronList",
        "EnterPlanMode",
        "ExitPlanMode",
        "KillShell",
        "ListAgents",
        "ListMcpResourcesTool",
        "ReportFindings",
        "ScheduleWakeup",
        "Skill",
        "StructuredOutput",
        "Task",
        "TaskCreate",
        "TaskGet",
        "TaskList",
        "TaskOutput",
        "TaskStop",
        "TaskUpdate",
        "TodoRead",
        "TodoWrite",
        "ToolSearch",
    ],
    cosmetic: &["description", "prompt", "timeout", "timeout_ms"],
    server_names: ServerNames::Joined {
        prefix: "mcp__",
        separator: "__",
    },
    start: Start::Variable("CLAUDE_PROJECT_DIR"),
    starts_through_shell: false,
    answers: Answers::PermissionDecision,
    results: Results::Replaceable,
};
