//! `zkmcp policy disclose`.

use std::path::PathBuf;

use clap::Args;
use zkmcp_directory::{Directory, OperatorError, files::read_card, layout, policy};

use crate::{
    commands::exit::Exit,
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct DiscloseFlags {
    /// An earlier card, by its number [default: the current one]
    #[arg(long, value_name = "N")]
    serial: Option<u64>,
    /// An earlier card, by its file
    #[arg(long, value_name = "FILE", conflicts_with = "serial")]
    card: Option<PathBuf>,
}

pub(super) fn run(directory: &Directory, flags: &DiscloseFlags) -> Exit {
    let card = match (flags.serial, &flags.card) {
        (Some(serial), _) => policy::archived_card(directory, serial)?,
        (None, Some(path)) => read_card(path)?,
        (None, None) => read_card(&directory.existing(layout::CARD)?)?,
    };
    let disclosure = policy::disclose(directory, &card)?;
    say(disclosure.to_json().map_err(OperatorError::wrong)?);
    note(format_args!(
        "This is the whole private policy of card {}. Whoever may read it checks it with \
         `zkmcp verify --card CARD --policy FILE`.",
        card.serial()
    ));
    Ok(0)
}
