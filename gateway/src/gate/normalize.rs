//! From an admitted call to what has to be proved about it.

use zkmcp_facts::{Context, Digest, DiskRefusal, Reading, Salt, atoms};
use zkmcp_ledger::Premises;
use zkmcp_proto::{self as proto, ConsiderRequest, ProveRequest};
use zkmcp_receipt::{Claim, Code, MAX_APPROVALS, Opening, Warrant};

use super::{Admitted, Gateway, Settings, cards::Active, context::Trusted};
use crate::{clock, refusal::Failure};

/// A call with its trusted context, committed to.
pub(super) struct Normalized {
    pub(super) opening: Opening,
    pub(super) execution_commitment: Digest,
    pub(super) premises: Premises,
    /// The claim to prove, and the request that asks for it; or why there is none.
    pub(super) provable: Result<(Claim, ProveRequest), Failure>,
    /// The numbers of approvals that the floor would pass it with, and how to ask the prover about them.
    pub(super) with_approvals: Option<(Vec<u32>, ConsiderRequest)>,
    /// It reaches zkMCP's own files, or takes a secret: no mode lets it through without a proof.
    pub(super) protected: bool,
    pub(super) declined: bool,
}

fn bytes(atoms: impl IntoIterator<Item = zkmcp_facts::Atom>) -> Vec<Vec<u8>> {
    atoms.into_iter().map(|atom| atom.to_bytes().into()).collect()
}

impl Gateway {
    /// This reads the disk and hashes, so it does not run on the async runtime.
    pub(super) fn normalize(
        &self,
        active: &Active,
        settings: &Settings,
        admitted: Admitted,
        decision: Digest,
    ) -> Result<Normalized, Failure> {
        let issued_at = clock::now();
        let reading = no_vaulted_fact(active, &admitted)
            .and_then(|()| active.normalizer.read_to_run(&admitted.call).map_err(Failure::from));
        let reading = reading.and_then(|reading| {
            reading.ok_or_else(|| Failure::denied().logging("facts.toml does not declare it"))
        });
        let Trusted { mut context, premises, warrants, objection, declined } =
            self.trusted(active, &admitted, reading.as_ref().ok(), decision, issued_at)?;
        let mut protected = !admitted.vaulted.is_empty();
        let reading = reading.and_then(|reading| {
            if admitted.has_roots && reading.action().uses_base() {
                let why = "the server was given the client's roots before its facts had a `base`; restart it";
                return Err(Failure::new(Code::InvalidPolicyState, why));
            }
            let on_disk = settings.disk.resolve(&reading).map_err(|refusal| match refusal {
                DiskRefusal::Invalid(invalid) => Failure::from(invalid),
                DiskRefusal::Protected => {
                    protected = true;
                    Failure::denied().logging(refusal)
                }
            })?;
            context.resolved = on_disk.resolved;
            context.caseless = on_disk.caseless;
            Ok(reading)
        });
        let reading = objection.map_or(reading, Err);
        let nullifier = warrants.first().map_or(decision, Warrant::nullifier);
        let mut opening =
            Opening::new(nullifier, admitted.call, context, Salt::random(), active.salted.clone());
        opening.warrants = warrants;
        let execution_commitment = opening.execution_commitment().map_err(Failure::invalid)?;
        let claim = Claim {
            policy_commitment: active.card.commitment(),
            execution_commitment,
            nullifier,
            issued_at,
            facts_commitments: Vec::new(),
        };
        let with_approvals =
            reading.as_ref().ok().and_then(|reading| with_approvals(active, reading, &opening.context));
        let provable = reading.and_then(|reading| provable(active, &reading, &opening, claim));
        Ok(Normalized {
            opening,
            execution_commitment,
            premises,
            provable,
            with_approvals,
            protected,
            declined,
        })
    }
}

/// The proof would be about the reference, and the server would act on the value.
fn no_vaulted_fact(active: &Active, Admitted { call, vaulted, .. }: &Admitted) -> Result<(), Failure> {
    let action =
        vaulted.first().and_then(|_| active.normalizer.action(&call.server, call.method, &call.name));
    match vaulted.iter().any(|keys| action.is_some_and(|action| action.fact_over(keys).is_some())) {
        true => {
            Err(Failure::new(Code::ReferenceRefused, "an argument that takes a secret cannot also be a fact"))
        }
        false => Ok(()),
    }
}

fn provable(
    active: &Active,
    reading: &Reading,
    opening: &Opening,
    mut claim: Claim,
) -> Result<(Claim, ProveRequest), Failure> {
    let mut checks = Vec::new();
    for (number, facts) in (1..).zip(reading.checks(&opening.context)?) {
        active
            .card
            .floor()
            .map_or(Ok(()), |floor| floor.check(&facts))
            .map_err(|why| Failure::new(Code::Denied, why))?;
        checks.push((facts.atoms()?, opening.facts_salt(number)));
    }
    claim.facts_commitments = checks.iter().map(|(check, salt)| check.commitment(*salt)).collect();
    let checks = checks.iter().zip(claim.bindings()).zip(&claim.facts_commitments).map(
        |(((check, salt), binding), commitment)| proto::Check {
            atoms: bytes(check.atoms().iter().copied()),
            salt: salt.to_bytes().into(),
            binding: binding.to_bytes().into(),
            facts_commitment: commitment.to_bytes().into(),
        },
    );
    let request =
        ProveRequest { policy_commitment: claim.policy_commitment.0.into(), checks: checks.collect() };
    Ok((claim, request))
}

fn with_approvals(
    active: &Active,
    reading: &Reading,
    context: &Context,
) -> Option<(Vec<u32>, ConsiderRequest)> {
    let passes_floor = |approvals: &u32| {
        active.card.floor().is_none_or(|floor| {
            let context = Context { approvals: *approvals, ..context.clone() };
            reading.checks(&context).is_ok_and(|checks| checks.iter().all(|facts| floor.check(facts).is_ok()))
        })
    };
    let counts: Vec<_> = (context.approvals + 1..=MAX_APPROVALS).filter(passes_floor).collect();
    let present = counts.first().map(|_| atoms::approvals(context.approvals))?;
    let others = |facts: &zkmcp_facts::Facts| {
        Some(proto::Atoms {
            atoms: bytes(facts.atoms().ok()?.atoms().iter().copied().filter(|atom| *atom != present)),
        })
    };
    let checks = reading.checks(context).ok()?.iter().map(others).collect::<Option<_>>()?;
    let cases = counts
        .iter()
        .map(|count| proto::Case { atoms: bytes([atoms::approvals(*count)]), ..Default::default() })
        .collect();
    Some((counts, ConsiderRequest { policy_commitment: active.card.commitment().0.into(), checks, cases }))
}
