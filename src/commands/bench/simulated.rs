//! A ledger of allowed calls whose receipts took no proving, since its card's key has a trapdoor.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
};

use rayon::prelude::*;
use tokio::task::JoinSet;
use zkmcp_circuits::PublicInputs;
use zkmcp_directory::{OperatorError, config::Config, files, layout};
use zkmcp_evidence::{CallLine, CallResult, ClaimHeader, ClaimSource, Claimed, CompiledClaim};
use zkmcp_facts::{Context, Digest, Normalizer, Salt};
use zkmcp_keys::Trapdoor;
use zkmcp_ledger::{CommittedOpening, DecisionRecord, Disposition, InForce, Ledger, Reader};
use zkmcp_policy::Compiler;
use zkmcp_receipt::{
    Card, CardTerms, Opening, Proof, ReceiptBody, SaltedNormalizer, VerifyingKey, verify_proofs,
};

use super::{
    proofs::{nth_call, read_normalizer},
    samples::peak_memory,
};
use crate::{
    commands::{runtime::block_on, scratch::Scratch},
    terminal::output::progress,
};

/// One call in so many is by the agent `few`.
const FEW: usize = 200;

/// So many calls are made and recorded together.
const BATCH: usize = 1024;

pub(super) struct Simulated<'a> {
    scratch: &'a Scratch,
    /// The directory's card, which has the real keys.
    card: Card,
    salted: SaltedNormalizer,
    normalizer: Normalizer,
    trapdoor: Trapdoor,
    serial: u64,
    calls: usize,
}

impl<'a> Simulated<'a> {
    pub(super) fn new(scratch: &'a Scratch) -> Result<Self, OperatorError> {
        let directory = scratch.directory()?;
        let card = files::read_card(&directory.file(layout::CARD))?;
        let salted = read_normalizer(&directory, &card)?;
        Ok(Self {
            scratch,
            normalizer: salted.open(&card).map_err(OperatorError::wrong)?,
            salted,
            trapdoor: Trapdoor::random(),
            serial: card.serial(),
            card,
            calls: 0,
        })
    }

    fn key(&self) -> Result<VerifyingKey, OperatorError> {
        VerifyingKey::new(&self.trapdoor.verifying_key())
            .ok_or_else(|| OperatorError::wrong("the simulated key cannot be written"))
    }

    fn proof(&self, public: &PublicInputs) -> Result<Proof, OperatorError> {
        let bytes = self.trapdoor.simulate(public);
        let proof = Proof::from_bytes(&bytes.map_err(OperatorError::wrong)?);
        proof.ok_or_else(|| OperatorError::wrong("a simulated proof cannot be written"))
    }

    /// The calls stand between two cards with the real keys. The ledger is exported afterwards.
    pub(super) fn grow_to(&mut self, calls: usize) -> Result<(), OperatorError> {
        let directory = self.scratch.directory()?;
        let key = directory.secret_key(layout::GATEWAY_KEY)?;
        let ledger = Ledger::open(&Config::load(&directory)?.ledger()?, key)?;
        let real_key = self.card.verifying_key().clone();
        let bar = progress("Filling a ledger", Some((calls - self.calls) as u64));
        block_on(async {
            self.put_in_force(&ledger, real_key.clone()).await?;
            let card = self.put_in_force(&ledger, self.key()?).await?;
            for start in (self.calls..calls).step_by(BATCH) {
                let mut appends = JoinSet::new();
                for record in self.records(&card, start..calls.min(start + BATCH))? {
                    let ledger = ledger.clone();
                    appends.spawn(async move { ledger.record(record).await.map(drop) });
                }
                while let Some(appended) = appends.join_next().await {
                    appended.map_err(OperatorError::wrong)??;
                    bar.inc(1);
                }
            }
            self.put_in_force(&ledger, real_key).await.map(drop)
        })?;
        self.calls = calls;
        peak_memory(self.scratch, &["ledger", "export"], "ledger.jsonl", 0).map(drop)
    }

    async fn put_in_force(
        &mut self,
        ledger: &Ledger,
        verifying_key: VerifyingKey,
    ) -> Result<Card, OperatorError> {
        let terms = CardTerms {
            serial: self.serial,
            verifying_key,
            ..self.card.terms()
        };
        self.serial += 1;
        let owner = self.scratch.directory()?.secret_key(layout::OWNER_KEY)?;
        let offered = InForce {
            card: Card::sign(terms, &owner).map_err(OperatorError::wrong)?,
            normalizer: self.salted.clone(),
        };
        Ok(ledger.offer_card(Some(offered)).await?.card)
    }

