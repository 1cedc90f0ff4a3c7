//! Gemini CLI, from the reference of its tools and hooks in version 0.72.

use zkmcp_directory::entries::ClientApp;

use super::row::{Answers, Dialect, Moment, Part, Results, ServerNames, Start};

const SEARCH: Part = Part::Search {
    folder: &["dir_path", "path"],
    glob: Some("include_pattern"),
    no_ignore: Some("no_ignore"),
};

pub(super) static DIALECT: Dialect = Dialect {
    client: ClientApp::Gemini,
    events: &[("BeforeTool", Moment::Before), ("AfterTool", Moment::After)],
    tools: &[
        (
            "run_shell_command",
            &[Part::Shell {
                command: "command",
                directory: &["dir_path"],
            }],
        ),
        ("read_file", &[Part::Read(&["file_path", "absolute_path"])]),
        (
            "read_many_files",
            &[Part::ReadMatching {
                patterns: "include",
                honours_ignore: "file_filtering_options/respect_git_ignore",
            }],
        ),
        (
            "list_directory",
            &[Part::List {
                folder: &["dir_path", "path"],
                pattern: None,
            }],
        ),
        (
            "glob",
            &[Part::List {
                folder: &["dir_path", "path"],
                pattern: Some("pattern"),
            }],
        ),
        ("grep_search", &[SEARCH]),
        ("search_file_content", &[SEARCH]),
        (
            "write_file",
            &[Part::Write {
                path: &["file_path"],
                content: &["content"],
            }],
        ),
        (
            "replace",
            &[Part::Edit {
                each: None,
                path: "file_path",
                old: "old_string",
                new: "new_string",
                all: Some("allow_multiple"),
            }],
        ),
        (
            "web_fetch",
            &[Part::FetchMentioned("prompt"), Part::Fetch(&["url"])],
        ),
        ("google_web_search", &[Part::WebSearch]),
    ],
    harmless: &[
        "activate_skill",
        "ask_user",
        "complete_task",
        "enter_plan_mode",
        "exit_plan_mode",
        "get_internal_docs",
        "invoke_agent",
        "list_background_processes",
        "list_mcp_resources",
        "read_background_output",
        "tracker_add_dependency",
        "tracker_create_task",
        "tracker_get_task",
        "tracker_list_tasks",
        "tracker_update_task",
        "tracker_visualize",
        "update_topic",
        "write_todos",
    ],
    cosmetic: &["description", "instruction", "wait_for_previous"],
    server_names: ServerNames::Joined {
        prefix: "mcp_",
        separator: "_",
    },
    start: Start::Variable("GEMINI_PROJECT_DIR"),
    starts_through_shell: false,
    // Without a terminal it waits for ever on "ask", and its "allow" skips no prompt.
    answers: Answers::StatusOnly,
    results: Results::Blockable,
};
