//! The flags and values that other commands of `zkmcp` take too.

use std::path::PathBuf;

use clap::Args;
use serde::de::{DeserializeOwned, IntoDeserializer};
use zkmcp_facts::Digest;
use zkmcp_receipt::{Outcome, Pins};

#[derive(Args)]
pub struct TrustFlags {
    /// The card
    #[arg(long)]
    pub card: PathBuf,
    /// The owner's fingerprint, as you got it some other way than from the card
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    pub owner: Option<Digest>,
    /// The verifying key's fingerprint, likewise; give it once for each key that you accept
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    pub keys: Vec<Digest>,
}

impl TrustFlags {
    pub fn pins(&self) -> Pins {
        Pins {
            owner: self.owner,
            keys: self.keys.clone(),
        }
    }
}

#[derive(Args)]
pub struct SampleFlags {
    /// The size of a sample of openings
    #[arg(long, value_name = "N", requires_all = ["seed", "checkpoint"], value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub sample: Option<u32>,
    /// Any text that the auditor chose after they had the checkpoint
    #[arg(long, value_name = "S", requires = "sample")]
    pub seed: Option<String>,
    /// The checkpoint whose decisions the sample is drawn from
    #[arg(long, value_name = "FILE", requires = "sample")]
    pub checkpoint: Option<PathBuf>,
    /// Draw only decisions with this outcome, such as allowed
    #[arg(long, value_name = "OUTCOME", requires = "sample", value_parser = word::<Outcome>)]
    pub of: Option<Outcome>,
}

pub fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(text.to_ascii_lowercase().into_deserializer())
}

pub(crate) fn fingerprint(text: &str) -> Result<Digest, &'static str> {
    let digits = text.trim().to_ascii_lowercase();
    format!("0x{}", digits.strip_prefix("0x").unwrap_or(&digits))
        .parse()
        .map_err(|_| "expected 64 hex digits")
}
