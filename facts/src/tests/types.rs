//! What each type makes of one value.

use super::*;

#[test]
fn paths_have_one_spelling() {
    let taken = [
        ("/r//a/./b/", "/r/a/b"),
        ("/", "/"),
        ("/r/U\u{308}", "/r/Ü"),
        ("/r/a~", "/r/a~"),
        ("/r/..a", "/r/..a"),
    ];
    table(
        "type = 'path'",
        &taken,
        &[
            "",
            "a",
            "~/a",
            "/r/../a",
            "/r/..",
            "/r\\a",
            "/r/a\0",
            "/r/a.pem ",
            &"/a".repeat(2049),
        ],
    );
    table(
        "type = 'path', base = '/B/', fold_case = true",
        &[("./A", "/b/a"), ("/.\u{17f}SH", "/.ssh")],
        &["~", "../a"],
    );
}

#[test]
fn address_lists_are_read_whole_or_refused() {
    let taken = [
        ("Ann Lee <Ann@Firm.Example>", "ann@firm.example"),
        (
            "\"Lee, Ann (HR)\" <a@x.example>, b+tag@y.example,",
            "a@x.example b+tag@y.example",
        ),
        ("Zoë O'Neil <z@bücher.example>", "z@xn--bcher-kva.example"),
        ("\"a@x.example\" <a@x.example>", "a@x.example"),
        (" ", ""),
    ];
    let refused = [
        "a@x.example; b@y.example",
        "a@x.example b@y.example",
        "b@y.example <a@x.example>",
        "\"b@y.example,\" <a@x.example>",
        "<b@y.example> <a@x.example>",
        "a@x.example\r\nBcc: b@y.example",
        "\"b@y.example\"@x.example",
        "b%y.example@x.example",
        "a@x.example (b@y.example)",
        "=?utf-8?q?b=40y.example=2C?= <a@x.example>",
        "team: a@x.example;",
        "a@[127.0.0.1]",
        "a@x.example.",
        "ann",
    ];
    table("type = 'email'", &taken, &refused);
}

#[test]
fn urls_that_parsers_read_differently_are_refused() {
    let refused = [
        "https://good.example@evil.example/",
        "https://@good.example/",
        "https://good.example\\@evil.example/",
        "https:good.example",
        "https:///good.example",
        "https://good.exa\tmple/",
        "https://g%6fod.example/",
        "http://0x7f.1/",
        "http://2130706433/",
        "http://[::ffff:127.0.0.1]/",
        "https://good.example/a/../b",
        "https://good.example/a/%2e%2E%2fb",
        "https://good.example/a/..;/b",
        "https://faß.example/",
        "good.example/a",
    ];
    let taken = [
        (
            "HTTPS://Good.Example.:443/./%61%2Fb?q=%61#f",
            "https://good.example/a%2Fb?q=%61#f",
        ),
        ("https://good.example", "https://good.example/"),
        ("file:///r/%2eenv", "file:///r/.env"),
        ("demo://Resource/a", "demo://resource/a"),
        ("urn:isbn:1", "urn:isbn:1"),
    ];
    table(
        "type = 'url'",
        &taken,
        &[&refused[..], &["file:///r%2f.env", "file:///a.pem?x"]].concat(),
    );
    let taken = [
        ("https://Bücher.Example.:8443/x", "xn--bcher-kva.example"),
        ("http://127.0.0.1:80", "127.0.0.1"),
    ];
    table(
        "type = 'host'",
        &taken,
        &[&refused[..], &["urn:isbn:1"]].concat(),
    );
}

#[test]
fn numbers_are_exact_or_refused() {
    let taken = [
        ("5", "5"),
        ("5.0", "5"),
        ("5e0", "5"),
        ("0.5e1", "5"),
        ("-0", "0"),
        ("9223372036854775807", "9223372036854775807"),
    ];
    table(
        "type = 'integer', min = 0",
        &taken,
        &[
            "-5",
            "1e400",
            "\"5\"",
            "5.5",
            "9223372036854775808",
            "true",
            "5.0000000000000000001",
        ],
    );
    let taken = [
        ("12.5", "12.5"),
        ("\"012.50\"", "12.5"),
        ("\"-0.0001\"", "-0.0001"),
        ("1e2", "100.0"),
        ("\"0\"", "0.0"),
    ];
    table(
        "type = 'decimal', max = '100'",
        &taken,
        &[
            "0.00001", "\"1e2\"", "\" 1\"", "\"1,5\"", "\"\"", "\"--1\"", "100.0001",
        ],
    );
}

#[test]
fn a_regular_expression_matches_the_whole_value() {
    table(
        "type = 'matches', pattern = 'a.*|b'",
        &[
            ("\"a\\nx\"", "true"),
            ("\"b\"", "true"),
            ("\"xa\"", "false"),
            ("\"b\\n\"", "false"),
        ],
        &["1"],
    );
}

#[test]
fn an_unknown_type_is_refused_with_the_names_of_all() {
    let source = "[servers.s.tools.t]\nfacts.x = { type = 'text', from = ['/x'] }";
    let error = Normalizer::from_toml(source).err().unwrap();
    assert_eq!(
        error.to_string(),
        "unknown variant `text`, expected one of `string`, `integer`, `decimal`, `boolean`, \
         `path`, `email`, `url`, `host`, `count`, `matches`, `slug`, `ref`, `file`, `pathspec`"
    );
    assert_eq!(&source[error.span.unwrap()], "'text'");
}

#[test]
fn a_released_normalizer_is_written_back_byte_for_byte() {
    let opening = include_str!("../../../tests/released/0.1.0/opening.json");
    let opening = Json::parse(opening).unwrap();
    let stored = opening
        .get("normalizer")
        .unwrap()
        .get("definition")
        .unwrap()
        .canonical();
    assert_eq!(
        Normalizer::from_json(&stored).unwrap().to_json().unwrap(),
        stored
    );
}
