//! Whatever SQLite asks its authorizer about must be among the effects.

use std::sync::mpsc::{self, Receiver};

use rusqlite::{
    Batch, Connection,
    fallible_iterator::FallibleIterator,
    hooks::{AuthAction, AuthContext, Authorization},
};
use zkmcp_effects::sql::Dialect;

use crate::cases::{self, Oracle, Outcome};

/// Something that SQLite asked about. Any one of the verbs on the table allows it.
#[derive(Debug)]
struct Request {
    verbs: &'static [&'static str],
    /// SQLite gives none for a table that is named without one, if no column of it is used.
    schema: Option<String>,
    table: String,
}

fn request(context: AuthContext) -> Option<Request> {
    let mut schema = context.database_name;
    let (verbs, table): (&[&str], _) = match context.action {
        // Making an index reads the columns that it is made of.
        AuthAction::Read { table_name, .. } => (&["select", "create"], table_name),
        AuthAction::Insert { table_name } => (&["insert"], table_name),
        AuthAction::Update { table_name, .. } => (&["update"], table_name),
        AuthAction::Delete { table_name } => (&["delete", "drop"], table_name),
        AuthAction::DropTable { table_name } => (&["drop"], table_name),
        AuthAction::CreateTable { table_name }
        | AuthAction::CreateTempTable { table_name }
        | AuthAction::CreateIndex { table_name, .. } => (&["create"], table_name),
        AuthAction::AlterTable {
            database_name,
            table_name,
        } => {
            schema = Some(database_name);
            (&["alter"], table_name)
        }
        // It stands for a function that is not known to be pure.
        AuthAction::Function {
            function_name: "sqlite_compileoption_used",
        } => (&["call"], "sqlite_compileoption_used"),
        AuthAction::Function { .. }
        | AuthAction::Select
        | AuthAction::Recursive
        | AuthAction::Reindex { .. } => return None,
        _ => (&[], "anything else"),
    };
    // A definition writes the schema's own table, and `json_each` is a table to the authorizer.
    let is_own = table.ends_with("_master") || table == "json_each";
    (!is_own).then(|| Request {
        verbs,
        schema: schema.map(str::to_lowercase),
        table: table.to_lowercase(),
    })
}

impl Request {
    fn is_among(&self, effects: &[String]) -> bool {
        let table = match &self.table {
            dotted if dotted.contains('.') => format!("\"{dotted}\""),
            plain => plain.clone(),
        };
        let schema = self.schema.as_deref().unwrap_or("main");
        self.verbs.iter().any(|verb| match *verb {
            "call" => effects.contains(&format!("call {table}")),
            verb => effects.contains(&format!("{verb} {schema}.{table}")),
        })
    }

    /// SQLite asks about a CTE none of whose columns is used, as it does about such a table.
    fn may_be_a_cte(&self, text: &str) -> bool {
        self.schema.is_none() && self.verbs.contains(&"select") && text.contains("WITH")
    }
}

struct Sqlite {
    connection: Connection,
    requests: Receiver<Request>,
}

impl Sqlite {
    fn with_tables(more: impl IntoIterator<Item = &'static str>) -> Self {
        let mut connection = Connection::open_in_memory().unwrap();
        let mut setup = "ATTACH ':memory:' AS other; CREATE TABLE single (a);".to_owned();
        for table in ["notes", "secrets", "logs", "other.notes"] {
            for schema in ["main", "other"] {
                setup += &format!("CREATE TABLE {schema}.\"{table}\" (a int UNIQUE, b text);");
            }
        }
        for table in more {
            setup += &format!("CREATE TABLE IF NOT EXISTS \"{table}\" (a);");
        }
        connection.execute_batch(&setup).unwrap();
        let (sender, requests) = mpsc::channel();
        let record = move |context: AuthContext| {
            if let Some(request) = request(context) {
                sender.send(request).unwrap();
            }
            Authorization::Allow
        };
        connection.authorizer(Some(record)).unwrap();
        Self {
            connection,
            requests,
        }
    }

    fn run_each(&self, text: &str, effects: &[String]) -> rusqlite::Result<Outcome> {
        let mut statements = Batch::new(&self.connection, text);
        loop {
            self.requests.try_iter().for_each(drop);
            let Some(mut statement) = statements.next()? else {
                return Ok(Outcome::Ran);
            };
            let is_missed = |it: &Request| !it.is_among(effects) && !it.may_be_a_cte(text);
            if let Some(missed) = self.requests.try_iter().find(is_missed) {
                return Ok(Outcome::Exceeded(format!("{missed:?}")));
            }
            statement.raw_query().next()?;
        }
    }
}

impl Oracle for Sqlite {
    const DIALECT: Dialect = Dialect::Sqlite;

    fn run(&mut self, text: &str, effects: &[String]) -> Outcome {
        self.connection.execute_batch("BEGIN").unwrap();
        let outcome = self.run_each(text, effects).unwrap_or(Outcome::Failed);
        self.connection.execute_batch("ROLLBACK").unwrap();
        outcome
    }
}

#[test]
fn the_authorizer_notices_an_effect_that_is_left_out() {
    let effects = ["delete main.notes".to_owned()];
    let text = "SELECT 1; DELETE FROM notes WHERE 1 IN (SELECT a FROM secrets)";
    let outcome = Sqlite::with_tables([]).run(text, &effects);
    assert!(matches!(outcome, Outcome::Exceeded(by) if by.contains("secrets")));
}

#[test]
fn sqlite_does_nothing_beyond_the_effects() {
    cases::hold_grammar(&mut Sqlite::with_tables([]));
}

#[test]
fn no_noise_hides_a_statement_that_sqlite_runs() {
    cases::hold_noise(&mut Sqlite::with_tables([]));
}

#[test]
fn no_keyword_hides_a_table_that_sqlite_uses() {
    cases::hold_keywords(&mut Sqlite::with_tables(cases::keywords()));
}
