//! A team's approvals, from an invitation to a guard and an auditor. Their rules are tested in the gate.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use zkmcp_directory::{Directory, config::Config, runtime::block_on, setup::open_desk};
use zkmcp_facts::{Call, Digest, Method};
use zkmcp_receipt::{RelyingParty, SoftAuthenticator, UnsignedWarrant};

use crate::{
    DECLINED, assert_has,
    site::{CARD, Site},
};

const ORIGIN: &str = "https://mcp.firm.example";

fn firm() -> Site {
    Site::new(
        "approver_groups = [\"finance\"]\n[servers.any.tools.pay]",
        "permit (principal, action, resource) when { context.approved_by.finance >= 1 };",
    )
    .with_approvers(&["ann"])
}

fn card_version(site: &Site) -> Value {
    serde_json::from_str::<Value>(&site.read(CARD)).unwrap()["version"].take()
}

/// What the console does with an invitation's link.
fn enrol(site: &Site, link: &str) -> SoftAuthenticator {
    let token = link
        .strip_prefix(&format!("{ORIGIN}/console/enrol#"))
        .unwrap();
    let console = RelyingParty::new(ORIGIN, "mcp.firm.example").unwrap();
    let phone = SoftAuthenticator::es256(&console);
    let directory = Directory::new(Some(site.path("zkmcp"))).unwrap();
    let enrolling = async {
        let desk = open_desk(&directory, &Config::load(&directory)?).await?;
        let challenge = desk.invitation(token).await?.challenge;
        Ok(desk.enrol(token, &console, &phone.enrol(challenge)).await?)
    };
    block_on(enrolling).unwrap();
    phone
}

fn warrant(phone: &SoftAuthenticator, name: &str) -> String {
    let call = Call {
        server: "any".into(),
        method: Method::CallTool,
        name: "pay".into(),
        arguments: serde_json::value::to_raw_value(&json!({})).unwrap(),
    };
    let expires = Timestamp::now() + SignedDuration::from_hours(1);
    let unsigned = UnsignedWarrant::new(Digest::random(), name, "default", &call, expires).unwrap();
    let assertion = phone.assert(unsigned.challenge());
    unsigned.signed(assertion).to_token().to_string()
}

#[test]
fn a_passkey_goes_from_an_invitation_into_the_card_and_its_warrant_past_a_guard_and_an_auditor() {
    let site = firm();
    site.fails("approver invite bob", 2, "public_url");
    // This process enrols, and so must find the ledger without the environment of the site's commands.
    let ledger = site
        .ledger
        .iter()
        .map(|url| format!("ledger.url = {url:?}\n"));
    let ledger = String::from_iter(ledger);
    site.configure(&format!(
        "{ledger}[serve]\npublic_url = \"{ORIGIN}\"\nconsole = true\n[servers.any]\nguarded = true"
    ));
    let invited = site.run("approver invite bob");
    assert_has(&invited.err, "█▀");
    let phone = enrol(&site, invited.out.trim());
    let fingerprint = phone.passkey().fingerprint();
    assert_has(site.ok("approver pending"), &fingerprint.to_string());
    assert_eq!(card_version(&site), 1);

    site.fails(
        &format!("approver accept eve {fingerprint}"),
        1,
        "no passkey of eve",
    );
    site.fails(
        &format!("approver accept bob {}", "0".repeat(24)),
        1,
        "someone else",
    );
    site.ok(&format!(
        "approver accept bob {fingerprint} --group finance"
    ));
    assert_eq!(card_version(&site), 2);
    assert_eq!(site.json("approver pending"), json!([]));

    let gateway = site.wrap("any");
    let token = warrant(&phone, "bob");
    site.fails(&format!("queue import {token}"), 2, "no waiting call");
    let id = gateway.held("pay", "{}");
    assert_has(site.ok("queue list"), "this agent has no known person");
    site.ok("approver change ann --agent default --group finance");
    assert_has(site.ok("queue list"), "1 approval from finance. Ask bob.");
    let own = site.run(&format!(
        "queue approve {id} --as ann --passphrase-file passphrase"
    ));
    assert_has(own.err, "does not help: the agent `default` acts for ann");
    site.fails(
        &format!("queue import {}", &token[..200]),
        2,
        "not a whole warrant",
    );
    assert_has(site.ok(&format!("queue import {token}")), "it runs when");

    let passed = gateway.allowed("pay", "{}");
    site.fails(&format!("queue import {token}"), 2, "has been used");
    let guard =
        site.wire(&mut site.command(&format!("guard --card {CARD} --server any --max-age 1h")));
    guard.client.request(1, "tools/call", passed.params.clone());
    guard.passed();
    let opened = site.opened(passed.nullifier());
    assert_has(&opened, "signed by: ann, bob");
    assert_has(&opened, "approved_by.finance = 1");

    site.ok("approver change bob --not-group finance");
    assert_has(
        site.ok("policy replay"),
        "1 that went through would be refused",
    );
    site.ok(&format!("approver remove bob --credential {fingerprint}"));
    assert_has(site.ok("approver list"), "no key or passkey");
    site.ok("approver remove bob");
    site.ok("approver change ann --not-agent default --not-group finance");
    assert_eq!(card_version(&site), 1);
}

#[test]
fn the_owners_commands_know_whose_approval_counts_and_a_denial_has_a_reason() {
    let site = firm();
    assert_has(
        site.run("policy compile").err,
        "no approver is in that group",
    );
    assert_has(
        site.run("approver change ann --group finanse").err,
        "did you mean `finance`",
    );
    site.ok("approver change ann --group finance --not-group finanse");
    let explain = "policy explain --server any --tool pay";
    assert_has(site.run(explain).err, "no known person");
    site.ok("approver unattended default");
    site.fails(explain, 1, "1 approval from finance");
    site.ok(&format!("{explain} --approver ann"));
    site.fails(
        &format!("{explain} --approver ann --agent ann"),
        1,
        "from finance",
    );

    let cases = [
        ("hold", "approvals = 3"),
        ("allow", "approved_by.finance = 1"),
        ("allow", "approvers = [\"ann\"]"),
        ("hold", "approvers = [\"ann\"]\nagent = \"ann\""),
    ];
    let test = |(expect, rest)| {
        format!("[[test]]\nserver = \"any\"\ntool = \"pay\"\nexpect = \"{expect}\"\n{rest}\n")
    };
    site.write("zkmcp/policy.tests.toml", cases.map(test).concat());
    assert_has(site.ok("policy test"), "4 passed");

    let gateway = site.wrap("any");
    let id = gateway.held("pay", "{}");
    site.fails(
        &format!("queue deny {id} --reason {}", "x".repeat(501)),
        2,
        "at most 500",
    );
    site.ok(&format!("queue deny {id} --as ann --reason Duplicate"));
    gateway.refused("pay", "{}", DECLINED, "saying \"Duplicate\"");
}
