//! Lost answers, repeats, replicas, and a gate that dies.

use std::{fs, sync::mpsc::channel};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Middle, OUT_OF_REACH, Passing, Team, request_of};
use crate::{
    DENIED, INVALID, REPLAYED,
    approvals::{PAY, paying},
    assert_has,
    site::Site,
    stage::tool,
    web::Client,
    wire::refusal,
};

/// Each request gets to the gate, whose answer is lost, and its repeat gets to the `replica`.
fn lose_each_first_answer(middle: &Middle, replica: Client) {
    let mut seen = Vec::new();
    middle.meddle(move |passing| {
        if seen.contains(&passing.body) {
            return Some(replica.send("POST", &passing.body).json());
        }
        seen.push(passing.body.clone());
        passing.forward();
        None
    });
}

#[test]
fn a_request_that_is_repeated_at_another_replica_is_recorded_once_and_answered_the_same() {
    let team = Team::of(Site::firm().with_approvers(&["ann"]));
    let (laptop, middle) = team.laptop_behind_a_middle("default");
    let (replica, _serving) = team.site.serve();
    lose_each_first_answer(
        &middle,
        replica.at("/gate/v1").bearing(&laptop.read("token")),
    );
    let wire = laptop.wrap("firm");
    wire.allowed(PAY, paying(4000));
    let approval = wire.held(PAY, paying(4500));
    team.site.approve(&approval, "ann");
    wire.allowed(PAY, paying(4500));
    wire.refused(PAY, paying(1501), DENIED, "does not allow it");
    wire.allowed(PAY, paying(1500));
    wire.finish();

    let outcomes = [
        "allowed", "held", "approved", "allowed", "denied", "allowed",
    ];
    assert_eq!(team.site.decisions("outcome"), outcomes);
    let answers = team.site.decisions("answer");
    assert_eq!(
        answers.iter().filter(|answer| *answer == "result").count(),
        3
    );
    team.site.audit();
}

#[test]
fn repeats_that_race_each_other_get_one_receipt() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let (sender, racing) = channel();
    middle.answer_calls(move |passing| {
        let sent = [(); 4].map(|()| passing.gate.send("POST", &passing.body));
        let answers = sent.map(|sent| sent.json());
        sender.send(answers.clone()).unwrap();
        answers[3].clone()
    });
    laptop.wrap("any").allowed("yes", "{}");
    let answers = racing.recv().unwrap();
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert_eq!(team.site.decisions("outcome"), ["allowed"]);
}

#[test]
fn a_repeat_and_an_outcome_are_bound_to_their_agent_and_call() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let bob = team.laptop("bob");
    let calls = middle.record();
    let wire = laptop.wrap("any");
    wire.call("yes", "{}");
    let running = wire.server.receive();
    let (request, answer) = calls.lock().unwrap().pop().unwrap();

    assert_eq!(team.ask(&laptop, &request), answer);
    assert_eq!(
        team.ask(&laptop, request.replace("\"yes\"", "\"no\""))["failed"]["code"],
        REPLAYED
    );
    assert!(team.ask(&bob, &request)["done"]["permit"].is_null());

    let decision = &answer["done"]["permit"]["decision"];
    let settling = |from: &Site| {
        let outcome = json!({ "call": { "decision": decision }, "answer": "error" });
        request_of(from, json!({ "report": { "outcome": outcome } }))
    };
    assert_has(team.ask(&bob, settling(&laptop)), "no such call");
    assert_has(team.ask(&laptop, settling(&bob)), "no such call");
    wire.server.answer(&running, json!({ "content": [] }));
    wire.client.receive();
    wire.finish();
    assert_has(
        team.ask(&laptop, settling(&laptop)),
        "another outcome already",
    );
    assert_eq!(team.site.decisions("answer"), ["result"]);
}

