mod attestable;
mod caseless;
mod claims;
mod differential;
mod effects;
mod folders;
mod goals;
mod learning;
mod reasons;
mod refusals;
mod sizes;
mod trees;
mod versions;

use serde_json::value::to_raw_value;
use zkmcp_facts::{Call, Context, Method, Normalizer};

use crate::*;

const FACTS: &str = r#"
groups = ["eng", "ops"]
approver_groups = ["finance"]
time_zone = "UTC"
[servers.my-files.tools.write]
classes = ["write"]
facts.path = { type = "path", from = ["/path"], depth = [3, 2] }
facts.size = { type = "integer", from = ["/size"] }
facts.force = { type = "boolean", from = ["/force"], default = false }
facts.tag = { type = "string", from = ["/tag"], optional = true }
[servers.my-files.tools.read]
classes = ["read"]
facts.path = { type = "path", from = ["/path"], depth = [3, 2] }
facts.lines = { type = "integer", from = ["/lines"], optional = true }
[servers.firm.tools.pay]
classes = ["write"]
facts.to = { type = "email", from = ["/to"], depth = [1, 3] }
facts.count = { type = "count", of = "to" }
facts.price = { type = "decimal", from = ["/price"] }
facts.tag = { type = "string", from = ["/tag"], optional = true }
[servers.firm.tools."*"]
[servers.firm.prompts.greet]
[usage.paid]
tools = ["firm/pay"]
window = "24h"
"#;

fn normalizer() -> Normalizer {
    Normalizer::from_toml(FACTS).unwrap()
}

fn call(server: &str, name: &str, arguments: &serde_json::Value) -> Call {
    Call {
        server: server.into(),
        method: Method::CallTool,
        name: name.into(),
        arguments: to_raw_value(arguments).unwrap(),
    }
}

fn context(normalizer: &Normalizer, agent: &str) -> Context {
    Context::new(
        agent,
        Default::default(),
        normalizer.time(Default::default()),
    )
}

fn on_a_deep_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

/// Whether the rules allow each check of the call, which must be what Cedar and the floor form say.
fn agreed(
    policy: &Policy,
    floor: &zkmcp_facts::Floor,
    compiled: &Compiled,
    call: &Call,
    context: &Context,
) -> Vec<bool> {
    let checks = compiled
        .normalizer
        .read(call)
        .unwrap()
        .unwrap()
        .checks(context)
        .unwrap();
    let verdict = |facts| {
        let cedar = policy.decide(facts).unwrap().allowed;
        assert_eq!(
            compiled.rules.allows(&facts.atoms().unwrap()),
            cedar,
            "rules, on {call:?} {context:?}"
        );
        assert_eq!(
            floor.check(facts).is_ok(),
            cedar,
            "floor, on {call:?} {context:?}"
        );
        cedar
    };
    checks.iter().map(verdict).collect()
}
