//! `zkmcp keys`.

mod check;
mod export;
mod vectors;

use std::path::Path;

use zkmcp_circuits::Matrices;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    files,
    keys::{KeysFile, build_tables, generate, store},
    layout, policy,
};
use zkmcp_keys::{Ceremony, MAX_ZKEY_BYTES, ProvingKey};
use zkmcp_receipt::{Contribution, KeysOrigin};

use crate::{
    cli,
    commands::exit::Exit,
    terminal::output::{Terminal, note, progress, say},
};

pub(crate) fn run(directory: &Directory, command: cli::Keys) -> Exit {
    match command {
        cli::Keys::Build => replace(directory, || Ok((generate(&Terminal)?, KeysOrigin::Local))),
        cli::Keys::Import { zkey } => replace(directory, || read_zkey(&zkey, &Matrices::build())),
        cli::Keys::Export(arguments) => export::run(directory, &arguments),
        cli::Keys::Check { rewrite: Some(folder), .. } => check::rewrite(&folder),
        cli::Keys::Check { zkey, format, .. } => check::run(directory, zkey.as_deref(), format),
    }
}

fn read_zkey(path: &Path, matrices: &Matrices) -> Result<(ProvingKey, KeysOrigin), OperatorError> {
    let _bar = progress("Checking every point of the key", None);
    let imported = zkmcp_keys::import(&files::read_bytes(path, MAX_ZKEY_BYTES)?, matrices);
    let Ceremony { key, contributions } =
        imported.map_err(|error| OperatorError::No(format!("{}: {error}", path.display())))?;
    let contributions = contributions
        .into_iter()
        .map(|zkmcp_keys::Contribution { hash, name, beacon }| Contribution { hash, name, beacon });
    Ok((key, KeysOrigin::Ceremony { contributions: contributions.collect() }))
}

fn origin_in_words(origin: &KeysOrigin) -> String {
    match origin {
        KeysOrigin::Local => "made by one party, who could forge proofs".into(),
        KeysOrigin::Ceremony { contributions } => {
            let lines: String = contributions
                .iter()
                .zip(1..)
                .map(|(each, number)| format!("\n  contribution {number}: {each}"))
                .collect();
            format!("from a ceremony:{lines}")
        }
    }
}

/// Until the new card is written, the old one and its keys are in force.
fn replace(
    directory: &Directory,
    make: impl FnOnce() -> Result<(ProvingKey, KeysOrigin), OperatorError>,
) -> Exit {
    let config = Config::load(directory)?;
    let has_card = directory.file(layout::CARD).exists();
    has_card.then(|| directory.secret_key(layout::OWNER_KEY)).transpose()?;
    let (key, origin) = make()?;
    let _lock = directory.lock()?;
    let old = KeysFile::read(directory).ok();
    let described = origin_in_words(&origin);
    if origin == KeysOrigin::Local && old.as_ref().is_some_and(|old| old.origin != origin) {
        note("zkmcp: these take the place of a ceremony's keys; `zkmcp keys import` brings those back");
    }
    let key_id = store(directory, &key, origin)?;
    build_tables(&config, key_id, &Terminal)?;
    say(format_args!("The keys are now {key_id}, {described}"));
    if let Some(card) = policy::reissue(directory)? {
        say(format_args!(
            "Card {} has them. Older receipts verify under their own cards, in {}.",
            card.serial(),
            directory.file(layout::CARDS).display()
        ));
    }
    let old = old.map(|old| old.verifying_key.fingerprint()).filter(|old| *old != key_id);
    old.into_iter().for_each(|old| _ = std::fs::remove_file(directory.proving_key(old)));
    Ok(0)
}
