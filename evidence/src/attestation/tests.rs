//! What an owner may not do above the circuit. Its own forgeries are tested in its crate.

use std::sync::LazyLock;

use serde_json::{Value, json};
use zkmcp_attestation::Prover;
use zkmcp_circuits::{Digest, Element, Rule, Tree};
use zkmcp_facts::Normalizer;
use zkmcp_policy::{Committed, Compiler, Policy, Purpose};
use zkmcp_receipt::{
    Card, CardTerms, Documents, KeysOrigin, OwnerSignature, SaltedNormalizer, SecretKey,
};

use super::{
    attesting::{Attesting, AttestingError, AttestingKeys},
    check::{Attestation, Attested},
    claim::LoweredClaim,
    fault::AttestationFault as Fault,
    format::Header,
};
use crate::ClaimSource;

const FACTS: &str = r#"
[servers.firm.tools.pay]
facts.amount = { type = "integer", from = ["/amount"] }
facts.payee = { type = "string", from = ["/payee"] }
"#;

const PAY: &str = "(principal, action == firm::Action::\"pay\", resource)";

static PROVER: LazyLock<Prover> = LazyLock::new(|| Prover::with_fresh_keys().unwrap());

fn at_most(amount: u32) -> String {
    format!("permit {PAY} when {{ context.input.amount <= {amount} }};")
}

struct Owner {
    key: SecretKey,
    rules: Committed,
    normalizer: SaltedNormalizer,
    card: Card,
}

impl Owner {
    fn new(policy: &str) -> Self {
        let facts = Normalizer::from_toml(FACTS).unwrap();
        let policy = Policy::parse(policy, &facts, Purpose::Private).unwrap();
        let compiled = policy.compile().unwrap();
        let rules = Committed::new(compiled.rules, compiled.identities).unwrap();
        let normalizer = SaltedNormalizer::new(&compiled.normalizer).unwrap();
        let released = include_str!("../../../tests/released/0.1.0/zkmcp/card.json");
        let terms = CardTerms {
            root: rules.root(),
            parts: rules.rules().parts(),
            normalizer: normalizer.digest().unwrap(),
            floor: None,
            ..Card::parse(released).unwrap().terms()
        };
        let key = SecretKey::generate();
        Self {
            card: Card::sign(terms, &key).unwrap(),
            key,
            rules,
            normalizer,
        }
    }

    fn change_card(&mut self, change: impl FnOnce(&mut CardTerms)) {
        let mut terms = self.card.terms();
        change(&mut terms);
        self.card = Card::sign(terms, &self.key).unwrap();
    }

    fn lower(&self, claim: &str) -> LoweredClaim {
        let normalizer = self.normalizer.open(&self.card).unwrap();
        let source = ClaimSource::new(claim);
        LoweredClaim::new(Compiler::LATEST, &source, &self.card, &normalizer).unwrap()
    }

    fn keys(&self) -> AttestingKeys<'_> {
        AttestingKeys {
            owner: &self.key,
            prover: &PROVER,
            origin: &KeysOrigin::Local,
        }
    }

    /// It names this part for every goal, whether or not that implies it.
    fn attest(&self, claim: &str, part: u32) -> Result<Vec<Value>, AttestingError> {
        let claim = self.lower(claim);
        let parts = vec![part; claim.goals.goals.len()];
        let attesting = Attesting::new(&self.card, &self.rules, &claim, &parts)?;
        let mut out = Vec::new();
        attesting.write(self.normalizer.clone(), &self.keys(), &mut out, &mut || {})?;
        Ok(objects(&String::from_utf8(out).unwrap()))
    }

    /// Without its proofs, and signed after the change.
    fn header(&self, claim: &str, change: impl FnOnce(&mut Header)) -> Value {
        let claim = self.lower(claim);
        let parts = vec![1; claim.goals.goals.len()];
        let attesting = Attesting::new(&self.card, &self.rules, &claim, &parts).unwrap();
        let header = attesting.header(self.normalizer.clone(), &self.keys());
        let mut header = header.unwrap();
        change(&mut header);
        header.signature = Some(OwnerSignature::new(&self.key, header.digest().unwrap()));
        json!(header)
    }

    fn leaves(&self) -> Vec<Element> {
        let leaves = self.rules.open_leaves().unwrap();
        leaves.iter().map(|open| open.leaf).collect()
    }
}

