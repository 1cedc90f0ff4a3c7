//! The database that statements are sent to, and how it spells a name.

use serde::{Deserialize, Serialize};
use sqlparser::ast::Ident;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    Sqlite,
    Mysql,
}

/// The database that the statements are sent to.
pub struct Database<'a> {
    pub dialect: Dialect,
    /// The schema of a table that names none, if it is not the dialect's usual one.
    pub schema: Option<&'a str>,
}

/// PostgreSQL cuts a longer name without an error.
const POSTGRES_NAME_BYTES: usize = 63;

impl Dialect {
    /// One part of a table's name, as the database looks it up.
    pub(super) fn fold(self, part: &Ident) -> String {
        let written = &part.value;
        match self {
            Self::Postgres => {
                let mut name = match part.quote_style {
                    Some(_) => written.clone(),
                    None => written.to_ascii_lowercase(),
                };
                name.truncate(name.floor_char_boundary(POSTGRES_NAME_BYTES));
                name
            }
            Self::Sqlite => written.to_ascii_lowercase(),
            Self::Mysql => written.clone(),
        }
    }
}

impl Database<'_> {
    pub(super) fn default_schema(&self) -> Option<String> {
        match self.dialect {
            Dialect::Postgres => Some(self.schema.unwrap_or("public").to_owned()),
            Dialect::Sqlite => Some(self.schema.unwrap_or("main").to_ascii_lowercase()),
            Dialect::Mysql => self.schema.map(str::to_owned),
        }
    }
}

/// A table's or a function's name, folded.
#[derive(Clone)]
pub(super) struct Name {
    pub(super) schema: Option<String>,
    pub(super) own: String,
}

impl Name {
    pub(super) fn new(schema: &str, own: &str) -> Self {
        Self {
            schema: Some(schema.to_owned()),
            own: own.to_owned(),
        }
    }

    /// Puts it in `schema` unless it names one.
    pub(super) fn or_in(self, schema: Option<String>) -> Self {
        Self {
            schema: self.schema.or(schema),
            own: self.own,
        }
    }

    /// What a policy sees. No two names have one spelling.
    pub(super) fn spelt(&self) -> String {
        match &self.schema {
            Some(schema) => format!("{}.{}", quoted(schema), quoted(&self.own)),
            None => quoted(&self.own),
        }
    }
}

/// The table `"public.notes"` must not pass for `notes` in `public`.
fn quoted(part: &str) -> String {
    if part.is_empty() || part.contains(['.', '"']) {
        format!("\"{}\"", part.replace('"', "\"\""))
    } else {
        part.to_owned()
    }
}
