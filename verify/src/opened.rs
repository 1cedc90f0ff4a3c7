//! One opened call, in words.

use std::collections::BTreeSet;

use serde::Serialize;
use zkmcp_facts::{Method, Shown};
use zkmcp_receipt::{Code, Opened, OpenedDecision, Outcome, facts_in_words};

use super::{answer::Detail, arguments, glossary::reason, words::moment};

#[derive(Serialize)]
pub(super) struct OpenedCall {
    pub(super) outcome: Outcome,
    pub(super) code: Option<Code>,
    #[serde(flatten)]
    pub(super) opened: Opened,
}

impl From<OpenedDecision> for OpenedCall {
    fn from(decision: OpenedDecision) -> Self {
        Self {
            outcome: decision.outcome,
            code: decision.code,
            opened: decision.opened,
        }
    }
}

impl OpenedCall {
    pub(super) fn title(&self) -> String {
        let call = &self.opened.call;
        let context = &self.opened.context;
        let time = jiff::Timestamp::from_second(context.time.unix)
            .map(moment)
            .unwrap_or_default();
        let kind = match call.method {
            Method::CallTool => "",
            Method::GetPrompt => "the prompt ",
            Method::ReadResource => "the resource ",
        };
        format!(
            "{}: {kind}{}/{:.200}, by the agent \"{}\" at {time}",
            self.outcome.as_str(),
            Shown(&call.server),
            Shown(&call.name),
            Shown(&context.agent)
        )
    }

    pub(super) fn details(&self) -> Vec<Detail> {
        let Opened {
            context,
            approvers,
            standing,
            checks,
            objection,
            disagreement,
            wrong_hour,
            ..
        } = &self.opened;
        let names = |names: &BTreeSet<String>| {
            names
                .iter()
                .map(|name| Shown(name).to_string())
                .collect::<Vec<_>>()
                .join(", ")
        };
        let whose = if context.laptop.is_some() {
            "laptop"
        } else {
            "gateway"
        };
        let lines = [
            (
                "groups",
                (!context.groups.is_empty()).then(|| names(&context.groups)),
            ),
            (
                "context",
                (!standing.is_empty()).then(|| facts_in_words(standing)),
            ),
            (
                "signed by",
                (!approvers.is_empty()).then(|| names(approvers)),
            ),
            (
                "approval",
                context.elicited.then(|| {
                    format!("given in the client's dialog: the {whose}'s word, and no signature")
                }),
            ),
            (
                "prompt",
                context.prompted.then(|| {
                    "the client was told to ask; what a person answered is not known".into()
                }),
            ),
            (
                "origin",
                context.origin.as_ref().map(|origin| {
                    format!(
                        "{}, session {}, of {} on {}: the {whose}'s word",
                        Shown(&origin.client),
                        Shown(&origin.session),
                        Shown(&origin.user),
                        Shown(&origin.host)
                    )
                }),
            ),
            (
                "laptop",
                context.laptop.map(|laptop| {
                    format!(
                        "{:.18}; its links, folders, workspace and home are that laptop's word",
                        laptop.id.to_string()
                    )
                }),
            ),
            ("delegation", context.delegation.map(|id| id.to_string())),
            (
                "reason",
                self.code.map(|code| format!("{} ({code})", reason(code))),
            ),
            ("objection", objection.clone()),
            ("disagreement", disagreement.clone()),
            ("wrong hour", wrong_hour.clone()),
        ];
        let mut details = arguments::details(self.opened.call.arguments.get());
        for (facts, number) in checks.iter().zip(1..) {
            let label = format!("facts of check {number}");
            details.push(Detail::labelled(label, facts_in_words(facts)));
        }
        for (label, text) in lines {
            details.extend(text.map(|text| Detail::labelled(label, text)));
        }
        details
    }
}
