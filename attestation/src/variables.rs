//! The public inputs and the hints, as variables of a constraint system.
//!
//! A variable's number is its place in the order in which it is made, and the circuit's id rests on that.

use ark_bn254::Fr;
use ark_r1cs_std::{alloc::AllocVar, boolean::Boolean, fields::fp::FpVar};
use ark_relations::gr1cs::{ConstraintSystemRef, Result};
use zkmcp_circuits::MAX_INTERVALS;

use crate::{hints::Hints, statement::PublicInputs};

pub(crate) type Var = FpVar<Fr>;

/// A constraint system that remembers which gadget made each constraint.
pub(crate) struct System {
    inner: ConstraintSystemRef<Fr>,
    families: Vec<&'static str>,
    current: &'static str,
}

impl System {
    pub(crate) fn new(inner: ConstraintSystemRef<Fr>) -> Self {
        Self {
            inner,
            families: Vec::new(),
            current: "",
        }
    }

    /// Names the family of the constraints that follow.
    pub(crate) fn family(&mut self, name: &'static str) {
        self.families
            .resize(self.inner.num_constraints(), self.current);
        self.current = name;
    }

    /// The family of each constraint.
    pub(crate) fn into_families(mut self) -> Vec<&'static str> {
        self.family("");
        self.families
    }

    fn input(&self, value: Fr) -> Result<Var> {
        Var::new_input(self.inner.clone(), || Ok(value))
    }

    pub(crate) fn witness(&self, value: Fr) -> Result<Var> {
        Var::new_witness(self.inner.clone(), || Ok(value))
    }

    /// Each comes with the constraint that it is 0 or 1.
    fn bits<const N: usize>(&self, values: [bool; N]) -> Result<[Boolean<Fr>; N]> {
        AllocVar::<[bool; N], Fr>::new_witness(self.inner.clone(), || Ok(values))
    }
}

pub(crate) struct Interval {
    pub(crate) low: Var,
    pub(crate) high: Var,
}

pub(crate) struct PublicVars {
    pub(crate) leaf: Var,
    pub(crate) part: Var,
    pub(crate) challenge: Var,
    pub(crate) entries: Vec<Var>,
    pub(crate) intervals: Vec<Interval>,
}

impl PublicVars {
    /// In the order of [`PublicInputs::to_fields`].
    pub(crate) fn new(system: &System, public: &PublicInputs) -> Result<Self> {
        let entries = public.goal.entries(public.challenge).into_iter();
        Ok(Self {
            leaf: system.input(public.leaf.0)?,
            part: system.input(Fr::from(public.part))?,
            challenge: system.input(public.challenge.0)?,
            entries: entries
                .map(|entry| system.input(entry))
                .collect::<Result<_>>()?,
            intervals: intervals(&public.goal.bounds(), |bound| system.input(bound))?,
        })
    }
}

/// All but the atom are bits.
pub(crate) struct SlotVars {
    pub(crate) atom: Var,
    pub(crate) present: Var,
    pub(crate) absent: Var,
    pub(crate) ends_clause: Var,
    pub(crate) within: [Var; MAX_INTERVALS],
}

/// What a leaf is the hash of.
pub(crate) struct RuleVars {
    pub(crate) part: Var,
    pub(crate) salt: Var,
    pub(crate) slots: Vec<SlotVars>,
    /// The bits of all slots, in their order.
    pub(crate) flags: Vec<Boolean<Fr>>,
    pub(crate) intervals: Vec<Interval>,
}

impl RuleVars {
    pub(crate) fn new(system: &mut System, hints: &Hints) -> Result<Self> {
        system.family("rule flags");
        let part = system.witness(hints.part)?;
        let salt = system.witness(hints.salt)?;
        let mut slots = Vec::new();
        let mut flags = Vec::new();
        for slot in &hints.slots {
            let atom = system.witness(slot.atom)?;
            let bits = system.bits(slot.flags())?;
            flags.extend(bits.clone());
            let [present, absent, ends_clause, within @ ..] = bits.map(Var::from);
            slots.push(SlotVars {
                atom,
                present,
                absent,
                ends_clause,
                within,
            });
        }
        Ok(Self {
            part,
            salt,
            slots,
            flags,
            intervals: intervals(&hints.bounds, |bound| system.witness(bound))?,
        })
    }
}

/// The bits with which the prover points at why the rule implies the goal. [`Hints`] describes them.
pub(crate) struct Marks {
    pub(crate) starts: Vec<Var>,
    pub(crate) choices: Vec<Vec<Var>>,
}

impl Marks {
    pub(crate) fn new(system: &mut System, hints: &Hints) -> Result<Self> {
        system.family("start bits");
        let starts = system.bits(hints.starts)?.map(Var::from).into();
        system.family("choice bits");
        let mut choices = Vec::new();
        for choice in hints.choices {
            choices.push(system.bits(choice)?.map(Var::from).into());
        }
        Ok(Self { starts, choices })
    }
}

fn intervals(bounds: &[[Fr; 2]], variable: impl Fn(Fr) -> Result<Var>) -> Result<Vec<Interval>> {
    let interval = |[low, high]: &[Fr; 2]| {
        Ok(Interval {
            low: variable(*low)?,
            high: variable(*high)?,
        })
    };
    bounds.iter().map(interval).collect()
}
