//! Finding out whose approvals would let a denied call through.

use zkmcp_facts::{Context, Need, Pool, Reading, Tally, atoms};
use zkmcp_proto::{Atoms, Case, ConsiderRequest, MAX_CASES};
use zkmcp_receipt::{Opening, find_need};

use crate::{
    cards::Active,
    opinion::{Adviser, bytes},
    refusal::Failure,
};

/// A prover weighs so many pairs of a case and a check for one request.
const MAX_PAIRS: usize = 4 * MAX_CASES;

/// `None` if no approvals would do. This blocks.
pub(crate) fn need(
    active: &Active,
    adviser: &Adviser,
    Opening { call, context, .. }: &Opening,
    pool: &Pool,
) -> Result<Option<Need>, Failure> {
    let Ok(Some(reading)) = active.normalizer.read(call) else {
        return Ok(None);
    };
    let Some(checks) = atoms_less_approvals(active, &reading, context) else {
        return Ok(None);
    };
    let groups = active.normalizer.approver_groups();
    let case = |tally: &&Tally| Case {
        atoms: bytes(atoms::tally(tally, groups)),
        ..Case::default()
    };
    let mut supposed = context.clone();
    find_need(pool, groups, &context.tally(), |tallies| {
        let mut past_the_floor = Vec::new();
        for tally in tallies {
            supposed.approvals = tally.approvals;
            supposed.approved_by.clone_from(&tally.approved_by);
            if passes_floor(active, &reading, &supposed) {
                past_the_floor.push(tally);
            }
        }
        let mut allowed = Vec::new();
        for some in past_the_floor.chunks((MAX_PAIRS / checks.len()).min(MAX_CASES)) {
            let answers = adviser.consider(ConsiderRequest {
                policy_commitment: active.card.commitment().0.into(),
                checks: checks.clone(),
                cases: some.iter().map(case).collect(),
            })?;
            let answered = some.iter().zip(answers);
            allowed.extend(answered.filter_map(|(tally, yes)| yes.then_some(*tally)));
        }
        Ok(tallies
            .iter()
            .map(|tally| allowed.contains(&tally))
            .collect())
    })
}

fn passes_floor(active: &Active, reading: &Reading, context: &Context) -> bool {
    active.card.floor().is_none_or(|floor| {
        let checks = reading.checks(context);
        checks.is_ok_and(|checks| checks.iter().all(|facts| floor.check(facts).is_ok()))
    })
}

/// For each of the call's checks, of which there is at least one.
fn atoms_less_approvals(
    active: &Active,
    reading: &Reading,
    context: &Context,
) -> Option<Vec<Atoms>> {
    let present = atoms::tally(&context.tally(), active.normalizer.approver_groups());
    let mut checks = Vec::new();
    for facts in reading.checks(context).ok()? {
        let check = facts.atoms().ok()?;
        let others = check.atoms().iter().filter(|atom| !present.contains(atom));
        checks.push(Atoms {
            atoms: bytes(others.copied()),
        });
    }
    (!checks.is_empty()).then_some(checks)
}
