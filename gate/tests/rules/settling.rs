//! What the ledger takes from a gate: proofs, and what came of calls.

use zkmcp_facts::Digest;
use zkmcp_ledger::{CommittedOpening, DecisionRecord, Disposition, LedgerError};
use zkmcp_receipt::{Answer, Opening, Outcome, verify_proofs};

use crate::{
    agent::{Agent, Expect},
    assert_has, block_on,
    site::{ALLOW_ALL, Site},
};

#[test]
fn a_call_is_settled_by_its_id_from_another_gate_on_the_same_ledger() {
    let site = Site::open();
    let decision = Agent::new(&site, "any")
        .call("yes", "{}")
        .allowed()
        .decision();
    assert_eq!(site.decisions(|row| row.answer), [None]);
    let second = Agent::new(&site, "any").gate;
    second.settle(decision, Answer::Result);
    block_on(second.flush());
    assert_eq!(site.decisions(|row| row.answer), [Some(Answer::Result)]);
    site.audit();
}

#[test]
fn settling_a_denial_or_an_unknown_id_records_nothing() {
    let site = Site::open();
    let agent = Agent::new(&site, "any");
    let denial = agent.call("no", "{}").denied().decision;
    let before = site.export();
    agent.gate.settle(denial, Answer::Result);
    agent.gate.settle(Digest::random(), Answer::Result);
    block_on(agent.gate.flush());
    assert_eq!(site.decisions(|row| row.answer), [None]);
    assert_eq!(site.export(), before);
}

#[test]
fn the_ledger_signs_no_proof_that_is_about_another_record() {
    let site = Site::open();
    let card = site.compile(ALLOW_ALL);
    let agent = Agent::new(&site, "any");
    let permit = agent.call("yes", "{}").allowed();
    let receipt = permit.receipt().unwrap();
    let record = |policy_commitment, change: fn(&mut Opening)| {
        let proofs = receipt
            .statements(&card)
            .unwrap()
            .into_iter()
            .map(|(_, proof)| proof)
            .collect();
        let proved = verify_proofs(&card, vec![(receipt.body(), vec![proofs])])
            .remove(0)
            .unwrap();
        let mut opening = site.opening(permit.decision());
        change(&mut opening);
        let record = DecisionRecord {
            verdict: Disposition::Allowed(proved),
            policy_commitment,
            opening: CommittedOpening::new(opening).unwrap(),
            premises: None,
            took: None,
        };
        block_on(agent.gate.ledger().record(record)).err().unwrap()
    };
    for error in [
        record(card.commitment(), |opening| opening.call.name = "no".into()),
        record(card.commitment(), |opening| opening.context.time.unix += 1),
        record(card.commitment(), |opening| {
            opening.nullifier = Digest::random()
        }),
        record(Digest::random(), |_| ()),
    ] {
        assert_has(error, "the proof is about another call");
    }
    // With its own record the proof passes that check, and fails only the next.
    assert!(matches!(
        record(card.commitment(), |_| ()),
        LedgerError::Replay
    ));
    assert_eq!(site.decisions(|row| row.outcome), [Outcome::Allowed]);
}
