//! What the commands say of the ways to read a call. How a call is judged is tested in the gate.

use crate::{
    assert_has,
    released::release,
    site::{Site, ZKMCP},
};

#[test]
fn a_released_card_refuses_what_it_would_misread_until_it_is_compiled_again() {
    let site = release("0.1.0");
    site.run_servers_with_this_build();
    let packed = r#"call --server firm --tool payments.transfer --arguments {"payee":"[\"Ann\"]","amount":1}"#;
    site.fails(packed, 1, "zkmcp policy compile");
    let id = site.decisions("nullifier").pop().unwrap();
    site.fails(
        &format!("policy explain {}", id.as_str().unwrap()),
        1,
        "argument `payee`",
    );
    site.json("policy compile");
    assert_has(site.ok(packed), "Paid 1");
}

#[test]
fn check_warns_of_a_tool_of_which_the_policy_sees_no_argument() {
    let site = Site::new(
        "[servers.firm.tools.\"documents.read\"]",
        "permit (principal, action, resource);",
    );
    site.configure(&format!(
        "[servers.firm]\ncommand = [{ZKMCP:?}, \"demo-server\", \"deeds.log\"]"
    ));
    assert_has(
        site.ok("policy check"),
        "firm/documents.read: its only argument, `matterId`, is free",
    );
}

#[test]
fn replay_fails_on_a_change_only_when_it_is_asked_to() {
    let site = Site::open();
    site.wrap("any").allowed("yes", "{}");
    site.write("draft.cedar", "");
    site.ok("policy replay --fail-on-change");
    site.ok("policy replay --policy draft.cedar");
    site.fails(
        "policy replay --policy draft.cedar --fail-on-change",
        1,
        "1 that went through",
    );
    site.fails(
        "policy replay --policy draft.cedar --fail-on-change --json",
        1,
        "newlyRefused",
    );
}
