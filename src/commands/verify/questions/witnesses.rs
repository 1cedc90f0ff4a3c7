//! Were others shown the same history?

use clap::Args;
use zkmcp_directory::OperatorError;

use crate::commands::verify::{
    answer::{Answer, Topic},
    question::{Given, Question, unasked},
};

#[derive(Args)]
pub(crate) struct WitnessFlags {}

pub(in crate::commands::verify) fn begin(
    _: &WitnessFlags,
    _: &Given,
) -> Result<Box<dyn Question>, OperatorError> {
    Ok(unasked(vec![Answer::not_checked(
        Topic::Witnesses,
        "No witness was named.",
    )]))
}
