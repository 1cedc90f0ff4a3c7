//! Events fed to the real `zkmcp hook`. How events are read, and what counts as tampering, is tested in `hook/`.

mod authority;
mod calls;
mod failures;
mod learning;
mod tampering;

use std::{
    io::Write,
    process::{Child, Stdio},
};

use serde_json::{Value, json};

use crate::{
    assert_has,
    site::{Ran, Site},
};

pub(crate) const POLICY: &str = r#"
permit (principal, action in [Effect::Action::"read", Effect::Action::"write"], resource)
when { context.input.path like "$WORKSPACE/*" || context.input.path == "$WORKSPACE" };
permit (principal, action == Effect::Action::"run", resource) when { ["cat", "ls"].contains(context.input.program) };
permit (principal, action == Effect::Action::"fetch", resource) when { context.input.host == "docs.rs" };
permit (principal, action, resource) when { context.approvals >= 1 || context.prompted };
forbid (principal, action == Effect::Action::"read", resource) when { context.input.path like "*/.env" };
"#;

const ALLOW_ALL: &str = "permit (principal, action, resource);";

impl Site {
    /// With `[host]`, and the checkout `work`.
    fn hosted(more_facts: &str, policy: &str) -> Self {
        let site = Self::new(&format!("[host]\n{more_facts}"), policy);
        site.write("work/src/a.rs", "fn main() {}\n");
        site.write("work/.env", "TOKEN=1\n");
        site.write("home/.profile", "");
        site
    }

    pub(crate) fn event(&self, name: &str, tool: &str, input: Value) -> Value {
        json!({ "hook_event_name": name, "session_id": "s1", "cwd": self.path("work"), "tool_name": tool, "tool_input": input })
    }

    fn before(&self, tool: &str, input: Value) -> Value {
        self.event("PreToolUse", tool, input)
    }

    pub(crate) fn bash(&self, command: &str) -> Value {
        self.before("Bash", json!({ "command": command }))
    }

    /// `flags` follow `--client`.
    fn start_hook(&self, flags: &str) -> Child {
        let mut hook = self.command(&format!("hook --client {flags}"));
        hook.current_dir(self.path("work")).env("USER", "ann");
        for name in [
            "CLAUDE_PROJECT_DIR",
            "GEMINI_PROJECT_DIR",
            "CURSOR_PROJECT_DIR",
        ] {
            hook.env_remove(name);
        }
        hook.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub(crate) fn hook(&self, flags: &str, event: impl ToString) -> Ran {
        let mut hook = self.start_hook(flags);
        // A hook with a wrong flag reads nothing.
        _ = hook
            .stdin
            .take()
            .unwrap()
            .write_all(event.to_string().as_bytes());
        hook.wait_with_output().unwrap().into()
    }

    pub(crate) fn claude(&self, event: impl ToString) -> Ran {
        self.hook("claude-code", event)
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn is_silent(&self) {
        assert_eq!((self.code, &*self.out, &*self.err), (0, "", ""));
    }

    #[track_caller]
    pub(crate) fn refuses(&self, saying: &str) {
        assert_eq!(self.code, 2, "{}{}", self.out, self.err);
        assert_has(&self.err, saying);
    }

    #[track_caller]
    pub(crate) fn answers(&self) -> Value {
        assert_eq!(self.code, 0, "{}", self.err);
        serde_json::from_str(&self.out).unwrap()
    }
}

pub(crate) fn with(mut event: Value, key: &str, value: impl Into<Value>) -> Value {
    event[key] = value.into();
    event
}
