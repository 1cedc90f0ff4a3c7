//! An error or a warning about a policy.

use std::ops::Range;

use cedar_policy_core::parser::Loc;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    /// The bytes of the source that it is about.
    pub span: Option<Range<usize>>,
    pub help: Option<String>,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>, at: Option<&Loc>) -> Self {
        Self {
            message: message.into(),
            span: at.map(|at| at.start()..at.end()),
            help: None,
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub(crate) fn from_cedar(diagnostic: &dyn miette::Diagnostic) -> Self {
        let label = diagnostic.labels().and_then(|mut labels| labels.next());
        let message = diagnostic.to_string();
        // Cedar numbers the policies, and the span says which one better than its number does.
        let message = message
            .strip_prefix("for policy `")
            .and_then(|rest| rest.split_once("`, "))
            .map_or(&*message, |(_, rest)| rest);
        let expected = label
            .as_ref()
            .and_then(|label| label.label())
            .map(str::to_owned);
        Self {
            message: message.to_owned(),
            span: label.map(|label| label.offset()..label.offset() + label.len()),
            help: diagnostic.help().map(|help| help.to_string()).or(expected),
        }
    }
}
