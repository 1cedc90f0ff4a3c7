//! What this release pins of the call's circuit, and what the source gives now.

use serde_json::{Map, Value, json};
use zkmcp_circuits::{CIRCUITS, Matrices, PUBLIC_INPUTS};

use crate::circuit::Circuit;

pub const PINNED: &str = include_str!("../manifest.json");
pub const VECTORS: &str = include_str!("../vectors.json");

pub fn constraints_by_gadget(circuit: &dyn Circuit) -> Map<String, Value> {
    let mut gadgets = Map::new();
    for family in circuit.families() {
        gadgets.entry(*family).or_insert_with(|| {
            circuit
                .families()
                .iter()
                .filter(|other| *other == family)
                .count()
                .into()
        });
    }
    gadgets
}

pub fn describe(matrices: &Matrices) -> Value {
    json!({
        "version": 1,
        "circuitVersion": CIRCUITS.len(),
        "circuit": matrices.id(),
        "publicInputs": PUBLIC_INPUTS,
        "variables": matrices.variables(),
        "constraints": matrices.constraints(),
        "constraintsByGadget": constraints_by_gadget(matrices),
    })
}
