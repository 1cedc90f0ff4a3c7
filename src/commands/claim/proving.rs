//! From the ledger's calls to the proof's lines. One thread reads and plans the next batch while
//! all the others prove this one, so memory does not grow with the ledger.

use std::{
    io::Write,
    sync::mpsc::{SyncSender, sync_channel},
};

use rayon::prelude::*;
use zkmcp_circuits::{PublicInputs, Witness};
use zkmcp_directory::{Directory, OperatorError, held::read_rules};
use zkmcp_evidence::{CallLine, CallResult, Claimed, Failure, Target, witnesses};
use zkmcp_facts::{Digest, Normalizer};
use zkmcp_ledger::{AllowedCall, Reader};
use zkmcp_policy::Committed;
use zkmcp_prover::Engine;
use zkmcp_receipt::{Proof, Verifier};

use super::{
    earlier::{Earlier, EarlierProofs},
    history::History,
    summary::{Fate, Summary},
};

/// A batch has this many proofs for each thread. It is the most work that an interruption loses.
const PROOFS_FOR_A_THREAD: usize = 64;

pub(super) struct Proving<'a> {
    pub(super) directory: &'a Directory,
    pub(super) history: &'a History,
    pub(super) claimed: &'a Claimed,
    pub(super) engine: Engine,
    pub(super) verifier: Verifier,
}

/// One call, on its way to its line.
struct Job {
    entry: u64,
    nullifier: Digest,
    parts: usize,
    inputs: Vec<PublicInputs>,
    /// As many as `inputs`, or what becomes of the call if it has no earlier proofs.
    witnesses: Result<Vec<Witness>, Fate>,
    /// None, or as many as `inputs`.
    proofs: Vec<Proof>,
    is_resumed: bool,
}

/// What the calls under one card are proved with.
struct UnderCard {
    serial: u64,
    place: usize,
    target: Target,
    /// The card's own normalizer and rules, if those are what is proved.
    own: Option<(Normalizer, Committed)>,
}

