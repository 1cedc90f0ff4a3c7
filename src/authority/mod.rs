//! What people do beside a gateway: `approver`, `queue`, `delegate` and `reset`.

mod approvers;
mod delegate;
mod keys;
mod queue;
mod sign;

pub(crate) use approvers::{check_name as check_approver_name, read_all as read_approvers, run as approver};
pub(crate) use delegate::run as delegate;
pub(crate) use keys::Locked;
pub(crate) use queue::{progress as approval_progress, run as queue};
use zkmcp_facts::Shown;
use zkmcp_gate::Desk;

use crate::{
    config::Config,
    directory::{self, Directory},
    failure::{Failure, Outcome},
    output::say,
    runtime::block_on,
};

pub(crate) async fn open_desk(directory: &Directory, config: &Config) -> Result<Desk, Failure> {
    let files = directory.card_files()?;
    let key = directory.secret_key(directory::GATEWAY_KEY)?;
    Desk::open(config.ledger()?, files, key, zkmcp_gate::Clock::system()).await.map_err(Failure::wrong)
}

pub(crate) fn reset(directory: &Directory, agent: &str) -> Outcome {
    let config = Config::load(directory)?;
    let was_tainted = block_on(async { Ok(open_desk(directory, &config).await?.reset(agent).await?) })?;
    say(format_args!(
        "`{}` {}.",
        Shown(agent),
        if was_tainted { "is no longer tainted" } else { "was not tainted" }
    ));
    Ok(0)
}
