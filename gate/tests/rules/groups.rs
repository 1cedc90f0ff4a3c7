//! Whose approval counts for `context.approved_by`.

use serde_json::json;
use zkmcp_gate::{Decision, DialogAnswer};
use zkmcp_ledger::{Denial, Fate};
use zkmcp_receipt::{Code, Need, SecretKey, Tally};

use crate::{
    agent::{Agent, Expect},
    assert_has, block_on,
    site::{ALLOW_ALL, MINUTE, Site, TEN_MINUTES},
};

const FACTS: &str = r#"
approver_groups = ["finance", "legal"]
[servers.any.tools]
pay = {}
large = {}
sue = {}
plain = {}
"#;

pub(crate) const POLICY: &str = r#"
permit (principal, action == any::Action::"pay", resource) when { context.approved_by.finance >= 1 };
permit (principal, action == any::Action::"large", resource) when { context.approved_by.finance >= 2 };
permit (principal, action == any::Action::"sue", resource)
when { context.approved_by.finance >= 1 && context.approved_by.legal >= 1 };
permit (principal, action == any::Action::"plain", resource) when { context.approvals >= 1 };
"#;

/// Ann and Bob are in finance, Cy is in legal, and the agent `helper` is Ann's.
pub(crate) fn firm() -> Site {
    let mut site = Site::new(FACTS, POLICY);
    site.approvers.insert("cy".into(), SecretKey::generate());
    for (name, group) in [("ann", "finance"), ("bob", "finance"), ("cy", "legal")] {
        site.person(name).groups.insert(group.into());
    }
    site.person("ann").agents.insert("helper".into());
    site.compile(POLICY);
    site
}

pub(crate) fn agent(site: &Site, name: &str) -> Agent {
    Agent::new(site, "any").named(name)
}

#[test]
fn the_person_whom_an_agent_acts_for_counts_for_no_group_and_still_as_an_approval() {
    let site = firm();
    for name in ["helper", "ann", "Ann"] {
        let agent = agent(&site, name);
        let id = agent.call("pay", "{}").held();
        let waiting = site.waiting().remove(0);
        assert_eq!(Vec::from_iter(&waiting.could_help), ["bob"]);
        let card = site.reader().card(id).unwrap();
        assert_has(waiting.doubt(&card, "ann").unwrap(), "acts for ann");
        assert_has(waiting.doubt(&card, "cy").unwrap(), "in no group");
        assert_eq!(waiting.doubt(&card, "bob"), None);

        site.approve(id, "ann").unwrap();
        site.approve(id, "cy").unwrap();
        assert!(!site.waiting()[0].is_approved());
        assert_eq!(agent.call("pay", "{}").held(), id);
        site.approve(id, "bob").unwrap();
        assert!(site.waiting()[0].is_approved());
        let context = site
            .opened(agent.call("pay", "{}").allowed().decision())
            .context;
        assert_eq!(context.approvals, 3);
        assert_eq!(
            json!(context.approved_by),
            json!({ "finance": 1, "legal": 1 })
        );
    }
    let agent = agent(&site, "helper");
    site.approve(agent.call("plain", "{}").held(), "ann")
        .unwrap();
    agent.call("plain", "{}").allowed();
}

#[test]
fn a_call_that_too_few_people_can_approve_waits_until_the_owner_adds_one() {
    let mut site = firm();
    let helper = agent(&site, "helper");
    let id = helper.call("large", "{}").held();
    site.approve(id, "ann").unwrap();
    site.approve(id, "bob").unwrap();
    assert_eq!(helper.call("large", "{}").held(), id);
    let waiting = site.waiting().remove(0);
    assert!(waiting.could_help.is_empty());
    let finance = Tally::default().plus(&["finance".to_owned()]);
    assert_eq!(waiting.lacking(), [finance]);

    site.person("cy").groups.insert("finance".into());
    site.compile(POLICY);
    site.approve(id, "cy").unwrap();
    helper.call("large", "{}").allowed();
}

#[test]
fn a_call_that_no_group_could_let_through_is_denied() {
    let site = firm();
    site.compile(&format!("{POLICY} forbid (principal, action, resource);"));
    for name in ["helper", "stranger"] {
        agent(&site, name).call("pay", "{}").denied();
    }
    assert!(site.waiting().is_empty());
}

#[test]
fn a_waiting_call_says_how_many_people_it_needs_and_what_it_still_lacks() {
    let site = firm();
    agent(&site, "cy").call("large", "{}").held();
    agent(&site, "helper").call("sue", "{}").held();
    site.approve(site.waiting()[1].id, "bob").unwrap();
    let legal = Tally::default().plus(&["legal".to_owned()]);
    assert_eq!(site.waiting()[1].lacking(), [legal]);
    let needed = site.waiting().into_iter().map(|call| call.need.approvals);
    assert_eq!(Vec::from_iter(needed), [2, 2]);
}

#[test]
fn an_agent_with_no_known_person_has_no_groups_approval_until_it_is_declared_unattended() {
    let mut site = firm();
    let nightly = agent(&site, "nightly");
    let id = nightly.call("pay", "{}").held();
    site.approve(id, "bob").unwrap();
    assert_eq!(nightly.call("pay", "{}").held(), id);
    assert!(!site.waiting()[0].is_agent_known);
    site.approve(nightly.call("plain", "{}").held(), "bob")
        .unwrap();
    let opened = site.opened(nightly.call("plain", "{}").allowed().decision());
    assert!(opened.context.approved_by.is_empty());

    site.team.unattended = ["nightly".into(), "helper".into()].into();
    site.compile(POLICY);
    nightly.call("pay", "{}").allowed();
    // A known person stays shut out, whatever else is declared of their agent.
    let helper = agent(&site, "helper");
    site.approve(helper.call("pay", "{}").held(), "ann")
        .unwrap();
    helper.call("pay", "{}").held();
}