#[test]
fn a_gate_that_is_killed_in_mid_call_runs_nothing_more_and_loses_no_outcome() {
    let mut team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let wire = laptop.wrap("any");
    wire.call("yes", "{}");
    let running = wire.server.receive();
    let other = laptop.wrap("any");
    other.assert_quiet();

    // The gate has recorded the next call when it dies, and its answer dies with it.
    let (recorded, is_recorded) = channel();
    let mut is_dead = false;
    middle.meddle(move |passing| {
        if !std::mem::replace(&mut is_dead, true) {
            recorded.send(passing.forward()).unwrap();
        }
        None
    });
    other.call("yes", "{}");
    assert!(is_recorded.recv().unwrap()["done"]["permit"].is_object());
    team.serving.signal(Signal::KILL);
    team.serving.exit_code();
    assert_eq!(
        other.assert_refusal(OUT_OF_REACH, "cannot be reached")["retryable"],
        true
    );
    wire.server.answer(&running, json!({ "content": [] }));
    assert!(wire.client.receive()["result"]["isError"].is_null());
    wire.finish();

    let (client, _serving) = team.site.serve();
    let gate = client.at("/gate/v1").bearing(&laptop.read("token"));
    middle.meddle(move |passing: &Passing| Some(gate.send("POST", &passing.body).json()));
    other.allowed("yes", "{}");
    other.finish();
    assert_eq!(
        team.site.decisions("answer"),
        [json!("result"), Value::Null, json!("result")]
    );
    assert_eq!(
        fs::read_dir(laptop.path("zkmcp/state/outbox").join(&team.owner))
            .unwrap()
            .count(),
        0
    );
    team.site.audit();
}

#[test]
fn a_gate_that_hangs_or_is_gone_gets_a_call_refused_in_the_stated_time() {
    let mut team = Team::of(Site::open());
    let laptop = team.laptop("ann");
    laptop.configure("gate_timeout = '1s'");
    team.serving.signal(Signal::STOP);
    let wire = laptop.wrap("any");
    wire.refused("yes", "{}", OUT_OF_REACH, "did not answer within 1s");
    team.serving.signal(Signal::KILL);
    team.serving.exit_code();
    laptop.configure("");
    laptop.wrap("any").refused(
        "yes",
        "{}",
        OUT_OF_REACH,
        &format!("{} cannot be reached", team.url()),
    );
}

#[test]
fn first_calls_that_wait_for_one_list_of_tools_are_refused_together() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    laptop.configure("pins = 'hide'");
    let wire = laptop.wrap("any");
    wire.assert_quiet();
    middle.meddle(|_| None);
    for id in 0..3 {
        wire.client
            .request(id, "tools/call", json!({ "name": "yes" }));
    }
    let listing = wire.server.receive();
    wire.server
        .answer(&listing, json!({ "tools": [tool("yes", "Says yes.")] }));
    for _ in 0..3 {
        refusal(&wire.client.receive(), OUT_OF_REACH, "cannot be reached");
    }
    wire.assert_quiet();
}

#[test]
fn a_call_that_its_laptop_no_longer_waits_for_spends_nothing() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    middle.answer_calls(|passing| {
        passing.forward_changed(|request| request["ask"]["authorize"]["patienceMs"] = 0.into())
    });
    laptop
        .wrap("any")
        .refused("yes", "{}", OUT_OF_REACH, "did not answer within 20s");
    assert_eq!(team.site.decisions("code"), ["gateway.CALL_CANCELLED"]);
}

#[test]
fn the_gate_turns_away_what_is_unauthenticated_malformed_too_large_or_an_operators_to_say() {
    let team = Team::of(Site::open());
    let laptop = team.laptop("ann");
    assert_eq!(team.client.send("POST", "{}").response().status(), 401);
    assert_eq!(team.ask(&laptop, "{")["failed"]["code"], INVALID);
    let huge = team
        .client
        .bearing(&laptop.read("token"))
        .announce(65 << 20);
    assert_eq!(huge.response().status(), 413);

    let noting = |kind: &str| {
        let notice = json!({ "kind": kind, "server": "any", "detail": "a\u{1b}[2J" });
        request_of(&laptop, json!({ "report": { "notice": notice } }))
    };
    assert_has(team.ask(&laptop, noting("pinsAccepted")), "no laptop gives");
    let masked = noting("masked");
    for _ in 0..2 {
        assert_eq!(team.ask(&laptop, &masked), json!({ "done": null }));
    }
    assert_eq!(team.site.notices("masked"), ["a\\u{1b}[2J"]);
}
