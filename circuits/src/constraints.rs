//! The statement as constraints. `statement.rs` says the same thing in plain Rust.

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, Field, PrimeField};

use crate::{
    atom::Atom,
    builder::{Builder, Wire},
    check::Check,
    poseidon,
    rule::Layout,
    size::MAX_INTERVALS,
    statement::{PublicInputs, Witness},
    tree,
};

/// The first variables that this makes are the public inputs, in their order.
pub fn build<B: Builder>(builder: &mut B, public: &PublicInputs, witness: &Witness) {
    let [root, commitment, binding, part] = public.to_fields().map(|input| builder.variable(input));

    // Groth16 binds an input only if its column is not zero. The reduction to a QAP sees to that
    // too; this constraint makes it a property of the circuit.
    builder.family("binding");
    builder.product(&binding, &binding);

    let atoms = open_facts(builder, witness, &commitment);
    let layout = witness.rule.layout();
    let (rule, leaf) = hash_rule(builder, &layout, witness.rule_salt.0, part);
    climb_tree(builder, leaf, &witness.path, &root);

    let intervals = rule.bounds.iter().zip(layout.intervals);
    let within: Vec<_> = intervals
        .map(|(bounds, hint)| some_atom_within(builder, &atoms, bounds, find(&witness.check, hint)))
        .collect();
    satisfy_clauses(builder, &rule.slots, &atoms, &within);
}

fn open_facts<B: Builder>(
    builder: &mut B,
    witness: &Witness,
    commitment: &B::Wire,
) -> Vec<B::Wire> {
    builder.family("atoms");
    let values = witness
        .check
        .padded()
        .into_iter()
        .chain([witness.facts_salt.0]);
    let mut inputs: Vec<_> = values.map(|value| builder.variable(value)).collect();
    builder.family("facts hash");
    let hash = poseidon::hash(builder, Wire::zero(), &inputs);
    builder.family("facts commitment");
    builder.equal(&hash, commitment);
    inputs.pop();
    inputs
}

struct RuleWires<W> {
    slots: Vec<(W, [W; 3 + MAX_INTERVALS])>,
    bounds: [[W; 2]; MAX_INTERVALS],
}

/// The part is the sponge's first state, so a rule's leaf is its leaf for one part only.
fn hash_rule<B: Builder>(
    builder: &mut B,
    layout: &Layout,
    salt: Fr,
    part: B::Wire,
) -> (RuleWires<B::Wire>, B::Wire) {
    builder.family("rule flags");
    let slots: Vec<_> = layout
        .slots
        .iter()
        .map(|slot| {
            (
                builder.variable(slot.atom),
                slot.flags().map(|flag| builder.bit(flag)),
            )
        })
        .collect();
    let flags: Vec<_> = slots.iter().flat_map(|(_, flags)| flags.clone()).collect();
    let bounds = layout.intervals.map(|interval| {
        interval
            .map_or([Fr::ZERO; 2], |(low, high)| [low.field(), high.field()])
            .map(|bound| builder.variable(bound))
    });

    // 210 bits are fewer than the field has, so the packed value has one reading.
    let mut inputs = vec![builder.variable(salt), pack(&flags)];
    inputs.extend(slots.iter().map(|(atom, _)| atom.clone()));
    inputs.extend(bounds.iter().flatten().cloned());
    builder.family("rule hash");
    (
        RuleWires { slots, bounds },
        poseidon::hash(builder, part, &inputs),
    )
}

/// The depth is fixed, so an inner node cannot stand in for a leaf.
fn climb_tree<B: Builder>(builder: &mut B, leaf: B::Wire, path: &tree::Path, root: &B::Wire) {
    let top = path.iter().fold(leaf, |node, children| {
        builder.family("tree path");
        let children = children.map(|child| builder.variable(child));
        builder.family("tree membership");
        let [first, rest @ ..] = &children;
        require_zero_product(builder, node.minus(first), &node, rest);
        builder.family("tree hash");
        poseidon::hash(builder, Wire::zero(), &children)
    });
    builder.family("tree root");
    builder.equal(&top, root);
}

