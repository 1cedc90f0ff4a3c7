//! `zkmcp keys check`.

use std::path::Path;

use clap::ValueEnum;
use serde_json::{Map, Value, json};
use zkmcp_circuits::Digest;
use zkmcp_directory::{
    At, Directory, OperatorError,
    attestation_keys::AttestationKeysFile,
    files,
    keys::{KeysFile, proving_key, verifying_half},
    layout,
};
use zkmcp_keys::Circuit;
use zkmcp_receipt::KeysOrigin;

use super::{
    circuit::{Built, CircuitName},
    zkey::{NewKeys, Zkey, origin_in_words},
};
use crate::{
    commands::{
        exit::{Exit, answer},
        flags::Format,
    },
    terminal::output::{progress, say, say_json},
};

struct SoundKeys {
    id: Digest,
    origin: KeysOrigin,
}

/// What was found of one circuit.
struct Checked {
    built: Built,
    pins: Result<(), OperatorError>,
    /// `None` if the directory has none.
    keys: Result<Option<SoundKeys>, OperatorError>,
}

pub(super) fn run(
    directory: &Directory,
    zkey: Option<&Path>,
    only: Option<CircuitName>,
    format: Format,
) -> Exit {
    let all = match zkey {
        Some(path) => vec![check_zkey(path)?],
        None => CircuitName::value_variants()
            .iter()
            .filter(|name| only.is_none_or(|only| only == **name))
            .map(|name| check_directory(directory, *name))
            .collect::<Result<_, _>>()?,
    };
    let faults: Vec<_> = all
        .iter()
        .flat_map(|checked| [checked.pins.as_ref().err(), checked.keys.as_ref().err()])
        .flatten()
        .map(OperatorError::message)
        .collect();
    if format.json {
        say_json(&as_json(&all, &faults))?;
    } else {
        for checked in &all {
            tell(checked, directory, zkey);
        }
        for fault in &faults {
            say(format_args!("FAULT: {fault}"));
        }
    }
    answer(faults.is_empty())
}

fn check_zkey(path: &Path) -> Result<Checked, OperatorError> {
    let zkey = Zkey::read(path)?;
    let built = zkey.circuit().build()?;
    let keys = zkey.check(&built).and_then(|NewKeys { key, origin }| {
        let id = match built {
            Built::Call(_) => verifying_half(&key)?.fingerprint(),
            Built::Attestation(_) => zkmcp_attestation::VerifyingKey::new(&key.vk)
                .at(path)?
                .fingerprint(),
        };
        Ok(Some(SoundKeys { id, origin }))
    });
    Ok(Checked {
        pins: built.check_pins(),
        built,
        keys,
    })
}

fn check_directory(directory: &Directory, name: CircuitName) -> Result<Checked, OperatorError> {
    let built = name.build()?;
    let keys = match name {
        CircuitName::Call => call_keys(directory, built.circuit()),
        CircuitName::Attestation => attestation_keys(directory, built.circuit()),
    };
    Ok(Checked {
        pins: built.check_pins(),
        built,
        keys,
    })
}

/// `None` if it has neither keys nor a card.
fn call_keys(
    directory: &Directory,
    circuit: &dyn Circuit,
) -> Result<Option<SoundKeys>, OperatorError> {
    let card_path = directory.file(layout::CARD);
    if !card_path.exists() && !directory.file(layout::VERIFYING_KEY).exists() {
        return Ok(None);
    }
    let _bar = progress("Checking the keys", None);
    let keys = KeysFile::read(directory)?;
    if card_path.exists() {
        let card = files::read_card(&card_path)?;
        if card.circuit() != keys.circuit
            || *card.verifying_key() != keys.verifying_key
            || *card.keys_origin() != keys.origin
        {
            return Err(
                "it has other keys than keys/verifying.json; `zkmcp policy compile` makes a card with those",
            )
            .at(&card_path);
        }
    }
    let key_id = keys.verifying_key.fingerprint();
    zkmcp_keys::probe(&proving_key(directory, key_id)?, circuit)
        .at(&directory.proving_key(key_id))?;
    Ok(Some(SoundKeys {
        id: key_id,
        origin: keys.origin,
    }))
}

fn attestation_keys(
    directory: &Directory,
    circuit: &dyn Circuit,
) -> Result<Option<SoundKeys>, OperatorError> {
    let Some(keys) = AttestationKeysFile::read(directory)? else {
        return Ok(None);
    };
    let _bar = progress("Checking the keys for attestations", None);
    let key_id = keys.verifying_key.fingerprint();
    zkmcp_keys::probe(&keys.proving_key(directory)?, circuit)
        .at(&directory.attestation_proving_key(key_id))?;
    Ok(Some(SoundKeys {
        id: key_id,
        origin: keys.origin,
    }))
}

/// What is said of the call's circuit is at the top, and the same of the other under `attestation`.
fn as_json(all: &[Checked], faults: &[&str]) -> Value {
    let mut report = Map::new();
    report.insert("ok".into(), json!(faults.is_empty()));
    report.insert("faults".into(), json!(faults));
    for checked in all {
        let sound = checked.keys.as_ref().ok().and_then(Option::as_ref);
        let found = Map::from_iter([
            ("manifest".into(), checked.built.manifest()),
            ("keys".into(), json!(sound.map(|keys| keys.id))),
            ("keysOrigin".into(), json!(sound.map(|keys| &keys.origin))),
        ]);
        match checked.built {
            Built::Call(_) => report.extend(found),
            Built::Attestation(_) => _ = report.insert("attestation".into(), found.into()),
        }
    }
    report.into()
}

fn tell(checked: &Checked, directory: &Directory, zkey: Option<&Path>) {
    let circuit = checked.built.circuit();
    if checked.pins.is_ok() {
        let name = match checked.built {
            Built::Call(_) => "The circuit",
            Built::Attestation(_) => "The attestation's circuit",
        };
        say(format_args!(
            "{name} {}, of {} constraints, and its test vectors are as pinned.",
            circuit.shape().id,
            circuit.constraints()
        ));
    }
    let Ok(keys) = &checked.keys else { return };
    let described = keys
        .as_ref()
        .map(|keys| format!("{}, {}", keys.id, origin_in_words(&keys.origin)));
    match (described, &checked.built) {
        (Some(keys), _) if zkey.is_some() => say(format_args!(
            "This key proves that circuit. For `verify --keys` it is {keys}\nOnly `snarkjs zkey verify` shows that it follows from these and the powers of tau."
        )),
        (Some(keys), Built::Call(_)) => say(format_args!(
            "The directory's keys and card belong together. The keys are {keys}"
        )),
        (Some(keys), Built::Attestation(_)) => {
            say(format_args!("The keys for attestations are {keys}"));
        }
        (None, Built::Call(_)) => say(format_args!(
            "There are no keys to check in {}.",
            directory.path().display()
        )),
        (None, Built::Attestation(_)) => {
            say(
                "There are no keys for attestations yet. The first `zkmcp claim attest` makes them.",
            );
        }
    }
}
