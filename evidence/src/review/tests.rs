//! An operator who has every key tries to pass a card off as a reviewed policy.

use serde_json::{Value, json};
use zkmcp_circuits::{Element, Rule, Salt, Tree};
use zkmcp_facts::{Disclosed, Normalizer};
use zkmcp_policy::{Committed, Compiler, Filler, Policy, Purpose};
use zkmcp_receipt::{Card, CardTerms, SaltedNormalizer, SecretKey};

use super::{Disclosure, ReviewFault, Reviewed, printable::printable};

macro_rules! released {
    ($name:literal) => {
        include_str!(concat!("../../../tests/released/0.1.0/zkmcp/", $name))
    };
}

const VECTOR: &str = include_str!("../../vectors/disclosure.json");

const FACTS: &str = r#"
[servers.firm.tools.pay]
facts.amount = { type = "integer", from = ["/amount"] }
facts.payee = { type = "email", from = ["/payee"] }
facts.memo = { type = "string", from = ["/memo"] }
"#;

const PAY: &str = "(principal, action == firm::Action::\"pay\", resource)";

fn modest() -> String {
    format!("permit {PAY} when {{ context.input.amount <= 100 }};")
}

struct Operator {
    source: String,
    committed: Committed,
    normalizer: SaltedNormalizer,
}

impl Operator {
    fn new(source: &str) -> Self {
        let facts = Normalizer::from_toml(FACTS).unwrap();
        let policy = Policy::parse(source, &facts, Purpose::Private).unwrap();
        let compiled = policy.compile().unwrap();
        Self {
            source: source.into(),
            normalizer: SaltedNormalizer::new(&compiled.normalizer).unwrap(),
            committed: Committed::new(compiled.rules, compiled.identities).unwrap(),
        }
    }

    fn card(&self, change: impl FnOnce(&mut CardTerms)) -> Card {
        let mut terms = CardTerms {
            root: self.committed.root(),
            parts: self.committed.rules().parts(),
            normalizer: self.normalizer.digest().unwrap(),
            ..Card::parse(released!("card.json")).unwrap().terms()
        };
        change(&mut terms);
        Card::sign(terms, &SecretKey::generate()).unwrap()
    }

    fn file(&self) -> Value {
        let card = self.card(|_| {});
        let source = self.source.clone();
        let disclosure = Disclosure::new(&card, &self.committed, source, self.normalizer.clone());
        serde_json::from_str(&disclosure.unwrap().to_json().unwrap()).unwrap()
    }

    /// Each leaf that is not zero, as the card's tree has them.
    fn leaves(&self) -> Vec<Element> {
        let stored: Value = serde_json::from_str(&self.committed.to_json().unwrap()).unwrap();
        let mut leaves: Vec<Element> = serde_json::from_value(stored["leaves"].clone()).unwrap();
        leaves.sort();
        leaves
    }
}

fn review(file: &Value, card: &Card) -> Result<Reviewed, ReviewFault> {
    Disclosure::parse(&format!("{file:#}"))?.review(card)
}

fn fault(file: &Value, card: &Card) -> Option<ReviewFault> {
    review(file, card).err()
}

fn allowing_everything() -> Element {
    Rule::default().leaf(1, Salt::random().derive("test", 0))
}

#[test]
fn an_honest_policy_covers_its_card_and_that_card_made_again_but_no_other() {
    let operator = Operator::new(&modest());
    let reviewed = review(&operator.file(), &operator.card(|_| {})).unwrap();
    assert_eq!(reviewed.source, modest());
    assert_eq!([reviewed.permits, reviewed.forbids], [1, 0]);
    let amount = r#"servers.firm.tools.pay.facts.amount = {"from":["/amount"],"type":"integer"}"#;
    assert!(reviewed.facts.lines().any(|line| line == amount));
    assert!(reviewed.covers(&operator.card(|terms| terms.serial += 1)));
    assert!(!reviewed.covers(&operator.card(|terms| terms.floor = None)));
    assert!(!reviewed.covers(&Operator::new(&modest()).card(|_| {})));
}

#[test]
fn a_rule_hidden_in_the_filler_the_padding_or_a_further_leaf_is_caught() {
    let operator = Operator::new(&modest());
    let leaves = operator.leaves();
    let zero = zkmcp_circuits::Digest([0; 32]).cut();
    let root = |leaves: &[Element], filler| Tree::new(leaves, filler).unwrap().root();
    assert_eq!(root(&leaves, zero), operator.committed.root());

    let hidden = [allowing_everything()];
    for root in [
        root(&leaves, hidden[0]),
        root(&[&leaves[..], &hidden].concat(), zero),
        root(&[&leaves[..15], &hidden].concat(), zero),
    ] {
        let card = operator.card(|terms| terms.root = root);
        assert_eq!(fault(&operator.file(), &card), Some(ReviewFault::OtherRoot));
    }
}

#[test]
fn a_rule_hidden_in_the_filler_of_an_older_card_is_caught() {
    let operator = Operator::new(&modest());
    let mut file = operator.file();
    file["filler"] = "seeded".into();
    let seed = operator.committed.seed();
    let rule: Rule = serde_json::from_value(file["rules"][0][0].clone()).unwrap();
    let leaves = [rule.leaf(1, seed.derive("rule-salt", 0))];
    let filled_with =
        |filler| operator.card(|terms| terms.root = Tree::new(&leaves, filler).unwrap().root());
    let honest = filled_with(seed.derive("unused-leaf", 0));
    assert_eq!(fault(&file, &honest), None);
    let dishonest = filled_with(allowing_everything());
    assert_eq!(fault(&file, &dishonest), Some(ReviewFault::OtherRoot));
}

