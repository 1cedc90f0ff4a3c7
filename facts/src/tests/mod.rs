//! Calls in, facts out.

mod approvals;
mod disks;
mod effects;
mod readings;
mod types;

use std::{collections::BTreeSet, fs};

use serde_json::{json, value::to_raw_value};

use crate::*;

fn call(name: &str, arguments: &serde_json::Value) -> Call {
    Call {
        server: "s".into(),
        method: Method::CallTool,
        name: name.into(),
        arguments: to_raw_value(arguments).unwrap(),
    }
}

fn tool(body: &str) -> Normalizer {
    Normalizer::from_toml(&format!("[servers.s.tools.t]\n{body}"))
        .unwrap()
        .for_card(Disclosed::new())
        .unwrap()
}

fn context(normalizer: &Normalizer) -> Context {
    Context::new(
        "agent",
        BTreeSet::new(),
        normalizer.time(jiff::Timestamp::UNIX_EPOCH),
    )
}

/// Each check's values, with `;` between checks, or the refusal.
fn checks(body: &str, arguments: serde_json::Value) -> Result<String, String> {
    let normalizer = tool(body);
    let context = context(&normalizer);
    let reading = normalizer
        .read(&call("t", &arguments))
        .map_err(|error| error.to_string())?
        .unwrap();
    let checks = reading
        .checks(&context)
        .map_err(|error| error.to_string())?;
    let line = |facts: &Facts| {
        facts
            .input
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    Ok(checks
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("; ")
        .replace('"', ""))
}

fn table(options: &str, taken: &[(&str, &str)], refused: &[&str]) {
    let normalizer = tool(&format!("facts.x = {{ from = ['/x'], {options} }}"));
    let fact = &normalizer.actions()[0].facts["x"];
    let json = |text: &str| {
        if fact.is_text() {
            Json::String(text.into())
        } else {
            Json::parse(text).unwrap()
        }
    };
    for (sent, expected) in taken {
        let values: Vec<_> = fact
            .values(&json(sent))
            .unwrap()
            .iter()
            .map(|value| value.to_string().replace('"', ""))
            .collect();
        assert_eq!(values.join(" "), *expected, "{sent}");
    }
    for sent in refused {
        assert!(fact.values(&json(sent)).is_err(), "{sent} was taken");
    }
}

#[test]
fn several_values_fan_out_and_counts_see_every_occurrence() {
    let body = "facts.to = { type = 'email', from = ['/to', '/cc'] }\nfacts.n = { type = 'count', of = 'to' }\n\
                facts.tag = { type = 'string', from = ['/tags'], optional = true }\nfacts.tags = { type = 'count', from = ['/tags'] }";
    assert_eq!(
        checks(
            body,
            json!({"to": "b@x.y, a@x.y", "cc": ["A@x.y"], "tags": ["p", "q"]})
        )
        .unwrap(),
        "n=3 tag=p tags=2 to=a@x.y; n=3 tag=p tags=2 to=b@x.y; n=3 tag=q tags=2 to=a@x.y; n=3 tag=q tags=2 to=b@x.y"
    );
    assert_eq!(
        checks(body, json!({"to": "a@x.y", "cc": null, "tags": []})).unwrap(),
        "n=1 tags=0 to=a@x.y"
    );
    assert!(
        checks(body, json!({"to": []}))
            .unwrap_err()
            .contains("`to`: it is required")
    );
    let many = |count| {
        (0..count)
            .map(|at| format!("a{at}@x.y"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        checks(body, json!({"to": many(16), "tags": many(16)}))
            .unwrap()
            .split(';')
            .count(),
        256
    );
    assert!(
        checks(body, json!({"to": many(16), "tags": many(17)}))
            .unwrap_err()
            .contains("256 checks")
    );
}

#[test]
fn an_element_that_lacks_the_rest_of_a_pointer_is_an_absence() {
    let arguments = json!({"items": [{"mode": "r"}, {"other": 1}]});
    let with = |option: &str| {
        checks(
            &format!("facts.m = {{ type = 'string', from = ['/items/mode']{option} }}"),
            arguments.clone(),
        )
    };
    assert!(
        with("")
            .unwrap_err()
            .contains("`items/mode`: it is required")
    );
    assert_eq!(with(", default = 'w'").unwrap(), "m=r; m=w");
    assert_eq!(with(", optional = true").unwrap(), "; m=r");
    let body = "facts.m = { type = 'string', from = ['/items/mode'], optional = true }";
    assert_eq!(
        checks(body, json!({"items": [{"mode": "r"}, {"mode": []}]})).unwrap(),
        "; m=r"
    );
    assert!(
        checks(body, json!({"items": "[{\"mode\":\"w\"}]"}))
            .unwrap_err()
            .contains("expected an object")
    );
}

#[test]
fn an_undeclared_or_look_alike_key_is_refused() {
    let with = |free: &str, arguments| {
        checks(
            &format!("facts.k = {{ type = 'string', from = ['/m/kind'] }}\nfree = [{free}]"),
            arguments,
        )
    };
    assert!(
        with("", json!({"m": {"kind": "a"}, "bcc": 1}))
            .unwrap_err()
            .contains("`bcc`")
    );
    assert_eq!(
        with("'bcc'", json!({"m": {"kind": "a", "x": 1}, "bcc": 1})).unwrap(),
        "k=a"
    );
    assert!(
        with("'/m/y'", json!({"m": {"kind": "a", "x": 1}}))
            .unwrap_err()
            .contains("`m/x`")
    );
    assert_eq!(
        with("'*'", json!({"m": {"kind": "a"}, "bcc": 1})).unwrap(),
        "k=a"
    );
    for twin in ["Kind", "\u{212a}ind", "k\u{131}nd"] {
        assert!(
            with("'*'", json!({"m": [{"kind": "a", twin: "b"}]}))
                .unwrap_err()
                .contains("only by case")
        );
    }
    assert_eq!(checks("", json!({"anything": 1})).unwrap(), "");
}

#[test]
fn the_star_table_takes_only_what_is_not_declared() {
    assert!(tool("").read(&call("other", &json!({}))).unwrap().is_none());
    let normalizer = tool("[servers.s.tools.'*']");
    assert_eq!(
        normalizer
            .read(&call("other", &json!({})))
            .unwrap()
            .unwrap()
            .action()
            .key(),
        "s/*"
    );
    assert!(normalizer.read(&call("T", &json!({}))).is_err());
}

#[test]
fn mistakes_in_facts_toml_are_located() {
    let four_paths = ["a", "b", "c", "d"]
        .map(|name| format!("facts.{name} = {{ type = 'path', from = ['/{name}'] }}"))
        .join("\n");
    for (body, place, cause) in [
        (
            "facts.x = { type = 'path', form = ['/x'] }",
            "form",
            "unknown field",
        ),
        (
            "facts.x = { type = 'path', from = ['x'] }",
            "from",
            "must start with `/`",
        ),
        (
            "facts.x = { type = 'integer', from = ['/x'], base = '/' }",
            "base",
            "only a `path`",
        ),
        (
            "facts.x = { type = 'integer', from = ['/x'], min = 1, default = 0 }",
            "default",
            "at least 1",
        ),
        (
            "facts.x = { type = 'matches', from = ['/x'], pattern = 'a)|(b' }",
            "pattern",
            "regex",
        ),
        (
            "facts.x = { type = 'count', of = 'y' }",
            "of",
            "must name a fact",
        ),
        (
            "facts.x = { type = 'integer', from = ['/x'] }\n[usage.u]\ntools = ['s/t']\nwindow = '1h'\nsum = 'x'",
            "sum",
            "min = 0",
        ),
        (&four_paths, "t", "a check holds 47"),
    ] {
        let source = format!("[servers.s.tools.t]\n{body}");
        let error = Normalizer::from_toml(&source).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(&source[error.span.unwrap()], place);
    }
}

#[test]
fn the_clock_is_read_in_the_declared_zone() {
    let time = Normalizer::from_toml("time_zone = 'Asia/Tokyo'")
        .unwrap()
        .time("2026-12-27T16:00:00Z".parse().unwrap());
    assert_eq!((time.hour, time.weekday), (1, 1));
    assert!(Normalizer::from_toml("time_zone = 'Mars/Base'").is_err());
}

#[cfg(unix)]
#[test]
fn links_and_folders_add_what_they_lead_to() {
    use std::os::unix::fs::symlink;
    let temporary = tempfile::tempdir().unwrap();
    let root = temporary.path().canonicalize().unwrap();
    fs::create_dir_all(root.join("src/inner")).unwrap();
    fs::create_dir_all(root.join("home/zkmcp")).unwrap();
    fs::write(root.join("src/inner/.env"), "").unwrap();
    for (link, target) in [
        ("out", "../elsewhere"),
        ("U\u{308}", "/etc"),
        ("loop", "loop"),
        ("keys", "../home/zkmcp"),
    ] {
        symlink(target, root.join("src").join(link)).unwrap();
    }
    let disk = Disk::new(true, &[&root.join("home/zkmcp")]).unwrap();
    let resolve = |subtree: bool, path: &str| {
        let normalizer = tool(&format!(
            "facts.p = {{ type = 'path', from = ['/p'], subtree = {subtree} }}"
        ));
        let reading = normalizer
            .read(&call("t", &json!({"p": root.join(path)})))
            .unwrap()
            .unwrap();
        let found = disk.resolve(&reading).map_err(|error| error.to_string())?;
        Ok::<_, String>(
            found
                .resolved
                .into_values()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ")
                .replace(root.to_str().unwrap(), ""),
        )
    };
    assert_eq!(resolve(false, "src/new/file").unwrap(), "");
    assert_eq!(resolve(false, "src/out/a/b").unwrap(), "/elsewhere/a/b");
    assert!(resolve(false, "src/Ü/new").unwrap().ends_with("/etc/new"));
    assert_eq!(resolve(true, "src/inner").unwrap(), "/src/inner/.env");
    assert!(resolve(false, "src/loop").unwrap_err().contains("loop"));
    for (subtree, path) in [
        (false, "home/zkmcp"),
        (false, "home/ZKMCP/card.json"),
        (false, "src/keys/a"),
        (true, "home"),
    ] {
        assert!(
            resolve(subtree, path)
                .unwrap_err()
                .contains("own directory"),
            "{path}"
        );
    }
    assert_eq!(resolve(false, "home").unwrap(), "");
}

#[test]
fn completions_are_offered_unless_the_stored_normalizer_turns_them_off() {
    let source = "[servers.quiet]\ncompletions = false\n[servers.plain]";
    let stored = Normalizer::from_toml(source).unwrap().to_json().unwrap();
    let normalizer = Normalizer::from_json(&stored).unwrap();
    assert!(!normalizer.offers_completions("quiet"));
    assert!(normalizer.offers_completions("plain"));
}
