//! Each way in which a server may read an argument is judged, or the call is refused.

use std::collections::BTreeSet;

use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde_json::{Value as Sent, json};

use super::{call, checks, context, table, tool};
use crate::Normalizer;

const FILES: &str = "facts.f = { type = 'string', from = ['/files'] }";

fn first_version(body: &str) -> Normalizer {
    Normalizer::from_toml(&format!("[servers.s.tools.t]\n{body}")).unwrap()
}

#[test]
fn a_string_of_json_is_judged_as_a_text_and_as_what_it_holds() {
    assert_eq!(
        checks(FILES, json!({"files": "\n [\"\\u002eenv\"]"})).unwrap(),
        "f=\\n [\\u002eenv]; f=.env"
    );
    let count = "facts.n = { type = 'count', from = ['/a', '/b'] }";
    assert_eq!(checks(count, json!({"a": "[1,2,3]"})).unwrap(), "n=1; n=3");
    assert_eq!(
        checks(count, json!({"a": "[1,2,3]", "b": "[]"})).unwrap(),
        "n=1; n=2; n=3; n=4"
    );
    let branch = "facts.b = { type = 'string', from = ['/b'], default = 'main' }";
    assert_eq!(
        checks(branch, json!({"b": "null"})).unwrap(),
        "b=main; b=null"
    );
}

#[test]
fn a_string_of_json_that_cannot_be_judged_is_refused_by_name() {
    let deep = format!("{}\".env\"{}", "[".repeat(1001), "]".repeat(1001));
    for packed in [
        "[\".env\", NaN]",
        "[\".env\", -Infinity]",
        "[\".env\", 1e9999999999]",
        "[\".env\", \"\\ud800\"]",
        "{\".env\": 1, \".env\": 2}",
        "{\"a\": \".env\"}",
        "[1]",
        "[\"[\\\".env\\\"]\"]",
        "null",
        &deep,
    ] {
        let refusal = checks(FILES, json!({"files": packed})).unwrap_err();
        assert!(
            refusal.starts_with("argument `files`: it is a string of JSON"),
            "{packed}: {refusal}"
        );
    }
    let closed = format!("{FILES}\nfree = ['/options/quiet']");
    let refusal = checks(
        &closed,
        json!({"files": "a", "options": "{\"force\": true}"}),
    )
    .unwrap_err();
    assert!(refusal.contains("`options/force`"), "{refusal}");
}

#[test]
fn a_text_that_only_looks_like_json_keeps_working() {
    for text in [
        "[WIP] fix",
        "{a}",
        "[1, 2",
        "['a']",
        "true",
        "12",
        "NaN",
        "nullable",
    ] {
        assert_eq!(
            checks(FILES, json!({"files": text})).unwrap(),
            format!("f={text}")
        );
    }
    let body = "facts.key = { type = 'matches', from = ['/content'], pattern = '.*AKIA.*' }\nfree = ['message']";
    for content in ["{\"a\": [1, null]}", "[]", "null"] {
        assert_eq!(
            checks(body, json!({"content": content, "message": "[NaN]"})).unwrap(),
            "key=false"
        );
    }
    assert_eq!(
        checks(body, json!({"content": "{\"a\": \"\\u0041KIA\"}"})).unwrap(),
        "key=false; key=true"
    );
}

#[test]
fn a_fact_that_knows_its_shape_has_one_reading() {
    let with = |options: &str, sent| {
        checks(
            &format!("facts.f = {{ from = ['/f'], {options} }}"),
            json!({"f": sent}),
        )
    };
    assert_eq!(
        with("type = 'path', list = true", json!("[\"/a\", \"/b\"]")).unwrap(),
        "f=/a; f=/b"
    );
    assert_eq!(
        with("type = 'string', list = false", json!("{\"a\": NaN}")).unwrap(),
        "f={a: NaN}"
    );
    assert_eq!(
        with(
            "type = 'string', list = false, optional = true",
            json!("null")
        )
        .unwrap(),
        "; f=null"
    );
    assert!(
        with("type = 'string', list = false", json!(["a"]))
            .unwrap_err()
            .contains("one value")
    );
}

#[test]
fn what_an_sdk_makes_of_a_value_is_judged_too() {
    let dry = "facts.dry = { type = 'boolean', from = ['/dry_run'], default = true }\nfree = ['*']";
    assert_eq!(checks(dry, json!({})).unwrap(), "dry=true");
    assert_eq!(
        checks(dry, json!({"dry_run": null})).unwrap(),
        "dry=false; dry=true"
    );
    assert_eq!(
        checks(dry, json!({"dry_run": [false]})).unwrap(),
        "dry=false; dry=true"
    );
    assert!(
        checks(dry, json!({"dry_run": "false"}))
            .unwrap_err()
            .contains("`dry_run`")
    );
    assert!(
        checks(dry, json!({"dryRun": false}))
            .unwrap_err()
            .contains("`dryRun`")
    );
    let id = "facts.id = { type = 'integer', from = ['/id'] }";
    assert_eq!(
        checks(id, json!({"id": 9_007_199_254_740_993_i64})).unwrap(),
        "id=9007199254740992; id=9007199254740993"
    );
}

