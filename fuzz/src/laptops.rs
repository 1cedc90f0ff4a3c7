//! What a gate takes from a laptop: a request, and the view of a disk in it.

use std::collections::BTreeSet;

use serde_json::value::RawValue;
use zkmcp_facts::{Call, Context, Method, Normalizer, OnDisk, Opinion, Pool};

pub(crate) fn laptops(bytes: &[u8]) {
    _ = zkmcp_gate::is_gate_request(bytes);
    if let Ok(view) = serde_json::from_slice(bytes) {
        checks_cover(view);
    }
}

/// The laptop takes whatever checks an honest gate chooses for its view.
fn checks_cover(view: OnDisk) {
    let normalizer = Normalizer::from_toml("[host]").unwrap();
    let arguments = r#"{"command": "grep -r x src/*", "directory": "/work"}"#;
    let call = Call {
        server: "host".into(),
        method: Method::CallTool,
        name: "shell".into(),
        arguments: RawValue::from_string(arguments.into()).unwrap(),
    };
    let reading = normalizer.read(&call).unwrap().unwrap();
    let Ok(told) = view.clone().as_told(&reading) else {
        return;
    };
    let mut context = Context::new("ann", BTreeSet::new(), normalizer.time(Default::default()));
    let mut opinion = Opinion {
        floor: None,
        pool: &Pool::new(0, []),
        allows: &mut |checks| vec![true; checks.len()],
    };
    told.add_to(&mut context, &reading, &mut opinion);
    assert!(view.is_in(&context, &reading, None));
    _ = reading.checks(&context);
}
