//! What each kind of statement does.

use zkmcp_effects::sql::Dialect::{Mysql, Postgres, Sqlite};

use crate::{check, read};

#[test]
fn comments_and_strings_are_not_statements() {
    for (dialect, notes) in [
        (Postgres, "public.notes"),
        (Sqlite, "main.notes"),
        (Mysql, "notes"),
    ] {
        let table = format!(
            "-- all of them␊SELECT * FROM notes => select {notes}
            /* DROP TABLE notes; */ SELECT count(*) FROM notes; => select {notes}
            \u{feff}select *␍␊from notes;␍␊␍␊ => select {notes}
            INSERT INTO notes (body) VALUES ('drop shipping is slow') => insert {notes}
            INSERT INTO notes VALUES ('it''s; DELETE FROM notes') => insert {notes}"
        );
        check(dialect, &table);
    }
}

#[test]
fn no_text_is_without_an_effect() {
    for dialect in [Postgres, Sqlite, Mysql] {
        assert_eq!(read(dialect, "").unwrap(), ["unknown"]);
        check(
            dialect,
            "; ; => unknown
            -- nothing => unknown
            SELEC 1 => unknown
            SELECT 1 END DROP TABLE notes => unknown
            SELECT 1 => select
            SELECT lower('A'), current_timestamp => select
            BEGIN; SAVEPOINT a; RELEASE SAVEPOINT a; ROLLBACK; COMMIT => transaction",
        );
    }
}

#[test]
fn known_effects_stand_beside_an_unknown() {
    check(
        Postgres,
        "SELECT * FROM a; nonsense; DROP TABLE b => drop public.b, select public.a, unknown
        DELETE FROM a; SELECT 'open => delete public.a, unknown
        DROP OWNED BY someone => drop, unknown
        DROP SCHEMA public => drop, unknown
        GRANT ALL ON a TO public => grant, unknown",
    );
}

#[test]
fn a_subquery_is_read_wherever_it_stands() {
    for text in [
        "SELECT (SELECT a FROM s)",
        "SELECT 1 WHERE EXISTS (SELECT FROM s)",
        "SELECT 1 WHERE 1 = ANY (SELECT a FROM s)",
        "SELECT 1 WHERE 1 IN (SELECT a FROM s)",
        "SELECT ARRAY(SELECT a FROM s)",
        "SELECT (ARRAY[1])[(SELECT a FROM s)]",
        "SELECT 1 GROUP BY (SELECT a FROM s)",
        "SELECT 1 HAVING (SELECT true FROM s)",
        "SELECT 1 ORDER BY (SELECT a FROM s)",
        "SELECT 1 LIMIT 1 OFFSET (SELECT a FROM s)",
        "SELECT DISTINCT ON ((SELECT a FROM s)) 1",
        "SELECT count(*) FILTER (WHERE (SELECT true FROM s))",
        "SELECT rank() OVER w FROM (SELECT 1) t WINDOW w AS (ORDER BY (SELECT a FROM s))",
        "SELECT * FROM (VALUES (1)) v, LATERAL (SELECT a FROM s) l",
        "SELECT * FROM generate_series(1, (SELECT a FROM s))",
        "SELECT 1 UNION TABLE s",
        "SELECT * FROM (TABLE s) t",
        "SELECT * FROM ONLY s",
        "TABLE s",
        "VALUES ((SELECT a FROM s))",
    ] {
        check(Postgres, &format!("{text} => select public.s"));
    }
    check(Sqlite, "SELECT 1 WHERE 1 IN s => select main.s");
}

