//! `zkmcp demo`: a real client and server either side of the real gateway. Each scene checks what
//! it says, and a miss makes the exit status 1.

mod calls;
mod evidence;
mod firm;
mod hook;
mod tour;

use tour::Tour;
use zkmcp_directory::layout;

use crate::{
    commands::{
        exit::{Exit, answer},
        runtime::block_on,
        scratch::Scratch,
    },
    terminal::output::say,
};

pub(crate) use firm::serve;

const FILES: [(&str, &str); 3] = [
    (
        layout::FACTS,
        include_str!("../../../examples/firm/facts.toml"),
    ),
    (
        layout::POLICY,
        include_str!("../../../examples/firm/policy.cedar"),
    ),
    (
        layout::FLOOR,
        include_str!("../../../examples/firm/floor.cedar"),
    ),
];

pub(crate) fn run() -> Exit {
    say("A law firm gives an assistant its documents, mail and payments, behind zkMCP.");
    say("Making keys, and compiling the firm's private policy...");
    let mut tour = Tour {
        scratch: Scratch::init(&FILES, "firm", &["demo-server", "deeds.log"])?,
        passed: 0,
        failed: 0,
    };
    let calls::Answers { payment, denial } = block_on(tour.calls())?;
    tour.receipts(&payment)?;
    block_on(tour.going_round(&payment))?;
    tour.audit(&payment, &denial)?;
    tour.claims()?;
    tour.own_tools()?;
    say(format_args!(
        "\n{} passed, {} failed",
        tour.passed, tour.failed
    ));
    answer(tour.failed == 0)
}
