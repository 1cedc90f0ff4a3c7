//! Names, and where a string or a comment ends.

use zkmcp_effects::sql::{
    Database,
    Dialect::{Mysql, Postgres, Sqlite},
};

use crate::{check, read_in};

#[test]
fn a_name_is_folded_as_its_dialect_folds_it() {
    check(
        Postgres,
        r#"SELECT * FROM Notes, PUBLIC . "notes", db.public.NOTES => select public.notes
        SELECT * FROM "Notes" => select public.Notes
        SELECT * FROM ÉTÉ => select public.ÉtÉ"#,
    );
    check(
        Sqlite,
        r#"SELECT * FROM Notes, "NOTES", [Notes], `nOtes`, 'Notes', Main.notes => select main.notes
        SELECT * FROM sqlite_schema, sqlite_master => select main.sqlite_master"#,
    );
    check(
        Mysql,
        "SELECT * FROM Notes, `app`.`notes` => select Notes, select app.notes",
    );
}

#[test]
fn a_quoted_dot_does_not_pass_for_a_schema() {
    check(
        Postgres,
        r#"TABLE "public.notes" => select public."public.notes"
        TABLE "public.x".y => select "public.x".y
        TABLE """a"."b""" => select """a"."b""""#,
    );
    check(Mysql, r#"SELECT * FROM `app.notes` => select "app.notes""#);
}

#[test]
fn postgres_cuts_a_name_at_63_bytes() {
    let stem = "n".repeat(62);
    let table = format!(
        "TABLE {stem}xyz => select public.{stem}x
        TABLE \"{stem}é\" => select public.{stem}"
    );
    check(Postgres, &table);
}

#[test]
fn postgres_looks_in_its_catalog_first() {
    check(
        Postgres,
        "TABLE pg_shadow => select pg_catalog.pg_shadow
        TABLE public.pg_shadow => select public.pg_shadow
        TABLE pg_new => select pg_catalog.pg_new, select public.pg_new
        CREATE TABLE pg_shadow () => create public.pg_shadow",
    );
}

#[test]
fn the_default_schema_is_a_setting() {
    for dialect in [Postgres, Sqlite, Mysql] {
        let schema = Some("app");
        let effects = read_in(&Database { dialect, schema }, "SELECT * FROM a, other.b");
        assert_eq!(effects.unwrap(), ["select app.a", "select other.b"]);
    }
}

#[test]
fn nothing_hides_in_what_postgres_does_not_take_for_a_string_or_a_comment() {
    for hiding in [
        r"SELECT '\'; DELETE FROM s; --'",
        r"SELECT E'\''; DELETE FROM s; --'",
        r"SELECT E'a'␊'\''; DELETE FROM s; --'",
        r"SELECT E'a' -- '␊'\''; DELETE FROM s; --'",
        r"SELECT U&'\0041'; DELETE FROM s",
        "SELECT $a$ $$ ' $a$; DELETE FROM s; --'",
        "SELECT $€$ ' $€$; DELETE FROM s; --'",
        "SELECT 1 AS a$$; DELETE FROM s; --$$",
        "SELECT 1 /* /* */ ' */; DELETE FROM s; --'",
        "SELECT 1 --␍; DELETE FROM s",
        "SELECT 1 <--'␊ 2; DELETE FROM s; --'",
        "SELECT 'a' ||/*'*/ 'b'; DELETE FROM s; --'",
    ] {
        check(Postgres, &format!("{hiding} => delete public.s, select"));
    }
    check(
        Postgres,
        r#"SELECT $$; DELETE FROM s$$ /* /* */; DELETE FROM s */ => select
        SELECT X'\'; DELETE FROM s; --' => unknown
        SELECT * FROM U&"\0073" => unknown
        SELECT 1from s => unknown
        SELECT 1 --␀␊; DELETE FROM s => select, unknown"#,
    );
}

#[test]
fn nothing_hides_in_what_sqlite_does_not_take_for_a_string_or_a_comment() {
    check(
        Sqlite,
        r"SELECT '\'; DELETE FROM s; --' => delete main.s, select
        SELECT 1 /* /* */; DELETE FROM s; /* */ => delete main.s, select
        SELECT 1 --␍'␊; DELETE FROM s; --' => delete main.s, select
        SELECT 1 AS [']; DELETE FROM s; --' => delete main.s, select
        SELECT $a('); DELETE FROM s; --') => unknown
        SELECT :a, ?1, x'00' /* open => select",
    );
    check(Sqlite, "SELECT * FROM \u{feff}s => select main.s");
}

#[test]
fn nothing_hides_in_what_mysql_does_not_take_for_a_string_or_a_comment() {
    check(
        Mysql,
        r#"SELECT '\''; DELETE FROM s; -- ' => delete s, select
        SELECT "\""; DELETE FROM s; -- " => delete s, select
        SELECT 1--1; DELETE FROM s => delete s, select
        SELECT 1 # '␊; DELETE FROM s; -- ' => delete s, select
        SELECT 1 -- ␍'␊; DELETE FROM s; -- ' => delete s, select
        SELECT 1 /* /* */; DELETE FROM s; -- */ => delete s, select
        SELECT 1 /*!50000 FROM s */ => select, unknown
        SELECT 1 /*M! FROM s */ => select, unknown
        SELECT /*+ SET_VAR(sql_mode='') */ 1 => select, unknown
        SELECT 1e1from s => unknown"#,
    );
    check(Mysql, "SELECT 1 --\u{a0}, a FROM s => select s");
}

#[test]
fn a_keyword_that_the_parser_takes_for_a_name_is_unknown() {
    for dialect in [Postgres, Sqlite] {
        check(dialect, "SELECT a xor FROM secrets => unknown");
    }
}