#[test]
fn a_cte_shadows_a_table_only_where_it_is_in_sight() {
    check(
        Postgres,
        r#"WITH s AS (SELECT 1) SELECT * FROM S => select
        WITH s AS (SELECT * FROM s) SELECT * FROM s => select public.s
        WITH s AS (SELECT 1) SELECT * FROM public.s => select public.s
        WITH "S" AS (SELECT 1) SELECT * FROM S => select public.s
        WITH a AS (SELECT * FROM s), s AS (SELECT 1) SELECT * FROM a => select public.s
        WITH s AS (SELECT 1), a AS (TABLE s) TABLE a => select
        WITH RECURSIVE a AS (SELECT * FROM s), s AS (SELECT 1) SELECT * FROM a => select
        SELECT * FROM (WITH s AS (SELECT 1) SELECT * FROM s) x, s => select public.s
        (WITH s AS (SELECT 1) SELECT * FROM s) UNION SELECT * FROM s => select public.s
        WITH s AS (SELECT 1) SELECT 1; SELECT * FROM s => select, select public.s"#,
    );
    check(
        Sqlite,
        "WITH a AS (SELECT * FROM s), s AS (SELECT 1) SELECT * FROM a => select
        WITH s AS (SELECT 1 UNION SELECT * FROM s) SELECT * FROM s => select",
    );
    check(
        Mysql,
        "WITH RECURSIVE a AS (SELECT * FROM s), s AS (SELECT 1) SELECT * FROM a => select s
        WITH RECURSIVE s AS (SELECT 1 UNION SELECT * FROM s) SELECT * FROM s => select",
    );
}

#[test]
fn a_cte_may_write_and_is_never_a_target() {
    check(
        Postgres,
        "WITH d AS (DELETE FROM s RETURNING *) SELECT * FROM d => delete public.s, select public.s
        WITH d AS (INSERT INTO s VALUES (1)) SELECT 1 => insert public.s
        WITH s AS (SELECT 1) DELETE FROM s => delete public.s
        WITH s AS (SELECT 1) UPDATE s SET a = 1 => update public.s
        WITH s AS (SELECT 1) UPDATE s SET a = 1 WHERE b => select public.s, update public.s
        WITH s AS (SELECT 1) INSERT INTO s SELECT * FROM s => insert public.s",
    );
}

#[test]
fn a_change_that_looks_at_its_rows_reads_them() {
    check(
        Postgres,
        "UPDATE t SET a = a + 1 => select public.t, update public.t
        UPDATE t SET a = 1 FROM s => select public.s, select public.t, update public.t
        DELETE FROM t WHERE a = 1 => delete public.t, select public.t
        DELETE FROM t USING s => delete public.t, select public.s, select public.t
        INSERT INTO t VALUES (1) RETURNING * => insert public.t, select public.t",
    );
}

#[test]
fn a_conflict_may_update_or_delete() {
    check(
        Postgres,
        "INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING => insert public.t
        INSERT INTO t VALUES (1) ON CONFLICT (a) DO NOTHING => insert public.t, select public.t
        INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 1 => insert public.t, select public.t, update public.t
        MERGE INTO t USING s ON true WHEN MATCHED THEN DELETE => delete public.t, select public.s, select public.t",
    );
    check(
        Sqlite,
        "INSERT OR IGNORE INTO t VALUES (1) => insert main.t
        INSERT OR REPLACE INTO t VALUES (1) => delete main.t, insert main.t
        REPLACE INTO t VALUES (1) => delete main.t, insert main.t
        UPDATE OR REPLACE t SET a = 1 => delete main.t, update main.t",
    );
    check(
        Mysql,
        "REPLACE INTO t VALUES (1) => delete t, insert t
        INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = VALUES(a) => insert t, select t, update t",
    );
}

#[test]
fn mysql_changes_the_joined_tables_that_it_picks() {
    check(
        Mysql,
        "UPDATE t x JOIN s ON x.a = s.a SET x.b = 1 => select s, select t, update t
        UPDATE t JOIN s ON t.a = s.a SET b = 1 => select s, select t, update s, update t
        UPDATE LOW_PRIORITY IGNORE t SET a = 1 => update t
        DELETE t FROM t AS x JOIN s AS t => delete s, select s, select t
        DELETE FROM x USING t JOIN s AS x => delete s, select s, select t",
    );
}

