//! One opened call, in words.

use std::collections::BTreeSet;

use serde::Serialize;
use zkmcp_directory::words::facts_in_words;
use zkmcp_facts::Shown;
use zkmcp_receipt::{Code, Opened, Outcome};

#[derive(Serialize)]
pub(super) struct OpenedCall {
    pub(super) outcome: Outcome,
    pub(super) code: Option<Code>,
    #[serde(flatten)]
    pub(super) opened: Opened,
}

impl OpenedCall {
    pub(super) fn title(&self) -> String {
        let call = &self.opened.call;
        let context = &self.opened.context;
        let time = jiff::Timestamp::from_second(context.time.unix)
            .map(|time| time.to_string())
            .unwrap_or_default();
        let code = self
            .code
            .map(|code| format!(" ({code})"))
            .unwrap_or_default();
        format!(
            "{}{code}: {} {}/{:.200} by {} at {time}",
            self.outcome.as_str(),
            call.method.as_str(),
            Shown(&call.server),
            Shown(&call.name),
            Shown(&context.agent)
        )
    }

    /// Labelled lines on all but its arguments.
    pub(super) fn details(&self) -> Vec<(String, String)> {
        let Opened {
            context,
            approvers,
            standing,
            checks,
            objection,
            disagreement,
            ..
        } = &self.opened;
        let names = |names: &BTreeSet<String>| {
            names
                .iter()
                .map(|name| Shown(name).to_string())
                .collect::<Vec<_>>()
                .join(", ")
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
                    "given in the client's dialog: the gateway's word, and no signature".into()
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
                        "{}, session {}, of {} on {}: the gateway's word",
                        Shown(&origin.client),
                        Shown(&origin.session),
                        Shown(&origin.user),
                        Shown(&origin.host)
                    )
                }),
            ),
            ("delegation", context.delegation.map(|id| id.to_string())),
            ("objection", objection.clone()),
            ("disagreement", disagreement.clone()),
        ];
        let checks = checks
            .iter()
            .zip(1..)
            .map(|(facts, number)| (format!("check {number}"), facts_in_words(facts)));
        checks
            .chain(
                lines
                    .into_iter()
                    .filter_map(|(label, text)| Some((label.into(), text?))),
            )
            .collect()
    }

    pub(super) fn arguments(&self) -> String {
        zkmcp_facts::Json::parse(self.opened.call.arguments.get())
            .map(|arguments| arguments.canonical())
            .unwrap_or_default()
    }
}
