//! The gateway's end of the gRPC contract. Nothing that comes back is trusted.

mod link;
mod pool;
mod transport;
mod verifier;

pub use link::ProverLink;
pub(crate) use verifier::BatchVerifier;
