//! Large and small calls beside each other.

use serde_json::{Value, json};

use crate::{DENIED, site::Site};

const FACTS: &str = "
    [servers.any.tools.read]
    facts.name = { type = \"string\", from = [\"/names\"] }
";

fn names(count: usize) -> Value {
    json!({ "names": (0..count).map(|number| number.to_string()).collect::<Vec<_>>() })
}

#[test]
fn a_large_call_is_proved_check_by_check_and_one_denied_check_denies_it() {
    let site =
        Site::new(FACTS, "permit (principal, action, resource) unless { context.input.name == \"7\" };");
    let wire = site.wrap("any");
    let passed = wire.allowed("read", names(7));
    assert_eq!(passed.receipt()["checks"].as_array().unwrap().len(), 7);
    wire.refused("read", names(8), DENIED, "");
    wire.finish();
    assert_eq!(site.audit()["outcomes"]["allowed"], 1);
}
