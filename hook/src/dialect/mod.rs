//! What each client sends a hook, and what it does with the answer. A client is one row of data.

mod claude_code;
mod codex;
mod cursor;
mod gemini;
mod row;
mod vscode;

pub(crate) use row::{Answers, Dialect, Moment, Part, Results, ServerNames, Start};
use zkmcp_directory::entries::ClientApp;

/// `None` for a client that has no hooks.
pub(crate) fn of(client: ClientApp) -> Option<&'static Dialect> {
    match client {
        ClientApp::ClaudeCode => Some(&claude_code::DIALECT),
        ClientApp::Codex => Some(&codex::DIALECT),
        ClientApp::Cursor => Some(&cursor::DIALECT),
        ClientApp::Gemini => Some(&gemini::DIALECT),
        ClientApp::Vscode => Some(&vscode::DIALECT),
        ClientApp::ClaudeDesktop => None,
    }
}

/// Cursor and VS Code also run the hooks in Claude Code's settings, and send events of their own.
pub(crate) fn of_sender(named: &'static Dialect, event: &str, tool: &str) -> &'static Dialect {
    if named.client != ClientApp::ClaudeCode {
        return named;
    }
    let vscode = &vscode::DIALECT;
    if cursor::DIALECT.moment(event).is_some() {
        &cursor::DIALECT
    } else if !tool.starts_with("mcp__")
        && (vscode.parts(tool).is_some() || tool.starts_with("mcp_"))
    {
        vscode
    } else {
        named
    }
}