    fn records(
        &self,
        card: &Card,
        numbers: std::ops::Range<usize>,
    ) -> Result<Vec<DecisionRecord>, OperatorError> {
        let mut openings = Vec::new();
        let mut receipts = Vec::new();
        let made = numbers.into_par_iter().map(|n| self.call(card, n));
        for call in made.collect::<Result<Vec<_>, _>>()? {
            openings.push(call.opening);
            receipts.push((call.body, call.proofs));
        }
        let mut records = Vec::new();
        for (opening, proved) in openings.into_iter().zip(verify_proofs(card, receipts)) {
            records.push(DecisionRecord {
                verdict: Disposition::Allowed(proved.map_err(OperatorError::wrong)?),
                policy_commitment: card.commitment(),
                opening,
                premises: None,
                took: None,
            });
        }
        Ok(records)
    }

    fn call(&self, card: &Card, n: usize) -> Result<SimulatedCall, OperatorError> {
        let now = jiff::Timestamp::now();
        let agent = if n.is_multiple_of(FEW) {
            "few"
        } else {
            "default"
        };
        let context = Context::new(agent, Default::default(), self.normalizer.time(now));
        let salted = self.salted.clone();
        let opening = Opening::new(
            Digest::random(),
            nth_call(n)?,
            context,
            Salt::random(),
            salted,
        );
        let opening = CommittedOpening::new(opening).map_err(OperatorError::wrong)?;
        let commitments = || {
            let reading = self.normalizer.read(&opening.call).ok()??;
            let checks = (1..).zip(reading.checks(&opening.context).ok()?);
            checks
                .map(|(at, facts)| Some(facts.atoms().ok()?.commitment(opening.facts_salt(at))))
                .collect::<Option<Vec<_>>>()
        };
        let body = ReceiptBody {
            policy_commitment: card.commitment(),
            execution_commitment: opening.commitment(),
            nullifier: opening.nullifier,
            issued_at: now,
            facts_commitments: commitments().ok_or_else(|| {
                OperatorError::wrong("the example has no `write_file` of `files`")
            })?,
        };
        let mut proofs = Vec::new();
        for (&facts_commitment, binding) in body.facts_commitments.iter().zip(body.bindings()) {
            let of_part = |part| {
                self.proof(&PublicInputs {
                    root: card.root(),
                    facts_commitment,
                    binding,
                    part,
                })
            };
            proofs.push((1..=card.parts()).map(of_part).collect::<Result<_, _>>()?);
        }
        Ok(SimulatedCall {
            opening,
            body,
            proofs,
        })
    }

    /// Writes `proof.jsonl` for every call, with the checkpoint and the normalizers of another proof.
    pub(super) fn simulate_proof(&self, claim: &str, other: &str) -> Result<(), OperatorError> {
        let other = fs::read_to_string(self.scratch.file(other))?;
        let mut lines = other.lines();
        let theirs = ClaimHeader::parse(lines.next().unwrap_or_default());
        let theirs = theirs.map_err(OperatorError::wrong)?;
        let source = ClaimSource::new(claim);
        let claim = CompiledClaim::new(Compiler::LATEST, &source, &theirs.normalizers);
        let claimed = Claimed::Cedar(claim.map_err(OperatorError::wrong)?);
        let damaged = || OperatorError::wrong("the simulated ledger is damaged");
        // Every card here has the same normalizer.
        let target = claimed.target(0, &self.card).ok_or_else(damaged)?;
        let header = ClaimHeader::new(
            claimed.id(),
            theirs.checkpoint,
            self.key()?,
            theirs.normalizers,
        );

        let reader = Reader::open(&Config::load(&self.scratch.directory()?)?.ledger()?)?;
        let mut out = BufWriter::new(File::create(self.scratch.file("proof.jsonl"))?);
        writeln!(out, "{}", header.to_json().map_err(OperatorError::wrong)?)?;
        for text in lines {
            let mut line = CallLine::parse(text).map_err(OperatorError::wrong)?;
            let receipt = reader.receipt(line.nullifier)?.ok_or_else(damaged)?;
            let inputs = target.inputs(&receipt.body());
            let of_check = |parts: &[_]| parts.iter().map(|public| self.proof(public)).collect();
            let proofs = inputs.chunks(target.parts as usize).map(of_check);
            line.result = CallResult::Proved(proofs.collect::<Result<_, _>>()?);
            serde_json::to_writer(&mut out, &line).map_err(OperatorError::wrong)?;
            writeln!(out)?;
        }
        Ok(out.flush()?)
    }
}

struct SimulatedCall {
    opening: CommittedOpening,
    body: ReceiptBody,
    proofs: Vec<Vec<Proof>>,
}
