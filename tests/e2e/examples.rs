//! The ready-made facts, and the policies that come with them.

use crate::{assert_has, site::Site};

#[test]
fn each_ready_made_example_compiles_and_passes_its_own_tests() {
    for name in [
        "files",
        "git",
        "fetch",
        "memory",
        "github",
        "files-effects",
        "fetch-effects",
        "sqlite",
        "postgres",
    ] {
        let site = Site::with_keys();
        let folder = format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"));
        for file in ["facts.toml", "policy.cedar", "policy.tests.toml"] {
            site.write(
                &format!("zkmcp/{file}"),
                std::fs::read_to_string(format!("{folder}/{file}")).unwrap(),
            );
        }
        site.json("policy compile");
        site.write("project/README.md", "");
        assert_has(
            site.ok("policy test --workspace project"),
            " passed, 0 failed",
        );
    }
}
