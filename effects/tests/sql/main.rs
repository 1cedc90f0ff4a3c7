//! The reader of SQL: rule by rule, and against real databases.

#![expect(
    clippy::unwrap_used,
    clippy::panic,
    reason = "the fixtures fail a test by panicking, as the tests do"
)]

mod cases;
mod grammar;
mod limits;
mod postgres;
mod rules;
mod sqlite;
mod words;

use zkmcp_effects::{
    Effect, TooLarge,
    sql::{Database, Dialect},
};

/// Each effect as `verb table`, `verb` or `unknown`, in order and once.
fn read_in(database: &Database, text: &str) -> Result<Vec<String>, TooLarge> {
    let describe = |effect| match effect {
        Effect::Sql { verb, table } if table.is_empty() => verb,
        Effect::Sql { verb, table } => format!("{verb} {table}"),
        Effect::Unknown { .. } => "unknown".to_owned(),
        other => panic!("{other:?} is no effect of SQL"),
    };
    let mut effects: Vec<_> = database.read(text)?.into_iter().map(describe).collect();
    effects.dedup();
    Ok(effects)
}

fn read(dialect: Dialect, text: &str) -> Result<Vec<String>, TooLarge> {
    let schema = None;
    read_in(&Database { dialect, schema }, text)
}

/// Each line of `table` is a text, ` => `, and its effects. `␊`, `␍` and `␀` stand for themselves.
#[track_caller]
fn check(dialect: Dialect, table: &str) {
    let mut wrong = Vec::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (text, expected) = line.rsplit_once(" => ").unwrap();
        let text = text
            .replace('␊', "\n")
            .replace('␍', "\r")
            .replace('␀', "\0");
        let found = read(dialect, &text).unwrap().join(", ");
        if found != expected {
            wrong.push(format!("{line}\n    but found {found}"));
        }
    }
    assert!(wrong.is_empty(), "{dialect:?}:\n{}", wrong.join("\n"));
}
