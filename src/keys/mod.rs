//! `zkmcp keys`.

mod check;
mod export;
mod store;
mod vectors;

use std::path::Path;

pub(crate) use store::{Keys, build_tables, generate, proving_key, store};
use zkmcp_circuits::Matrices;
use zkmcp_keys::{Ceremony, MAX_ZKEY_BYTES, ProvingKey};
use zkmcp_receipt::{Contribution, KeysOrigin};

use crate::{
    cli,
    config::Config,
    directory::{self, Directory},
    failure::{Failure, Outcome},
    output::{note, progress, say},
    policy,
};

pub(crate) fn run(directory: &Directory, command: cli::Keys) -> Outcome {
    match command {
        cli::Keys::Build => replace(directory, || Ok((generate()?, KeysOrigin::Local))),
        cli::Keys::Import { zkey } => replace(directory, || read_zkey(&zkey, &Matrices::build())),
        cli::Keys::Export(arguments) => export::run(directory, &arguments),
        cli::Keys::Check { rewrite: Some(folder), .. } => check::rewrite(&folder),
        cli::Keys::Check { zkey, format, .. } => check::run(directory, zkey.as_deref(), format),
    }
}

fn read_zkey(path: &Path, matrices: &Matrices) -> Result<(ProvingKey, KeysOrigin), Failure> {
    let _bar = progress("Checking every point of the key", None);
    let imported = zkmcp_keys::import(&directory::read_bytes(path, MAX_ZKEY_BYTES)?, matrices);
    let Ceremony { key, contributions } =
        imported.map_err(|error| Failure::No(format!("{}: {error}", path.display())))?;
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
    make: impl FnOnce() -> Result<(ProvingKey, KeysOrigin), Failure>,
) -> Outcome {
    let config = Config::load(directory)?;
    let has_card = directory.file(directory::CARD).exists();
    has_card.then(|| directory.secret_key(directory::OWNER_KEY)).transpose()?;
    let (key, origin) = make()?;
    let _lock = directory.lock()?;
    let old = Keys::read(directory).ok();
    let described = origin_in_words(&origin);
    if origin == KeysOrigin::Local && old.as_ref().is_some_and(|old| old.origin != origin) {
        note("zkmcp: these take the place of a ceremony's keys; `zkmcp keys import` brings those back");
    }
    let key_id = store(directory, &key, origin)?;
    build_tables(directory, &config, key_id)?;
    say(format_args!("The keys are now {key_id}, {described}"));
    if let Some(card) = policy::reissue(directory)? {
        say(format_args!(
            "Card {} has them. Older receipts verify under their own cards, in {}.",
            card.serial(),
            directory.file(directory::CARDS).display()
        ));
    }
    let old = old.map(|old| old.verifying_key.fingerprint()).filter(|old| *old != key_id);
    old.into_iter().for_each(|old| _ = std::fs::remove_file(directory.proving_key(old)));
    Ok(0)
}
