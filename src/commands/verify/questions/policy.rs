//! Is this card the policy that the auditor reviewed?

use clap::Args;
use zkmcp_directory::OperatorError;

use crate::commands::verify::{
    answer::{Answer, Topic},
    question::{Given, Question, unasked},
};

#[derive(Args)]
pub(crate) struct PolicyFlags {}

pub(in crate::commands::verify) fn begin(
    _: &PolicyFlags,
    _: &Given,
) -> Result<Box<dyn Question>, OperatorError> {
    Ok(unasked(vec![Answer::not_checked(
        Topic::Policy,
        "No policy was given.",
    )]))
}
