//! Codex, from the schemas of its hooks in version 0.177.

use zkmcp_directory::entries::ClientApp;

use super::row::{Answers, Dialect, Moment, Part, Results, ServerNames, Start};

pub(super) static DIALECT: Dialect = Dialect {
    client: ClientApp::Codex,
    events: &[
        ("PreToolUse", Moment::Before),
        ("PostToolUse", Moment::After),
    ],
    tools: &[
        (
            "Bash",
            &[Part::Shell {
                command: "command",
                directory: &["workdir"],
            }],
        ),
        ("apply_patch", &[Part::Patch("command")]),
        ("view_image", &[Part::Read(&["path"])]),
        ("read_mcp_resource", &[Part::Resource("server")]),
    ],
    harmless: &[
        "close_agent",
        "create_goal",
        "get_goal",
        "update_goal",
        "list_agent_models",
        "followup_task",
        "get_context_remaining",
        "interrupt_agent",
        "list_agents",
        "list_mcp_resource_templates",
        "list_mcp_resources",
        "request_user_input",
        "resume_agent",
        "send_input",
        "send_message",
        "sleep",
        "spawn_agent",
        "tool_search",
        "update_plan",
        "wait_agent",
    ],
    cosmetic: &["description", "justification"],
    server_names: ServerNames::Joined {
        prefix: "mcp__",
        separator: "__",
    },
    start: Start::Process,
    starts_through_shell: false,
    // It takes "ask" for a hook's mistake, and runs the tool.
    answers: Answers::StatusOnly,
    results: Results::Blockable,
};