#[test]
fn a_modest_source_beside_generous_rules_is_caught() {
    let generous = Operator::new("permit (principal, action, resource);");
    let card = generous.card(|_| {});
    let mut file = generous.file();
    file["source"] = modest().into();
    assert_eq!(fault(&file, &card), Some(ReviewFault::OtherRules));
    file["rules"] = Operator::new(&modest()).file()["rules"].clone();
    assert_eq!(fault(&file, &card), Some(ReviewFault::OtherRoot));
}

#[test]
fn a_card_that_asks_for_fewer_parts_than_the_rules_have_is_caught() {
    let forbids: String = (0..40)
        .map(|at| format!("forbid {PAY} when {{ context.input.payee like \"*@{at}.example\" }};"))
        .collect();
    let operator = Operator::new(&(modest() + &forbids));
    let card = operator.card(|terms| terms.parts = 1);
    let expected = ReviewFault::OtherParts {
        disclosed: 2,
        card: 1,
    };
    assert_eq!(fault(&operator.file(), &card), Some(expected));
}

#[test]
fn a_normalizer_that_never_runs_a_forbidden_pattern_is_caught() {
    let forbid = format!("@disclose forbid {PAY} when {{ context.input.memo like \"*bribe*\" }};");
    let operator = Operator::new(&(modest() + &forbid));
    let facts = Normalizer::from_toml(FACTS).unwrap();
    let blind = SaltedNormalizer::new(&facts.for_card(Disclosed::new()).unwrap()).unwrap();
    let card = operator.card(|terms| terms.normalizer = blind.digest().unwrap());
    let mut file = operator.file();
    assert_eq!(fault(&file, &card), Some(ReviewFault::OtherFacts));
    file["normalizer"] = json!(blind);
    assert_eq!(fault(&file, &card), Some(ReviewFault::OtherPatterns));
}

#[test]
fn a_card_that_drops_the_reviewed_floor_is_caught() {
    let operator = Operator::new(&modest());
    let card = operator.card(|terms| terms.floor = None);
    assert_eq!(
        fault(&operator.file(), &card),
        Some(ReviewFault::OtherFloor)
    );
}

#[test]
fn nothing_in_a_source_can_disguise_a_rule() {
    let cases = [
        // A permit that a terminal would write over its comment, and a forbid that is only a title.
        ("// safe\rpermit X;", "// safe\npermit X;"),
        (
            "@id(\"a\nforbid (principal, action, resource);\n\") permit X;",
            "@id(\"a\\nforbid (principal, action, resource);\\n\") permit X;",
        ),
        ("// a\u{2028}forbid X;", "// a forbid X;"),
        (
            "permit X; // \u{1b}[2K\u{202e}",
            "permit X; // \\u{1b}[2K\\u{202e}",
        ),
        (
            "permit X when { M == \"a\u{200b}  \\\"\t//\" };",
            "permit X when { M == \"a\\u{200b} \\u{20}\\\"\\t//\" };",
        ),
        (
            "@id(\"é\") forbid X when { M == \"\u{435}vil\" };",
            "@id(\"é\") forbid X when { M == \"\u{435}vil\" };\n// Not all ASCII: \"\\u{435}vil\"",
        ),
        (
            "forbid X;\r\n\n\n\n\n\npermit\tX;\n",
            "forbid X;\n\n\npermit X;",
        ),
    ];
    let whole = |text: &str| text.replace('X', PAY).replace('M', "context.input.memo");
    for (source, shown) in cases {
        let operator = Operator::new(&whole(source));
        let reviewed = review(&operator.file(), &operator.card(|_| {})).unwrap();
        assert_eq!(reviewed.source, whole(shown));
    }
    let far = format!("//{0}a\n{0}b", " ".repeat(500));
    assert_eq!(printable(&far), format!("//{:8}a\n{:32}b", "", ""));
}

#[test]
fn the_test_vector_is_what_a_released_card_discloses_and_its_filler_is_opened() {
    let card = Card::parse(released!("card.json")).unwrap();
    let rules = released!(
        "private/0x3f032da1926dcea13fc1c5cb6138b16937ce98c460b13b524f9a4022ba9a30cd.json"
    );
    let normalizer = released!(
        "normalizers/0x3f032da1926dcea13fc1c5cb6138b16937ce98c460b13b524f9a4022ba9a30cd.json"
    );
    let disclosure = Disclosure::new(
        &card,
        &Committed::from_json(rules).unwrap(),
        released!("policy.cedar").into(),
        serde_json::from_str(normalizer).unwrap(),
    );
    assert_eq!(disclosure.unwrap().to_json().unwrap(), VECTOR.trim_end());
    let reviewed = Disclosure::parse(VECTOR).unwrap().review(&card).unwrap();
    assert_eq!(reviewed.compiler, Compiler::First);
    assert_eq!(reviewed.filler, Filler::Seeded);
}

#[test]
fn a_file_that_is_cut_damaged_too_large_or_too_new_is_refused_with_its_cause() {
    for end in (0..VECTOR.trim_end().len()).step_by(7) {
        let cut = Disclosure::parse(&VECTOR[..end]).err();
        assert!(matches!(cut, Some(ReviewFault::Malformed(_))), "{end}");
    }
    for (key, value, saying) in [
        ("version", json!(2), "format version 2"),
        ("compiler", json!(9), "version 9 of the compiler"),
        ("format", json!("zkmcp-ledger"), "is not `zkmcp-policy`"),
        ("title", json!("Approved"), "unknown field `title`"),
        ("source", json!(" ".repeat(9 << 20)), "larger than 8 MiB"),
    ] {
        let mut file: Value = serde_json::from_str(VECTOR).unwrap();
        file[key] = value;
        let fault = Disclosure::parse(&file.to_string()).err().unwrap();
        assert!(fault.to_string().contains(saying), "{fault}");
    }
}
