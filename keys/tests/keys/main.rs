//! The key file, and the machine check of both circuits. This is no unit test, so that the optimized crate is compiled only once.
#![cfg(test)]

mod determined;
mod machine_check;
mod r1cs;

use ark_bn254::Fq;
use ark_ff::Field;
use zkmcp_keys::{KeyError, decode, encode, generate};

#[test]
fn a_key_file_is_read_back_whole_or_refused() {
    let mut key = generate().unwrap();
    let bytes = encode(&key).unwrap();
    assert!(decode(&bytes).unwrap() == key);

    assert!(matches!(
        decode(&bytes[..bytes.len() - 1]),
        Err(KeyError::Damaged)
    ));
    assert!(matches!(decode(b"zkey"), Err(KeyError::Format)));
    let mut other_circuit = bytes.clone();
    other_circuit["zkmcp proving key 1\n".len() + 2] ^= 1;
    assert!(matches!(decode(&other_circuit), Err(KeyError::Circuit)));

    key.a_query[1].x += Fq::ONE;
    assert!(matches!(
        decode(&encode(&key).unwrap()),
        Err(KeyError::Damaged)
    ));
    key.a_query.pop();
    assert!(matches!(
        decode(&encode(&key).unwrap()),
        Err(KeyError::Circuit)
    ));
}
