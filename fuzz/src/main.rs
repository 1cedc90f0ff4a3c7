//! libFuzzer, on the parser that `ZKMCP_FUZZ` names.

#![no_main]

use std::sync::LazyLock;

use zkmcp_fuzz::{FuzzTarget, TARGETS};

static TARGET: LazyLock<&FuzzTarget> = LazyLock::new(|| {
    let name = std::env::var("ZKMCP_FUZZ").expect("ZKMCP_FUZZ names the target");
    let target = TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("there is no target `{name}`"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| (TARGET.run)(bytes));
