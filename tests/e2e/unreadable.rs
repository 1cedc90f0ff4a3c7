//! A list, a task or a subscription that cannot be read is refused, and is never taken for an empty one.

use serde_json::json;

use crate::{
    INVALID, RECEIPT, UNANSWERED, front::before_remote, site::Site, stage::tool, web::discovered,
    wire::refusal,
};

#[test]
fn a_list_of_tools_that_cannot_be_read_is_withheld_and_none_of_it_can_be_called() {
    let site = Site::open();
    site.configure("pins = \"hide\"");
    let wire = site.wrap("any");
    let unreadable = json!({ "tools": { "yes": tool("yes", "UNSCREENED") } });

    wire.client.request(1, "tools/list", json!({}));
    wire.server
        .answer(&wire.server.receive(), unreadable.clone());
    let response = wire.client.receive();
    refusal(&response, "server.RESULT_WITHHELD", "not a list");
    assert!(!response.to_string().contains("UNSCREENED"), "{response}");

    wire.call("yes", "{}");
    let asked = wire.server.receive();
    assert_eq!(asked["method"], "tools/list");
    wire.server.answer(&asked, unreadable);
    wire.assert_refusal("server.TOOL_NOT_LISTED", "does not list");
}

#[test]
fn a_task_or_a_list_of_tasks_that_cannot_be_read_does_not_reach_the_client() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.call("yes", "{}");
    let started = json!({ "task": { "taskId": "t1", "status": "working" } });
    wire.server.answer(&wire.server.receive(), started);
    assert_eq!(wire.client.receive()["result"]["task"]["taskId"], "t1");

    let forged = json!({ "taskId": "t1", "result": [{ "_meta": { RECEIPT: "FOREIGN" } }] });
    let of_another_agent = json!({ "tasks": { "taskId": "FOREIGN" } });
    for (method, params, result, saying) in [
        (
            "tasks/get",
            json!({ "taskId": "t1" }),
            forged,
            "cannot be read",
        ),
        ("tasks/list", json!({}), of_another_agent, "must be a list"),
    ] {
        wire.client.request(1, method, params);
        wire.server.answer(&wire.server.receive(), result);
        let response = wire.client.receive();
        refusal(&response, UNANSWERED, saying);
        assert!(!response.to_string().contains("FOREIGN"), "{response}");
    }
}

#[test]
fn a_subscription_whose_tasks_cannot_be_read_does_not_reach_the_server() {
    let (_site, ann, remote, _gateway) = before_remote("");
    let greeting = ann.ask("server/discover", json!({}));
    remote.answer("server/discover", discovered());
    remote.answer("server/discover", discovered());
    assert!(greeting.json()["result"].is_object());

    for (wanted, saying) in [
        (json!({ "taskIds": "t1" }), "`taskIds` must be a list"),
        (json!([{ "taskIds": ["t1"] }]), "must be an object"),
    ] {
        let sent = ann.ask("subscriptions/listen", json!({ "notifications": wanted }));
        refusal(&sent.json(), INVALID, saying);
    }
    remote.assert_quiet();
}
