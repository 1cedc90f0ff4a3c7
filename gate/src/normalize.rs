//! From an attempt to what has to be proved about it.

use zkmcp_facts::{Digest, Disk, DiskRefusal, Pool, Reading, Salt};
use zkmcp_ledger::{CommittedOpening, Denial, Premises};
use zkmcp_proto::{self as proto, ProveRequest};
use zkmcp_receipt::{Code, Opening, ReceiptBody, Warrant};

use crate::{
    attempt::Attempt,
    cards::Active,
    context::{ContextReader, Trusted},
    mode::Constraint,
    opinion::{Adviser, bytes},
    refusal::Failure,
    turns::is_large,
};

/// A call with its trusted context, committed to.
pub(crate) struct Normalized {
    pub(crate) opening: CommittedOpening,
    pub(crate) premises: Premises,
    /// Or why the call is refused without a look at the private policy.
    pub(crate) statement: Result<Statement, Failure>,
    /// Who could add their approval.
    pub(crate) pool: Pool,
    /// Only the floor or the policy can be against it, so approvals might help.
    pub(crate) is_approvable: bool,
    /// A person has refused it, so it is not put to one again.
    pub(crate) declined: Option<Denial>,
    reaches_our_files: bool,
}

/// The body of the receipt to prove, and the request that asks a prover for that.
#[derive(Clone)]
pub(crate) struct Statement {
    pub(crate) body: ReceiptBody,
    pub(crate) request: ProveRequest,
}

impl Normalized {
    pub(crate) fn constraint(&self, attempt: &Attempt) -> Constraint {
        match attempt.barred.clone() {
            Some(failure) if failure.code == Code::NotListed => {
                let denial = self
                    .statement
                    .as_ref()
                    .err()
                    .filter(|failure| failure.code == Code::Denied);
                Constraint::Unlisted {
                    failure,
                    denial: denial.cloned(),
                }
            }
            Some(failure) => Constraint::Barred(failure),
            None if self.reaches_our_files || !attempt.secret_arguments.is_empty() => {
                Constraint::NeedsProof
            }
            None => Constraint::None,
        }
    }

    /// Such a call would be overtaken by any small one that adds to the same usage.
    pub(crate) fn is_slow_to_prove_on_a_usage(&self) -> bool {
        self.statement
            .as_ref()
            .is_ok_and(|statement| is_large(&statement.request))
            && self.premises.meters.iter().any(|metered| metered.adds > 0)
    }
}

/// This reads the disk and hashes, so it does not run on the async runtime.
pub(crate) fn normalize(
    reader: &ContextReader,
    active: &Active,
    disk: &Disk,
    adviser: &Adviser,
    attempt: &Attempt,
    id: Digest,
) -> Result<Normalized, Failure> {
    let mut reading = read(active, attempt);
    let Trusted {
        now,
        mut context,
        premises,
        warrants,
        objection,
        declined,
        pool,
    } = reader.read(active, attempt, reading.as_ref().ok(), id)?;

    let mut reaches_our_files = false;
    let look = |reading: &Reading| match &attempt.laptop {
        Some(laptop) => laptop.disk.clone()?.as_told(reading),
        None => disk.resolve(reading),
    };
    reading = reading.and_then(|reading| match look(&reading) {
        Ok(on_disk) => {
            adviser.consult(&active.card, &pool, |opinion| {
                on_disk.add_to(&mut context, &reading, opinion);
            })?;
            Ok(reading)
        }
        Err(DiskRefusal::Invalid(invalid)) => Err(invalid.into()),
        Err(refusal @ DiskRefusal::Protected) => {
            reaches_our_files = true;
            Err(Failure::denied().logging(refusal))
        }
    });
    reading = reading.and_then(|reading| check_base(attempt, reading));
    if let Some(objection) = objection {
        reading = Err(objection);
    }
    match reader.delegation(attempt, context.effects.as_ref(), now) {
        Ok(fingerprint) => context.delegation = fingerprint,
        Err(failure) => reading = Err(failure),
    }

    let nullifier = warrants.first().map_or(id, Warrant::nullifier);
    let mut opening = Opening::new(
        nullifier,
        attempt.call.clone(),
        context,
        Salt::random(),
        active.salted.clone(),
    );
    opening.warrants = warrants;
    let opening = CommittedOpening::new(opening).map_err(Failure::invalid)?;
    let body = ReceiptBody {
        policy_commitment: active.card.commitment(),
        execution_commitment: opening.commitment(),
        nullifier,
        issued_at: now,
        facts_commitments: Vec::new(),
    };
    Ok(Normalized {
        pool,
        is_approvable: reading.is_ok(),
        statement: reading.and_then(|reading| statement(active, &reading, &opening, body)),
        opening,
        premises,
        declined,
        reaches_our_files,
    })
}

