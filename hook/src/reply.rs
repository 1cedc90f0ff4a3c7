//! What the hook answers, in each client's words.

use serde_json::{Value, json};

use crate::dialect::{Answers, Dialect, Results};

/// What the hook's process writes, and how it ends.
#[derive(Debug, Default)]
pub struct Reply {
    /// The exit status is 2, and not 0.
    pub refuses: bool,
    pub stdout: Option<String>,
    pub stderr: Option<String>,
}

/// What the hook has to say, to any client.
pub(crate) enum Verdict {
    /// The client goes on as it would have, with its own prompts.
    Pass,
    /// The same, with a line for the client's log.
    Warn(String),
    /// The call is proved, and the client need not ask.
    Allow,
    /// The call may run only if the person at the client agrees.
    Ask,
    Refuse(String),
    /// The model is to see another result, or a sentence beside it, or both.
    Amend {
        result: Option<Value>,
        remark: Option<String>,
    },
}

impl Reply {
    /// Every client takes this for a refusal.
    pub fn refusal(sentence: String) -> Self {
        Self {
            refuses: true,
            stdout: None,
            stderr: Some(sentence),
        }
    }

    /// For a call that could not be decided. Further lines of `why` may quote a private file.
    pub fn failure(why: &str) -> Self {
        let why = why
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty())
            .unwrap_or_default();
        Self::refusal(format!(
            "zkMCP refused this call, because its hook failed: {:.500}. Do not work round it; tell the user to run `zkmcp doctor`.",
            zkmcp_facts::Shown(why.trim_end_matches('.'))
        ))
    }
}

impl Verdict {
    pub(crate) fn reply(self, dialect: &Dialect, event: &str) -> Reply {
        let permission = |decision: &str, reason: &str| {
            json!({ "hookSpecificOutput": {
                "hookEventName": event,
                "permissionDecision": decision,
                "permissionDecisionReason": reason,
            }})
        };
        let stdout = match (&self, dialect.answers) {
            (Self::Allow, Answers::PermissionDecision) => Some(permission(
                "allow",
                "zkMCP has proved that the policy allows this call.",
            )),
            (Self::Ask, Answers::PermissionDecision) => Some(permission(
                "ask",
                "zkMCP: the policy allows this call only if you agree to it.",
            )),
            (Self::Ask, _) => return Reply::failure("this client cannot be told to ask"),
            (Self::Allow, Answers::Permission) => Some(json!({ "permission": "allow" })),
            (Self::Refuse(sentence), Answers::Permission) => Some(
                json!({ "permission": "deny", "user_message": sentence, "agent_message": sentence }),
            ),
            (Self::Amend { remark, .. }, Answers::Permission) => {
                Some(json!({ "additional_context": remark }))
            }
            (_, Answers::Permission) => Some(json!({})),
            (Self::Amend { result, remark }, _) => {
                let result = result
                    .clone()
                    .filter(|_| dialect.results == Results::Replaceable);
                let members = [
                    ("hookEventName", Some(event.into())),
                    ("additionalContext", remark.clone().map(Value::from)),
                    ("updatedToolOutput", result),
                ];
                let given = members
                    .into_iter()
                    .filter_map(|(key, value)| Some((key, value?)));
                Some(json!({ "hookSpecificOutput": Value::from_iter(given) }))
            }
            _ => None,
        };
        Reply {
            refuses: matches!(self, Self::Refuse(_)),
            stdout: stdout.map(|answer| answer.to_string()),
            stderr: match self {
                Self::Warn(sentence) | Self::Refuse(sentence) => Some(sentence),
                _ => None,
            },
        }
    }
}
