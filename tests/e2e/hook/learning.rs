//! From recorded work to a strict policy. How far a draft goes is tested in `policy/`.

use serde_json::json;

use crate::{assert_has, site::Site};

#[test]
fn a_policy_that_is_learned_in_warn_mode_allows_like_work_in_strict_mode_and_no_more() {
    let site = Site::hosted("", "");
    site.configure("mode = \"warn\"");
    site.fails("policy learn", 1, "no recorded call");
    for file in 0..12 {
        site.write(&format!("work/docs/{file}.md"), "text");
    }
    let write = |file: &str| {
        let path = site.path("work").join(file);
        site.before("Write", json!({ "file_path": path, "content": "" }))
    };
    let work = [
        write("src/a.rs"),
        write("src/b.rs"),
        site.bash("grep -r text docs"),
        site.bash("cat .env"),
    ];
    for event in &work {
        assert_eq!(site.claude(event).code, 0);
    }

    let draft = site.ok("policy learn");
    assert_has(&draft, "looks like a credential (1 call)");
    site.compile(&draft);
    assert!(!site.ok("policy learn --missing").contains("permit"));
    site.configure("mode = \"strict\"");
    site.claude(write("src/c.rs")).is_silent();
    site.claude(site.bash("grep more docs/1.md")).is_silent();
    for event in [write("README.md"), write("src/.env"), site.bash("cat .env")] {
        site.claude(event).refuses("does not allow");
    }
}
