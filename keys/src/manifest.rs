//! What this release pins of the circuit, and what the source gives now.

use serde_json::{Map, Value, json};
use zkmcp_circuits::{CIRCUITS, Matrices, PUBLIC_INPUTS};

pub const PINNED: &str = include_str!("../manifest.json");
pub const VECTORS: &str = include_str!("../vectors.json");

pub fn describe(matrices: &Matrices) -> Value {
    let mut gadgets = Map::new();
    for family in matrices.families() {
        gadgets.entry(*family).or_insert_with(|| {
            matrices
                .families()
                .iter()
                .filter(|other| *other == family)
                .count()
                .into()
        });
    }
    json!({
        "version": 1,
        "circuitVersion": CIRCUITS.len(),
        "circuit": matrices.id(),
        "publicInputs": PUBLIC_INPUTS,
        "variables": matrices.variables(),
        "constraints": matrices.constraints(),
        "constraintsByGadget": gadgets,
    })
}
