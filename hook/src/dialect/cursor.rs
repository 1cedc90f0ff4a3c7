//! Cursor, from its documentation. That does not name the arguments of its file tools, so each row
//! has every name that is reported, and a call with none of them is refused.

use zkmcp_directory::entries::ClientApp;

use super::row::{Answers, Dialect, Key, Moment, Part, Results, ServerNames, Start};

const PATH: &[Key] = &["file_path", "path", "target_file"];
const FOLDER: &[Key] = &["file_path", "path", "target_directory"];

pub(super) static DIALECT: Dialect = Dialect {
    client: ClientApp::Cursor,
    events: &[
        ("preToolUse", Moment::Before),
        ("beforeShellExecution", Moment::BeforeAgain(Some("Shell"))),
        ("beforeReadFile", Moment::BeforeAgain(Some("Read"))),
        ("beforeMCPExecution", Moment::BeforeAgain(None)),
        ("postToolUse", Moment::After),
        ("postToolUseFailure", Moment::AfterFailure),
    ],
    tools: &[
        (
            "Shell",
            &[Part::Shell {
                command: "command",
                directory: &["working_directory", "cwd"],
            }],
        ),
        ("Read", &[Part::Read(PATH)]),
        (
            "List",
            &[Part::List {
                folder: FOLDER,
                pattern: None,
            }],
        ),
        (
            "Grep",
            &[Part::Search {
                folder: FOLDER,
                glob: Some("glob"),
                no_ignore: None,
            }],
        ),
        (
            "Write",
            &[Part::Write {
                path: PATH,
                content: &["content", "contents"],
            }],
        ),
        ("Delete", &[Part::Remove(PATH)]),
        ("WebFetch", &[Part::Fetch(&["url"])]),
        ("WebSearch", &[Part::WebSearch]),
    ],
    harmless: &["Task", "TodoWrite"],
    cosmetic: &["description", "explanation", "timeout"],
    server_names: ServerNames::ToolOnly { prefix: "MCP:" },
    start: Start::Variable("CURSOR_PROJECT_DIR"),
    starts_through_shell: true,
    answers: Answers::Permission,
    results: Results::Fixed,
};
