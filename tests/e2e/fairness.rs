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
    let site = Site::new(
        FACTS,
        "permit (principal, action == any::Action::\"read\", resource) unless { context.input.name == \"7\" };",
    );
    let wire = site.wrap("any");
    let passed = wire.allowed("read", names(7));
    assert_eq!(passed.receipt()["checks"].as_array().unwrap().len(), 7);
    wire.refused("read", names(8), DENIED, "");
    wire.finish();
    assert_eq!(site.audit()["outcomes"]["allowed"], 1);
}

#[test]
fn a_large_call_ends_while_another_wrapper_keeps_moving_their_shared_rate() {
    let facts = format!("{FACTS}[usage.calls]\ntools = [\"any/read\"]\nwindow = \"1h\"\nper = \"agent\"");
    let site = Site::new(&facts, "permit (principal, action, resource) when { context.usage.calls <= 500 };");
    let busy = site.wrap("any");
    busy.allowed("read", names(1));
    let large = std::thread::scope(|scope| {
        let large = scope.spawn(|| site.wrap("any").allowed("read", names(12)));
        // If it were overtaken for ever, these would use up the rate and be denied.
        while !large.is_finished() {
            busy.allowed("read", names(1));
        }
        large.join().unwrap()
    });
    assert_eq!(large.receipt()["checks"].as_array().unwrap().len(), 12);
}
