//! The words that each dialect gives a meaning, which are data in `vocabulary.toml`.

use std::{collections::BTreeSet, sync::LazyLock};

use serde::Deserialize;

use super::database::Dialect;

/// The file says what each list is.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Vocabulary {
    pub(super) pure: Words,
    pub(super) pure_tables: Words,
    pub(super) opaque: Words,
    pub(super) reserved: Words,
    pub(super) settings: Words,
    pub(super) catalog: Words,
    pub(super) descriptions: Words,
    pub(super) table_options: Words,
}

#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub(super) struct Words(BTreeSet<String>);

impl From<String> for Words {
    fn from(list: String) -> Self {
        Self(list.split_whitespace().map(str::to_owned).collect())
    }
}

impl Words {
    pub(super) fn contains(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}

#[derive(Deserialize)]
struct Vocabularies {
    postgres: Vocabulary,
    sqlite: Vocabulary,
    mysql: Vocabulary,
}

#[expect(clippy::expect_used, reason = "every test reads the same file")]
static ALL: LazyLock<Vocabularies> = LazyLock::new(|| {
    toml::from_str(include_str!("vocabulary.toml")).expect("vocabulary.toml is well formed")
});

impl Vocabulary {
    pub(super) fn of(dialect: Dialect) -> &'static Self {
        match dialect {
            Dialect::Postgres => &ALL.postgres,
            Dialect::Sqlite => &ALL.sqlite,
            Dialect::Mysql => &ALL.mysql,
        }
    }
}
