//! Each setting and each code has a row in the manual. The names come from the parsers themselves,
//! whose error for an unknown name lists those that they know.

use std::fs;

use zkmcp_directory::config::Config;
use zkmcp_facts::Normalizer;
use zkmcp_receipt::Code;

use super::page;

/// Each table of `zkmcp.toml`, and the heading of its rows.
const SETTINGS: [(&str, &str); 11] = [
    ("", "The top of the file"),
    ("[servers.a]", "`[servers.NAME]`"),
    ("[agents.a]", "`[agents.NAME]`"),
    ("[hook]", "`[hook]`"),
    ("[approvals]", "`[approvals]`"),
    ("[approvals.webhook]", "`[approvals.webhook]`"),
    ("[serve]", "`[serve]`"),
    ("[auth]", "`[auth]`"),
    ("[prover]", "`[prover]`"),
    ("[ledger]", "`[ledger]`"),
    ("[[witnesses]]", "`[[witnesses]]`"),
];

/// The same for `facts.toml`.
const FACTS: [(&str, &str); 9] = [
    ("", "The top of `facts.toml`"),
    ("[servers.a]", "A server"),
    ("[servers.a.tools.b]", "A tool or a prompt"),
    ("[servers.a.tools.b.facts.c]", "A fact"),
    ("[[servers.a.tools.b.effects]]", "An effect"),
    ("[usage.a]", "A usage"),
    ("[host]", "`[host]`"),
    ("[fleet]", "`[fleet]`"),
    ("[fleet.servers.a]", "`[fleet.servers.NAME]`"),
];

fn expected_names(error: &str) -> Vec<String> {
    let (_, list) = error.split_once(", expected ").expect(error);
    let names = list.split('`').skip(1).step_by(2);
    let mut names: Vec<_> = names.map(String::from).collect();
    // The page says once that every file takes this.
    names.retain(|name| name != "version");
    names.sort();
    names
}

/// The name at the start of each row of the tables in `text`.
fn rows(text: &str) -> Vec<String> {
    let rows = text.lines().filter_map(|line| line.strip_prefix("| `"));
    let names = rows.map(|row| row.split('`').next().unwrap());
    let mut names: Vec<_> = names.map(String::from).collect();
    names.sort();
    names
}

fn rows_under(heading: &str) -> Vec<String> {
    let text = fs::read_to_string(page("settings.md")).unwrap();
    let (_, below) = text.split_once(&format!("# {heading}\n")).expect(heading);
    rows(below.split("\n##").next().unwrap())
}

#[test]
fn the_page_of_settings_has_exactly_the_keys_of_zkmcp_toml() {
    for (table, heading) in SETTINGS {
        let parsed = toml::from_str::<Config>(&format!("{table}\nunknown = 1"));
        let mut keys = expected_names(parsed.err().unwrap().message());
        // A key that is a table has a section in place of a row.
        let above = table.trim_matches(['[', ']']);
        keys.retain(|key| !has_a_section(format!("{above}.{key}").trim_start_matches('.')));

        let mut listed = rows_under(heading);
        if ["", "[servers.a]"].contains(&table) {
            listed.extend(rows_under("How a server is treated"));
            listed.sort();
        }
        assert_eq!(listed, keys, "under {heading}");
    }
}

fn has_a_section(key: &str) -> bool {
    SETTINGS
        .iter()
        .any(|(table, _)| table.trim_matches(['[', ']']).trim_end_matches(".a") == key)
}

#[test]
fn the_page_of_settings_has_exactly_the_keys_of_facts_toml() {
    for (table, heading) in FACTS {
        let parsed = Normalizer::from_toml(&format!("{table}\nunknown = 1"));
        let keys = expected_names(&parsed.err().unwrap().to_string());
        assert_eq!(rows_under(heading), keys, "under {heading}");
    }
}

#[test]
fn the_page_of_errors_has_exactly_the_codes_with_their_statuses_and_a_remedy_for_each() {
    let text = fs::read_to_string(page("errors.md")).unwrap();
    let unknown = serde_json::from_str::<Code>("\"unknown\"").unwrap_err();
    let names = expected_names(&unknown.to_string());
    assert_eq!(rows(&text), names);

    for name in names {
        let code: Code = serde_json::from_value(name.as_str().into()).unwrap();
        let start = format!("| `{name}` |");
        let row = text.lines().find(|line| line.starts_with(&start)).unwrap();
        let cells: Vec<_> = row.trim_matches('|').split('|').map(str::trim).collect();
        let [_, status, retry, _, remedy] = cells[..] else {
            panic!("{name} has {} cells", cells.len());
        };
        assert_eq!(status, code.status().to_string(), "{name}");
        assert_eq!(retry == "yes", code.is_retryable(), "{name}");
        assert!(!remedy.is_empty(), "{name}");
    }
}
