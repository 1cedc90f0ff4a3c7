//! The guard, and agents that go round the gate.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::{Value, json};
use zkmcp_facts::{Digest, Salt};
use zkmcp_gate::{Attempt, Decision, DialogAnswer, Guard, GuardParts, Permit};
use zkmcp_proto::{Check, ProveRequest, prove_response, prover_server::Prover};
use zkmcp_receipt::{Code, Opening, Pins, Proof, Receipt, ReceiptBody, verify_proofs};

use crate::{
    agent::{Agent, Expect, PAY, tool_call},
    assert_has, block_on,
    dialogs::pay_and_answer,
    site::{ALLOW_ALL, CARD, MINUTE, Site},
    warrants::{pay_showing, sign},
};

const UNVERIFIED: Code = Code::VerificationFailed;

pub(crate) fn parts(site: &Site) -> GuardParts {
    GuardParts {
        server: "any".into(),
        card: site.path(CARD),
        state: site.path("guard.sqlite"),
        pins: Pins::default(),
        max_age: SignedDuration::from_mins(1),
        allows_elicited: false,
        clock: site.clock(),
    }
}

pub(crate) fn open(parts: GuardParts) -> Arc<Guard> {
    Arc::new(Guard::open(parts).unwrap())
}

/// All that a gateway sends to a guarded server.
pub(crate) fn sent(permit: &Permit) -> Value {
    let opening: Value = serde_json::from_str(&permit.opening_for_guard().unwrap()).unwrap();
    json!({ "call": permit.call(), "receipt": permit.receipt(), "opening": opening })
}

pub(crate) fn ask(guard: &Arc<Guard>, sent: &Value) -> Decision {
    let member = |name| {
        sent.get(name)
            .filter(|value| !value.is_null())
            .map(Value::to_string)
    };
    let call = serde_json::from_str(&member("call").unwrap()).unwrap();
    let mut attempt = Attempt::new(call, Arc::default());
    attempt.credentials.receipt = member("receipt");
    attempt.credentials.opening = member("opening");
    block_on(guard.clone().authorize(attempt))
}

#[test]
fn a_guard_permits_a_proved_call_once_across_restarts() {
    let site = Site::open();
    let call = sent(&Agent::new(&site, "any").call("yes", "{}").allowed());
    let first = open(parts(&site));
    ask(&first, &call).allowed();
    ask(&first, &call).refused(Code::Replay, "has been used");
    drop(first);
    ask(&open(parts(&site)), &call).refused(Code::Replay, "has been used");
}

#[test]
fn a_guard_refuses_a_receipt_that_is_missing_stale_or_for_anything_else() {
    let site = Site::open();
    let agent = Agent::new(&site, "any");
    let [call, other] = [1, 2].map(|n| sent(&agent.call("yes", json!({ "n": n })).allowed()));
    let guard = open(parts(&site));
    let others_proofs = other["receipt"]["checks"][0]["proofs"].clone();
    for (pointer, value, saying) in [
        ("/receipt", Value::Null, "has no receipt"),
        ("/opening", Value::Null, "guarded = true"),
        ("/receipt", other["receipt"].clone(), "another decision"),
        (
            "/call/arguments/n",
            json!(2),
            "does not verify for this call",
        ),
        ("/call/name", json!("no"), "does not verify for this call"),
        (
            "/call/server",
            json!("other"),
            "does not verify for this call",
        ),
        (
            "/opening/context/agent",
            json!("root"),
            "does not verify for this call",
        ),
        ("/receipt/checks/0/proofs", others_proofs, "proof"),
    ] {
        let mut changed = call.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        ask(&guard, &changed).refused(UNVERIFIED, saying);
    }
    for clock in [-MINUTE - 1, MINUTE + 1] {
        site.set_clock(clock);
        ask(&guard, &call).refused(UNVERIFIED, "not fresh");
    }
    site.set_clock(MINUTE);
    ask(&guard, &call).allowed();
}

#[test]
fn a_guard_follows_the_current_card_and_never_goes_back() {
    let site = Site::open();
    let agent = Agent::new(&site, "any");
    let old_card = site.read(CARD);
    let old = sent(&agent.call("yes", "{}").allowed());
    let guard = open(parts(&site));
    site.compile(ALLOW_ALL);
    ask(&guard, &sent(&agent.call("yes", "{}").allowed())).allowed();

    site.write(CARD, &old_card);
    ask(&guard, &old).refused(UNVERIFIED, "another card");
    ask(&open(parts(&site)), &old).refused(UNVERIFIED, "another card");

    let pins = Pins {
        owner: Some(Digest::random()),
        ..Pins::default()
    };
    assert_has(
        Guard::open(GuardParts {
            pins,
            ..parts(&site)
        })
        .err()
        .unwrap(),
        "the owner",
    );
}

#[test]
fn a_guard_checks_the_approvers_signatures() {
    let site = Site::firm();
    let token = sign(&site, &site.approvers["ann"], "default", 4500);
    let call = sent(&pay_showing(&Agent::new(&site, "firm"), &token, 4500).allowed());
    let guard = open(parts(&site));
    let mut unsigned = call.clone();
    unsigned["opening"]["warrants"] = json!([]);
    ask(&guard, &unsigned).refused(UNVERIFIED, "signatures");
    ask(&guard, &call).allowed();
}

