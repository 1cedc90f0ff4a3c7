//! The tables of a guard's state. A step that has been released never changes.

pub(super) const STEPS: [&str; 2] = [RECEIPTS, LOG];

const RECEIPTS: &str = "
    CREATE TABLE card (only INTEGER PRIMARY KEY CHECK (only = 0), serial INTEGER NOT NULL, card TEXT NOT NULL) STRICT;
    CREATE TABLE spent (issued INTEGER NOT NULL, nullifier BLOB NOT NULL UNIQUE) STRICT;
    CREATE INDEX spent_by_age ON spent (issued);
    CREATE TABLE horizon (forgotten_before INTEGER NOT NULL) STRICT;
    INSERT INTO horizon VALUES (0);
";

/// The key is in the file that holds the log, so a log that is thrown away takes its fingerprint with it.
///
/// A guard from before the log may still have the file open. With the old tables renamed it refuses each call, where
/// it would otherwise run calls that the log lacks.
const LOG: &str = "
    ALTER TABLE card RENAME TO newest_card;
    ALTER TABLE spent RENAME TO nullifiers;
    CREATE TABLE guard_key (only INTEGER PRIMARY KEY CHECK (only = 0), key TEXT NOT NULL) STRICT;
    CREATE TABLE entries (position INTEGER PRIMARY KEY, entry TEXT NOT NULL) STRICT;
    CREATE TABLE head (size INTEGER NOT NULL, frontier BLOB NOT NULL) STRICT;
    INSERT INTO head VALUES (0, x'');
    CREATE TABLE metered_calls (
        meter BLOB NOT NULL, second INTEGER NOT NULL, position INTEGER NOT NULL,
        adds INTEGER NOT NULL, stated INTEGER NOT NULL,
        PRIMARY KEY (meter, second, position)) STRICT, WITHOUT ROWID;
    CREATE INDEX metered_calls_by_stated ON metered_calls (meter, stated, second, position);
    CREATE TABLE metered_seconds (
        meter BLOB NOT NULL, second INTEGER NOT NULL, total_before BLOB NOT NULL, total_after BLOB NOT NULL,
        PRIMARY KEY (meter, second)) STRICT, WITHOUT ROWID;
";