fn find(check: &Check, interval: Option<(Atom, Atom)>) -> Option<Fr> {
    interval
        .and_then(|(low, high)| check.find_within(low, high))
        .map(Atom::field)
}

/// A bit that can be 1 only if some atom lies between the bounds. It can always be 0, which does
/// not help: no test negates an interval.
fn some_atom_within<B: Builder>(
    builder: &mut B,
    atoms: &[B::Wire],
    [low, high]: &[B::Wire; 2],
    hint: Option<Fr>,
) -> B::Wire {
    // Both distances are below 2^64 and add up to `high - low`, so neither wraps round the field.
    builder.family("interval range");
    let member = builder.variable(hint.unwrap_or(low.value()));
    for distance in [member.minus(low), high.minus(&member)] {
        let [word, ..] = distance.value().into_bigint().0;
        builder.family("interval bits");
        let bits: Vec<_> = (0..64)
            .map(|bit| builder.bit(word >> bit & 1 == 1))
            .collect();
        builder.family("interval range");
        builder.equal(&pack(&bits), &distance);
    }
    builder.family("interval membership");
    let found = builder.bit(hint.is_some());
    require_zero_product(builder, found.clone(), &member, atoms);
    found
}

/// Counts the true tests of each clause, and requires an inverse of the count where one ends.
/// A count is at most 150, so it cannot wrap round to 0.
fn satisfy_clauses<B: Builder>(
    builder: &mut B,
    slots: &[(B::Wire, [B::Wire; 3 + MAX_INTERVALS])],
    atoms: &[B::Wire],
    within: &[B::Wire],
) {
    let mut count = B::Wire::zero();
    for (atom, [wants_present, wants_absent, ends_clause, wants_within @ ..]) in slots {
        let present = is_present(builder, atom, atoms);
        builder.family("clause count");
        count = count
            .plus(wants_absent)
            .plus(&builder.product(&wants_present.minus(wants_absent), &present));
        for (wanted, found) in wants_within.iter().zip(within) {
            count = count.plus(&builder.product(wanted, found));
        }
        builder.family("clause end");
        let inverse = builder.variable(inverse_or_zero(count.value() * ends_clause.value()));
        builder.enforce(&inverse, &count, ends_clause);
        builder.family("clause reset");
        count = builder.product(&count, &B::Wire::one().minus(ends_clause));
    }
}

/// 1 if `atom` is among `atoms` and 0 if not: the prover has no choice either way.
fn is_present<B: Builder>(builder: &mut B, atom: &B::Wire, atoms: &[B::Wire]) -> B::Wire {
    builder.family("presence product");
    let differences = atoms.iter().map(|other| atom.minus(other));
    let product = differences
        .reduce(|product, next| builder.product(&product, &next))
        .unwrap_or_else(Wire::one);
    builder.family("absence");
    let inverse = builder.variable(inverse_or_zero(product.value()));
    let present = B::Wire::one().minus(&builder.product(&product, &inverse));
    builder.family("presence");
    builder.enforce(&product, &present, &Wire::zero());
    present
}

/// `first · Π (value - candidate) = 0`.
fn require_zero_product<B: Builder>(
    builder: &mut B,
    first: B::Wire,
    value: &B::Wire,
    candidates: &[B::Wire],
) {
    let (last, others) = candidates
        .split_last()
        .map_or((Wire::one(), candidates), |(last, others)| {
            (value.minus(last), others)
        });
    let product = others.iter().fold(first, |product, other| {
        builder.product(&product, &value.minus(other))
    });
    builder.enforce(&product, &last, &Wire::zero());
}

/// The number whose binary digits these are, least significant first.
fn pack<W: Wire>(bits: &[W]) -> W {
    let powers = std::iter::successors(Some(Fr::ONE), |power| Some(power.double()));
    W::combine(Fr::ZERO, &powers.take(bits.len()).collect::<Vec<_>>(), bits)
}

fn inverse_or_zero(value: Fr) -> Fr {
    if value == Fr::ONE {
        value
    } else {
        value.inverse().unwrap_or(Fr::ZERO)
    }
}
