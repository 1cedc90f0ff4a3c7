//! What SQL statements do to which tables.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Effect, TooLarge};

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

impl Database<'_> {
    pub fn read(&self, _statements: &str) -> Result<BTreeSet<Effect>, TooLarge> {
        Ok([Effect::unknown("it does not parse")].into())
    }
}
