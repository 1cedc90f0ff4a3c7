//! `zkmcp keys check`.

use std::path::Path;

use serde_json::{Value, json};
use zkmcp_circuits::{CIRCUIT_ID, Digest, Matrices};
use zkmcp_directory::{
    At, Directory, OperatorError,
    files::{self, Readers},
    keys::{KeysFile, proving_key, verifying_half},
    layout,
};
use zkmcp_keys::manifest;
use zkmcp_receipt::KeysOrigin;

use super::{
    vectors,
    zkey::{NewKeys, origin_in_words, read_zkey},
};
use crate::{
    commands::{
        exit::{Exit, answer},
        flags::Format,
    },
    terminal::output::{progress, say, say_json},
};

const ON_DRIFT: &str = "If that is not meant, undo the change: keys, cards and receipts in use rest on what is pinned. \
    If it is, make a new version of the circuit: add its id to the end of CIRCUITS in circuits/src/lib.rs, and run \
    `cargo run -- keys check --rewrite keys`. docs/circuit.md has every step.";

/// Each pinned file's name and text, and what the source gives for it now.
fn rebuild(matrices: &Matrices) -> Result<[(&'static str, &'static str, Value); 2], OperatorError> {
    let _bar = progress("Rebuilding the circuit and the test vectors", None);
    Ok([
        (
            "manifest.json",
            manifest::PINNED,
            manifest::describe(matrices),
        ),
        (
            "vectors.json",
            manifest::VECTORS,
            vectors::build(matrices).map_err(OperatorError::wrong)?,
        ),
    ])
}

pub(super) fn rewrite(folder: &Path) -> Exit {
    for (name, _, rebuilt) in rebuild(&Matrices::build())? {
        files::write(
            &folder.join(name),
            format!("{rebuilt:#}\n"),
            Readers::Anyone,
        )?;
        say(format_args!("Wrote {}", folder.join(name).display()));
    }
    Ok(0)
}

fn drift(matrices: &Matrices) -> Result<(), OperatorError> {
    if matrices.id().to_string() != CIRCUIT_ID {
        return Err(OperatorError::No(format!(
            "the source gives the circuit {}, and {CIRCUIT_ID} is pinned. {ON_DRIFT}",
            matrices.id()
        )));
    }
    for (name, pinned, rebuilt) in rebuild(matrices)? {
        let pinned: Value = serde_json::from_str(pinned).unwrap_or_default();
        if let Some((key, _)) = rebuilt
            .as_object()
            .into_iter()
            .flatten()
            .find(|(key, value)| pinned.get(key) != Some(value))
        {
            return Err(OperatorError::No(format!(
                "the source no longer gives `{key}` as it is in keys/{name}. {ON_DRIFT}"
            )));
        }
    }
    Ok(())
}

struct SoundKeys {
    id: Digest,
    origin: KeysOrigin,
}

/// `None` if it has neither keys nor a card.
fn directory_keys(
    directory: &Directory,
    matrices: &Matrices,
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
    zkmcp_keys::probe(&proving_key(directory, key_id)?, matrices)
        .at(&directory.proving_key(key_id))?;
    Ok(Some(SoundKeys {
        id: key_id,
        origin: keys.origin,
    }))
}

pub(super) fn run(directory: &Directory, zkey: Option<&Path>, format: Format) -> Exit {
    let matrices = Matrices::build();
    let keys = match zkey.map(|path| read_zkey(path, &matrices)) {
        Some(Err(unreadable @ OperatorError::Wrong(_))) => return Err(unreadable),
        Some(read) => read.and_then(|NewKeys { key, origin }| {
            Ok(Some(SoundKeys {
                id: verifying_half(&key)?.fingerprint(),
                origin,
            }))
        }),
        None => directory_keys(directory, &matrices),
    };
    let circuit = drift(&matrices);
    let faults: Vec<_> = [circuit.as_ref().err(), keys.as_ref().err()]
        .into_iter()
        .flatten()
        .map(OperatorError::message)
        .collect();
    if format.json {
        let sound = keys.as_ref().ok().and_then(Option::as_ref);
        say_json(&json!({
            "ok": faults.is_empty(),
            "faults": faults,
            "manifest": manifest::describe(&matrices),
            "keys": sound.map(|keys| keys.id),
            "keysOrigin": sound.map(|keys| &keys.origin),
        }))?;
        return answer(faults.is_empty());
    }
    if circuit.is_ok() {
        say(format_args!(
            "The circuit {CIRCUIT_ID}, of {} constraints, and its test vectors are as pinned.",
            matrices.constraints()
        ));
    }
    match (&keys, zkey) {
        (Ok(None), _) => say(format_args!(
            "There are no keys to check in {}.",
            directory.path().display()
        )),
        (Ok(Some(SoundKeys { id: key_id, origin })), None) => say(format_args!(
            "The directory's keys and card belong together. The keys are {key_id}, {}",
            origin_in_words(origin)
        )),
        (Ok(Some(SoundKeys { id: key_id, origin })), _) => say(format_args!(
            "This key proves that circuit. For `verify --keys` it is {key_id}, {}\nOnly `snarkjs zkey verify` shows that it follows from these and the powers of tau.",
            origin_in_words(origin)
        )),
        (Err(_), _) => {}
    }
    for fault in &faults {
        say(format_args!("FAULT: {fault}"));
    }
    answer(faults.is_empty())
}
