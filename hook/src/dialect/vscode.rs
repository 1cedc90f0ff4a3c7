//! VS Code's own agent, from the reference of its hooks and the names of Copilot Chat's tools.

use zkmcp_directory::entries::ClientApp;

use super::row::{Answers, Dialect, Moment, Part, Results, ServerNames, Start};

const NAMES: Part = Part::List {
    folder: &[],
    pattern: None,
};
const WHOLE_WORKSPACE: Part = Part::Search {
    folder: &[],
    glob: None,
    no_ignore: None,
};

const fn edit(each: Option<&'static str>) -> Part {
    Part::Edit {
        each,
        path: "filePath",
        old: "oldString",
        new: "newString",
        all: None,
    }
}

pub(super) static DIALECT: Dialect = Dialect {
    client: ClientApp::Vscode,
    events: &[
        ("PreToolUse", Moment::Before),
        ("PostToolUse", Moment::After),
    ],
    tools: &[
        (
            "run_in_terminal",
            &[Part::Shell {
                command: "command",
                directory: &[],
            }],
        ),
        ("read_file", &[Part::Read(&["filePath"])]),
        ("read_notebook_cell_output", &[Part::Read(&["filePath"])]),
        ("copilot_getNotebookSummary", &[Part::Read(&["filePath"])]),
        (
            "list_dir",
            &[Part::List {
                folder: &["path"],
                pattern: None,
            }],
        ),
        (
            "file_search",
            &[Part::List {
                folder: &[],
                pattern: Some("query"),
            }],
        ),
        ("read_project_structure", &[NAMES]),
        ("get_errors", &[NAMES]),
        (
            "grep_search",
            &[Part::Search {
                folder: &[],
                glob: Some("includePattern"),
                no_ignore: Some("includeIgnoredFiles"),
            }],
        ),
        ("semantic_search", &[WHOLE_WORKSPACE]),
        ("search_workspace_symbols", &[WHOLE_WORKSPACE]),
        ("list_code_usages", &[WHOLE_WORKSPACE]),
        (
            "create_file",
            &[Part::Write {
                path: &["filePath"],
                content: &["content"],
            }],
        ),
        (
            "create_directory",
            &[Part::Write {
                path: &["dirPath"],
                content: &[],
            }],
        ),
        ("replace_string_in_file", &[edit(None)]),
        (
            "multi_replace_string_in_file",
            &[edit(Some("replacements"))],
        ),
        ("insert_edit_into_file", &[Part::Change(&["filePath"])]),
        ("edit_notebook_file", &[Part::Change(&["filePath"])]),
        ("editFiles", &[Part::Change(&["files"])]),
        ("apply_patch", &[Part::Patch("input")]),
        ("fetch_webpage", &[Part::Fetch(&["urls"])]),
    ],
    harmless: &[
        "get_task_output",
        "get_terminal_output",
        "manage_todo_list",
        "runSubagent",
    ],
    cosmetic: &["explanation", "goal", "timeout"],
    server_names: ServerNames::Joined {
        prefix: "mcp_",
        separator: "_",
    },
    start: Start::Event,
    starts_through_shell: false,
    answers: Answers::PermissionDecision,
    results: Results::Fixed,
};