/// Adds to a denial which effect was refused. This blocks too.
pub(crate) fn name_the_effect(
    mut denial: Failure,
    active: &Active,
    adviser: &Adviser,
    Opening { call, context, .. }: &Opening,
    pool: &Pool,
) -> Failure {
    if let Ok(Some(reading)) = active.normalizer.read(call)
        && let Ok(Some(effect)) = adviser.consult(&active.card, pool, |opinion| {
            reading.refused_effect(context, opinion)
        })
    {
        denial.told = format!("{}: {effect}", denial.told);
    }
    denial
}

/// A relative path's facts are right only while the server starts it from the fact's `base`.
pub(crate) fn check_base<'a>(
    attempt: &Attempt,
    reading: Reading<'a>,
) -> Result<Reading<'a>, Failure> {
    if attempt.has_roots && reading.action().uses_base() {
        let why =
            "the server was given the client's roots before its facts had a `base`; restart it";
        return Err(Failure::new(Code::InvalidPolicyState, why));
    }
    Ok(reading)
}

/// The facts in the call's arguments.
pub(crate) fn read<'a>(active: &'a Active, attempt: &Attempt) -> Result<Reading<'a>, Failure> {
    let call = &attempt.call;
    let action = active
        .normalizer
        .action(&call.server, call.method, &call.name);
    // The proof would be about the reference, and the server would act on the value.
    if attempt
        .secret_arguments
        .iter()
        .any(|keys| action.is_some_and(|action| action.fact_over(keys).is_some()))
    {
        return Err(Failure::new(
            Code::ReferenceRefused,
            "an argument that takes a secret cannot also be a fact",
        ));
    }
    active
        .normalizer
        .read_to_run(call)?
        .ok_or_else(|| Failure::denied().logging("facts.toml does not declare it"))
}

/// It is refused here if the public floor does not hold.
fn statement(
    active: &Active,
    reading: &Reading,
    opening: &Opening,
    mut body: ReceiptBody,
) -> Result<Statement, Failure> {
    let mut checks = Vec::new();
    for (number, facts) in (1..).zip(reading.checks(&opening.context)?) {
        if let Some(floor) = active.card.floor() {
            floor
                .check(&facts)
                .map_err(|why| Failure::new(Code::Denied, why))?;
        }
        let check = facts.atoms()?;
        let salt = opening.facts_salt(number);
        let commitment = check.commitment(salt);
        body.facts_commitments.push(commitment);
        checks.push(proto::Check {
            atoms: bytes(check.atoms().iter().copied()),
            salt: salt.to_bytes().into(),
            facts_commitment: commitment.to_bytes().into(),
            binding: Vec::new(),
        });
    }
    // A binding depends on the commitments of all the checks.
    for (check, binding) in checks.iter_mut().zip(body.bindings()) {
        check.binding = binding.to_bytes().into();
    }
    Ok(Statement {
        request: ProveRequest {
            policy_commitment: body.policy_commitment.0.into(),
            checks,
        },
        body,
    })
}
