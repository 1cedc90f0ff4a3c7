//! A circuit, a verifying key and proofs, as snarkjs reads them.

use ark_bn254::{Bn254, Fr, G1Affine, G2Affine};
use ark_ec::AffineRepr;
use ark_ff::{BigInteger, PrimeField};
use ark_groth16::{Proof, VerifyingKey};
use ark_serialize::CanonicalDeserialize;
use serde_json::{Value, json};

use crate::{circuit::Circuit, error::KeyError};

fn word(number: usize) -> [u8; 4] {
    (number as u32).to_le_bytes()
}

/// In iden3's binary format. Every private variable counts as internal, and is its own label.
pub fn r1cs(circuit: &dyn Circuit) -> Vec<u8> {
    let shape = circuit.shape();
    let variables = shape.variables;
    let [a, b, c] = circuit.abc();
    let counts = [variables, 0, shape.public_inputs, 0].map(word);
    let header = [
        &word(32)[..],
        &Fr::MODULUS.to_bytes_le(),
        counts.as_flattened(),
        &(variables as u64).to_le_bytes(),
        &word(circuit.constraints()),
    ]
    .concat();
    let mut constraints = Vec::new();
    for row in a.iter().zip(b).zip(c).flat_map(|((a, b), c)| [a, b, c]) {
        constraints.extend(word(row.len()));
        constraints.extend(row.iter().flat_map(|(weight, variable)| {
            word(*variable)
                .into_iter()
                .chain(weight.into_bigint().to_bytes_le())
        }));
    }
    let labels = (0..variables as u64).flat_map(u64::to_le_bytes).collect();
    let mut file = [*b"r1cs", word(1), word(3)].concat();
    for (kind, section) in (1..).zip([header, constraints, labels]) {
        file.extend(
            word(kind)
                .into_iter()
                .chain((section.len() as u64).to_le_bytes())
                .chain(section),
        );
    }
    file
}

fn g1(point: &G1Affine) -> Value {
    point.xy().map_or_else(
        || json!(["0", "1", "0"]),
        |(x, y)| json!([x.to_string(), y.to_string(), "1"]),
    )
}

fn g2(point: &G2Affine) -> Value {
    let pair = |value: ark_bn254::Fq2| [value.c0.to_string(), value.c1.to_string()];
    point.xy().map_or_else(
        || json!([["0", "0"], ["1", "0"], ["0", "0"]]),
        |(x, y)| json!([pair(x), pair(y), ["1", "0"]]),
    )
}

pub fn verification_key(key: &VerifyingKey<Bn254>) -> Value {
    json!({
        "protocol": "groth16",
        "curve": "bn128",
        "nPublic": key.gamma_abc_g1.len().saturating_sub(1),
        "vk_alpha_1": g1(&key.alpha_g1),
        "vk_beta_2": g2(&key.beta_g2),
        "vk_gamma_2": g2(&key.gamma_g2),
        "vk_delta_2": g2(&key.delta_g2),
        "IC": key.gamma_abc_g1.iter().map(g1).collect::<Vec<_>>(),
    })
}

pub fn proof(compressed: &[u8]) -> Result<Value, KeyError> {
    let Proof::<Bn254> { a, b, c } =
        Proof::deserialize_compressed(compressed).map_err(|_| KeyError::Point("the proof"))?;
    Ok(
        json!({ "protocol": "groth16", "curve": "bn128", "pi_a": g1(&a), "pi_b": g2(&b), "pi_c": g1(&c) }),
    )
}

pub fn public_inputs(inputs: &[Fr]) -> Value {
    inputs.iter().map(Fr::to_string).collect()
}
