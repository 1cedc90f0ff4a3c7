//! `zkmcp keys`.

mod check;
mod circuit;
mod export;
mod vectors;
mod zkey;

use std::path::{Path, PathBuf};

use circuit::CircuitName;
use clap::Subcommand;
use export::ExportFlags;
use zkey::{NewKeys, Zkey, origin_in_words};
use zkmcp_directory::{
    Directory, OperatorError,
    attestation_keys::{self, AttestationKeysFile},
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
    /// Make fresh keys on this machine alone, and put them in force
    Build {
        /// Only this circuit's [default: the call's, and the attestation's if there are some already]
        #[arg(long)]
        circuit: Option<CircuitName>,
    },
    /// Rebuild the circuits and their test vectors, hold them against the manifests, and check the keys
    Check {
        /// A ceremony's key to check, in place of the directory's; it prints the fingerprint for `verify --keys`
        #[arg(value_name = "FILE.zkey")]
        zkey: Option<PathBuf>,
        /// Only this circuit [default: both, or the call's with --rewrite]
        #[arg(long, conflicts_with = "zkey")]
        circuit: Option<CircuitName>,
        /// Write the rebuilt manifest.json and vectors.json here, for a new version of the circuit
        #[arg(long, value_name = "DIR", conflicts_with_all = ["zkey", "json"])]
        rewrite: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// Write the circuits, their verifying keys, and proofs, for snarkjs
    Export(ExportFlags),
    /// Check the key that a snarkjs ceremony made for either circuit, and put it in force
    Import {
        /// The ceremony's last key
        #[arg(value_name = "FILE.zkey")]
        zkey: PathBuf,
    },
}

pub(crate) fn run(directory: &Directory, command: KeysCommand) -> Exit {
    match command {
        KeysCommand::Build { circuit } => build(directory, circuit),
        KeysCommand::Import { zkey } => import(directory, &zkey),
        KeysCommand::Export(arguments) => export::run(directory, &arguments),
        KeysCommand::Check {
            rewrite: Some(folder),
            circuit,
            ..
        } => circuit
            .unwrap_or(CircuitName::Call)
            .build()?
            .rewrite(&folder),
        KeysCommand::Check {
            zkey,
            circuit,
            format,
            ..
        } => check::run(directory, zkey.as_deref(), circuit, format),
    }
}

/// With no circuit named, a directory that has never attested gets no keys for that.
fn build(directory: &Directory, only: Option<CircuitName>) -> Exit {
    let local = |key| NewKeys {
        key,
        origin: KeysOrigin::Local,
    };
    if only != Some(CircuitName::Attestation) {
        replace_call_keys(directory, || generate(&Terminal).map(local))?;
    }
    let has_attested = directory.file(layout::ATTESTATION_KEY).exists();
    if only.map_or(has_attested, |only| only == CircuitName::Attestation) {
        replace_attestation_keys(directory, || {
            attestation_keys::generate(&Terminal).map(local)
        })?;
    }
    Ok(0)
}

fn import(directory: &Directory, path: &Path) -> Exit {
    let zkey = Zkey::read(path)?;
    let circuit = zkey.circuit();
    let check = || zkey.check(&circuit.build()?);
    match circuit {
        CircuitName::Call => replace_call_keys(directory, check),
        CircuitName::Attestation => replace_attestation_keys(directory, check),
    }
}

/// They are in no card, so the card stays.
fn replace_attestation_keys(
    directory: &Directory,
    make: impl FnOnce() -> Result<NewKeys, OperatorError>,
) -> Exit {
    directory.existing(layout::CONFIG)?;
    let NewKeys { key, origin } = make()?;
    let old = AttestationKeysFile::read(directory).ok().flatten();
    warn_of_lost_ceremony(old.as_ref().map(|old| &old.origin), &origin);
    let described = origin_in_words(&origin);
    let key_id = attestation_keys::replace(directory, &key, origin)?;
    say(format_args!(
        "The keys for attestations are now {key_id}, {described}"
    ));
    if old.is_some() {
        say("An older attestation has its own verifying key in it, and still verifies.");
    }
    Ok(0)
}

fn warn_of_lost_ceremony(old: Option<&KeysOrigin>, new: &KeysOrigin) {
    if *new == KeysOrigin::Local && old.is_some_and(|old| old != new) {
        note(
            "zkmcp: these take the place of a ceremony's keys; `zkmcp keys import` brings those back",
        );
    }
}

/// Until the new card is written, the old one and its keys are in force.
fn replace_call_keys(
    directory: &Directory,
    make: impl FnOnce() -> Result<NewKeys, OperatorError>,
) -> Exit {
    let config = Config::load(directory)?;
    if directory.file(layout::CARD).exists() {
        // The new keys would be of no use without a new card.
        directory.secret_key(layout::OWNER_KEY)?;
    }
    let NewKeys { key, origin } = make()?;
    let _lock = directory.lock()?;
    let old = KeysFile::read(directory).ok();
    let described = origin_in_words(&origin);
    warn_of_lost_ceremony(old.as_ref().map(|old| &old.origin), &origin);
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
