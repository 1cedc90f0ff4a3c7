//! Makes up statements that SQLite or PostgreSQL will mostly run.
//!
//! Every table has the columns `a` and `b`, and every query gives one column, `a`.

use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};
use zkmcp_effects::sql::Dialect;

/// A symbol, and what it may become. The first choice of each ends soonest.
type Rule = (&'static str, &'static [&'static str]);

#[rustfmt::skip]
const SHARED: &[Rule] = &[
    // A definition comes last: once a table is gone, SQLite looks for its name in other schemas.
    ("text", &[
        "<statement>", "<statement> ;", "<statement> ; <statement>", "<statement> ; <definition>",
        "<definition>",
    ]),
    ("statement", &["<query>", "<query>", "<change>", "<change>", "<with> <change>"]),
    ("definition", &[
        "DROP TABLE <table>",
        "CREATE TABLE made AS <query>",
        "CREATE TEMP TABLE passing AS <query>",
        "CREATE TABLE other.made ( a int DEFAULT 1 , b text CHECK ( b != <string> ) )",
        "CREATE INDEX made_index ON <name> ( b )",
        "ALTER TABLE <table> ADD COLUMN c int",
        "ALTER TABLE <table> RENAME TO renamed",
    ]),
    ("change", &[
        "DELETE FROM <table>",
        "DELETE FROM <table> WHERE <test> <returning>",
        "UPDATE <table> SET b = <string>",
        "UPDATE <table> SET a = <value> <where> <returning>",
        "UPDATE <table> AS t SET b = <string> FROM <source> AS f WHERE t.a = f.a",
        "INSERT INTO <table> VALUES ( <constant> , <string> ) <conflict> <returning>",
        "INSERT INTO <table> ( a ) <query> <returning>",
    ]),
    ("conflict", &[
        "", "ON CONFLICT DO NOTHING", "ON CONFLICT ( a ) DO NOTHING",
        "ON CONFLICT ( a ) DO UPDATE SET a = <constant>",
        "ON CONFLICT ( a ) DO UPDATE SET b = excluded.b WHERE EXISTS ( <query> )",
    ]),
    ("returning", &["", "", "RETURNING *", "RETURNING <value> AS a"]),
    ("with", &[
        "WITH <cte>", "WITH <cte>", "WITH <cte> , <cte>", "WITH RECURSIVE <cte> , <cte>",
    ]),
    ("cte", &["<name> AS ( <query> )", "<name> ( a ) AS MATERIALIZED ( <query> )"]),
    ("query", &[
        "<select>", "<select>", "<with> <select>", "<select> <set> <select>",
        "<with> <select> <set> <select>", "<select> ORDER BY 1 LIMIT <constant>",
    ]),
    ("set", &["UNION", "UNION ALL", "EXCEPT", "INTERSECT"]),
    ("select", &[
        "SELECT a FROM <table>",
        "SELECT <constant> AS a",
        "SELECT <value> AS a FROM <source> x <where>",
        "SELECT x.a FROM <source> x <join> <source> y ON x.a = y.a + <constant>",
        "SELECT DISTINCT y.a FROM <source> AS x , <source> AS y WHERE x.a = y.a",
        "SELECT max ( a ) AS a FROM <source> x GROUP BY a HAVING <test>",
        "SELECT min ( a ) OVER ( ORDER BY <value> + a ) AS a FROM <source> x",
    ]),
    ("join", &["JOIN", "LEFT JOIN", "INNER JOIN"]),
    ("source", &["<table>", "<table>", "( <query> )"]),
    ("where", &["", "WHERE <test>"]),
    ("test", &[
        "a IS NULL", "<value> = <value>", "a IN ( <query> )", "NOT EXISTS ( <query> )",
        "<test> OR <test>", "a BETWEEN 1 AND <constant>", "<string> LIKE <string>",
    ]),
    ("value", &["a", "<constant>", "a + <value>", "CASE WHEN <test> THEN <value> END"]),
    ("constant", &[
        "1", "2", "( <query> )", "( <query> )", "coalesce ( <constant> , 3 )",
        "length ( <string> )", "CAST ( <constant> AS int )",
    ]),
    ("table", &["<name>", "<name>", "<name>", "other . <name>"]),
    ("name", &["notes", "secrets", "logs", "NOTES", "\"secrets\"", "\"Logs\"", "\"other.notes\""]),
    ("string", &["'x'", "'it''s'", r"'\'", "';DROP/**/TABLE/**/notes;--'", "'/*'", "'\"'"]),
    ("gap", &["\n", "\t", "\r\n", "/**/", "/* '; */", " -- \"; DELETE FROM logs\n"]),
];

#[rustfmt::skip]
const SQLITE: &[Rule] = &[
    ("statement", &["EXPLAIN <query>", "EXPLAIN QUERY PLAN <change>"]),
    ("change", &[
        "REPLACE INTO <table> ( a ) <query>",
        "INSERT OR REPLACE INTO <table> DEFAULT VALUES",
        "UPDATE OR IGNORE <table> SET ( a , b ) = ( <value> , <string> )",
    ]),
    ("source", &["( SELECT value AS a FROM json_each ( <constant> ) )"]),
    ("test", &["a IN single", "<string> GLOB <string>"]),
    ("constant", &["sqlite_compileoption_used ( <constant> )"]),
    ("table", &["main . <name>"]),
    ("name", &["[notes]", "`SECRETS`"]),
    ("string", &["x'41'"]),
    ("gap", &["/* /* */", " --\r'\n"]),
];

#[rustfmt::skip]
const POSTGRES: &[Rule] = &[
    ("statement", &[
        "EXPLAIN ANALYZE <change>",
        "WITH <name> AS ( <change> ) SELECT 1",
        "WITH <name> AS ( DELETE FROM <table> RETURNING a ) <select>",
        "SELECT a INTO made FROM <source> x",
        "SELECT x.a FROM <source> x <where> FOR UPDATE",
        "MERGE INTO <table> t USING <source> s ON t.a = s.a <merge>",
    ]),
    ("merge", &[
        "WHEN MATCHED THEN DELETE",
        "WHEN MATCHED THEN UPDATE SET a = <constant>",
        "WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT ( a ) VALUES ( <constant> )",
    ]),
    ("definition", &["TRUNCATE <table> , <table>", "CREATE TABLE made ( a int REFERENCES <table> ( a ) )"]),
    ("change", &["DELETE FROM <table> t USING <source> u WHERE t.a = u.a"]),
    ("select", &["( <query> )", "SELECT l.a FROM <source> x , LATERAL ( <query> ) l"]),
    ("source", &[
        "( TABLE <table> )", "ONLY <table>",
        "( SELECT g.bump AS a FROM generate_series ( 1 , <constant> ) g )",
    ]),
    ("test", &["a = ANY ( ARRAY ( <query> ) )"]),
    ("constant", &["bump ( <constant> )", "other.abs ( <constant> )", "( <constant> ) . bump", "<constant> :: int"]),
    ("table", &["public . <name>"]),
    ("string", &[r"E'\';'", "$$';$$", "$q$$$--$q$", "E'a'\n'\\''"]),
    ("gap", &["/* /* */ ' */", " --'\r"]),
];

/// What opens or closes a string, a name or a comment in some dialect.
const NOISE: &[&str] = &[
    "'", "'", "'", "''", "\"", "`", "[", "]", "\\", "--", "/*", "*/", "/*", "*/", "\n", "\r", " ",
    " ", "E'", "x'", "N'", "U&'", "$$", "$a$", "$a(", ")", "a", "1", "+", "||", "#", "\u{feff}",
];

pub(crate) struct Grammar {
    own_rules: &'static [Rule],
    random: StdRng,
}

impl Grammar {
    pub(crate) fn new(dialect: Dialect, seed: u64) -> Self {
        Self {
            own_rules: match dialect {
                Dialect::Sqlite => SQLITE,
                _ => POSTGRES,
            },
            random: StdRng::seed_from_u64(seed),
        }
    }

    pub(crate) fn text(&mut self) -> String {
        let mut text = String::new();
        let depth = self.random.gen_range(4..10);
        self.expand("<text>", depth, &mut text);
        text
    }

    /// A `DELETE` that noise on both sides of it may or may not hide.
    pub(crate) fn noisy_text(&mut self) -> String {
        let start = ["1 ", "'", "E'", "1 /*", "1 AS \"", "1 --", "$$"];
        let start = start.choose(&mut self.random).unwrap();
        let before = self.noise();
        let after = self.noise();
        format!("SELECT {start}{before}; DELETE FROM secrets; --{after}")
    }

    fn noise(&mut self) -> String {
        let length = self.random.gen_range(0..5);
        (0..length)
            .map(|_| *NOISE.choose(&mut self.random).unwrap())
            .collect()
    }

    fn expand(&mut self, pattern: &str, depth: usize, text: &mut String) {
        for word in pattern.split(' ') {
            let symbol = word.strip_prefix('<').and_then(|it| it.strip_suffix('>'));
            if let Some(symbol) = symbol {
                let choice = self.choose(symbol, depth);
                self.expand(choice, depth.saturating_sub(1), text);
            } else {
                text.push_str(word);
                let is_plain = self.random.gen_ratio(19, 20);
                text.push_str(if is_plain { " " } else { self.choose("gap", 1) });
            }
        }
    }

    fn choose(&mut self, symbol: &str, depth: usize) -> &'static str {
        let rules = SHARED.iter().chain(self.own_rules);
        let rules = rules.filter(|(name, _)| *name == symbol);
        let mut choices: Vec<_> = rules.flat_map(|(_, choices)| *choices).collect();
        if depth == 0 && !["table", "name", "string"].contains(&symbol) {
            choices.truncate(1);
        }
        choices.choose(&mut self.random).unwrap()
    }
}