#[test]
fn a_guard_takes_an_approval_from_a_dialog_only_if_it_is_told_to() {
    let site = Site::firm();
    let call = sent(&pay_and_answer(&Agent::new(&site, "firm"), DialogAnswer::Approved).allowed());
    ask(&open(parts(&site)), &call).refused(UNVERIFIED, "wants a signature");
    ask(
        &open(GuardParts {
            allows_elicited: true,
            ..parts(&site)
        }),
        &call,
    )
    .allowed();
}

/// A valid receipt for a call of one check, made without a gate, which would refuse to make it.
fn prove_by_hand(site: &Site, agent: &Agent, opening: &Opening) -> Receipt {
    let active = block_on(agent.gate.active()).unwrap();
    let reading = active.normalizer.read(&opening.call).unwrap().unwrap();
    let atoms = reading
        .checks(&opening.context)
        .unwrap()
        .remove(0)
        .atoms()
        .unwrap();
    let salt = opening.facts_salt(1);
    let body = ReceiptBody {
        policy_commitment: active.card.commitment(),
        execution_commitment: opening.execution_commitment().unwrap(),
        nullifier: opening.nullifier,
        issued_at: site.clock().now(),
        facts_commitments: vec![atoms.commitment(salt)],
    };
    let check = Check {
        atoms: atoms
            .atoms()
            .iter()
            .map(|atom| atom.to_bytes().into())
            .collect(),
        salt: salt.to_bytes().into(),
        facts_commitment: atoms.commitment(salt).to_bytes().into(),
        binding: body.bindings().next().unwrap().to_bytes().into(),
    };
    let request = ProveRequest {
        policy_commitment: body.policy_commitment.0.into(),
        checks: vec![check],
    };
    let response = block_on(site.prover().prove(tonic::Request::new(request))).unwrap();
    let Some(prove_response::Decision::Allowed(mut allowed)) = response.into_inner().decision
    else {
        panic!("the prover denied it");
    };
    let proofs = allowed.checks.remove(0).proofs;
    let proofs = proofs
        .iter()
        .map(|bytes| Proof::from_bytes(bytes).unwrap())
        .collect();
    let proved = verify_proofs(&active.card, vec![(body, vec![proofs])])
        .remove(0)
        .unwrap();
    proved.sign(&site.gateway_key)
}

#[test]
fn under_a_released_card_a_guard_refuses_a_call_that_its_server_could_read_in_another_way() {
    let released = include_str!("../../../tests/released/0.1.0/opening.json");
    let mut site = Site::firm();
    site.old_normalizer = Some(Opening::parse(released).unwrap().normalizer);
    let card = site.compile(ALLOW_ALL);
    let agent = Agent::new(&site, "firm");
    let packed = json!({ "payee": "[\"Ann\"]", "amount": 1 });
    agent
        .call(PAY, &packed)
        .refused(Code::InvalidRequest, "zkmcp policy compile");

    let plain = site.opening(agent.pay(1).allowed().decision());
    let call = tool_call("firm", PAY, packed);
    let opening = Opening::new(
        Digest::random(),
        call,
        plain.context,
        Salt::random(),
        plain.normalizer,
    );
    let receipt = prove_by_hand(&site, &agent, &opening);
    opening.open_receipt(&card, &receipt.body()).unwrap();

    let call = json!({ "call": opening.call, "receipt": receipt, "opening": opening });
    ask(&open(parts(&site)), &call).refused(UNVERIFIED, "more than one way");
}

#[test]
fn an_opening_whose_effects_are_not_those_of_its_call_verifies_with_a_warning_and_does_not_run() {
    let site = Site::new(crate::effects::FACTS, ALLOW_ALL);
    site.write("repo/a", "");
    let agent = Agent::new(&site, "box");
    let honest = agent.call("read", json!({ "path": "a" })).allowed();
    ask(&open(parts(&site)), &sent(&honest)).allowed();

    let honest = site.opening(honest.decision());
    let opening = Opening::new(
        Digest::random(),
        tool_call("box", "read", json!({ "path": ".env" })),
        honest.context,
        Salt::random(),
        honest.normalizer,
    );
    let receipt = prove_by_hand(&site, &agent, &opening);
    let card = &block_on(agent.gate.active()).unwrap().card;
    let opened = opening.open_receipt(card, &receipt.body()).unwrap();
    let missed = "read `$WORKSPACE/.env`, which was not judged";
    assert_has(opened.disagreement.unwrap(), missed);

    let call = json!({ "call": opening.call, "receipt": receipt, "opening": opening });
    ask(&open(parts(&site)), &call).refused(UNVERIFIED, missed);
}

#[test]
fn a_guard_refuses_a_call_at_night_whose_gateway_says_that_it_is_office_hours() {
    let mut site = Site::new("time_zone = \"UTC\"\n[servers.any.tools.yes]", ALLOW_ALL);
    site.floor = Some("permit (principal, action, resource) when { context.time.hour >= 9 };");
    let card = site.compile(ALLOW_ALL);
    let agent = Agent::new(&site, "any");
    agent.call("yes", "{}").refused(Code::Denied, "floor");

    let mut opening = site.opening(site.decisions(|row| row.nullifier)[0]);
    opening.nullifier = Digest::random();
    opening.context.time.hour = 10;
    let receipt = prove_by_hand(&site, &agent, &opening);
    let opened = opening.open_receipt(&card, &receipt.body()).unwrap();
    assert_has(opened.wrong_hour.unwrap(), "is in hour 0 of weekday 5");

    let call = json!({ "call": opening.call, "receipt": receipt, "opening": opening });
    ask(&open(parts(&site)), &call).refused(UNVERIFIED, "judged for hour 10");
}
