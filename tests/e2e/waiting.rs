//! A call that is kept waiting for its approval, under `wrap` and `serve`. Its rules are tested in the gate.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    DECLINED, HELD,
    approvals::{PAY, paying},
    assert_has, eventually,
    front::assert_proved,
    site::{Site, ZKMCP},
    wire::{Wire, refusal},
};

const WAIT: &str = "[approvals]\nwait = \"10m\"";

impl Site {
    /// The id of the only call in the queue, once there is one.
    pub(crate) fn soon_waiting(&self) -> String {
        let call = eventually("a call waits", || self.waiting().pop());
        call["approvalId"].as_str().unwrap().into()
    }
}

/// Its first notification shows that it waits.
fn begin_to_wait(wire: &Wire, amount: i64) -> Value {
    wire.call_with(PAY, &paying(amount), json!({ "progressToken": "p" }));
    let progress = wire.client.receive();
    assert_eq!(progress["method"], "notifications/progress");
    assert_eq!(progress["params"]["progressToken"], "p");
    progress["params"].clone()
}

fn after_progress(wire: &Wire) -> Value {
    let mut messages = std::iter::repeat_with(|| wire.client.receive());
    let is_other = |message: &Value| message["method"] != "notifications/progress";
    messages.find(is_other).unwrap()
}

#[test]
fn a_quick_yes_needs_no_retry_and_a_no_ends_the_wait() {
    let site = Site::firm().with_approvers(&["ann"]);
    site.configure(WAIT);
    let wire = site.wrap("firm");
    let first = begin_to_wait(&wire, 4500);
    let id = site.soon_waiting();
    assert_has(&first["message"], &id);
    site.approve(&id, "ann");

    let request = wire.server.receive();
    let token = &request["params"]["_meta"]["progressToken"];
    let started = json!({ "progressToken": token, "progress": 0, "total": 2 });
    wire.server.notify("notifications/progress", started);
    let mut progress = first;
    while progress["total"].is_null() {
        let next = wire.client.receive()["params"].clone();
        assert!(next["progress"].as_f64() > progress["progress"].as_f64());
        progress = next;
    }
    wire.server.answer(&request, json!({ "content": [] }));
    assert_proved(&wire.client.receive());

    begin_to_wait(&wire, 4600);
    site.ok(&format!("queue deny {}", site.soon_waiting()));
    refusal(&after_progress(&wire), DECLINED, "refused");
    wire.assert_quiet();
}

#[test]
fn a_call_that_is_cancelled_or_left_while_it_waits_does_not_run_on_a_later_yes() {
    let site = Site::firm().with_approvers(&["ann"]);
    site.configure(WAIT);
    let cancelling = site.wrap("firm");
    begin_to_wait(&cancelling, 4500);
    let cancel = json!({ "requestId": "c" });
    cancelling.client.notify("notifications/cancelled", cancel);
    let leaving = site.wrap("firm");
    begin_to_wait(&leaving, 4500);
    leaving.finish();

    site.approve(&site.soon_waiting(), "ann");
    // The approval is unspent, and the first gateway has had as long to take it as this one takes to start.
    site.wrap("firm").allowed(PAY, paying(4500));
    cancelling.finish();
    let outcomes = ["held", "held", "approved", "allowed"];
    assert_eq!(site.decisions("outcome"), outcomes);
}

#[test]
fn a_wait_is_short_if_it_is_set_so_and_is_refused_past_its_limit_or_beside_conceal() {
    let site = Site::firm();
    site.configure("[approvals]\nwait = \"1ms\"");
    site.wrap("firm").held(PAY, paying(4500));
    site.configure("[approvals]\nwait = \"11m\"");
    site.fails("wrap --server firm -- true", 2, "at most 600 seconds");
    site.configure(&format!("{WAIT}\nconceal = true"));
    site.fails(
        "wrap --server firm -- true",
        2,
        "remove `wait` or `conceal`",
    );
}

#[test]
fn under_serve_a_call_runs_on_a_yes_from_elsewhere_and_a_stop_answers_one_that_waits() {
    let site = Site::new(
        "[servers.any.tools.\"*\"]",
        "permit (principal, action, resource) when { context.approvals >= 1 };",
    )
    .with_approvers(&["ann"]);
    let server = json!([ZKMCP, "bench-server"]);
    site.configure(&format!("{WAIT}\n[servers.any]\ncommand = {server}"));
    let (client, mut gateway) = site.serve();
    let client = site.agent(&client.at("/mcp/any"), "bob");

    let call = json!({ "name": "gone" });
    let in_session = client.in_session();
    let abandoned = in_session.request(1, "tools/call", call);
    let id = site.soon_waiting();
    drop(abandoned);
    site.approve(&id, "ann");

    let waiting = client.call("yes");
    site.approve(&site.soon_waiting(), "ann");
    assert_proved(&waiting.json());
    let outcomes = ["held", "approved", "held", "approved", "allowed"];
    assert_eq!(site.decisions("outcome"), outcomes);

    let removed = site.agent(&client, "eve").call("yes");
    let id = site.soon_waiting();
    site.ok("agent revoke eve");
    site.approve(&id, "ann");
    refusal(&removed.json(), HELD, "");

    let waiting = client.call("yes");
    site.soon_waiting();
    gateway.signal(Signal::TERM);
    refusal(&waiting.json(), HELD, "retry exactly the same call later");
    gateway.exit_code();
}