#[test]
fn a_query_may_create_or_lock() {
    check(
        Postgres,
        "SELECT * INTO copy FROM s => create public.copy, select public.s
        SELECT * INTO TEMP copy FROM s => create pg_temp.copy, select public.s
        SELECT * FROM (SELECT * FROM s) x FOR SHARE => select public.s, update public.s
        WITH c AS (TABLE t) SELECT * FROM s, c FOR UPDATE => select public.s, select public.t, update public.s",
    );
    check(Mysql, "SELECT a INTO @a FROM s => select s, set");
}

#[test]
fn an_explained_statement_has_its_own_effects() {
    check(
        Postgres,
        "EXPLAIN SELECT * FROM s => select public.s
        EXPLAIN ANALYZE DELETE FROM s => delete public.s
        EXPLAIN (ANALYZE, FORMAT JSON) UPDATE s SET a = 1 => update public.s
        EXPLAIN ANALYZE EXECUTE p => unknown",
    );
    check(
        Sqlite,
        "EXPLAIN QUERY PLAN SELECT * FROM s => select main.s",
    );
    check(Mysql, "DESCRIBE s => show s");
}

#[test]
fn a_file_on_the_databases_machine_is_unknown() {
    check(
        Postgres,
        "COPY s TO STDOUT => select public.s
        COPY s FROM STDIN => insert public.s
        COPY s FROM '/tmp/s' => insert public.s, unknown
        COPY (SELECT * FROM s) TO PROGRAM 'cat' => select public.s, unknown
        SELECT pg_read_file('x') => call pg_read_file, unknown",
    );
    check(
        Sqlite,
        "ATTACH 'x.db' AS x => unknown
        VACUUM INTO 'x.db' => unknown
        VACUUM main => vacuum
        SELECT load_extension('x') => call load_extension, unknown",
    );
    check(
        Mysql,
        "SELECT * FROM s INTO OUTFILE '/tmp/s' => select s, unknown
        SELECT * INTO DUMPFILE '/tmp/s' FROM s => select s, unknown
        LOAD DATA INFILE 'x' INTO TABLE s => unknown",
    );
}

#[test]
fn only_a_pragma_that_describes_the_schema_is_known() {
    check(
        Sqlite,
        "PRAGMA Table_Info(notes) => select main.sqlite_master
        PRAGMA aux.index_list('notes') => select aux.sqlite_master
        SELECT * FROM pragma_table_info('notes') => select main.sqlite_master
        PRAGMA writable_schema = 1 => unknown
        PRAGMA table_info.writable_schema(1) => unknown
        SELECT * FROM pragma_optimize => select main.pragma_optimize, unknown
        SELECT * FROM sqlite_dbpage => select main.sqlite_dbpage, unknown",
    );
}

#[test]
fn definitions_name_every_table_that_they_touch() {
    check(
        Postgres,
        "CREATE TABLE t (a serial PRIMARY KEY, b numeric(9, 2) DEFAULT 0) => create public.t
        CREATE TABLE t AS SELECT * FROM s => create public.t, select public.s
        CREATE TABLE t (a int REFERENCES s) => create public.t, select public.s
        CREATE TABLE t (LIKE s) => create public.t, select public.s
        CREATE TABLE t () INHERITS (s) => alter public.s, create public.t
        CREATE OR REPLACE VIEW v AS TABLE s => alter public.v, create public.v, select public.s
        CREATE INDEX i ON t (lower(b)) => create public.t
        ALTER TABLE t ADD c int DEFAULT f() => alter public.t, call f
        ALTER TABLE x.t RENAME TO u => alter x.t, create x.u
        ALTER TABLE t DISABLE ROW LEVEL SECURITY => alter public.t, unknown
        DROP TABLE IF EXISTS s, x.t => drop public.s, drop x.t
        TRUNCATE s => delete public.s, truncate public.s
        VACUUM ANALYZE s => vacuum public.s
        LOCK TABLE s => lock public.s",
    );
    check(
        Sqlite,
        "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, b) => create main.t
        CREATE TEMP TABLE t (a) => create temp.t
        CREATE INDEX aux.i ON t (a) => create aux.t
        CREATE VIRTUAL TABLE t USING fts5(a, content=s) => create, unknown",
    );
    check(
        Mysql,
        "CREATE TABLE t (a int) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 => create t
        CREATE TABLE t (a int) ENGINE=MERGE UNION=(s) => create t, unknown
        RENAME TABLE s TO t => alter s, create t
        DROP INDEX i ON t => alter t",
    );
}

