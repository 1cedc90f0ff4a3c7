//! Learning a policy from a large ledger, against replaying it. Each call writes another file.

use zkmcp_directory::{OperatorError, config::Config};

use super::{
    figures::{Figures, Goal::AtMost},
    filler::Filler,
    samples::time,
};
use crate::commands::{runtime::block_on, scratch::Scratch};

pub(super) fn measure(
    scratch: &Scratch,
    calls: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let directory = scratch.directory()?;
    block_on(async {
        let filler = Filler::new(&directory, &Config::load(&directory)?.ledger_file()).await?;
        filler.fill(calls, Filler::spending).await
    })?;
    let replay = time(|| scratch.succeed(&["policy", "replay"]))?;
    let learn = time(|| scratch.succeed(&["policy", "learn"]))?;
    let seconds = replay / 1e3;
    figures.add(
        "learn",
        format!("learning from {calls} calls, against replaying them ({seconds:.1} s)"),
        learn / replay,
        "x",
        Some(AtMost(2.0)),
    );
    Ok(())
}
