//! Large and small calls beside each other.

use serde_json::{Value, json};
use zkmcp_gate::Permit;
use zkmcp_receipt::Outcome;

use crate::{
    agent::{Agent, Expect},
    site::Site,
};

const FACTS: &str = r#"
    servers.any.tools.read.facts.name = { type = "string", from = ["/names"] }
"#;

fn names(count: usize) -> Value {
    json!({ "names": (0..count).map(|number| number.to_string()).collect::<Vec<_>>() })
}

fn checks(permit: &Permit) -> usize {
    permit.receipt().unwrap().body().facts_commitments.len()
}

#[test]
fn a_large_call_is_proved_check_by_check_and_one_denied_check_denies_it() {
    let policy = r#"permit (principal, action == any::Action::"read", resource)
                    unless { context.input.name == "7" };"#;
    let site = Site::new(FACTS, policy);
    let agent = Agent::new(&site, "any");
    assert_eq!(checks(&agent.call("read", names(7)).allowed()), 7);
    agent.call("read", names(8)).denied();
    assert_eq!(site.shelf.proofs_made(), 7);
    assert_eq!(site.audit().outcomes[&Outcome::Allowed], 1);
}

#[test]
fn a_large_call_ends_while_another_gate_keeps_moving_their_shared_rate() {
    let usage = r#"usage.calls = { tools = ["any/read"], window = "1h", per = "agent" }"#;
    let policy = "permit (principal, action, resource) when { context.usage.calls <= 500 };";
    let site = Site::new(&format!("{FACTS}{usage}"), policy);
    let busy = Agent::new(&site, "any");
    busy.call("read", names(1)).allowed();
    let large = std::thread::scope(|scope| {
        let large = scope.spawn(|| Agent::new(&site, "any").call("read", names(12)).allowed());
        // If it were overtaken for ever, these would use up the rate and be denied.
        while !large.is_finished() {
            busy.call("read", names(1)).allowed();
        }
        large.join().unwrap()
    });
    assert_eq!(checks(&large), 12);
}