#[test]
fn cascade_is_unknown() {
    check(
        Postgres,
        "DROP TABLE s CASCADE => drop public.s, unknown
        TRUNCATE s CASCADE => delete public.s, truncate public.s, unknown
        ALTER TABLE s DROP COLUMN a CASCADE => alter public.s, unknown",
    );
}

#[test]
fn code_is_unknown() {
    check(
        Postgres,
        "DO $$ BEGIN DELETE FROM s; END $$ => unknown
        PREPARE p AS DELETE FROM s => delete public.s, unknown
        EXECUTE p => unknown
        CREATE FUNCTION f() RETURNS int AS 'SELECT 1' LANGUAGE sql => create, unknown
        SELECT query_to_xml('TABLE s', true, true, '') => call query_to_xml, unknown",
    );
}

#[test]
fn a_change_of_search_path_or_role_is_unknown() {
    check(
        Postgres,
        "SET search_path = x => unknown
        SET LOCAL search_path TO x, y => unknown
        SET SCHEMA 'x' => unknown
        SET ROLE admin => unknown
        SET SESSION AUTHORIZATION admin => unknown
        RESET ROLE => unknown
        RESET ALL => unknown
        SET standard_conforming_strings = off => unknown
        SELECT pg_catalog.set_config('role', 'x', false) => call set_config, unknown
        UPDATE pg_settings SET setting = 'x' => update pg_catalog.pg_settings, unknown
        SET statement_timeout = '5s' => set
        SHOW search_path => show",
    );
    check(
        Mysql,
        "USE other => unknown
        SET NAMES gbk => unknown
        SET GLOBAL time_zone = 'UTC' => unknown
        SET time_zone = 'UTC', sql_mode = '' => unknown",
    );
}

#[test]
fn a_function_that_is_not_known_to_be_pure_is_a_call() {
    check(
        Postgres,
        r#"SELECT pg_catalog.LOWER(a), now(), coalesce(a, b) FROM t => select public.t
        SELECT PG_SLEEP(1), pg_catalog.pg_sleep(1) => call pg_sleep
        SELECT nextval('n') FROM t => call nextval, select public.t
        SELECT public.lower('a') => call lower
        SELECT x.lower('a'), x.ceil(1) => call x.ceil, call x.lower
        SELECT "coalesce"(1) => call coalesce
        SELECT * FROM f(1), LATERAL g(2) => call f, call g
        CALL lower(1) => call lower"#,
    );
    check(
        Sqlite,
        "SELECT value FROM t, json_each(t.b) => select main.t
        SELECT * FROM docs('word') => call docs, select main.docs",
    );
    check(
        Mysql,
        "SELECT SLEEP(1) 'alias', IFNULL(1, 2) FROM dual => call sleep",
    );
}

#[test]
fn a_field_that_may_be_a_function_is_a_call() {
    check(
        Postgres,
        "SELECT (9).pg_sleep => call pg_sleep
        SELECT a[1].pg_sleep FROM t => call pg_sleep, select public.t
        SELECT n.pg_sleep FROM unnest(ARRAY[9]) n => call pg_sleep
        SELECT generate_series.pg_sleep FROM generate_series(1, 9) => call pg_sleep
        SELECT n.i, e.key FROM unnest(ARRAY[9]) n (i), jsonb_each('{}') e => select
        SELECT t.a, t.b[1] FROM t => select public.t",
    );
}
