//! `zkmcp completions`, made from the flags' own help.

use crate::{commands::exit::Exit, terminal::output::say};

pub(crate) fn run(mut command: clap::Command, shell: clap_complete::Shell) -> Exit {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "zkmcp", &mut script);
    say(String::from_utf8_lossy(&script).trim_end());
    Ok(0)
}
