//! Why a key cannot be made or taken.

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("key set-up failed: {0}")]
    Setup(#[from] ark_relations::gr1cs::SynthesisError),
    #[error("it is not a zkMCP proving key of format version 1")]
    Format,
    #[error("it was made for another circuit")]
    Circuit,
    #[error("it is cut short or damaged")]
    Damaged,
    #[error("it is not a Groth16 .zkey of snarkjs")]
    NotZkey,
    #[error("it is for another curve than BN254, which snarkjs calls bn128")]
    Curve,
    #[error("a point of {0} is off the curve, outside its subgroup, or zero where it must not be")]
    Point(&'static str),
    #[error("{0}")]
    Ceremony(&'static str),
    #[error(
        "a proof made with it does not verify, so it is damaged or was made for another circuit"
    )]
    Probe,
}
