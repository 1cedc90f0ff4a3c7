//! The statement as constraints. `statement.rs` says the same thing in plain Rust.
//!
//! A product of two variables costs one constraint, and sums are free. So "if `a`, then `b` is 0" is
//! written `a·b = 0`. Each family has a forgery in `tests/attestation/forgeries.rs` that only it stops.

use ark_r1cs_std::{boolean::Boolean, eq::EqGadget, fields::FieldVar};
use ark_relations::gr1cs::Result;
use zkmcp_circuits::MAX_INTERVALS;

use crate::{
    hints::Hints,
    poseidon,
    statement::PublicInputs,
    variables::{Interval, Marks, PublicVars, RuleVars, SlotVars, System, Var},
};

/// A part is a `u32`.
const PART_BITS: usize = 32;

/// Two number atoms of one tag differ by less than 2^64.
const DISTANCE_BITS: usize = 64;

pub(crate) fn build(system: &mut System, public: &PublicInputs, hints: &Hints) -> Result<()> {
    let public = PublicVars::new(system, public)?;
    let rule = RuleVars::new(system, hints)?;
    let marks = Marks::new(system, hints)?;

    open_leaf(system, &rule, &public.leaf)?;

    system.family("same part");
    let is_same_part = Var::from(rule.part.is_eq(&public.part)?);
    let selection = select_clause(system, &rule.slots, &marks.starts, &is_same_part)?;

    for (slot, is_selected) in rule.slots.iter().zip(&selection) {
        require_test_in_goal(system, slot, is_selected, &public)?;
    }

    let reads = count_reads(system, &rule.slots, &selection);
    for ((interval, reads), choice) in rule.intervals.iter().zip(&reads).zip(&marks.choices) {
        require_interval_in_goal(system, interval, reads, choice, &public.intervals)?;
    }
    Ok(())
}

/// The leaf is hashed exactly as the call's circuit hashes it, so both speak of the same rule.
fn open_leaf(system: &mut System, rule: &RuleVars, leaf: &Var) -> Result<()> {
    // The part is the sponge's first state, and Poseidon's permutation can be run backwards. If the
    // part could be any element, a prover could work back from any leaf to a rule of "another part".
    system.family("part range");
    require_bits(&rule.part, PART_BITS)?;

    // 210 bits are fewer than the field has, so the packed value has one reading.
    let mut inputs = vec![rule.salt.clone(), Boolean::le_bits_to_fp(&rule.flags)?];
    inputs.extend(rule.slots.iter().map(|slot| slot.atom.clone()));
    for Interval { low, high } in &rule.intervals {
        inputs.extend([low.clone(), high.clone()]);
    }
    system.family("rule hash");
    let hash = poseidon::hash(system, &rule.part, &inputs)?;
    system.family("leaf");
    hash.enforce_equal(leaf)
}

/// A bit for each slot, which is 1 on one whole clause if `is_wanted`, and 0 everywhere else.
fn select_clause(
    system: &mut System,
    slots: &[SlotVars],
    starts: &[Var],
    is_wanted: &Var,
) -> Result<Vec<Var>> {
    system.family("one clause");
    starts.iter().sum::<Var>().enforce_equal(is_wanted)?;

    // Half a clause says more than the whole does, so a selection starts only where a clause has ended.
    system.family("clause start");
    for (before, start) in slots.iter().zip(starts.iter().skip(1)) {
        start.mul_equals(&not(&before.ends_clause), &Var::zero())?;
    }

    system.family("selection");
    let mut selection = Vec::new();
    let mut goes_on = Var::zero();
    for (slot, start) in slots.iter().zip(starts) {
        let is_selected = start + goes_on;
        goes_on = &is_selected * not(&slot.ends_clause);
        selection.push(is_selected);
    }

    // The call's circuit enforces a clause where it ends. One with no end binds no call.
    system.family("clause end");
    goes_on.enforce_equal(&Var::zero())?;
    Ok(selection)
}

/// If the slot is selected and tests for an atom's presence or absence, the goal has the same test.
fn require_test_in_goal(
    system: &mut System,
    slot: &SlotVars,
    is_selected: &Var,
    public: &PublicVars,
) -> Result<()> {
    system.family("slot test");
    let tests = is_selected * (&slot.present + &slot.absent);
    let wanted = &slot.atom + &public.challenge * &slot.absent;

    // "Present or absent" is always true, and would pass below for "absent". So `tests` must not be 2.
    system.family("one polarity");
    tests.square_equals(&tests)?;

    // A product is 0 only if a factor is: either there is no test, or some entry is the one wanted.
    system.family("goal product");
    let differences = public.entries.iter().map(|entry| &wanted - entry);
    let product = differences.fold(tests, |product, difference| product * difference);
    system.family("goal membership");
    product.enforce_equal(&Var::zero())
}

/// For each interval of the rule, how many selected slots read it.
fn count_reads(system: &mut System, slots: &[SlotVars], selection: &[Var]) -> Vec<Var> {
    system.family("interval reads");
    let mut counts = vec![Var::zero(); MAX_INTERVALS];
    for (slot, is_selected) in slots.iter().zip(selection) {
        for (count, is_read) in counts.iter_mut().zip(&slot.within) {
            *count += is_selected * is_read;
        }
    }
    counts
}

/// If the interval is read, one interval of the goal is chosen, and contains it.
fn require_interval_in_goal(
    system: &mut System,
    interval: &Interval,
    reads: &Var,
    choice: &[Var],
    candidates: &[Interval],
) -> Result<()> {
    system.family("one interval");
    let chosen: Var = choice.iter().sum();
    reads.mul_equals(&not(&chosen), &Var::zero())?;

    system.family("interval margins");
    let mut below = Var::zero();
    let mut above = Var::zero();
    for (is_chosen, candidate) in choice.iter().zip(candidates) {
        below += is_chosen * (&interval.low - &candidate.low);
        above += is_chosen * (&candidate.high - &interval.high);
    }

    // The call's circuit puts an atom less than 2^64 from each of the rule's bounds. With these two
    // margins, four small steps lead from the goal's low bound to its high one by way of that atom.
    // They are too small to wrap round the field, so the atom lies between the goal's bounds.
    system.family("interval range");
    require_bits(&below, DISTANCE_BITS)?;
    require_bits(&above, DISTANCE_BITS)
}

/// `value < 2^bits`, by writing it in binary.
fn require_bits(value: &Var, bits: usize) -> Result<()> {
    value.to_bits_le_with_top_bits_zero(bits).map(drop)
}

fn not(bit: &Var) -> Var {
    Var::one() - bit
}
