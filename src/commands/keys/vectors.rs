//! The test vectors: one call under a policy of two parts, with every secret made from a public seed.

use std::{collections::BTreeMap, error::Error};

use serde_json::{Value, json, value::to_raw_value};
use zkmcp_circuits::{
    Assignment, Atom, CIRCUIT_ID, Digest, Matrices, PublicInputs, Rule, Salt, Tag, Test, Tree,
    Witness,
};
use zkmcp_facts::{Call, Context, Method, Normalizer, atoms};
use zkmcp_keys::Forgeable;
use zkmcp_receipt::{
    Card, CardTerms, KeysOrigin, Opening, Proof, ReceiptBody, SaltedNormalizer, SecretKey,
    VerifyingKey, Warrant, verify_proofs,
};

type Made<T> = Result<T, Box<dyn Error>>;

const FACTS: &str = r#"
groups = ["finance"]
time_zone = "UTC"
usage.paid = { tools = ["firm/pay"], sum = "amount", window = "24h", per = "agent" }
[servers.firm.tools.pay]
free = ["memo"]
facts.amount = { type = "integer", from = ["/amount"], min = 0 }
facts.to = { type = "email", from = ["/to"] }
"#;

fn seeded(name: &str) -> Digest {
    Digest::labelled("vectors", &[name.as_bytes()])
}

fn key(name: &str) -> Made<SecretKey> {
    Ok(SecretKey::from_file_text(&format!(
        "zkmcp-secret-key-1:{}",
        seeded(name)
    ))?)
}

fn opening(normalizer: &Normalizer) -> Made<Opening> {
    let arguments = to_raw_value(&json!({
        "to": ["Ann <Ann@Firm.Example>", "bob@firm.example"],
        "amount": 4500,
        "memo": "Gebühr",
    }))?;
    let call = Call {
        server: "firm".into(),
        method: Method::CallTool,
        name: "pay".into(),
        arguments,
    };
    let context = Context::new(
        "assistant",
        ["finance".into()].into(),
        normalizer.time("2026-12-25T16:29:35Z".parse()?),
    );
    let context = Context {
        approvals: 1,
        usage: [("paid".into(), 7250)].into(),
        ..context
    };
    let salted = format!(
        r#"{{"salt":"{}","definition":{}}}"#,
        seeded("normalizer"),
        normalizer.to_json()?
    );
    let salted: SaltedNormalizer = serde_json::from_str(&salted)?;
    let salt: Salt = serde_json::from_value(json!(seeded("salt")))?;
    let warrant = Warrant::sign_as(
        seeded("warrant"),
        &key("approver")?,
        &context.agent,
        &call,
        "2026-12-25T16:35:00Z".parse()?,
    )?;
    let mut opening = Opening::new(warrant.nullifier(), call, context, salt, salted);
    opening.warrants = vec![warrant];
    Ok(opening)
}

fn card(keys: &Forgeable, tree: &Tree, opening: &Opening) -> Made<Card> {
    let terms = CardTerms {
        serial: 1,
        circuit: CIRCUIT_ID.parse()?,
        verifying_key: VerifyingKey::new(keys.verifying_key())
            .ok_or("the key has another number of inputs")?,
        keys_origin: KeysOrigin::Local,
        root: tree.root(),
        parts: 2,
        floor: None,
        normalizer: opening.normalizer.digest()?,
        gateway_key: key("gateway")?.public(),
        approvers: [("partner".into(), key("approver")?.public())].into(),
    };
    Ok(Card::sign(terms, &key("owner")?)?)
}