impl Proving<'_> {
    pub(super) fn run(
        &self,
        reader: Reader,
        earlier: Earlier,
        out: &mut impl Write,
        summary: &mut Summary,
    ) -> Result<(), OperatorError> {
        let Earlier {
            proofs,
            mut journal,
        } = earlier;
        let (sender, batches) = sync_channel(1);
        std::thread::scope(|scope| {
            let planner = scope.spawn(move || self.plan_all(&reader, proofs, &sender));
            for mut batch in batches {
                self.prove(&mut batch)?;
                let mut all = String::new();
                let mut new = String::new();
                for job in batch {
                    let (line, fate) = job.into_line();
                    let text = serde_json::to_string(&line).map_err(OperatorError::wrong)? + "\n";
                    if matches!(fate, Fate::Proved) {
                        new += &text;
                    }
                    all += &text;
                    summary.count(line.nullifier, fate);
                }
                journal.add(&new)?;
                out.write_all(all.as_bytes())?;
                out.flush()?;
            }
            let stopped = |_| OperatorError::wrong("reading the ledger failed");
            planner.join().map_err(stopped)?
        })?;
        journal.remove()
    }

    fn plan_all(
        &self,
        reader: &Reader,
        mut earlier: EarlierProofs,
        sender: &SyncSender<Vec<Job>>,
    ) -> Result<(), OperatorError> {
        let full = PROOFS_FOR_A_THREAD * rayon::current_num_threads();
        let send = |batch| sender.send(batch).map_err(OperatorError::wrong);
        let mut in_force: Option<UnderCard> = None;
        let mut batch = Vec::new();
        let mut proofs = 0;
        reader.allowed_before(self.history.size, |call| {
            let serial = call.serial.cast_unsigned();
            let under = match in_force.take().filter(|under| under.serial == serial) {
                Some(under) => under,
                None => self.under_card(serial)?,
            };
            let job = self.plan(reader, &call, in_force.insert(under), &mut earlier)?;
            proofs += job.inputs.len();
            batch.push(job);
            if proofs >= full {
                proofs = 0;
                send(std::mem::take(&mut batch))?;
            }
            Ok::<_, OperatorError>(())
        })?;
        send(batch)
    }

    fn under_card(&self, serial: u64) -> Result<UnderCard, OperatorError> {
        let no_card = || OperatorError::Wrong(format!("the ledger has lost its card {serial}"));
        let mut cards = self.history.cards.iter().enumerate();
        let (place, held) = cards
            .find(|(_, held)| held.card.serial() == serial)
            .ok_or_else(no_card)?;
        let mut own = None;
        if let Claimed::OwnPolicy = self.claimed {
            let normalizer = held.normalizer.open(&held.card);
            let normalizer = normalizer.map_err(OperatorError::wrong)?;
            own = Some((normalizer, read_rules(self.directory, &held.card)?));
        }
        Ok(UnderCard {
            serial,
            place,
            target: self.claimed.target(place, &held.card).ok_or_else(no_card)?,
            own,
        })
    }

    fn plan(
        &self,
        reader: &Reader,
        call: &AllowedCall,
        under: &UnderCard,
        earlier: &mut EarlierProofs,
    ) -> Result<Job, OperatorError> {
        let nullifier = call.nullifier;
        let damaged = || OperatorError::Wrong(format!("the ledger is damaged at call {nullifier}"));
        let receipt = reader.receipt(nullifier)?.ok_or_else(damaged)?;
        let inputs = under.target.inputs(&receipt.body());
        let (normalizer, rules) = match self.claimed {
            Claimed::Cedar(claim) => {
                let tree = claim.tree(under.place).ok_or_else(damaged)?;
                (&tree.normalizer, &tree.rules)
            }
            Claimed::OwnPolicy => {
                let (normalizer, rules) = under.own.as_ref().ok_or_else(damaged)?;
                (normalizer, rules)
            }
        };
        let witnesses = match reader.opening(nullifier)? {
            None => Err(Fate::Pruned),
            Some(opening) => match witnesses(rules, normalizer, &opening) {
                Ok(all) if all.len() == inputs.len() => Ok(all),
                Ok(_) => Err(Fate::Fails(Failure::Opening)),
                Err(failure) => Err(Fate::Fails(failure)),
            },
        };
        let entry = call.position.cast_unsigned();
        let proofs = earlier.take(entry)?.map(|proofs| proofs.concat());
        let proofs = proofs.filter(|proofs| proofs.len() == inputs.len());
        Ok(Job {
            entry,
            nullifier,
            parts: under.target.parts as usize,
            inputs,
            witnesses,
            is_resumed: proofs.is_some(),
            proofs: proofs.unwrap_or_default(),
        })
    }

    /// No proof is written that has not been verified: one from damaged tables could show its witness.
    fn prove(&self, batch: &mut [Job]) -> Result<(), OperatorError> {
        let resumed = batch.iter_mut().filter(|job| job.is_resumed);
        for job in self.unverified(resumed.collect()) {
            job.is_resumed = false;
            job.proofs.clear();
        }
        let mut new: Vec<_> = batch.iter_mut().filter(|job| !job.is_resumed).collect();
        new.par_iter_mut()
            .with_max_len(1)
            .try_for_each(|job| job.prove(&self.engine))?;
        for job in self.unverified(new) {
            if job.opens_its_receipt() {
                return Err(OperatorError::Wrong(format!(
                    "the proof for call {} does not verify; run `zkmcp doctor`, and then this again",
                    job.nullifier
                )));
            }
            job.proofs.clear();
            job.witnesses = Err(Fate::Fails(Failure::Opening));
        }
        Ok(())
    }

    /// Those of the jobs that have a proof which does not verify.
    fn unverified<'j>(&self, mut jobs: Vec<&'j mut Job>) -> Vec<&'j mut Job> {
        let mut statements = Vec::new();
        for job in &jobs {
            statements.extend(job.inputs.iter().copied().zip(job.proofs.iter().copied()));
        }
        let mut verdicts = self.verifier.verify(&statements).into_iter();
        jobs.retain(|job| {
            let own = verdicts.by_ref().take(job.proofs.len());
            own.filter(|valid| *valid).count() < job.proofs.len()
        });
        jobs
    }
}

impl Job {
    fn prove(&mut self, engine: &Engine) -> Result<(), OperatorError> {
        let Ok(witnesses) = &self.witnesses else {
            return Ok(());
        };
        let prove = |(public, witness)| {
            let bytes = engine
                .prove(public, witness)
                .map_err(OperatorError::wrong)?;
            Proof::from_bytes(&bytes).ok_or_else(|| OperatorError::wrong("the prover failed"))
        };
        let statements = self.inputs.par_iter().zip(witnesses);
        self.proofs = statements.map(prove).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn opens_its_receipt(&self) -> bool {
        let witnesses = self.witnesses.iter().flatten();
        witnesses.zip(&self.inputs).all(|(witness, public)| {
            witness.check.commitment(witness.facts_salt) == public.facts_commitment
        })
    }

    fn into_line(self) -> (CallLine, Fate) {
        let fate = match self.witnesses {
            _ if self.is_resumed => Fate::Resumed,
            Ok(_) => Fate::Proved,
            Err(fate) => fate,
        };
        let result = match fate {
            Fate::Proved | Fate::Resumed => {
                CallResult::Proved(self.proofs.chunks(self.parts).map(<[_]>::to_vec).collect())
            }
            Fate::Fails(_) => CallResult::Fails,
            Fate::Pruned => CallResult::Pruned,
        };
        let line = CallLine {
            entry: self.entry,
            nullifier: self.nullifier,
            result,
        };
        (line, fate)
    }
}
