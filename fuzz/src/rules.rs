//! `facts.toml`, the normalizers, and the policy compiler.

use std::sync::LazyLock;

use serde_json::{json, value::RawValue};
use zkmcp_facts::{Call, Context, Method, Normalizer};
use zkmcp_policy::{Policy, Purpose, STACK_BYTES};

fn call(server: &str, name: &str, arguments: String) -> Option<Call> {
    Some(Call {
        server: server.into(),
        method: Method::CallTool,
        name: name.into(),
        arguments: RawValue::from_string(arguments).ok()?,
    })
}

fn context(normalizer: &Normalizer) -> Context {
    let usage = normalizer
        .usages()
        .iter()
        .map(|usage| (usage.name.clone(), 10_000))
        .collect();
    Context {
        usage,
        ..Context::new(
            "assistant",
            Default::default(),
            normalizer.time(Default::default()),
        )
    }
}

/// The first line is the arguments of a call to `s/t`, and the rest is `facts.toml`.
pub(crate) fn facts(text: &str) {
    let (arguments, source) = text.split_once('\n').unwrap_or_default();
    let Ok(normalizer) = Normalizer::from_toml(source) else {
        return;
    };
    let Ok(normalizer) = normalizer.for_card(Default::default()) else {
        return;
    };
    let Ok(stored) = normalizer.to_json() else {
        return;
    };
    let again = Normalizer::from_json(&stored).unwrap();
    let Some(call) = call("s", "t", arguments.into()) else {
        return;
    };
    let atoms = |normalizer: &Normalizer| {
        let reading = normalizer.read(&call).ok()??;
        let context = context(normalizer);
        Some(
            reading
                .checks(&context)
                .ok()?
                .iter()
                .map(|facts| facts.atoms().ok())
                .collect::<Vec<_>>(),
        )
    };
    // An auditor has only the stored form, and must find the same facts.
    assert!(atoms(&normalizer) == atoms(&again));
}

static FACTS: LazyLock<[Normalizer; 3]> = LazyLock::new(|| {
    let all = [
        include_str!("../../examples/firm/facts.toml"),
        include_str!("../../examples/files/facts.toml"),
        include_str!("../../examples/reading/facts.toml"),
    ];
    all.map(|source| Normalizer::from_toml(source).unwrap())
});

/// Whatever compiles must decide as Cedar does.
pub(crate) fn policy(text: &str) {
    let calls = [
        (
            "firm",
            "payments.transfer",
            json!({ "payee": "Ann", "amount": 4000 }),
        ),
        (
            "firm",
            "email.send",
            json!({ "to": "a@firm.example, b@other.example" }),
        ),
        ("firm", "documents.read", json!({ "matterId": "matter-17" })),
        (
            "files",
            "write_file",
            json!({ "path": "/repo/src/a.rs", "content": "" }),
        ),
        ("files", "read_text_file", json!({ "path": "/repo/.env" })),
        ("web", "fetch", json!({ "url": "https://docs.rs/a" })),
    ];
    let check = |normalizer: &Normalizer| {
        let policy = Policy::parse(text, normalizer, Purpose::Private).ok()?;
        let compiled = policy.compile().ok()?;
        let floor = policy.to_floor();
        let context = context(normalizer);
        for (server, name, arguments) in &calls {
            let call = call(server, name, arguments.to_string())?;
            let Ok(Some(reading)) = compiled.normalizer.read(&call) else {
                continue;
            };
            for facts in reading.checks(&context).ok()? {
                let cedar = policy.decide(&facts).unwrap().allowed;
                assert_eq!(
                    (
                        compiled.rules.allows(&facts.atoms().ok()?),
                        floor.check(&facts).is_ok()
                    ),
                    (cedar, cedar),
                    "{call:?}"
                );
            }
        }
        Some(())
    };
    let [firm, files, reading] = &*FACTS;
    let fitting = if text.contains("files::") {
        files
    } else if text.contains("web::") {
        reading
    } else if text.contains("path") {
        files
    } else {
        firm
    };
    std::thread::scope(|scope| {
        _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || check(fitting))
            .unwrap()
    });
}
