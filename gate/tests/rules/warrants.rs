//! Warrants that travel with a call, in the hands of a hostile client.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;
use zkmcp_gate::Decision;
use zkmcp_receipt::{Code, SecretKey, Warrant};

use crate::{
    agent::{Agent, Expect, PAY, paying, tool_call},
    assert_has, log,
    site::{MINUTE, Site, TEN_MINUTES},
};

const PREFIX: &str = "zkmcp-warrant.";

pub(crate) fn sign(site: &Site, approver: &SecretKey, agent: &str, amount: i64) -> String {
    let call = tool_call("firm", PAY, paying(amount));
    let warrant = Warrant::sign(approver, agent, &call, site.clock().now() + TEN_MINUTES);
    warrant.unwrap().to_token().to_string()
}

pub(crate) fn pay_showing(agent: &Agent, token: &str, amount: i64) -> Decision {
    let mut attempt = agent.attempt(PAY, paying(amount));
    attempt.credentials.warrants.push(token.into());
    agent.authorize(attempt)
}

fn with_agent(token: &str, agent: &str) -> String {
    let json = BASE64_URL_SAFE_NO_PAD
        .decode(token.strip_prefix(PREFIX).unwrap())
        .unwrap();
    let mut warrant: Value = serde_json::from_slice(&json).unwrap();
    *warrant.get_mut("agent").unwrap() = agent.into();
    format!(
        "{PREFIX}{}",
        BASE64_URL_SAFE_NO_PAD.encode(warrant.to_string())
    )
}

#[test]
fn a_warrant_runs_its_call_once_and_takes_it_off_the_queue() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    agent.pay(4500).held();
    let token = sign(&site, &site.approvers["ann"], "default", 4500);
    pay_showing(&agent, &token, 4500).allowed();
    assert!(site.waiting().is_empty());
    pay_showing(&Agent::new(&site, "firm"), &token, 4500).refused(Code::Replay, "has been used");
}

#[test]
fn each_misuse_of_a_warrant_meets_its_own_code_and_no_token_is_logged() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    let ann = &site.approvers["ann"];
    let swapped = sign(&site, ann, "default", 4500);
    let late = sign(&site, ann, "default", 4500);
    let floored = sign(&site, ann, "default", 8000);
    let others = sign(&site, ann, "other", 4500);
    let strangers = sign(&site, &SecretKey::generate(), "default", 4500);
    let edited = with_agent(&others, "default");
    let misuses = [
        (0, swapped.as_str(), 4999, Code::OtherCall),
        (0, &swapped, 4500, Code::Replay),
        (0, &others, 4500, Code::OtherAgent),
        (0, &strangers, 4500, Code::ForgedWarrant),
        (0, &edited, 4500, Code::ForgedWarrant),
        (0, "approved by the partner", 4500, Code::ForgedWarrant),
        (0, &floored, 8000, Code::Denied),
        (10 * MINUTE + 1, &late, 4500, Code::ExpiredWarrant),
    ];
    for (clock, token, amount, code) in misuses {
        site.set_clock(clock);
        pay_showing(&agent, token, amount).refused(code, "");
    }
    agent.pay(4500).held();

    let logged = log::take();
    for code in [
        "WRONG_CALL",
        "WRONG_AGENT",
        "INVALID_WARRANT",
        "WARRANT_EXPIRED",
    ] {
        assert_has(&logged, &format!("approval.{code}"));
    }
    let written = logged + &site.export() + &site.waiting()[0].sentence;
    for (_, token, ..) in misuses {
        assert!(!written.contains(&token[token.len() - 20..]), "{written}");
    }
}
