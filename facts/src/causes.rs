//! Which rules are why a call is refused or held.
//!
//! A prover asks this of atoms, and a gateway and the policy's owner ask it of facts. So what an agent is
//! told and what `explain` names are chosen in one way.

use serde::Serialize;

use crate::{check::Facts, condition::Condition, stance::Stance};

/// The most characters of one `@reason`.
pub const MAX_REASON_CHARACTERS: usize = 500;

/// The most reasons that are told for one call.
pub const MAX_REASONS: usize = 4;

/// How a call has missed being allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// No approval would help.
    Refused,
    Held,
}

/// The part that a rule plays in a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Allows,
    Forbids,
    /// It asks for approval: a permit that would hold with it, or a forbid that would not.
    Holds,
    /// A permit that a budget alone stops.
    OverBudget,
}

/// Whether a rule's condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Fails,
    /// It would hold if less had been spent.
    ButForBudget,
    Holds,
}

/// One rule on one check.
pub struct Bearing {
    /// The caller's number for the rule.
    pub rule: usize,
    pub stance: Stance,
    pub now: Fit,
    /// With the approvals that a held call waits for, or with all that a refused one could get.
    pub approved: Fit,
}

/// One check, with every rule of one policy that covers it.
pub struct Weighed {
    pub is_folder: bool,
    pub bearings: Vec<Bearing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blamed {
    pub rule: usize,
    pub role: Role,
    /// The place of the first check on which it plays that part.
    pub check: usize,
}

impl Bearing {
    pub fn of(
        rule: usize,
        stance: Stance,
        condition: &Condition,
        now: &Facts,
        approved: &Facts,
    ) -> Self {
        let fit = |facts| {
            if condition.holds(facts) {
                Fit::Holds
            } else if condition.passed_limit(true, facts).is_some() {
                Fit::ButForBudget
            } else {
                Fit::Fails
            }
        };
        Self {
            rule,
            stance,
            now: fit(now),
            approved: fit(approved),
        }
    }
}

impl Weighed {
    fn has(&self, stance: Stance, test: impl Fn(&Bearing) -> bool) -> bool {
        let mut bearings = self.bearings.iter();
        bearings.any(|bearing| bearing.stance == stance && test(bearing))
    }

    fn passes(&self, fit: fn(&Bearing) -> Fit) -> bool {
        let holds = |bearing: &Bearing| fit(bearing) == Fit::Holds;
        self.has(Stance::Permit, holds) && !self.has(Stance::Forbid, holds)
    }

    fn passes_now(&self) -> bool {
        self.passes(|bearing| bearing.now)
    }

    /// No approval would get it through.
    pub fn is_hopeless(&self) -> bool {
        !self.passes_now() && !self.passes(|bearing| bearing.approved)
    }
}

/// The rules that are why, each once, with the most telling first. There are none where the cause is only
/// that nothing permits the call.
pub fn blame(miss: Miss, checks: &[Weighed]) -> Vec<Blamed> {
    let mut blamed = match miss {
        Miss::Refused => for_a_refusal(checks),
        Miss::Held => for_a_hold(checks),
    };
    blamed.sort_by_key(|blamed| (blamed.rule, blamed.role));
    blamed.dedup_by_key(|blamed| blamed.rule);
    blamed.sort_by_key(|blamed| blamed.role);
    blamed
}

/// What an approval would mend is not why a call is refused.
fn for_a_refusal(checks: &[Weighed]) -> Vec<Blamed> {
    let is_forbidding = |bearing: &Bearing| bearing.now.min(bearing.approved) == Fit::Holds;
    let is_over_budget = |bearing: &Bearing| bearing.now.max(bearing.approved) == Fit::ButForBudget;

    // A forbid holds on a folder if it might on some path there, so a single path says more.
    let has_path = checks
        .iter()
        .any(|check| check.is_hopeless() && !check.is_folder);
    let is_telling = |check: &Weighed| check.is_hopeless() && !(has_path && check.is_folder);
    let forbids = pick(checks, is_telling, |_, bearing| {
        (bearing.stance == Stance::Forbid && is_forbidding(bearing)).then_some(Role::Forbids)
    });

    let only_a_budget_stops = |check: &Weighed| {
        check.has(Stance::Permit, is_over_budget)
            && !check.has(Stance::Forbid, |bearing| bearing.approved == Fit::Holds)
    };
    let mut hopeless = checks.iter().filter(|check| check.is_hopeless());
    if !forbids.is_empty() || !hopeless.all(only_a_budget_stops) {
        return forbids;
    }
    pick(checks, Weighed::is_hopeless, |_, bearing| {
        (bearing.stance == Stance::Permit && is_over_budget(bearing)).then_some(Role::OverBudget)
    })
}

fn for_a_hold(checks: &[Weighed]) -> Vec<Blamed> {
    let is_waiting = |check: &Weighed| !check.passes_now();
    pick(checks, is_waiting, |check, bearing| match bearing.stance {
        Stance::Forbid => (bearing.now == Fit::Holds).then_some(Role::Holds),
        Stance::Permit if bearing.approved != Fit::Holds && bearing.now == Fit::Fails => None,
        // A check that is permitted already waits for a forbid alone.
        Stance::Permit if check.has(Stance::Permit, |other| other.now == Fit::Holds) => None,
        Stance::Permit if bearing.approved == Fit::Holds => Some(Role::Holds),
        Stance::Permit => Some(Role::OverBudget),
    })
}

fn pick(
    checks: &[Weighed],
    counts: impl Fn(&Weighed) -> bool,
    role: impl Fn(&Weighed, &Bearing) -> Option<Role>,
) -> Vec<Blamed> {
    let mut blamed = Vec::new();
    for (at, check) in checks.iter().enumerate().filter(|(_, check)| counts(check)) {
        for bearing in &check.bearings {
            blamed.extend(role(check, bearing).map(|role| Blamed {
                rule: bearing.rule,
                role,
                check: at,
            }));
        }
    }
    blamed
}
