//! The texts that are held against a database, and the count of what became of them.

use std::env;

use sqlparser::keywords::ALL_KEYWORDS;
use zkmcp_effects::sql::Dialect;

use crate::{grammar::Grammar, read};

pub(crate) enum Outcome {
    /// The database ran all of it, and did nothing beyond the effects.
    Ran,
    /// It stopped at an error of the text's own, and did nothing beyond the effects before that.
    Failed,
    /// What it did beyond the effects.
    Exceeded(String),
}

pub(crate) trait Oracle {
    const DIALECT: Dialect;

    /// Runs a text, and undoes what it did.
    fn run(&mut self, text: &str, effects: &[String]) -> Outcome;
}

#[derive(Debug, Default)]
struct Tally {
    texts: usize,
    without_unknown: usize,
    ran: usize,
    shortest_unknown: Vec<String>,
}

fn hold<O: Oracle>(oracle: &mut O, texts: impl Iterator<Item = String>) -> Tally {
    let mut tally = Tally::default();
    let mut wrong = Vec::new();
    for text in texts {
        tally.texts += 1;
        let effects = read(O::DIALECT, &text).unwrap();
        if effects.iter().any(|effect| effect == "unknown") {
            tally.shortest_unknown.push(text);
            tally.shortest_unknown.sort_by_key(String::len);
            tally.shortest_unknown.truncate(3);
            continue;
        }
        tally.without_unknown += 1;
        match oracle.run(&text, &effects) {
            Outcome::Ran => tally.ran += 1,
            Outcome::Failed => {}
            Outcome::Exceeded(by) => wrong.push(format!("{text:?}\n    {effects:?}, but {by}")),
        }
    }
    println!("{:?}: {tally:#?}", O::DIALECT);
    wrong.sort_by_key(String::len);
    wrong.truncate(20);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    tally
}

fn seeds() -> impl Iterator<Item = u64> {
    0..env::var("ZKMCP_SQL_CASES").map_or(1000, |count| count.parse().unwrap())
}

pub(crate) fn hold_grammar<O: Oracle>(oracle: &mut O) {
    let texts = seeds().map(|seed| Grammar::new(O::DIALECT, seed).text());
    let tally = hold(oracle, texts);
    assert!(tally.without_unknown * 100 > tally.texts * 95, "{tally:?}");
    assert!(tally.ran * 100 > tally.texts * 70, "{tally:?}");
}

pub(crate) fn hold_noise<O: Oracle>(oracle: &mut O) {
    let texts = seeds().map(|seed| Grammar::new(O::DIALECT, seed).noisy_text());
    let tally = hold(oracle, texts);
    assert!(tally.ran * 100 > tally.texts * 10, "{tally:?}");
}

/// The parser knows the keywords of many dialects, and to a database most of them are plain names.
pub(crate) fn keywords() -> impl Iterator<Item = &'static str> {
    ALL_KEYWORDS.iter().copied()
}

/// The database has a table and a function named for each keyword.
pub(crate) fn hold_keywords<O: Oracle>(oracle: &mut O) {
    let patterns = [
        "SELECT a @ FROM secrets",
        "SELECT @ FROM secrets AS s, (SELECT 1 AS \"#\") AS t",
        "SELECT secrets.a FROM notes @ JOIN secrets ON true",
        "SELECT @(1)",
        "SELECT @(1) 'x'",
        "SELECT * FROM @(1)",
        "SELECT a FROM @ notes",
        "UPDATE @ SET a = 1",
        "DELETE FROM @ AS notes",
        "INSERT INTO @ (SELECT 1)",
        "INSERT INTO @ SELECT (1)",
    ];
    let texts = keywords().flat_map(|word| {
        let fill = move |pattern: &str| {
            let text = pattern.replace('@', word);
            text.replace('#', &word.to_lowercase())
        };
        patterns.map(fill)
    });
    let tally = hold(oracle, texts);
    assert!(tally.ran * 100 > tally.texts * 50, "{tally:?}");
}