fn objects(text: &str) -> Vec<Value> {
    let lines = text.lines();
    lines.map(|line| line.parse().unwrap()).collect()
}

fn verify(card: &Card, claim: &str, file: &[Value]) -> Result<Attested, Fault> {
    let text: String = file.iter().map(|object| format!("{object}\n")).collect();
    let documents = Documents::new(text.as_bytes()).unwrap();
    Attestation::open(card, &ClaimSource::new(claim), documents)?.verify()
}

macro_rules! assert_fault {
    ($result:expr, $fault:pat) => {
        let found = $result.err();
        assert!(matches!(found, Some($fault)), "{found:?}");
    };
}

/// An owner who allows payments up to 100, and has attested 500.
static HONEST: LazyLock<(Owner, Vec<Value>)> = LazyLock::new(|| {
    let owner = Owner::new(&at_most(100));
    let file = owner.attest(&claim(500), 1).unwrap();
    (owner, file)
});

fn claim(amount: u32) -> String {
    format!(
        "permit (principal, action, resource); forbid {PAY} when {{ context.input.amount > {amount} }};"
    )
}

#[test]
fn an_attestation_verifies_for_its_card_and_claim_and_for_no_other() {
    let (owner, file) = &*HONEST;
    let attested = verify(&owner.card, &format!("\r\n{}\r\n", claim(500)), file).unwrap();
    assert_eq!([attested.leaves, attested.goals], [16, 1]);
    assert_eq!(attested.keys, PROVER.verifying_key().fingerprint());
    assert_fault!(verify(&owner.card, &claim(50), file), Fault::OtherClaim);
    let other = Owner::new(&at_most(100));
    assert_fault!(verify(&other.card, &claim(500), file), Fault::OtherCard(_));
}

#[test]
fn a_false_claim_has_no_proofs_and_those_of_a_true_one_do_not_serve_it() {
    let (owner, file) = &*HONEST;
    assert_fault!(owner.attest(&claim(50), 1), AttestingError::Failed(_));
    let mut forged = file.clone();
    forged[0] = owner.header(&claim(50), |_| {});
    assert_fault!(
        verify(&owner.card, &claim(50), &forged),
        Fault::InvalidProof(2)
    );
    forged[0] = owner.header(&claim(50), |header| header.goals.clear());
    assert_fault!(verify(&owner.card, &claim(50), &forged[..1]), Fault::Plan);
}

#[test]
fn each_leaf_needs_its_own_proof() {
    let (owner, file) = &*HONEST;
    let changed = |change: fn(&mut Vec<Value>)| {
        let mut file = file.clone();
        change(&mut file);
        verify(&owner.card, &claim(500), &file)
    };
    assert_fault!(
        changed(|file| _ = file.pop()),
        Fault::CutShort { leaf: 15, .. }
    );
    assert_fault!(
        changed(|file| _ = file.remove(4)),
        Fault::OutOfPlace { leaf: 3, .. }
    );
    assert_fault!(changed(|file| file.push(file[1].clone())), Fault::TooLong);
    assert_fault!(
        changed(|file| file[5]["proof"] = file[6]["proof"].clone()),
        Fault::InvalidProof(6)
    );
}

#[test]
fn nobody_but_the_owner_can_change_the_header() {
    let (owner, file) = &*HONEST;
    let ceremony = json!({ "kind": "ceremony", "contributions": [] });
    let delta = file[0]["verifyingKey"]["beta"].clone();
    for (field, value) in [
        ("/keysOrigin", ceremony),
        ("/verifyingKey/delta", delta),
        ("/goals/0/part", json!(2)),
        ("/signature", Value::Null),
    ] {
        let mut file = file.clone();
        *file[0].pointer_mut(field).unwrap() = value;
        assert_fault!(verify(&owner.card, &claim(500), &file), Fault::Signature);
    }
    let mut file = file.clone();
    file[0]["normalizer"] = json!(Owner::new(&at_most(100)).normalizer);
    assert_fault!(verify(&owner.card, &claim(500), &file), Fault::OtherFacts);
}

