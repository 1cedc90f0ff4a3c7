//! Drafting a policy from recorded calls.
//!
//! A [`Learner`] is shown each call's checks. It sets aside the calls that only a person can judge, and keeps the
//! rest by agent and action. Each such group becomes one `permit`.

mod cedar;
mod commands;
mod doubts;
mod folders;
mod generalize;
mod numbers;
mod sensitive;

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_facts::{Action, Condition, Facts, Floor, Normalizer, Stance};

use crate::{policy::Policy, problem::Problem};
pub use cedar::Draft;
use doubts::{Doubt, Doubts};
use generalize::{Example, Examples};

/// Past this many different checks, nobody would read the draft.
const MOST_EXAMPLES: usize = 500_000;

/// Which of the recorded work a draft is to allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Everything,
    /// What the present policy does not allow yet.
    Missing,
}

/// What became of a recorded call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Ran,
    /// It was refused, or it ran only because a person agreed.
    Stopped,
}

/// What one agent did with one action.
struct Habit<'a> {
    action: &'a Action,
    examples: Examples,
}

pub struct Learner<'a> {
    normalizer: &'a Normalizer,
    present: &'a Policy<'a>,
    floor: Option<&'a Floor>,
    scope: Scope,
    /// The keys of the actions that the present policy permits within a budget.
    budgeted: BTreeSet<String>,
    /// By agent, and then by the action's key.
    habits: BTreeMap<String, BTreeMap<String, Habit<'a>>>,
    agents: BTreeSet<String>,
    doubts: Doubts,
    calls: u32,
    allowed_already: u32,
    examples: usize,
}

impl<'a> Learner<'a> {
    pub fn new(
        normalizer: &'a Normalizer,
        present: &'a Policy<'a>,
        floor: Option<&'a Floor>,
        scope: Scope,
    ) -> Self {
        Self {
            normalizer,
            present,
            floor,
            scope,
            budgeted: budgeted_actions(present),
            habits: BTreeMap::new(),
            agents: BTreeSet::new(),
            doubts: Doubts::default(),
            calls: 0,
            allowed_already: 0,
            examples: 0,
        }
    }

    /// Takes the checks of one call. Their context must have no approval, since a rule is to hold without one.
    pub fn observe(&mut self, checks: &[Facts], fate: Fate) -> Result<(), Problem> {
        self.calls += 1;
        let mut wanted = Vec::new();
        let mut forbidden = None;
        for facts in checks.iter().filter(|facts| !facts.caseless) {
            self.agents.insert(facts.context.agent.clone());
            let decision = self.present.decide(facts)?;
            let is_below_floor = self.floor.is_some_and(|floor| floor.check(facts).is_err());
            if is_below_floor || !decision.allowed && !decision.policies.is_empty() {
                forbidden.get_or_insert(facts);
            }
            if self.scope == Scope::Everything || !decision.allowed {
                wanted.push(facts);
            }
        }
        if wanted.is_empty() && forbidden.is_none() {
            self.allowed_already += 1;
            return Ok(());
        }
        let is_budgeted = |facts: &&Facts| self.budgeted.contains(&facts.action.key());
        let budgeted = wanted.iter().copied().find(is_budgeted);
        let doubt = Doubt::among(checks)
            .or(forbidden.map(|facts| (Doubt::Forbidden, facts)))
            .or(budgeted.map(|facts| (Doubt::Budgeted, facts)))
            .or_else(|| Doubt::of_circumstances(wanted.first()?, fate));
        match doubt {
            Some((doubt, facts)) => self.doubts.add(doubt, facts),
            None => wanted.into_iter().try_for_each(|facts| self.keep(facts))?,
        }
        Ok(())
    }

    fn keep(&mut self, facts: &Facts) -> Result<(), Problem> {
        let key = facts.action.key();
        let habits = self.habits.entry(facts.context.agent.clone()).or_default();
        if !habits.contains_key(&key) {
            let mut actions = self.normalizer.all_actions();
            let action = actions.find(|action| action.key() == key);
            let action = action.ok_or_else(|| Problem::new("a check has no action", None))?;
            let examples = Examples::new();
            habits.insert(key.clone(), Habit { action, examples });
        }
        if let Some(habit) = habits.get_mut(&key) {
            let calls = habit.examples.entry(Example::of(facts)).or_default();
            self.examples += usize::from(calls.is_empty());
            calls.push(self.calls);
        }
        if self.examples > MOST_EXAMPLES {
            let why = format!(
                "these calls have more than {MOST_EXAMPLES} different checks; learn from fewer, with --since or --last"
            );
            return Err(Problem::new(why, None));
        }
        Ok(())
    }

    /// The calls are from one agent among others, so the rules must name it.
    pub fn draft_for_its_agents(self) -> Draft {
        self.write(true)
    }

    /// The rules name their agents only if the calls are from several.
    pub fn draft(self) -> Draft {
        let are_several = self.agents.len() > 1;
        self.write(are_several)
    }

    fn write(self, names_agents: bool) -> Draft {
        let mut draft = Draft::new(self.calls, self.allowed_already, self.doubts);
        let minds_taint = self.normalizer.marks_untrusted();
        for (agent, habits) in &self.habits {
            let agent = names_agents.then_some(agent.as_str());
            for Habit { action, examples } in habits.values() {
                let ways = generalize::ways(action, examples);
                draft.add_rule(agent, action, ways, minds_taint);
            }
        }
        draft
    }
}

fn budgeted_actions(policy: &Policy) -> BTreeSet<String> {
    let reads_usage = |test: &&Condition| match test {
        Condition::Between { name, .. } => name.starts_with("usage."),
        _ => false,
    };
    let mut keys = BTreeSet::new();
    for (stance, each) in &policy.conditions {
        for (condition, action) in each.iter().zip(policy.normalizer.all_actions()) {
            if *stance == Stance::Permit && condition.tests().iter().any(reads_usage) {
                keys.insert(action.key());
            }
        }
    }
    keys
}
