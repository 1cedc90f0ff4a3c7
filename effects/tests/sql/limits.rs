//! Large texts. A test's thread has a stack of 2 MiB.

use zkmcp_effects::sql::Dialect::{self, Mysql, Postgres, Sqlite};

use crate::read;

fn chain(start: &str, link: &str, count: usize) -> String {
    format!("{start}{}", link.repeat(count))
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[track_caller]
fn assert_read(dialect: Dialect, text: &str) {
    let effects = read(dialect, text).unwrap();
    assert!(!effects.contains(&"unknown".to_owned()), "{text:.80}");
}

#[track_caller]
fn assert_refused(dialect: Dialect, text: &str, limit: &str) {
    let refusal = read(dialect, text).unwrap_err().to_string();
    assert!(refusal.contains(limit), "{refusal}");
}

#[test]
fn a_chain_is_read_up_to_the_limit_and_refused_past_it() {
    for (start, link, most) in [
        ("SELECT 1", " OR 1", 9999),
        ("SELECT 1", " + 1", 9999),
        ("SELECT 1", " UNION SELECT 1", 4999),
        ("SELECT 1::int", "[]", 9997),
        ("SELECT 1 FROM t", " JOIN t", 1000),
    ] {
        assert_read(Postgres, &chain(start, link, most));
        assert_refused(Postgres, &chain(start, link, most + 1), "in a statement");
    }
}

#[test]
fn a_long_chain_that_fails_to_parse_is_dropped() {
    let text = chain("SELECT 1", " + 1", 9990) + " )";
    assert_eq!(read(Sqlite, &text).unwrap(), ["unknown"]);
}

#[test]
fn brackets_are_read_up_to_the_limit_and_refused_past_it() {
    for (open, close) in [
        ("(", ")"),
        ("abs(", ")"),
        ("(SELECT ", ")"),
        ("* FROM (SELECT ", ") t"),
    ] {
        let text = |depth| format!("SELECT {}", nested(open, "1", close, depth));
        assert_read(Postgres, &text(100));
        assert_refused(Postgres, &text(101), "100 levels");
    }
}

#[test]
fn nesting_without_brackets_is_refused_or_unknown() {
    let texts = [" NOT", " -", " CASE WHEN", " INTERVAL"].map(|link| chain("SELECT", link, 4000));
    for text in texts.into_iter().chain([chain("", "EXPLAIN ", 4000)]) {
        let effects = read(Sqlite, &(text + " 1"));
        assert!(effects.is_err() || effects.unwrap() == ["unknown"]);
    }
}

#[test]
fn nesting_that_has_two_readings_at_each_level_takes_no_exponential_time() {
    for (open, close) in [("position(", ", 1)"), ("1 IN ((SELECT ", "), 1)")] {
        let text = |inner| format!("SELECT {}", nested(open, inner, close, 45));
        assert_read(Postgres, &text("1"));
        assert_eq!(read(Postgres, &text("1 1 1")).unwrap(), ["unknown"]);
    }
}

#[test]
fn a_chain_that_would_take_the_parser_quadratic_time_is_refused() {
    assert_refused(Sqlite, &chain("SELECT 1", " GLOB 1", 9000), "nested");
    assert_refused(Mysql, &chain("SELECT 1", " DIV 1", 9000), "nested");
}

#[test]
fn a_large_insert_is_read_and_a_larger_text_is_refused() {
    let insert = |rows| chain("INSERT INTO t VALUES (1)", ", (1, 'a', NULL)", rows);
    assert_read(Sqlite, &insert(20_000));
    assert_refused(Sqlite, &insert(30_000), "200000 tokens");
    assert_read(Sqlite, &format!("SELECT '{}'", "é".repeat(500_000)));
    assert_refused(Sqlite, &" ".repeat((1 << 20) + 1), "1048576 bytes");
    assert_refused(Sqlite, &chain("SELECT ", "n", 1025), "in a name");
}
