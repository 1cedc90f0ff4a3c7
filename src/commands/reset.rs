//! `zkmcp reset`.

use zkmcp_directory::{Directory, config::Config, setup::open_desk};
use zkmcp_facts::Shown;

use crate::{
    commands::{exit::Exit, runtime::block_on},
    terminal::output::say,
};

pub(crate) fn run(directory: &Directory, agent: &str) -> Exit {
    let config = Config::load(directory)?;
    let was_tainted =
        block_on(async { Ok(open_desk(directory, &config).await?.reset(agent).await?) })?;
    say(format_args!(
        "`{}` {}.",
        Shown(agent),
        if was_tainted {
            "is no longer tainted"
        } else {
            "was not tainted"
        }
    ));
    Ok(0)
}