pub(super) fn build(matrices: &Matrices) -> Made<Value> {
    let normalizer = Normalizer::from_toml(FACTS)?;
    let mut keys = Forgeable::new(matrices)?;
    let opening = opening(&normalizer)?;
    let amount = Tag::number("input.amount");
    let blocked = atoms::value("input.to", "eve@firm.example");
    let permit = vec![
        vec![Test::Present(atoms::action("firm/pay"))],
        vec![Test::Within(amount, 0, 5000)],
    ];
    let rules = [
        (1, Rule::try_from(permit)?),
        (2, Rule::try_from(vec![vec![Test::Absent(blocked)]])?),
    ];
    let rule_salt = |part: u32| seeded(&format!("rule {part}")).cut();
    let tree = Tree::new(
        &rules
            .each_ref()
            .map(|(part, rule)| rule.leaf(*part, rule_salt(*part))),
        seeded("unused").cut(),
    )?;
    let card = card(&keys, &tree, &opening)?;

    let facts = normalizer
        .read(&opening.call)?
        .ok_or("the call is not declared")?
        .checks(&opening.context)?;
    let checks = facts
        .iter()
        .zip(1..)
        .map(|(facts, number)| Ok((facts.atoms()?, opening.facts_salt(number))))
        .collect::<Made<Vec<_>>>()?;
    let body = ReceiptBody {
        policy_commitment: card.commitment(),
        execution_commitment: opening.execution_commitment()?,
        nullifier: opening.nullifier,
        issued_at: jiff::Timestamp::from_second(opening.context.time.unix)?,
        facts_commitments: checks
            .iter()
            .map(|(check, salt)| check.commitment(*salt))
            .collect(),
    };
    let mut proofs = Vec::new();
    let mut described = Vec::new();
    for ((check, facts_salt), binding) in checks.into_iter().zip(body.bindings()) {
        let facts_commitment = check.commitment(facts_salt);
        let prove = |(at, (part, rule)): (usize, &(u32, Rule))| {
            let witness = Witness {
                check: check.clone(),
                facts_salt,
                rule: rule.clone(),
                rule_salt: rule_salt(*part),
                path: tree.path(at),
            };
            let public = PublicInputs {
                root: tree.root(),
                facts_commitment,
                binding,
                part: *part,
            };
            let bytes = keys.prove(&Assignment::new(&public, &witness).variables)?;
            Ok(Proof::from_bytes(&bytes).ok_or("a proof has another size")?)
        };
        proofs.push(
            rules
                .iter()
                .enumerate()
                .map(prove)
                .collect::<Made<Vec<_>>>()?,
        );
        described.push(json!({
            "atoms": check.atoms(),
            "salt": facts_salt,
            "factsCommitment": facts_commitment,
            "binding": binding,
        }));
    }
    let receipt = verify_proofs(&card, vec![(body, proofs)])
        .pop()
        .ok_or("nothing was verified")??
        .sign(&key("gateway")?);
    opening.open_receipt(&card, &receipt.body())?;

    Ok(json!({
        "version": 1,
        "about": "Every secret behind these is public. Never trust this card or its keys.",
        "atoms": some_atoms(amount),
        "checks": described,
        "owner": card.owner(),
        "keys": card.verifying_key().fingerprint(),
        "card": serde_json::from_str::<Value>(&card.to_json()?)?,
        "opening": opening,
        "badReceipts": spoilt(&json!(receipt)),
        "receipt": receipt,
    }))
}

/// The receipt, each time with one thing wrong.
fn spoilt(receipt: &Value) -> BTreeMap<&'static str, Value> {
    let at = |pointer: &str| receipt.pointer(pointer).cloned().unwrap_or_default();
    let proof = "/checks/0/proofs/0";
    let nullifier = at("/nullifier").as_str().unwrap_or_default().to_owned();
    let changes = [
        ("another time", "/issuedAt", json!("2026-12-25T16:29:36Z")),
        (
            "the time in another spelling",
            "/issuedAt",
            json!("2026-12-25T16:29:35.0Z"),
        ),
        ("another nullifier", "/nullifier", json!(seeded("other"))),
        (
            "the nullifier in upper case",
            "/nullifier",
            json!(nullifier.to_uppercase().replace("0X", "0x")),
        ),
        (
            "another execution",
            "/executionCommitment",
            json!(seeded("other")),
        ),
        ("another card", "/policyCommitment", json!(seeded("other"))),
        (
            "another check's facts",
            "/checks/0/factsCommitment",
            at("/checks/1/factsCommitment"),
        ),
        ("another part's proof", proof, at("/checks/0/proofs/1")),
        ("another check's proof", proof, at("/checks/1/proofs/0")),
        (
            "a proof that is no points",
            proof,
            json!("_".repeat(170) + "8"),
        ),
        ("a part missing", "/checks/0/proofs", json!([at(proof)])),
        ("a check missing", "/checks", json!([at("/checks/0")])),
        ("no check", "/checks", json!([])),
        (
            "an unknown key",
            "/checks/0",
            json!({
                "factsCommitment": at("/checks/0/factsCommitment"),
                "proofs": at("/checks/0/proofs"),
                "note": 1,
            }),
        ),
        ("an unknown version", "/version", json!(2)),
    ];
    let change = |(what, pointer, value): (_, &str, Value)| {
        let mut changed = receipt.clone();
        if let Some(place) = changed.pointer_mut(pointer) {
            *place = value;
        }
        (what, changed)
    };
    changes.into_iter().map(change).collect()
}

fn some_atoms(amount: Tag) -> BTreeMap<&'static str, Atom> {
    [
        ("T(value, action, firm/pay)", atoms::action("firm/pay")),
        (
            "T(suffix, input.to, @firm.example)",
            atoms::suffix("input.to", "@firm.example"),
        ),
        ("N(number, input.amount, 4500)", amount.atom(4500)),
        ("N(number, input.amount, -1)", amount.atom(-1)),
        (
            "the fingerprint of T(value, input.to, ann@firm.example)",
            Tag::fingerprint("input.to").atom(zkmcp_circuits::fingerprint(atoms::value(
                "input.to",
                "ann@firm.example",
            ))),
        ),
    ]
    .into()
}
