//! The effects that have been found so far, and what a name stands for.

use std::collections::BTreeSet;

use sqlparser::ast::{Ident, ObjectName};

use super::{
    database::{Database, Dialect, Name},
    vocabulary::Vocabulary,
};
use crate::Effect;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Select,
    Insert,
    Update,
    Delete,
    Truncate,
    Create,
    Alter,
    Drop,
    Call,
    Grant,
    Revoke,
    Lock,
    Analyze,
    Vacuum,
    Refresh,
    Set,
    Show,
    Transaction,
}

impl Verb {
    fn as_str(self) -> &'static str {
        match self {
            Self::Select => "select",
            Self::Insert => "insert",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Truncate => "truncate",
            Self::Create => "create",
            Self::Alter => "alter",
            Self::Drop => "drop",
            Self::Call => "call",
            Self::Grant => "grant",
            Self::Revoke => "revoke",
            Self::Lock => "lock",
            Self::Analyze => "analyze",
            Self::Vacuum => "vacuum",
            Self::Refresh => "refresh",
            Self::Set => "set",
            Self::Show => "show",
            Self::Transaction => "transaction",
        }
    }
}

pub(super) const UNCLEAR: &str = "the database may read it in another way";
pub(super) const SETTING: &str = "it changes the role, the search path or another setting";

pub(super) struct Findings {
    pub(super) dialect: Dialect,
    pub(super) words: &'static Vocabulary,
    pub(super) default_schema: Option<String>,
    effects: BTreeSet<Effect>,
    /// It counts repeats too, so that a statement can tell whether it had any effect.
    pub(super) count: usize,
}

impl Findings {
    pub(super) fn new(database: &Database) -> Self {
        Self {
            dialect: database.dialect,
            words: Vocabulary::of(database.dialect),
            default_schema: database.default_schema(),
            effects: BTreeSet::new(),
            count: 0,
        }
    }

    pub(super) fn into_effects(self) -> BTreeSet<Effect> {
        self.effects
    }

    pub(super) fn unknown(&mut self, reason: &str) {
        self.count += 1;
        self.effects.insert(Effect::unknown(reason));
    }

    fn add(&mut self, verb: Verb, table: String) {
        self.count += 1;
        self.effects.insert(Effect::Sql {
            verb: verb.as_str().to_owned(),
            table,
        });
    }

    pub(super) fn without_table(&mut self, verb: Verb) {
        self.add(verb, String::new());
    }

    /// Folds a name. One that the dialect cannot have is an unknown effect.
    pub(super) fn name(&mut self, written: &ObjectName) -> Option<Name> {
        let parts: Option<Vec<&Ident>> = written.0.iter().map(|part| part.as_ident()).collect();
        let (schema, own) = match (parts.as_deref(), self.dialect) {
            (Some([own]), _) => (None, own),
            // PostgreSQL takes the name of a database only if it is the current one.
            (Some([schema, own]), _) | (Some([_, schema, own]), Dialect::Postgres) => {
                (Some(schema), own)
            }
            _ => {
                self.unknown("a name has too many parts");
                return None;
            }
        };
        Some(Name {
            schema: schema.map(|schema| self.dialect.fold(schema)),
            own: self.dialect.fold(own),
        })
    }

    pub(super) fn table(&mut self, verb: Verb, written: &ObjectName) {
        if let Some(name) = self.name(written) {
            self.named(verb, name);
        }
    }

    /// An effect on a table that exists, wherever the database would find it.
    pub(super) fn named(&mut self, verb: Verb, name: Name) {
        // A rule on this view makes an update of it a `SET`.
        if self.dialect == Dialect::Postgres && verb == Verb::Update && name.own == "pg_settings" {
            self.unknown(SETTING);
        }
        let name = match self.dialect {
            Dialect::Postgres if name.schema.is_none() && name.own.starts_with("pg_") => {
                // The catalog is searched first, and another version may have more tables in it.
                self.add(verb, Name::new("pg_catalog", &name.own).spelt());
                if self.words.catalog.contains(&name.own) {
                    return;
                }
                name
            }
            Dialect::Sqlite => self.sqlite_table(name),
            _ => name,
        };
        self.exactly(verb, name);
    }

    /// An effect on a name in its own schema, or else the default one.
    pub(super) fn exactly(&mut self, verb: Verb, name: Name) {
        self.add(verb, name.or_in(self.default_schema.clone()).spelt());
    }

    fn sqlite_table(&mut self, name: Name) -> Name {
        if let Some(pragma) = name.own.strip_prefix("pragma_")
            && !self.words.descriptions.contains(pragma)
        {
            self.unknown("a pragma may change the database");
        }
        match name.own.as_str() {
            "sqlite_temp_schema" | "sqlite_temp_master" => Name::new("temp", "sqlite_master"),
            "sqlite_schema" => Name {
                own: "sqlite_master".to_owned(),
                ..name
            },
            "sqlite_dbpage" => {
                self.unknown("it reaches the pages of every table");
                name
            }
            _ => name,
        }
    }

    /// A function in an expression. It has no effect if it is known to be pure.
    pub(super) fn function(&mut self, written: &ObjectName) {
        let Some(name) = self.routine(written) else {
            return;
        };
        let is_built_in = match self.dialect {
            Dialect::Postgres => matches!(name.schema.as_deref(), None | Some("pg_catalog")),
            Dialect::Sqlite | Dialect::Mysql => name.schema.is_none(),
        };
        // Some built-in functions are grammar, and in quotes the same word names a user's function.
        let is_quoted = written.0.last().and_then(|part| part.as_ident());
        let is_quoted = is_quoted.is_some_and(|part| part.quote_style.is_some());
        if !is_built_in || is_quoted || !self.words.pure.contains(&name.own) {
            self.call(name);
        }
    }

    /// Folds the name of a function or a procedure.
    pub(super) fn routine(&mut self, written: &ObjectName) -> Option<Name> {
        let mut name = self.name(written)?;
        if self.dialect == Dialect::Mysql {
            name.own = name.own.to_lowercase();
        }
        Some(name)
    }

    /// A schema that is searched anyway is left out, so that writing it gets past no rule.
    pub(super) fn call(&mut self, mut name: Name) {
        let is_catalog =
            self.dialect == Dialect::Postgres && name.schema.as_deref() == Some("pg_catalog");
        if is_catalog || name.schema == self.default_schema {
            name.schema = None;
        }
        if self.words.opaque.contains(&name.own) {
            self.unknown("a function takes a statement, a table, a file or a setting as text");
        }
        self.add(Verb::Call, name.spelt());
    }
}
