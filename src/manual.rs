//! `zkmcp completions` and `zkmcp man`, both made from the flags' own help.

use std::path::Path;

use clap::CommandFactory;
use zkmcp_directory::At;

use crate::{cli::Cli, commands::exit::Exit, terminal::output::say};

pub(crate) fn completions(shell: clap_complete::Shell) -> Exit {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "zkmcp", &mut script);
    say(String::from_utf8_lossy(&script).trim_end());
    Ok(0)
}

pub(crate) fn pages(folder: &Path) -> Exit {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
        .at(folder)?;
    Ok(0)
}