#[test]
fn the_first_version_reads_as_it_did_and_runs_nothing_that_it_would_misread() {
    let stored = first_version(FILES).to_json().unwrap();
    assert!(
        stored.ends_with("\"version\":1}")
            && tool(FILES).to_json().unwrap().ends_with("\"version\":2}")
    );
    let normalizer = Normalizer::from_json(&stored).unwrap();
    let packed = call("t", &json!({"files": "[\".env\"]"}));
    assert_eq!(
        judged(&normalizer, &json!({"files": "[\".env\"]"}))
            .unwrap()
            .len(),
        1
    );
    let refusal = normalizer.read_to_run(&packed).err().unwrap().to_string();
    assert!(
        refusal.contains("`files`") && refusal.contains("zkmcp policy compile"),
        "{refusal}"
    );
    assert!(
        normalizer
            .read_to_run(&call("t", &json!({"files": ["[a] b", "c"]})))
            .is_ok()
    );
    let later = Normalizer::from_json(&stored.replace("\"version\":1", "\"version\":3"));
    assert!(
        later
            .err()
            .unwrap()
            .to_string()
            .contains("format 3 is not known")
    );
}

/// The checks of a call, unless it is refused.
fn judged(normalizer: &Normalizer, arguments: &Sent) -> Option<BTreeSet<String>> {
    let context = context(normalizer);
    let checks = normalizer
        .read(&call("t", arguments))
        .ok()??
        .checks(&context)
        .ok()?;
    Some(
        checks
            .iter()
            .map(|check| format!("{:?}", check.input))
            .collect(),
    )
}

fn any_value(depth: u32, rng: &mut StdRng) -> Sent {
    match rng.gen_range(0..if depth == 0 { 5 } else { 9 }) {
        0 => Sent::Null,
        1..5 => json!(["a", "b", ".env", "[a"].choose(rng)),
        5 => json!({ "k": any_value(depth - 1, rng) }),
        _ => (0..rng.gen_range(0..4))
            .map(|_| any_value(depth - 1, rng))
            .collect(),
    }
}

/// A server unpacks whichever of the strings its parameters' types lead it to, and then runs that
/// call. What the first version makes of that call is what the server acts on.
#[test]
fn whichever_strings_a_server_unpacks_its_call_is_among_the_checks() {
    let mut rng = StdRng::seed_from_u64(1);
    let mut unpacked_and_judged = 0;
    for _ in 0..4000 {
        let from = ["['/a']", "['/a', '/b']", "['/a/k', '/b']"]
            .choose(&mut rng)
            .unwrap();
        let absence = ["", ", optional = true", ", default = 'd'"]
            .choose(&mut rng)
            .unwrap();
        let count = ["of = 'f'", "from = ['/a', '/b']"]
            .choose(&mut rng)
            .unwrap();
        let body = format!(
            "facts.f = {{ type = 'string', from = {from}{absence} }}\nfacts.n = {{ type = 'count', {count} }}\nfree = ['b']"
        );
        let old = first_version(&body);
        let mut sent = json!({});
        let mut run = json!({});
        for key in ["a", "b"] {
            let value = any_value(2, &mut rng);
            let is_packed = !value.is_string() && rng.gen_bool(0.7);
            sent[key] = if is_packed {
                format!(" {value:#}\n").into()
            } else {
                value.clone()
            };
            run[key] = if rng.gen_bool(0.7) {
                value
            } else {
                sent[key].clone()
            };
        }
        if let Some(checks) = judged(&tool(&body), &sent) {
            let acted_on = judged(&old, &run);
            assert!(
                acted_on.is_some_and(|acted_on| acted_on.is_subset(&checks)),
                "{body}\n{sent}\n{run}"
            );
            unpacked_and_judged += usize::from(sent != run);
        }
        if old.read_to_run(&call("t", &sent)).is_ok() {
            assert!(
                judged(&old, &run)
                    .unwrap()
                    .is_subset(&judged(&old, &sent).unwrap()),
                "{body}\n{sent}\n{run}"
            );
        }
    }
    assert!(unpacked_and_judged > 500, "{unpacked_and_judged}");
}

#[test]
fn names_in_a_repository_are_read_as_git_and_github_read_them() {
    let files = [
        ("/.github/x", ".github/x"),
        ("//./.github//x/", ".github/x"),
        ("src/../.github/x", ".github/x"),
        ("%2egithub%2Fx", "%2egithub%2Fx .github/x"),
        ("Makefile?a#b", "Makefile?a#b Makefile"),
        ("a+b=c&d", "a+b=c&d"),
        ("", "/"),
    ];
    table(
        "type = 'file'",
        &files,
        &["../x", "a/%2e%2e/%2e%2e/x", "a\0"],
    );
    let references = [
        ("agent/x", "agent/x"),
        ("refs/heads/main", "refs/heads/main main"),
        ("tags/v1^{}", "tags/v1^{} v1"),
        ("main@{0}", "main@{0} main"),
        ("", ""),
    ];
    table("type = 'ref'", &references, &[]);
    table(
        "type = 'slug', fold_case = true",
        &[("My.Repo-1", "my.repo-1"), ("", "")],
        &["a/", "a/b", "..", "%61", "a b"],
    );
    table(
        "type = 'path', refuse = '.*\\$.*'",
        &[("/a", "/a")],
        &["/a/$HOME"],
    );
}
