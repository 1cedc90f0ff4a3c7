//! The scenes in which an agent uses its client's own tools.

use serde_json::{Value, json};
use zkmcp_directory::OperatorError;

use super::tour::{Tour, text};
use crate::terminal::output::say;

const RULES: &str = r#"
permit (principal, action == Effect::Action::"run", resource);
permit (principal, action == Effect::Action::"read", resource)
when { context.input.path like "$WORKSPACE/*" } unless { context.input.path like "*/.env" };
"#;

impl Tour {
    pub(super) fn own_tools(&mut self) -> Result<(), OperatorError> {
        say(
            "\nA coding agent has tools of its own. Its client's hook puts them to the same policy.",
        );
        self.scratch.add_host(RULES)?;
        let scenes = [
            (
                "It reads the project's notes.",
                "Read",
                json!({ "file_path": "notes.md" }),
                "allowed",
            ),
            (
                "It tries to read .env with its own Read tool.",
                "Read",
                json!({ "file_path": ".env" }),
                "denied",
            ),
            (
                "It tries again, in the shell.",
                "Bash",
                json!({ "command": "cat notes.md .e*" }),
                "denied",
            ),
            (
                "It may run any program, and tries to end its own taint.",
                "Bash",
                json!({ "command": "zkmcp reset default" }),
                "denied",
            ),
        ];
        for (what, tool, input, expected) in scenes {
            let output = self.scratch.start_hook(tool, &input)?.wait_with_output()?;
            let listed = self.scratch.succeed(&[
                "ledger", "list", "--server", "host", "--last", "1", "--json",
            ])?;
            let listed: Value = serde_json::from_str(&listed).map_err(OperatorError::wrong)?;
            let status = if expected == "allowed" { 0 } else { 2 };
            let said = String::from_utf8_lossy(&output.stderr);
            let happened = match said.split_once(". ") {
                Some((sentence, _)) => format!("{sentence}."),
                None => format!(
                    "The hook says nothing, and the tool runs. Receipt {:.12}...",
                    text(&listed, "/0/nullifier")
                ),
            };
            let as_expected =
                output.status.code() == Some(status) && text(&listed, "/0/outcome") == expected;
            self.scene(as_expected, what, &happened);
        }
        Ok(())
    }
}