#[test]
fn a_rule_hidden_in_the_filler_or_in_a_leaf_that_is_left_out_is_caught() {
    let mut owner = Owner::new(&at_most(100));
    let hidden = Rule::default().leaf(1, Digest::random().cut());
    let leaves = owner.leaves();
    let longer = [leaves.as_slice(), &[hidden]].concat();
    for tree in [
        Tree::new(&leaves, hidden),
        Tree::new(&longer, Digest([0; 32]).cut()),
    ] {
        owner.change_card(|terms| terms.root = tree.unwrap().root());
        let header = owner.header(&claim(500), |_| {});
        assert_fault!(
            verify(&owner.card, &claim(500), &[header]),
            Fault::OtherRoot
        );
    }
    let header = owner.header(&claim(500), |header| header.leaves = longer);
    let mut file = HONEST.1.clone();
    file[0] = header;
    assert_fault!(
        verify(&owner.card, &claim(500), &file),
        Fault::CutShort { leaf: 16, .. }
    );
}

#[test]
fn a_part_that_no_call_is_proved_for_attests_nothing() {
    let owner = Owner::new("permit (principal, action, resource);");
    let file = owner.attest(&claim(500), 2).unwrap();
    assert_fault!(
        verify(&owner.card, &claim(500), &file),
        Fault::NoSuchPart(2)
    );
    let header = owner.header(&claim(500), |header| header.goals[0].part = 0);
    assert_fault!(
        verify(&owner.card, &claim(500), &[header]),
        Fault::NoSuchPart(0)
    );
}

#[test]
fn a_card_that_reads_calls_by_the_first_normalizer_is_refused() {
    let mut owner = Owner::new(&at_most(100));
    owner.normalizer = SaltedNormalizer::new(&Normalizer::from_toml(FACTS).unwrap()).unwrap();
    let digest = owner.normalizer.digest().unwrap();
    owner.change_card(|terms| terms.normalizer = digest);
    let header = owner.header(&claim(500), |_| {});
    assert_fault!(verify(&owner.card, &claim(500), &[header]), Fault::OldFacts);
}

#[test]
fn a_card_with_a_secret_filler_cannot_be_attested() {
    let mut owner = Owner::new(&at_most(100));
    let mut stored: Value = owner.rules.to_json().unwrap().parse().unwrap();
    stored["version"] = json!(1);
    owner.rules = Committed::from_json(&stored.to_string()).unwrap();
    assert_fault!(owner.attest(&claim(500), 1), AttestingError::SecretFiller);
}

#[test]
fn a_goal_that_is_wider_than_the_circuit_is_met_by_selections_that_leave_out_no_leaf() {
    let paying = |count| {
        let payees = json!(Vec::from_iter((0..count).map(|n| format!("p{n}"))));
        format!("permit {PAY} when {{ {payees}.contains(context.input.payee) }};")
    };
    let owner = Owner::new(&paying(200));
    let claim = paying(300);
    let file = owner.attest(&claim, 1).unwrap();
    assert!(verify(&owner.card, &claim, &file).is_ok());

    let is_wide = |header: &Header| {
        header
            .goals
            .iter()
            .position(|plan| plan.selections.len() > 1)
    };
    let changes: [fn(&mut Vec<usize>); 2] =
        [|leaves| _ = leaves.pop(), |leaves| leaves[0] = leaves[1]];
    for change in changes {
        let mut file = file.clone();
        file[0] = owner.header(&claim, |header| {
            let goal = is_wide(header).unwrap();
            change(&mut header.goals[goal].selections[0].leaves);
        });
        assert_fault!(verify(&owner.card, &claim, &file), Fault::Plan);
    }
}

/// Its claim has a goal for each form of a check, so this also pins how claims are lowered.
#[test]
fn the_test_vector_verifies() {
    let card = Card::parse(include_str!("../../vectors/attestation/card.json")).unwrap();
    let file = objects(include_str!("../../vectors/attestation/attestation.jsonl"));
    let claim = include_str!("../../vectors/attestation/claim.cedar");
    assert_eq!(verify(&card, claim, &file).unwrap().goals, 4);
}