#[test]
fn a_person_who_leaves_the_group_or_the_card_no_longer_counts() {
    let mut site = firm();
    let agent = agent(&site, "cy");
    let id = agent.call("pay", "{}").held();
    site.approve(id, "bob").unwrap();
    site.person("bob").groups.clear();
    site.compile(POLICY);
    assert!(!site.waiting()[0].is_approved());
    agent.call("pay", "{}").held();

    site.approve(id, "ann").unwrap();
    site.approvers.remove("ann");
    site.team.people.remove("ann");
    site.compile(POLICY);
    agent.call("pay", "{}").held();
}

#[test]
fn an_approval_in_a_client_counts_for_no_group() {
    let site = firm();
    let agent = agent(&site, "helper");
    let offering_a_dialog = |tool| -> Decision {
        let mut attempt = agent.attempt(tool, "{}");
        attempt.allow_dialog();
        agent.authorize(attempt)
    };
    offering_a_dialog("pay").held();
    let dialog = offering_a_dialog("plain").dialog();
    site.compile("permit (principal, action, resource) when { context.approved_by.finance >= 1 };");
    agent
        .authorize(dialog.answered(DialogAnswer::Approved))
        .held();
}

#[test]
fn the_floor_can_ask_for_a_group_that_the_policy_does_not() {
    let mut site = firm();
    site.floor =
        Some("permit (principal, action, resource) when { context.approved_by.legal >= 1 };");
    site.compile(ALLOW_ALL);
    let agent = agent(&site, "helper");
    let id = agent.call("pay", "{}").held();
    let need = Need {
        approvals: 1,
        ways: vec![Tally::default().plus(&["legal".to_owned()])],
    };
    assert_eq!(site.waiting()[0].need, need);
    site.approve(id, "cy").unwrap();
    site.opened(agent.call("pay", "{}").allowed().decision());
}

#[test]
fn a_large_folder_that_needs_a_group_is_held_and_then_runs() {
    let facts = format!("approver_groups = [\"finance\"]\n{}", crate::effects::FACTS);
    let policy = r#"permit (principal, action == Effect::Action::"read", resource)
        when { context.input.path like "$WORKSPACE/*" };
        forbid (principal, action == Effect::Action::"read", resource)
        when { context.input.path like "$WORKSPACE/src/b/*" && context.approved_by.finance < 1 };"#;
    let mut site = Site::new(&facts, policy);
    site.person("bob").groups.insert("finance".into());
    site.compile(policy);
    for number in 0..300 {
        site.write(&format!("repo/src/b/{number}.rs"), "");
    }
    let tree = |name| {
        Agent::new(&site, "box")
            .named(name)
            .call("tree", json!({ "path": "src/b" }))
    };
    for name in ["ann", "bob"] {
        site.approve(tree(name).held(), "bob").unwrap();
    }
    tree("bob").held();
    tree("ann").allowed();
}

#[test]
fn an_opening_whose_counts_are_not_the_cards_does_not_verify() {
    let site = firm();
    let agent = agent(&site, "helper");
    site.approve(agent.call("plain", "{}").held(), "ann")
        .unwrap();
    let decision = agent.call("plain", "{}").allowed().decision();
    let card = site.reader().card(decision).unwrap();
    let mut body = site.reader().receipt(decision).unwrap().unwrap().body();

    // A gateway that lies commits to its lie, and could have it proved.
    let mut opening = site.opening(decision);
    opening.context.approved_by.insert("finance".into(), 1);
    body.execution_commitment = opening.execution_commitment().unwrap();
    let fault = opening.open_receipt(&card, &body).unwrap_err();
    assert_has(fault, "not those that the card gives its signers");
}

#[test]
fn a_denial_records_who_and_tells_the_agent_only_why() {
    let site = firm();
    let agent = agent(&site, "helper");
    let id = agent.call("pay", "{}").held();
    let desk = site.desk();
    let waiting = site.waiting().remove(0);
    assert_has(
        Denial::new(None, Some(&"é".repeat(501))).unwrap_err(),
        "at most 500",
    );
    let denial = Denial::new(Some("bob"), Some(" Wrong\r\npayee \u{1b}[2J'; -- ")).unwrap();
    block_on(desk.deny(&waiting, TEN_MINUTES, denial.clone())).unwrap();

    let refusal = agent
        .call("pay", "{}")
        .refused(Code::Declined, r#"saying "Wrong\npayee \u{1b}[2J'; --""#);
    assert!(!refusal.failure.told.contains("bob"));
    let settled = block_on(desk.settled(id)).unwrap().unwrap();
    assert_eq!(settled.fate, Fate::Denied(denial.clone()));
    assert_eq!(
        site.reader().denial(settled.decision).unwrap(),
        Some(denial)
    );
    let late = block_on(desk.approve(&waiting, &site.approvers["bob"], TEN_MINUTES));
    assert_has(late.unwrap_err(), "no longer waiting: bob denied it");

    site.set_clock(11 * MINUTE);
    let id = agent.call("pay", "{}").held();
    site.approve(id, "bob").unwrap();
    let ran = agent.call("pay", "{}").allowed().decision();
    let settled = block_on(desk.settled(id)).unwrap().unwrap();
    assert_eq!((settled.decision, settled.fate), (ran, Fate::Ran));
}
