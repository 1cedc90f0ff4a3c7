//! `[[witnesses]]`.

use std::path::PathBuf;

use serde::Deserialize;
use zkmcp_receipt::WitnessKey;

use super::values::SafeUrl;

const MAX_WITNESSES: usize = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WitnessConfig {
    /// What stands before `/add-checkpoint`.
    pub url: SafeUrl,
    pub key: WitnessKey,
    pub ca_file: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<WitnessConfig>")]
pub struct Witnesses {
    pub distinct: Vec<WitnessConfig>,
    /// Each has the key of one before it, so it is the same witness, and is not asked.
    pub repeated: Vec<WitnessConfig>,
}

impl TryFrom<Vec<WitnessConfig>> for Witnesses {
    type Error = String;

    fn try_from(all: Vec<WitnessConfig>) -> Result<Self, String> {
        if all.len() > MAX_WITNESSES {
            return Err(format!("there can be at most {MAX_WITNESSES} witnesses"));
        }
        let mut witnesses = Self::default();
        for witness in all {
            let mut known = witnesses.distinct.iter();
            if known.any(|known| known.key.public() == witness.key.public()) {
                witnesses.repeated.push(witness);
            } else {
                witnesses.distinct.push(witness);
            }
        }
        Ok(witnesses)
    }
}
