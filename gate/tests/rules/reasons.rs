//! What an agent is told of a policy with `@reason`, and what it is not.

use std::fs;

use serde_json::json;
use zkmcp_gate::{Approvals, Decision, GateParts, Mode, Question};
use zkmcp_receipt::Code;

use crate::{
    agent::{Agent, Expect},
    assert_has, effects,
    site::Site,
};

const FACTS: &str = r#"
[servers.firm.tools.pay]
facts.amount = { type = "integer", from = ["/amount"], min = 0 }
facts.payee = { type = "string", from = ["/payee"] }
[servers.firm.tools.close]
[usage.paid]
tools = ["firm/pay"]
sum = "amount"
window = "24h"
"#;

const POLICY: &str = r#"
@reason("budget")
permit (principal, action == firm::Action::"pay", resource)
when { context.input.amount <= 100 && context.usage.paid <= 150 && context.input.payee != "stranger" };
@reason("large")
permit (principal, action == firm::Action::"pay", resource)
when { context.input.amount > 100 && context.input.amount <= 1000 && context.approvals >= 1 };
@reason("sanctioned")
forbid (principal, action == firm::Action::"pay", resource) when { context.input.payee == "moriarty" };
forbid (principal, action == firm::Action::"pay", resource) when { context.input.payee == "secret" };
@reason("abroad")
forbid (principal, action == firm::Action::"pay", resource)
when { context.input.payee == "abroad" } unless { context.approvals >= 1 };
"#;

fn pay(agent: &Agent, payee: impl Into<serde_json::Value>, amount: i64) -> Decision {
    agent.call("pay", json!({ "payee": payee.into(), "amount": amount }))
}

/// Whether it is `held` or `refused`, and then each reason, which its sentence has too.
#[track_caller]
fn told(decision: Decision) -> String {
    let (fate, explanation) = match decision {
        Decision::Question(Question::Held(held)) => ("held", held.explain()),
        other => ("refused", other.refused(Code::Denied, "").explain()),
    };
    let reasons = explanation.details.get("reasons").cloned();
    let reasons: Vec<String> =
        reasons.map_or(Vec::new(), |all| serde_json::from_value(all).unwrap());
    for reason in &reasons {
        assert_has(&explanation.sentence, reason);
    }
    assert_eq!(
        explanation.sentence.contains("policy says"),
        !reasons.is_empty()
    );
    format!("{fate} {}", reasons.join(" ")).trim().into()
}

#[test]
fn a_refusal_has_the_reason_of_the_forbid_that_is_why_and_of_no_other_policy() {
    let site = Site::new(FACTS, POLICY);
    let agent = Agent::new(&site, "firm");
    assert_eq!(told(pay(&agent, "moriarty", 5)), "refused sanctioned");
    assert_eq!(told(pay(&agent, "moriarty", 500)), "refused sanctioned");
    assert_eq!(told(pay(&agent, "secret", 500)), "refused");
    assert_eq!(told(pay(&agent, "stranger", 5)), "refused");
    assert_eq!(told(agent.call("close", "{}")), "refused");
    assert_eq!(told(agent.call("undeclared", "{}")), "refused");
    // An approval would lift that forbid, and the call would still have no permit.
    assert_eq!(told(pay(&agent, "abroad", 5000)), "refused");
    let both = json!(["abroad", "moriarty"]);
    assert_eq!(told(pay(&agent, both, 5)), "refused sanctioned");
}

#[test]
fn a_hold_has_the_reason_of_each_policy_that_asks_for_the_approval() {
    let site = Site::new(FACTS, POLICY);
    let agent = Agent::new(&site, "firm");
    assert_eq!(told(pay(&agent, "ann", 500)), "held large");
    assert_eq!(told(pay(&agent, "abroad", 5)), "held abroad");
    assert_eq!(told(pay(&agent, "abroad", 500)), "held large abroad");
}

#[test]
fn a_permits_reason_is_told_when_its_budget_alone_stops_the_call() {
    let site = Site::new(FACTS, POLICY);
    let agent = Agent::new(&site, "firm");
    pay(&agent, "ann", 100).allowed();
    assert_eq!(told(pay(&agent, "ann", 51)), "refused budget");
    assert_eq!(told(pay(&agent, "abroad", 51)), "refused budget");
    assert_eq!(told(pay(&agent, "secret", 51)), "refused");
    assert_eq!(told(pay(&agent, json!(["ann", "stranger"]), 51)), "refused");
}

#[test]
fn the_floors_reason_is_told_and_the_private_policy_is_not_asked_about_what_it_refuses() {
    let mut site = Site::new(FACTS, POLICY);
    site.floor = Some(
        r#"permit (principal, action, resource);
        @reason("ceiling") forbid (principal, action == firm::Action::"pay", resource)
        when { context.input.amount > 900 };
        @reason("two") forbid (principal, action == firm::Action::"pay", resource)
        when { context.input.amount > 800 && context.approvals < 2 };"#,
    );
    site.compile(POLICY);
    let agent = Agent::new(&site, "firm");
    assert_eq!(told(pay(&agent, "moriarty", 901)), "refused ceiling");
    assert_eq!(told(pay(&agent, "ann", 801)), "held two large");
    assert_eq!(told(pay(&agent, "moriarty", 801)), "refused sanctioned");
}

#[test]
fn a_concealed_hold_has_no_reason_and_a_warning_has_that_of_strict_mode() {
    let site = Site::new(FACTS, POLICY);
    let parts = site.gate_parts();
    let approvals = Approvals {
        conceal: true,
        ..parts.approvals
    };
    let agent = Agent::with_parts(&site, "firm", GateParts { approvals, ..parts });
    assert_eq!(told(pay(&agent, "ann", 500)), "refused");

    let warned = Agent::new(&site, "firm").in_mode(Mode::Warn);
    let permit = pay(&warned, "ann", 500).unenforced();
    assert_eq!(permit.warning().unwrap().failure.reasons.texts(), ["large"]);
}

#[test]
fn an_effect_or_a_folder_has_the_reason_of_the_forbid_that_one_of_its_paths_meets() {
    let read = r#"(principal, action == Effect::Action::"read", resource)"#;
    let site = Site::new(
        effects::FACTS,
        &format!(
            r#"permit {read} when {{ context.input.path like "$WORKSPACE/*" }};
            @reason("secrets") forbid {read} when {{ context.input.path like "*/.env" }};
            @reason("drafts") forbid {read} when {{ context.input.path like "$WORKSPACE/drafts/*" }};
            @reason("ours") forbid {read} when {{ context.input.path like "*/card.json" }};"#
        ),
    );
    fs::create_dir_all(site.path("repo/src/deep")).unwrap();
    site.write("repo/src/deep/.env", "");
    for n in 0..300 {
        site.write(&format!("repo/src/{n}.rs"), "");
        site.write(&format!("repo/drafts/{n}.md"), "");
    }
    let agent = Agent::new(&site, "box");
    let of = |tool, path| told(agent.call(tool, json!({ "path": site.path(path) })));
    assert_eq!(of("read", "repo/src/deep/.env"), "refused secrets");
    assert_eq!(of("tree", "repo/src"), "refused secrets");
    assert_eq!(of("tree", "repo/drafts"), "refused drafts");
    assert_eq!(of("read", "elsewhere"), "refused");
    assert_eq!(of("read", "zkmcp/card.json"), "refused");
}
