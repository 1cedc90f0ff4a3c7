//! A claim as goals, which an attestation shows that each rule of some part implies.
//!
//! A check that meets every goal and passes the floor satisfies the claim. The verifier derives the
//! goals itself, so any change to them is a new version of the compiler.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_circuits::{Rule, Test};
use zkmcp_facts::{Condition, Disclosed, Floor, Form, Normalizer, Stance, atoms};

use super::{
    compile_each,
    lowering::{Demands, Lowering},
    normal_form::{Clause, clauses},
    widening::Widening,
};
use crate::{
    committed::Rules,
    compiler::Compiler,
    lower::folded,
    problem::Problem,
    reasoning::{Domain, Gateway, Search, floor_allows},
};

/// Each costs a proof for every leaf.
pub const MAX_GOALS: usize = 256;

/// For all that the floor is asked.
const WORK_ON_THE_FLOOR: usize = 2_000_000;

pub struct ClaimGoals {
    pub goals: Vec<Goal>,
    /// Some of the claim has no goal, because the floor implies it.
    pub rests_on_the_floor: bool,
    /// What the normalizer cannot settle, in words. The goals then ask for more than the claim does.
    pub gaps: BTreeSet<String>,
    pub warnings: Vec<Problem>,
}

/// One clause of the claim, for some actions.
pub struct Goal {
    /// A check that passes one of them meets the clause, or is of another action.
    pub tests: Vec<Test>,
    /// The key of the first of its actions.
    pub action: String,
    pub form: Form,
    /// The clause, as it is for that action.
    pub clause: Condition,
}

impl ClaimGoals {
    /// Call it on a thread with [`crate::STACK_BYTES`] of stack.
    pub fn compile(
        compiler: Compiler,
        text: &str,
        normalizer: &Normalizer,
        floor: Option<&Floor>,
    ) -> Result<Self, Vec<Problem>> {
        let lower = |lowering: Lowering| Self::from_demands(lowering, floor);
        let (mut each, warnings) = compile_each(compiler, text, &[normalizer], lower)?;
        let goals = each.pop().ok_or_else(Vec::new)?;
        Ok(Self { warnings, ..goals })
    }

    fn from_demands(lowering: Lowering, floor: Option<&Floor>) -> Result<Self, Problem> {
        let mut search = Search::new(WORK_ON_THE_FLOOR);
        let mut rests_on_the_floor = false;
        let mut tested = Disclosed::new();
        let mut goals = Vec::new();
        // By their own tests, the place of each goal and the atoms of its actions.
        let mut places = BTreeMap::new();
        let mut actions = BTreeSet::new();
        for demands in &lowering.demands {
            let domain = Domain {
                normalizer: lowering.normalizer,
                action: demands.action,
                form: demands.form,
                gateway: Gateway::Honest,
            };
            let mut needed = Vec::new();
            for [of_a_path, of_the_check] in requirements(demands) {
                if floor.is_some_and(|floor| follows(floor, of_a_path, domain, &mut search)) {
                    rests_on_the_floor = true;
                } else {
                    needed.push(of_the_check);
                }
            }
            let needed = Condition::All(needed);
            let mut widening = Widening {
                domain,
                known: needed.tests(),
                tested: &mut tested,
            };
            let action = atoms::action(&demands.action.key_in(demands.form));
            actions.insert(action);
            for clause in clauses(&needed, true, MAX_GOALS).ok_or_else(too_many)? {
                let Some(tests) = widening.tests(&clause) else {
                    continue;
                };
                let (_, own) = places.entry(tests).or_insert_with(|| {
                    goals.push(Goal::about(demands, clause));
                    (goals.len() - 1, BTreeSet::new())
                });
                own.insert(action);
            }
            if goals.len() > MAX_GOALS {
                return Err(too_many());
            }
        }
        lowering.check_atoms_are_emitted(&tested)?;

        // A check has one action, so the presence of any other shows that a goal is not about it.
        for (tests, (place, own)) in places {
            let others = actions.difference(&own).copied().map(Test::Present);
            if let Some(goal) = goals.get_mut(place) {
                goal.tests = BTreeSet::from_iter(others.chain(tests))
                    .into_iter()
                    .collect();
            }
        }
        Ok(Self {
            goals,
            rests_on_the_floor,
            gaps: lowering.gaps,
            warnings: Vec::new(),
        })
    }

    /// For each goal, the first part whose rules all imply it; or a goal that has none.
    pub fn parts_in(&self, rules: &Rules) -> Result<Vec<u32>, &Goal> {
        let mut parts = Vec::new();
        for goal in &self.goals {
            let implies_it = |rule| goal.implied_by(rule).is_some();
            let mut numbered = (1..).zip(&rules.0);
            let found = numbered.find(|(_, rules)| rules.iter().all(implies_it));
            parts.push(found.ok_or(goal)?.0);
        }
        Ok(parts)
    }
}

/// That some permit holds, and that each forbid does not: as it is for one path, and for the check.
fn requirements(demands: &Demands) -> Vec<[Condition; 2]> {
    let mut permits = [Vec::new(), Vec::new()];
    let mut requirements = Vec::new();
    for ((stance, of_a_path), (_, of_the_check)) in demands.exact.iter().zip(&demands.in_form) {
        if *stance == Stance::Forbid {
            requirements.push([of_a_path.clone(), of_the_check.clone().negated()]);
        } else {
            let [exact, in_form] = &mut permits;
            exact.push(of_a_path.clone());
            in_form.push(of_the_check.clone());
        }
    }
    requirements.push(permits.map(|ways| Condition::join(false, ways)));
    requirements.retain(|[_, of_the_check]| of_the_check.as_constant() != Some(true));
    requirements
}

/// All the paths of a folder's check pass the floor if one does, so it is enough to ask about one.
fn follows(
    floor: &Floor,
    mut required: Condition,
    mut domain: Domain,
    search: &mut Search,
) -> bool {
    if search.is_unsure() {
        return false;
    }
    domain.form.folder = false;
    domain.gateway = Gateway::Any;
    if domain.form.caseless {
        required = folded(required, domain.action);
    }
    let breaks_it = Condition::All(vec![floor_allows(floor, domain), required.negated()]);
    search.rules_out(domain, &breaks_it)
}

fn too_many() -> Problem {
    let message = format!("the claim has more than {MAX_GOALS} goals");
    Problem::new(message, None).help(
        "each value that it forbids is a goal, and alternatives of conjunctions multiply; \
         say what is allowed instead, or write several claims",
    )
}

impl Goal {
    fn about(demands: &Demands, clause: Clause) -> Self {
        let literal = |(test, holds): (Condition, bool)| if holds { test } else { test.negated() };
        Self {
            tests: Vec::new(),
            action: demands.action.key(),
            form: demands.form,
            clause: Condition::join(false, clause.into_iter().map(literal)),
        }
    }

    /// A clause of the rule, each test of which implies one of the goal's.
    pub fn implied_by<'r>(&self, rule: &'r Rule) -> Option<&'r Vec<Test>> {
        let mut clauses = rule.clauses().iter();
        clauses.find(|clause| clause.iter().all(|test| self.follows_from(*test)))
    }

    fn follows_from(&self, test: Test) -> bool {
        let Test::Within(tag, low, high) = test else {
            return self.tests.binary_search(&test).is_ok();
        };
        self.tests.iter().any(|own| {
            matches!(*own, Test::Within(own_tag, from, to) if own_tag == tag && from <= low && high <= to)
        })
    }
}
