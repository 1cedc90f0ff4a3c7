//! The reader of SQL.

use zkmcp_effects::{
    Effect,
    sql::{Database, Dialect},
};

pub(crate) fn statements(text: &str) {
    for dialect in [Dialect::Postgres, Dialect::Sqlite, Dialect::Mysql] {
        let schema = None;
        let database = Database { dialect, schema };
        let Ok(effects) = database.read(text) else {
            continue;
        };
        assert!(!effects.is_empty());
        // The reader has a thread of its own, and this is what becomes of a panic there.
        assert!(!effects.contains(&Effect::unknown("the reader of SQL failed")));

        let text = text.trim_start_matches('\u{feff}');
        let Ok(with_another) = database.read(&format!("COMMIT; {text}")) else {
            continue;
        };
        let mut lost = effects.difference(&with_another);
        assert!(lost.all(|effect| *effect == Effect::unknown("there is no statement")));
    }
}
