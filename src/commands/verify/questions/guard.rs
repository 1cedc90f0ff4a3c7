//! Is everything that ran in the ledger, and did the budget hold?

use clap::Args;
use zkmcp_directory::OperatorError;

use crate::commands::verify::{
    answer::{Answer, Topic},
    question::{Given, Question, unasked},
};

#[derive(Args)]
pub(crate) struct GuardFlags {}

pub(in crate::commands::verify) fn begin(
    _: &GuardFlags,
    _: &Given,
) -> Result<Box<dyn Question>, OperatorError> {
    Ok(unasked(vec![
        Answer::not_checked(Topic::Guard, "No guard's log was given."),
        Answer::not_checked(Topic::Budget, "No guard's log was given."),
    ]))
}
