//! `zkmcp man`, made from the flags' own help.

use std::path::Path;

use zkmcp_directory::At;

use crate::commands::exit::Exit;

pub(crate) fn run(command: clap::Command, folder: &Path) -> Exit {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .at(folder)?;
    Ok(0)
}
