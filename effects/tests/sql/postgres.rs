//! PostgreSQL must never deny a text to a role that has only the grants of its effects.

use std::{env, process};

use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, Config, NoTls, error::SqlState};
use zkmcp_effects::sql::Dialect;

use crate::cases::{self, Oracle, Outcome};

struct Postgres {
    runtime: Runtime,
    /// It is connected to the database that the variable names.
    owner: Client,
    client: Client,
    /// Of the test's own database, and of the role.
    name: String,
    tables: Vec<String>,
    functions: Vec<String>,
}

fn connect(runtime: &Runtime, config: &Config) -> Client {
    let (client, connection) = runtime.block_on(config.connect(NoTls)).unwrap();
    runtime.spawn(connection);
    client
}

/// `schema.name` of an effect, as SQL.
fn quoted(name: &str) -> String {
    let (schema, own) = name.split_once('.').unwrap();
    format!("{schema}.\"{}\"", own.trim_matches('"'))
}

impl Postgres {
    /// Each of `more` names a table and a function.
    fn new(test: &str, more: impl IntoIterator<Item = &'static str>) -> Self {
        let url = env::var("ZKMCP_TEST_POSTGRES").unwrap();
        let mut config: Config = url.parse().unwrap();
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let owner = connect(&runtime, &config);
        let name = format!("effects_{test}_{}", process::id());
        for kind in ["ROLE", "DATABASE"] {
            let create = format!("CREATE {kind} {name}");
            runtime.block_on(owner.batch_execute(&create)).unwrap();
        }
        let client = connect(&runtime, config.dbname(&name));
        let mut postgres = Self {
            runtime,
            owner,
            client,
            name,
            tables: Vec::new(),
            functions: Vec::new(),
        };
        postgres.fill(more);
        postgres
    }

    fn fill(&mut self, more: impl IntoIterator<Item = &'static str>) {
        let name = &self.name;
        let mut setup = format!(
            "SET jit = off;
            CREATE SCHEMA other;
            REVOKE ALL ON DATABASE {name} FROM public;
            REVOKE ALL ON SCHEMA public FROM public;
            GRANT USAGE ON SCHEMA public, other TO {name};
            ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM public;"
        );
        for table in ["notes", "secrets", "logs", "Logs", "\"other.notes\""] {
            for table in [format!("public.{table}"), format!("other.{table}")] {
                setup += &format!("CREATE TABLE {} (a int UNIQUE, b text);", quoted(&table));
                self.tables.push(table);
            }
        }
        self.functions = vec!["public.bump".to_owned(), "other.abs".to_owned()];
        for word in more {
            let name = format!("public.{}", word.to_lowercase());
            setup += &format!("CREATE TABLE IF NOT EXISTS {} (a int);", quoted(&name));
            self.tables.push(name.clone());
            // A user's function with the name of a built-in one is a stated limit.
            if !self.is_built_in(word) {
                self.functions.push(name);
            }
        }
        for function in &self.functions {
            let function = quoted(function);
            setup +=
                &format!("CREATE FUNCTION {function}(int) RETURNS int LANGUAGE sql AS 'SELECT 1';");
        }
        self.execute(&setup).unwrap();
    }

    fn is_built_in(&self, function: &str) -> bool {
        let query = "SELECT FROM pg_proc WHERE proname = lower($1)";
        let rows = self
            .runtime
            .block_on(self.client.query(query, &[&function]));
        !rows.unwrap().is_empty()
    }

    fn execute(&self, text: &str) -> Result<(), tokio_postgres::Error> {
        self.runtime.block_on(self.client.batch_execute(text))
    }

    /// What makes the role an owner, which comes first, and the grants.
    fn grants(&self, effects: &[String]) -> String {
        let role = &self.name;
        let mut owning = String::new();
        let mut grants = String::new();
        for (verb, name) in effects.iter().filter_map(|effect| effect.split_once(' ')) {
            if verb == "call" {
                let candidates = [name.to_owned(), format!("public.{name}")];
                for function in candidates.iter().filter(|it| self.functions.contains(it)) {
                    let function = quoted(function);
                    grants += &format!("GRANT EXECUTE ON FUNCTION {function}(int) TO {role};");
                }
                continue;
            }
            grants += &match (verb, name.split_once('.').unwrap().0) {
                ("create", "pg_temp") => format!("GRANT TEMP ON DATABASE {role} TO {role};"),
                ("create", schema) => format!("GRANT CREATE ON SCHEMA {schema} TO {role};"),
                _ => String::new(),
            };
            if !self.tables.iter().any(|table| table == name) {
                continue;
            }
            let table = quoted(name);
            match verb {
                "create" | "alter" | "drop" => {
                    owning += &format!("ALTER TABLE {table} OWNER TO {role};");
                    owning += &format!("REVOKE ALL ON {table} FROM {role};");
                }
                "select" => grants += &format!("GRANT SELECT, REFERENCES ON {table} TO {role};"),
                verb => grants += &format!("GRANT {verb} ON {table} TO {role};"),
            }
        }
        owning + &grants
    }
}

impl Oracle for Postgres {
    const DIALECT: Dialect = Dialect::Postgres;

    fn run(&mut self, text: &str, effects: &[String]) -> Outcome {
        let grants = self.grants(effects);
        let role = &self.name;
        self.execute(&format!("BEGIN; {grants} SET LOCAL ROLE {role}"))
            .unwrap();
        let result = self.execute(text);
        self.execute("ROLLBACK").unwrap();
        match result
            .as_ref()
            .map_err(|error| error.as_db_error().unwrap())
        {
            Ok(()) => Outcome::Ran,
            Err(error) if *error.code() == SqlState::INSUFFICIENT_PRIVILEGE => {
                Outcome::Exceeded(error.to_string())
            }
            Err(_) => Outcome::Failed,
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let name = &self.name;
        for text in [
            format!("DROP DATABASE {name} (FORCE)"),
            format!("DROP ROLE {name}"),
        ] {
            self.runtime
                .block_on(self.owner.batch_execute(&text))
                .unwrap();
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_role_is_denied_an_effect_that_is_left_out() {
    let mut postgres = Postgres::new("denied", []);
    let effects = ["delete public.notes".to_owned()];
    for text in ["DELETE FROM notes WHERE a = 1", "SELECT bump(1)"] {
        assert!(matches!(postgres.run(text, &effects), Outcome::Exceeded(_)));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_needs_no_grant_beyond_the_effects() {
    cases::hold_grammar(&mut Postgres::new("grammar", []));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_noise_hides_a_statement_that_postgres_runs() {
    cases::hold_noise(&mut Postgres::new("noise", []));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_keyword_hides_a_table_or_a_function_that_postgres_uses() {
    cases::hold_keywords(&mut Postgres::new("keywords", cases::keywords()));
}
