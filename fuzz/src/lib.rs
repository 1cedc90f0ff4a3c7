//! What the fuzzer runs. No input may panic, and what is taken must mean one thing.

mod evidence;
mod keys;
mod messages;
mod rules;

/// It is private to the gateway, and needs only this of it.
#[expect(dead_code, unused_imports, reason = "only its readers are fuzzed")]
#[path = "../../gateway/src/wire/mod.rs"]
mod wire;

pub fn run(target: &str, bytes: &[u8]) {
    match (target, str::from_utf8(bytes)) {
        ("framing", _) => messages::framing(bytes),
        ("exports", _) => evidence::exports(bytes),
        ("keys", _) => keys::keys(bytes),
        ("large-keys", _) => keys::large_keys(bytes),
        (_, Err(_)) => {}
        ("json", Ok(text)) => messages::json(text),
        ("facts", Ok(text)) => rules::facts(text),
        ("policy", Ok(text)) => rules::policy(text),
        ("cards", Ok(text)) => evidence::cards(text),
        ("receipts", Ok(text)) => evidence::receipts(text),
        (other, _) => panic!("there is no target `{other}`"),
    }
}

#[macro_export]
macro_rules! released {
    ($name:literal) => {
        include_str!(concat!("../../tests/released/0.1.0/", $name))
    };
}
