//! A server, and who decides the calls to it.

use std::sync::{Arc, atomic::AtomicBool};

use crate::{
    decider::Decider,
    upstream::{Children, Target},
    wire::{INVALID_REQUEST, RefusalForm},
};

pub struct Route {
    pub(crate) decider: Decider,
    pub(super) target: Target,
    /// Without it, a process is started once, and the connection ends when it does.
    pub(crate) children: Option<Arc<Children>>,
    /// So that the server is not probed each time.
    pub(super) known_legacy: AtomicBool,
}

impl Route {
    pub fn new(decider: Decider, target: Target) -> Self {
        Self {
            decider,
            target,
            children: None,
            known_legacy: AtomicBool::new(false),
        }
    }

    /// Whether a server or a session that has ended is opened again.
    pub(super) fn reopens(&self) -> bool {
        self.children.is_some() || matches!(self.target, Target::Remote(_))
    }

    pub(super) fn refusal_form(&self, method: &str) -> RefusalForm {
        let as_errors = self
            .decider
            .settings()
            .is_some_and(|settings| settings.refusals_as_errors);
        match method {
            "tools/call" if as_errors => RefusalForm::ErrorNumbered(INVALID_REQUEST),
            "tools/call" => RefusalForm::ToolResult,
            _ => RefusalForm::Error,
        }
    }
}
