//! One agent's calls to one server, through a gate of its own, as in a process of its own.

use std::sync::Arc;

use serde_json::{Value, json, value::RawValue};
use tokio_util::sync::CancellationToken;
use zkmcp_facts::{Call, Digest, Disk, Method, Workspace};
use zkmcp_gate::{
    Attempt, Caller, Decision, Dialog, Gate, GateParts, Mode, Permit, Question, Refusal, Terms,
};
use zkmcp_receipt::Code;

use crate::{assert_has, block_on, site::Site};

pub(crate) const PAY: &str = "payments.transfer";

pub(crate) fn paying(amount: i64) -> Value {
    json!({ "payee": "Ann", "amount": amount })
}

/// `arguments` is taken as it is written.
pub(crate) fn tool_call(server: &str, tool: &str, arguments: impl ToString) -> Call {
    let arguments = RawValue::from_string(arguments.to_string()).unwrap();
    Call {
        server: server.into(),
        method: Method::CallTool,
        name: tool.into(),
        arguments,
    }
}

pub(crate) struct Agent {
    pub(crate) gate: Gate,
    pub(crate) caller: Caller,
    server: &'static str,
    terms: Arc<Terms>,
}

impl Agent {
    /// The agent `default`, in strict mode.
    pub(crate) fn new(site: &Site, server: &'static str) -> Self {
        Self::with_parts(site, server, site.gate_parts())
    }

    pub(crate) fn with_parts(site: &Site, server: &'static str, parts: GateParts) -> Self {
        let workspace = Workspace::around(&site.path("repo"), None).unwrap();
        let disk = Disk::new(true, &[&site.path("zkmcp")]).unwrap();
        let disk = disk.in_workspace(workspace);
        Self {
            gate: block_on(Gate::open(parts)).unwrap(),
            caller: Caller {
                agent: "default".into(),
                ..Caller::default()
            },
            server,
            terms: Arc::new(Terms {
                mode: Mode::Strict,
                disk,
                untrusted: false,
            }),
        }
    }

    pub(crate) fn named(mut self, name: &str) -> Self {
        self.caller.agent = name.into();
        self
    }

    pub(crate) fn in_mode(mut self, mode: Mode) -> Self {
        Arc::get_mut(&mut self.terms).unwrap().mode = mode;
        self
    }

    pub(crate) fn attempt(&self, tool: &str, arguments: impl ToString) -> Attempt {
        Attempt::new(
            tool_call(self.server, tool, arguments),
            Arc::new(self.caller.clone()),
        )
    }

    pub(crate) fn authorize(&self, attempt: Attempt) -> Decision {
        block_on(
            self.gate
                .authorize(attempt, &self.terms, &CancellationToken::new()),
        )
    }

    pub(crate) fn call(&self, tool: &str, arguments: impl ToString) -> Decision {
        self.authorize(self.attempt(tool, arguments))
    }

    pub(crate) fn pay(&self, amount: i64) -> Decision {
        self.call(PAY, paying(amount))
    }
}

/// Each of these fails the test unless the decision is of its kind.
pub(crate) trait Expect {
    fn allowed(self) -> Permit;
    fn unenforced(self) -> Permit;
    /// Its id in the queue.
    fn held(self) -> Digest;
    fn dialog(self) -> Dialog;
    fn refused(self, code: Code, saying: &str) -> Refusal;
    fn denied(self) -> Refusal;
}

impl Expect for Decision {
    #[track_caller]
    fn allowed(self) -> Permit {
        match self {
            Self::Permit(permit) if permit.receipt().is_some() => permit,
            other => unexpected(&other),
        }
    }

    #[track_caller]
    fn unenforced(self) -> Permit {
        match self {
            Self::Permit(permit) if permit.receipt().is_none() => permit,
            other => unexpected(&other),
        }
    }

    #[track_caller]
    fn held(self) -> Digest {
        let Self::Question(Question::Held(held)) = self else {
            unexpected(&self)
        };
        assert_has(held.explain().sentence, "retry exactly the same call later");
        held.approval
    }

    #[track_caller]
    fn dialog(self) -> Dialog {
        match self {
            Self::Question(Question::Dialog(dialog)) => dialog,
            other => unexpected(&other),
        }
    }

    #[track_caller]
    fn refused(self, code: Code, saying: &str) -> Refusal {
        let Self::Refusal(refusal) = self else {
            unexpected(&self)
        };
        assert_eq!(refusal.failure.code, code, "{refusal:?}");
        let sentence = refusal.explain().sentence;
        assert_has(&sentence, saying);
        assert_has(sentence, &refusal.decision.to_string());
        refusal
    }

    #[track_caller]
    fn denied(self) -> Refusal {
        self.refused(Code::Denied, "the policy does not allow it")
    }
}

#[track_caller]
fn unexpected(decision: &Decision) -> ! {
    match decision {
        Decision::Permit(permit) if permit.receipt().is_some() => panic!("it was allowed"),
        Decision::Permit(permit) => panic!("it was let through unproved: {:?}", permit.warning()),
        Decision::Question(Question::Held(_)) => panic!("it was held"),
        Decision::Question(Question::Dialog(_)) => panic!("it was put in a dialog"),
        Decision::Refusal(refusal) => panic!("it was refused: {refusal:?}"),
    }
}
