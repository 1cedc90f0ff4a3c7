//! A claim's goals under one card, which the owner and the verifier each derive for themselves.

use serde_json::json;
use zkmcp_circuits::Digest;
use zkmcp_facts::Normalizer;
use zkmcp_policy::{ClaimGoals, Compiler};
use zkmcp_receipt::Card;

use crate::claim::compiled::{ClaimSource, CompileFault, on_a_large_stack};

pub struct LoweredClaim {
    pub compiler: Compiler,
    pub id: Digest,
    pub goals: ClaimGoals,
}

impl LoweredClaim {
    /// `normalizer` is that of the card.
    pub fn new(
        compiler: Compiler,
        source: &ClaimSource,
        card: &Card,
        normalizer: &Normalizer,
    ) -> Result<Self, CompileFault> {
        let floor = card.floor();
        let goals =
            on_a_large_stack(|| ClaimGoals::compile(compiler, source.text(), normalizer, floor))?;
        let tests = Vec::from_iter(goals.goals.iter().map(|goal| &goal.tests));
        let id = Digest::labelled(
            "attested-claim",
            &[
                &u64::from(u32::from(compiler)).to_be_bytes(),
                source.without_blank_space().as_bytes(),
                json!(tests).to_string().as_bytes(),
            ],
        );
        Ok(Self {
            compiler,
            id,
            goals,
        })
    }
}
