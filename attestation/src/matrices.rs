//! Running the constraints: once for their matrices, and then on values alone for each proof.

use ark_bn254::Fr;
use ark_relations::gr1cs::{
    ConstraintSystem, ConstraintSystemRef, Matrix, R1CS_PREDICATE_LABEL, Result, SynthesisError,
    SynthesisMode,
};
use tracing::{Dispatch, dispatcher};
use zkmcp_circuits::{Atom, Digest, Element, MAX_INTERVALS, MAX_SLOTS, Rule, Tag, Test};
use zkmcp_keys::{Circuit, KeyError, Shape};

use crate::{
    CIRCUIT_ID, VARIABLES, constraints,
    goal::{Challenge, Goal, MAX_GOAL_TESTS},
    hints::Hints,
    statement::{PUBLIC_INPUTS, PublicInputs, Witness},
    variables::System,
};

/// The circuit as it is pinned.
pub const SHAPE: Shape = Shape {
    id: CIRCUIT_ID,
    public_inputs: PUBLIC_INPUTS,
    variables: VARIABLES,
};

/// The rank-1 constraint system `A·z ∘ B·z = C·z`.
pub struct Matrices {
    abc: [Matrix<Fr>; 3],
    families: Vec<&'static str>,
    variables: usize,
}

impl Matrices {
    pub fn build() -> Result<Self> {
        let system = ConstraintSystem::new_ref();
        system.set_mode(SynthesisMode::Setup);
        let families = run_without_values(system.clone())?;
        system.finalize();
        let abc = system.to_matrices()?.remove(R1CS_PREDICATE_LABEL);
        let mut abc: [Matrix<Fr>; 3] = abc
            .and_then(|abc| abc.try_into().ok())
            .ok_or(SynthesisError::PredicateNotFound)?;
        for row in abc.iter_mut().flatten() {
            row.sort_by_key(|(_, variable)| *variable);
        }
        Ok(Self {
            abc,
            families,
            variables: system.num_variables(),
        })
    }

    /// The hash of the matrices, which [`CIRCUIT_ID`] pins. It is made as the call's circuit's is.
    pub fn id(&self) -> Digest {
        let mut bytes = Vec::new();
        for row in self.abc.iter().flatten() {
            bytes.extend((row.len() as u64).to_be_bytes());
            for (weight, variable) in row {
                bytes.extend((*variable as u64).to_be_bytes());
                bytes.extend(Element(*weight).to_bytes());
            }
        }
        let sizes = [SHAPE.instance(), self.variables, self.constraints()]
            .map(|size| (size as u64).to_be_bytes());
        Digest::labelled("circuit", &[sizes.as_flattened(), &bytes])
    }
}

/// The value of every variable: the constant 1, the public inputs, then the private variables.
pub fn assign(public: &PublicInputs, hints: &Hints) -> Result<Vec<Fr>> {
    let system = ConstraintSystem::new_ref();
    system.set_mode(SynthesisMode::Prove {
        construct_matrices: false,
        generate_lc_assignments: false,
    });
    run(system.clone(), public, hints)?;
    Ok([system.instance_assignment()?, system.witness_assignment()?].concat())
}

/// Gives the family of each constraint.
fn run(
    system: ConstraintSystemRef<Fr>,
    public: &PublicInputs,
    hints: &Hints,
) -> Result<Vec<&'static str>> {
    let mut system = System::new(system);
    // `ark-r1cs-std` traces each operation with its operands, which are secret. No log may hear of them.
    dispatcher::with_default(&Dispatch::none(), || {
        constraints::build(&mut system, public, hints)
    })?;
    Ok(system.into_families())
}

/// The constraints are the same for every statement, so any will do.
fn run_without_values(system: ConstraintSystemRef<Fr>) -> Result<Vec<&'static str>> {
    let zero = Fr::default();
    let public = PublicInputs {
        leaf: Element(zero),
        part: 0,
        challenge: Challenge(zero),
        goal: &Goal::default(),
    };
    let witness = Witness {
        rule: Rule::default(),
        part: 0,
        salt: Element(zero),
    };
    run(system, &public, &Hints::new(&public, &witness))
}

impl Circuit for Matrices {
    fn shape(&self) -> Shape {
        Shape {
            variables: self.variables,
            ..SHAPE
        }
    }

    fn abc(&self) -> &[Matrix<Fr>; 3] {
        &self.abc
    }

    fn families(&self) -> &[&'static str] {
        &self.families
    }

    fn synthesize(&self, system: ConstraintSystemRef<Fr>) -> Result<()> {
        run_without_values(system).map(drop)
    }

    /// One clause takes every slot. Its tests are the goal's last, so that few products are 0.
    fn sample(&self) -> std::result::Result<Vec<Fr>, KeyError> {
        let text = |_| Test::Absent(Atom::text("probe", "", &Digest::random().to_string()));
        let within = |at: usize, most: i64| Test::Within(Tag::number(&at.to_string()), -most, most);
        let mut tests: Vec<_> = (0..MAX_GOAL_TESTS).map(text).collect();
        tests.sort_unstable();
        let mut clause: Vec<_> = tests.iter().rev().take(MAX_SLOTS).copied().collect();
        clause.extend((0..MAX_INTERVALS).map(|at| within(at, 0)));
        tests.extend((0..MAX_INTERVALS).map(|at| within(at, i64::MAX)));
        let witness = Witness {
            rule: Rule::try_from(vec![clause]).map_err(|_| KeyError::Probe)?,
            part: 1,
            salt: Digest::random().cut(),
        };
        let public = PublicInputs {
            leaf: witness.rule.leaf(witness.part, witness.salt),
            part: witness.part,
            challenge: Challenge::new(Digest::random(), Digest::random()),
            goal: &Goal::new(tests).map_err(|_| KeyError::Probe)?,
        };
        Ok(assign(&public, &Hints::new(&public, &witness))?)
    }
}
