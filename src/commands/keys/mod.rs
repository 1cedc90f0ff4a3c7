//! `zkmcp keys`.

mod check;
mod export;
mod vectors;
mod zkey;

use std::path::PathBuf;

use clap::Subcommand;
use export::ExportFlags;
use zkey::{NewKeys, origin_in_words, read_zkey};
use zkmcp_circuits::Matrices;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    keys::{KeysFile, build_tables, generate, store},
    layout, policy,
};
use zkmcp_receipt::KeysOrigin;

use crate::{
    commands::{exit::Exit, flags::Format},
    terminal::output::{Terminal, note, say},
};

#[derive(Subcommand)]
pub(crate) enum KeysCommand {
    /// Make fresh keys on this machine alone, and put them in a new card
    Build,
    /// Rebuild the circuit and its test vectors, hold them against the manifest, and check the keys
    Check {
        /// A ceremony's key to check, in place of the directory's; it prints the fingerprint for `verify --keys`
        #[arg(value_name = "FILE.zkey")]
        zkey: Option<PathBuf>,
        /// Write the rebuilt manifest.json and vectors.json here, for a new version of the circuit
        #[arg(long, value_name = "DIR", conflicts_with_all = ["zkey", "json"])]
        rewrite: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// Write circuit.r1cs and verification_key.json, for snarkjs
    Export(ExportFlags),
    /// Check the key that a snarkjs ceremony made, and put it in a new card
    Import {
        #[arg(value_name = "FILE.zkey")]
        zkey: PathBuf,
    },
}

pub(crate) fn run(directory: &Directory, command: KeysCommand) -> Exit {
    match command {
        KeysCommand::Build => replace(directory, || {
            Ok(NewKeys {
                key: generate(&Terminal)?,
                origin: KeysOrigin::Local,
            })
        }),
        KeysCommand::Import { zkey } => replace(directory, || read_zkey(&zkey, &Matrices::build())),
        KeysCommand::Export(arguments) => export::run(directory, &arguments),
        KeysCommand::Check {
            rewrite: Some(folder),
            ..
        } => check::rewrite(&folder),
        KeysCommand::Check { zkey, format, .. } => check::run(directory, zkey.as_deref(), format),
    }
}

/// Until the new card is written, the old one and its keys are in force.
fn replace(directory: &Directory, make: impl FnOnce() -> Result<NewKeys, OperatorError>) -> Exit {
    let config = Config::load(directory)?;
    if directory.file(layout::CARD).exists() {
        // The new keys would be of no use without a new card.
        directory.secret_key(layout::OWNER_KEY)?;
    }
    let NewKeys { key, origin } = make()?;
    let _lock = directory.lock()?;
    let old = KeysFile::read(directory).ok();
    let described = origin_in_words(&origin);
    if origin == KeysOrigin::Local && old.as_ref().is_some_and(|old| old.origin != origin) {
        note(
            "zkmcp: these take the place of a ceremony's keys; `zkmcp keys import` brings those back",
        );
    }
    let key_id = store(directory, &key, origin)?;
    build_tables(&config, key_id, &Terminal)?;
    say(format_args!("The keys are now {key_id}, {described}"));
    if let Some(card) = policy::reissue(directory)? {
        zkmcp_directory::held::prepare(&config, &card);
        say(format_args!(
            "Card {} has them. Older receipts verify under their own cards, in {}.",
            card.serial(),
            directory.file(layout::CARDS).display()
        ));
    }
    if let Some(old) = old
        && old.verifying_key.fingerprint() != key_id
    {
        _ = std::fs::remove_file(directory.proving_key(old.verifying_key.fingerprint()));
    }
    Ok(0)
}
