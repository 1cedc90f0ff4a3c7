//! Whether a policy implies a claim, worked out in the clear for its owner.
//!
//! Nobody else relies on this. It tells a claim that is false from one that an attestation cannot show.

mod calls;
mod example;

use std::collections::BTreeMap;

use zkmcp_facts::{Action, Call, Condition, Facts, Floor, Form, Normalizer, Stance, TOOL, Value};

use self::example::Example;
use crate::{
    oracle::Cause,
    policy::Policy,
    reasoning::{Assumed, Domain, Gateway, Search, floor_allows},
};

const WORK: usize = 20_000_000;

pub enum Implication {
    Holds,
    Broken(Breach),
    /// No call was found that breaks the claim, and none was ruled out. There may be facts that
    /// would, if one call could have them all.
    Unknown(Option<Breach>),
}

/// Something that the policy and the floor allow, and the claim does not.
pub struct Breach {
    /// The key of the action whose check it is.
    pub action: String,
    /// `None` for an effect, and where only the facts are known.
    pub call: Option<Call>,
    pub facts: BTreeMap<String, Value>,
    /// The rest of the context that the policy or the claim reads, by its names in a policy.
    pub context: BTreeMap<String, Value>,
    pub groups: Vec<String>,
    /// The permits of the policy that allow it.
    pub permits: Vec<Cause>,
    /// The forbids of the claim that it breaks. There is none if the claim has no permit for it.
    pub forbids: Vec<Cause>,
}

/// A policy and a claim, with the normalizer and the floor of the policy's card.
pub struct Comparison<'a> {
    pub policy: &'a Policy<'a>,
    pub claim: &'a Policy<'a>,
    pub normalizer: &'a Normalizer,
    pub floor: Option<&'a Floor>,
}

impl Comparison<'_> {
    /// Call it on a thread with [`crate::STACK_BYTES`] of stack.
    pub fn implication(&self) -> Implication {
        let mut search = Search::new(WORK);
        let mut doubtful = None;
        let actions = self.normalizer.all_actions();
        for action in actions.filter(|action| action.has_own_check()) {
            // A folder is allowed only if each of its paths is.
            for form in action.forms().into_iter().filter(|form| !form.folder) {
                let domain = Domain {
                    normalizer: self.normalizer,
                    action,
                    form,
                    gateway: Gateway::Honest,
                };
                let mut take = |case: &Assumed| self.breach_in(case, &mut doubtful);
                if let Some(breach) = search.find(domain, &self.breaking(domain), &mut take) {
                    return Implication::Broken(breach);
                }
            }
        }
        if search.is_unsure() {
            return Implication::Unknown(doubtful);
        }
        Implication::Holds
    }

    fn breaking(&self, domain: Domain) -> Condition {
        let Domain { action, form, .. } = domain;
        let mut needed = vec![
            allows(self.policy, action, form),
            allows(self.claim, action, form).negated(),
        ];
        needed.extend(self.floor.map(|floor| floor_allows(floor, domain)));
        if self.normalizer.host().is_none() {
            needed.push(Condition::IsTrue("prompted".into()).negated());
        }
        if action.effect.is_some() {
            needed.push(Condition::OneOf {
                name: TOOL.into(),
                values: self.tools_of(action).map(Action::key).collect(),
            });
        }
        Condition::All(needed)
    }

    /// The tools whose effects are checks of this action.
    fn tools_of(&self, effect: &Action) -> impl Iterator<Item = &Action> {
        let tools = self.normalizer.actions().iter();
        tools.filter(|tool| tool.server == effect.server && tool.has_effects())
    }

    fn breach_in(&self, case: &Assumed, doubtful: &mut Option<Breach>) -> Option<Breach> {
        if case.domain.form.caseless {
            return None;
        }
        let example = Example::of(case)?;
        let certain = match case.domain.action.effect {
            Some(kind) => self.as_an_effect(&example, kind),
            None => self.as_a_call(&example),
        };
        if certain.is_none() && doubtful.is_none() {
            *doubtful = self.as_facts(&example, example.action, &example.input);
        }
        certain
    }

    /// Cedar has the last word on each example.
    fn breach_by(&self, example: &Example, checks: &[Facts]) -> Option<Breach> {
        let mut breach = None;
        for facts in checks {
            let by_policy = self.policy.decide(facts).ok()?;
            let by_claim = self.claim.decide(facts).ok()?;
            if !by_policy.allowed || self.floor.is_some_and(|floor| floor.check(facts).is_err()) {
                return None;
            }
            if !by_claim.allowed && breach.is_none() {
                breach = Some(Breach {
                    action: facts.action.key(),
                    call: None,
                    facts: facts.described(),
                    context: example.shown(facts),
                    groups: facts.context.groups.iter().cloned().collect(),
                    permits: by_policy.policies,
                    forbids: by_claim.policies,
                });
            }
        }
        breach
    }
}

fn allows(policy: &Policy, action: &Action, form: Form) -> Condition {
    let conditions = policy.conditions_for(action, form);
    let any = |wanted| {
        let own = conditions.iter().filter(|(stance, _)| *stance == wanted);
        Condition::join(false, own.map(|(_, condition)| condition.clone()))
    };
    Condition::join(true, [any(Stance::Permit), any(Stance::Forbid).negated()])
}
