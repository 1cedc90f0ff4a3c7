//! Framing, MCP's messages, the scan, and canonical JSON.

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use serde_json::Value;
use zkmcp_facts::Json;
use zkmcp_scan::Scrubber;

use crate::wire::{
    events::Events,
    frame::{Draft, Frame},
    from_client::{self, FromClient, Rejected},
    from_server::{self, FromServer},
    headers,
};

#[track_caller]
fn assert_one_message(text: &str) {
    assert!(
        !text.contains(['\r', '\n']) && serde_json::from_str::<IgnoredAny>(text).is_ok(),
        "{text}"
    );
}

pub(crate) fn framing(bytes: &[u8]) {
    let texts = |frames: &[Frame]| {
        frames
            .iter()
            .map(|frame| frame.text.clone())
            .collect::<Vec<_>>()
    };
    for push in [Events::push_stream, Events::push_json] {
        let whole = push(&mut Events::new(), bytes);
        let mut events = Events::new();
        let in_pieces: Vec<_> = bytes
            .chunks(1 + bytes.len() % 7)
            .flat_map(|piece| push(&mut events, piece))
            .collect();
        assert_eq!(texts(&whole), texts(&in_pieces));
        whole.iter().for_each(read);
    }
    for mut draft in [Draft::new(256), Draft::new(4096), Draft::of_server()] {
        draft.push(bytes);
        if let Some(frame) = draft.take() {
            read(&frame);
            frame.unbatched().iter().for_each(read);
        }
    }
}

fn read(frame: &Frame) {
    match from_client::read(frame, false, &["acme/run".into()]) {
        Ok(FromClient::Request(mut asked)) => {
            asked.take_delegation_argument().ok();
            _ = (
                headers::routing(&asked.request, &[]),
                headers::trace(&asked.request),
            );
            let sent = asked.request.write(Some(&asked.id));
            assert_one_message(&sent);
            // What is proved is what any reader finds in what is forwarded.
            if let (Ok(call), Ok(sent)) = (
                from_client::call_in(&asked.request, "s"),
                serde_json::from_str::<Value>(&sent),
            ) {
                let params = &sent["params"];
                assert_eq!(params.get("name").unwrap_or(&params["uri"]), &call.name);
                assert!(
                    params["arguments"].is_null()
                        || params["arguments"]
                            == serde_json::from_str::<Value>(call.arguments.get()).unwrap()
                );
            }
        }
        Ok(FromClient::Notification(request)) => assert_one_message(&request.write(None)),
        Ok(FromClient::Response { response, .. }) => assert_one_message(&response.write("1")),
        Err(Rejected { id: Some(id), .. }) => assert_one_message(&id),
        Err(_) => {}
    }
    match from_server::read(frame, &[]) {
        Some(FromServer::Response {
            response: Ok(response),
            ..
        }) => {
            _ = response
                .result()
                .map(|result| headers::bindings(result.text()));
            if let Ok(ours) = response.stamped(&[("io.zkmcp/a", "1".into())]) {
                assert_one_message(&ours.write("1"));
            }
        }
        Some(FromServer::Request { id, request }) => assert_one_message(&request.write(Some(&id))),
        Some(FromServer::Refused {
            answer: Some(answer),
            ..
        }) => assert_one_message(&answer),
        _ => {}
    }
}

pub(crate) fn json(text: &str) {
    static SCRUBBER: LazyLock<Scrubber> =
        LazyLock::new(|| Scrubber::new(&[("key", "a secret")]).unwrap());
    let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    if let Ok(json) = Json::parse(text) {
        let canonical = json.canonical();
        assert!(is_json(text) && is_json(&canonical), "{canonical}");
        assert_eq!(Json::parse(&canonical).unwrap().canonical(), canonical);
    }
    if is_json(text) {
        _ = zkmcp_scan::scan_definition(text);
        let changed = [
            zkmcp_scan::scan(text, true)
                .ok()
                .and_then(|report| report.changed),
            SCRUBBER.scrub(text).ok().map(String::from),
        ];
        assert!(changed.iter().flatten().all(|changed| is_json(changed)));
    }
}
