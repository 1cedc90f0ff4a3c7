//! How `src/poseidon-16.bin` and `src/poseidon-8.bin` are derived. To write them again, run this test
//! with `ZKMCP_WRITE_CONSTANTS` set.

use std::{env, fs, path::Path};

use ark_bn254::Fr;
use ark_crypto_primitives::sponge::poseidon::find_poseidon_ark_and_mds;
use ark_ff::{AdditiveGroup, Field, PrimeField};
use ark_serialize::CanonicalSerialize;

const HALF_FULL_ROUNDS: usize = 4;

type Table = Vec<Vec<Fr>>;

/// The tables of `Permutation`, in the order of its fields. `rounds` counts the partial ones.
fn derive(inputs: usize, rounds: usize) -> [Table; 5] {
    let width = inputs + 1;
    let (mut first_constants, mix) = find_poseidon_ark_and_mds::<Fr>(
        u64::from(Fr::MODULUS_BIT_SIZE),
        inputs,
        2 * HALF_FULL_ROUNDS as u64,
        rounds as u64,
        0,
    );
    let last_constants = first_constants.split_off(HALF_FULL_ROUNDS + rounds);
    let partial_constants = first_constants.split_off(HALF_FULL_ROUNDS);

    // The states before each partial round and after the last, if every S-box gave 0.
    let trace = |start: Vec<Fr>, constants: &[Vec<Fr>]| {
        let mut states = vec![start];
        for round in 0..rounds {
            let added = constants.get(round).into_iter().flatten();
            for (element, constant) in states[round].iter_mut().zip(added) {
                *element += constant;
            }
            let mixed = |row: &Vec<Fr>| {
                let pairs = row.iter().zip(&states[round]).skip(1);
                pairs.map(|(weight, element)| weight * element).sum()
            };
            let next = mix.iter().map(mixed).collect();
            states.push(next);
        }
        states
    };
    let unit = |one: usize| {
        (0..width)
            .map(|at| if at == one { Fr::ONE } else { Fr::ZERO })
            .collect()
    };
    let from_constants = trace(vec![Fr::ZERO; width], &partial_constants);
    let from_state: Vec<_> = (0..width)
        .map(|element| trace(unit(element), &[]))
        .collect();
    let from_sbox = trace(mix.iter().map(|row| row[0]).collect(), &[]);
    let affine = |round: usize, element: usize| {
        let mut row = vec![from_constants[round][element]];
        row.extend(from_state.iter().map(|states| states[round][element]));
        row.extend((0..round).rev().map(|age| from_sbox[age][element]));
        row
    };
    let partial_inputs = (0..rounds).map(|round| affine(round, 0)).collect();
    let after_partial = (0..width).map(|element| affine(rounds, element)).collect();
    [
        mix,
        first_constants,
        partial_inputs,
        after_partial,
        last_constants,
    ]
}

#[test]
fn the_stored_constants_of_poseidon_are_those_that_arkworks_derives() {
    for (inputs, rounds) in [(16, 68), (8, 63)] {
        let mut derived = Vec::new();
        let tables = derive(inputs, rounds);
        tables.serialize_uncompressed(&mut derived).unwrap();
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/poseidon-{inputs}.bin"));
        if env::var_os("ZKMCP_WRITE_CONSTANTS").is_some() {
            fs::write(&file, &derived).unwrap();
        }
        assert!(fs::read(&file).unwrap() == derived, "{}", file.display());
    }
}
