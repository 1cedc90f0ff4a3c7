//! Did every call keep to the auditor's rule?

use clap::Args;
use zkmcp_directory::OperatorError;

use crate::commands::verify::{
    answer::{Answer, Topic},
    question::{Given, Question, unasked},
};

#[derive(Args)]
pub(crate) struct ClaimFlags {}

pub(in crate::commands::verify) fn begin(
    _: &ClaimFlags,
    _: &Given,
) -> Result<Box<dyn Question>, OperatorError> {
    Ok(unasked(vec![Answer::not_checked(
        Topic::Claim,
        "No rule was given.",
    )]))
}
