//! Why the prover cannot start or prove.

#[derive(Debug, thiserror::Error)]
pub enum ProverError {
    #[error("the tables cannot be written or read: {0}")]
    Tables(#[from] std::io::Error),
    #[error("the tables are damaged")]
    Damaged,
    #[error("{0}")]
    Key(String),
    #[error("the proof could not be made")]
    Proof,
    #[error("{0}")]
    Listen(String),
}
