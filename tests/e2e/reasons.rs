//! `@reason`, from the compiler to an agent. Which policy is blamed is tested in the gate.

use serde_json::json;

use crate::{
    DENIED, HELD, assert_has,
    provers::{gateway_of, start_prover},
    site::Site,
};

const POLICY: &str = r#"
@id("launches") @reason("A launch needs a person's yes")
permit (principal, action == any::Action::"launch", resource) when { context.approvals >= 1 };
@id("no wiping") @reason("Ask the
    operations team") @resaon("x")
forbid (principal, action == any::Action::"wipe", resource);
"#;

#[test]
fn a_reason_is_printed_by_the_compiler_and_reaches_an_agent_from_a_remote_prover() {
    let owner = Site::with_keys();
    let facts = "[servers.any.tools.launch]\n[servers.any.tools.wipe]";
    owner.write("zkmcp/facts.toml", facts);
    owner.write("zkmcp/policy.cedar", POLICY);
    let compiled = owner.run("policy compile");
    assert_has(&compiled.out, "line 4 stops: \"Ask the operations team\"");
    assert_has(&compiled.err, "did you mean `reason`");

    let (_prover, url) = start_prover(&owner, "127.0.0.1:0");
    let site = gateway_of(&owner, &format!("url = \"{url}\""));
    let wire = site.wrap("any");
    let told = "The policy says: \"Ask the operations team\".";
    let details = wire.refused("wipe", "{}", DENIED, told);
    assert_eq!(details["reasons"], json!(["Ask the operations team"]));
    wire.refused("launch", "{}", HELD, "A launch needs a person's yes");

    let here = &site.followed("--rule --facts")[0];
    assert_has(&here["why"], "the policy cannot be read here");
    assert_eq!(here["facts"], json!([{}]));
}

#[test]
fn explain_and_the_queue_name_the_rule_that_made_a_call_wait_under_the_card_of_its_time() {
    let site = Site::new(
        "[servers.any.tools.launch]\n[servers.any.tools.wipe]",
        POLICY,
    );
    let id = site.wrap("any").held("launch", "{}");
    site.compile(&POLICY.replace("launches", "renamed"));
    let rule = "\"launches\" (line 2)";
    site.fails(&format!("policy explain {id}"), 1, rule);
    assert_has(site.ok("queue list"), rule);
    assert_has(site.ok(&format!("queue show {id}")), rule);
    assert_eq!(site.waiting()[0]["rules"][0]["id"], "launches");
}
