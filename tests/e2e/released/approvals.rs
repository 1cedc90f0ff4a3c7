//! The people who approve calls: their passkeys, their sign-ins, and the calls that wait for them.

use serde_json::json;

use super::{assert_includes, release};
use crate::{DECLINED, approvals::PAY, assert_has, site::CARD, web::Client};

/// A browser at the address that the stored settings give the console.
fn browser(client: &Client) -> Client {
    client
        .with("host", "mcp.example.com")
        .with("origin", "https://mcp.example.com")
}

#[test]
fn a_payment_that_a_key_and_a_passkey_approved_still_names_both_people() {
    let site = release("0.1.1");
    let verifying = format!("verify --card {CARD} receipt.json --opening opening.json");
    assert_has(site.ok(&verifying), "signed by: ann, bob");

    let mut opening = site.stored("opening.json");
    let signature_of_ann = opening["warrants"][0]["signature"].clone();
    opening["warrants"][1]["assertion"]["signature"] = signature_of_ann;
    site.write("opening.json", opening);
    site.fails(&verifying, 1, "warrant");
}

#[test]
fn a_new_card_has_the_same_approvers_and_unattended_agents() {
    let site = release("0.1.1");
    let stored = site.stored(CARD);
    site.ok("policy compile");
    let new = site.stored(CARD);
    assert_eq!(new["serial"], 8);
    assert_includes(&new["approvers"], &stored["approvers"]);
    assert_eq!(new["unattended"], json!(["nightly"]));
}

#[test]
fn a_call_that_waited_can_be_approved_and_one_that_was_denied_stays_denied() {
    let site = release("0.1.1");
    site.prolong("held");
    let [waiting] = site.waiting().try_into().unwrap();
    assert_eq!(
        waiting["arguments"],
        json!({ "payee": "Lee", "amount": 4700 })
    );
    assert_eq!(waiting["approvalsNeeded"], 2);
    assert_eq!(
        waiting["stillNeeded"][0]["approvedBy"],
        json!({ "finance": 1 })
    );

    site.approve(waiting["approvalId"].as_str().unwrap(), "ann");
    assert_eq!(site.waiting()[0]["approvedBy"], json!(["ann"]));

    site.turn_off_pins();
    let denied = json!({ "payee": "Mallory", "amount": 4900 });
    site.wrap("firm")
        .refused(PAY, denied, DECLINED, "Wrong payee");
}

#[test]
fn a_browser_stays_signed_in_and_an_invitation_stays_open() {
    let site = release("0.1.1");
    site.prolong("sign_ins");
    site.prolong("invitations");
    site.run_servers_with_this_build();
    let (client, _gateway) = site.serve();
    let home = browser(&client).at("/console/");
    assert_eq!(home.get().status(), 401);

    let mut page = home.with("cookie", site.read("cookie").trim()).get();
    assert_eq!(page.status(), 200);
    assert_has(page.text(), "bob");

    let form = format!("token={}", site.read("invitation").trim());
    let mut invited = home
        .at("/console/invitation")
        .send("POST", &form)
        .response();
    assert_eq!(invited.status(), 200);
    assert_has(invited.text(), "\"eve\"");
}

#[test]
fn a_passkey_that_waited_for_the_owner_can_be_accepted() {
    let site = release("0.1.1");
    site.prolong("invitations");
    let pending = site.json("approver pending")[0].clone();
    assert_eq!(pending["name"], "cy");

    let fingerprint = pending["fingerprint"].as_str().unwrap();
    site.ok(&format!("approver accept cy {fingerprint}"));
    let passkeys = &site.stored(CARD)["approvers"]["cy"]["passkeys"];
    assert_eq!(passkeys, &json!([pending["passkey"]]));
}
