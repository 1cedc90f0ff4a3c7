//! Everything that a prover chooses. The constraints compute the rest from these.

use std::array;

use ark_bn254::Fr;
use ark_ff::AdditiveGroup;
use zkmcp_circuits::{MAX_INTERVALS, MAX_SLOTS, Slot};

use crate::{
    goal::MAX_GOAL_INTERVALS,
    statement::{PublicInputs, Witness},
};

/// The circuit trusts none of it. An owner can hash any slots into a leaf, even those of no `Rule`.
#[derive(Clone)]
pub struct Hints {
    pub part: Fr,
    pub salt: Fr,
    pub slots: Vec<Slot>,
    pub bounds: [[Fr; 2]; MAX_INTERVALS],
    /// Marks the first slot of the clause that implies the goal.
    pub starts: [bool; MAX_SLOTS],
    /// For each interval of the rule, marks the interval of the goal that contains it.
    pub choices: [[bool; MAX_GOAL_INTERVALS]; MAX_INTERVALS],
}

impl Hints {
    /// The honest hints. They satisfy the constraints exactly when the statement holds.
    pub fn new(public: &PublicInputs, witness: &Witness) -> Self {
        let layout = witness.rule.layout();
        let start = public
            .goal
            .implying_clause(&witness.rule)
            .filter(|_| witness.part == public.part)
            .map(|clause| first_slot(&layout.slots, clause));
        let containing = layout
            .intervals
            .map(|interval| interval.and_then(|(low, high)| public.goal.containing(low, high)));
        Self {
            part: Fr::from(witness.part),
            salt: witness.salt.0,
            bounds: layout.intervals.map(|interval| {
                interval.map_or([Fr::ZERO; 2], |(low, high)| [low.field(), high.field()])
            }),
            slots: layout.slots,
            starts: mark(start),
            choices: containing.map(mark),
        }
    }
}

fn first_slot(slots: &[Slot], clause: usize) -> usize {
    let clauses = slots.split_inclusive(|slot| slot.ends_clause);
    clauses.take(clause).map(<[Slot]>::len).sum()
}

fn mark<const N: usize>(place: Option<usize>) -> [bool; N] {
    array::from_fn(|at| place == Some(at))
}
