//! The ledger's tables, in either database.

/// All but `head`.
pub(crate) const TABLES: [&str; 26] = [
    "entries",
    "cards",
    "decisions",
    "openings",
    "tasks",
    "usage",
    "taints",
    "held",
    "warrants",
    "notices",
    "servers",
    "pins",
    "changes",
    "quarantine",
    "releases",
    "tickets",
    "settled",
    "invitations",
    "blocks",
    "postings",
    "nodes",
    "witnesses",
    "cosigned",
    "sign_ins",
    "laptops",
    "requests",
];

/// Step N takes the schema from version N to N + 1. A released step never changes.
pub(crate) const STEPS: [&str; 8] = ["
    CREATE TABLE entries (position INTEGER PRIMARY KEY, entry TEXT NOT NULL) STRICT;
    CREATE TABLE head (size INTEGER NOT NULL, frontier BLOB NOT NULL, moved INTEGER NOT NULL) STRICT;
    INSERT INTO head VALUES (0, x'', 0);
    CREATE TABLE cards (
        serial INTEGER PRIMARY KEY, commitment BLOB NOT NULL, owner BLOB NOT NULL,
        card TEXT NOT NULL, normalizer TEXT NOT NULL
    ) STRICT;
    CREATE TABLE decisions (
        position INTEGER PRIMARY KEY, nullifier BLOB NOT NULL UNIQUE, time INTEGER NOT NULL,
        serial INTEGER NOT NULL, outcome TEXT NOT NULL, code TEXT, answer TEXT, micros INTEGER
    ) STRICT;
    CREATE TABLE openings (
        position INTEGER PRIMARY KEY, agent TEXT NOT NULL, server TEXT NOT NULL, method TEXT NOT NULL,
        name TEXT NOT NULL, context TEXT NOT NULL, salt TEXT NOT NULL, warrants TEXT NOT NULL,
        arguments TEXT NOT NULL
    ) STRICT;
    CREATE TABLE tasks (
        server TEXT NOT NULL, agent TEXT NOT NULL, id TEXT NOT NULL, nullifier BLOB NOT NULL,
        time INTEGER NOT NULL, untrusted INTEGER NOT NULL, PRIMARY KEY (server, agent, id)
    ) STRICT;
    CREATE INDEX tasks_by_age ON tasks (time);
    CREATE TABLE usage (
        key TEXT NOT NULL, agent TEXT NOT NULL, time INTEGER NOT NULL, total BLOB NOT NULL,
        PRIMARY KEY (key, agent, time)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE taints (
        agent TEXT NOT NULL, holder TEXT NOT NULL, active INTEGER NOT NULL, PRIMARY KEY (agent, holder)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE held (
        turn INTEGER PRIMARY KEY, subject BLOB NOT NULL UNIQUE, id BLOB NOT NULL UNIQUE, agent TEXT NOT NULL,
        needed INTEGER NOT NULL, since INTEGER NOT NULL, until INTEGER NOT NULL, declined INTEGER NOT NULL,
        server TEXT NOT NULL, method TEXT NOT NULL, name TEXT NOT NULL, arguments TEXT NOT NULL
    ) STRICT;
    CREATE INDEX held_by_agent ON held (agent);
    CREATE INDEX held_by_age ON held (until);
    CREATE TABLE warrants (nullifier BLOB PRIMARY KEY, subject BLOB, warrant TEXT) STRICT, WITHOUT ROWID;
    CREATE INDEX warrants_by_subject ON warrants (subject) WHERE subject IS NOT NULL;
", "
    CREATE TABLE notices (
        id INTEGER PRIMARY KEY, position INTEGER, time INTEGER NOT NULL, kind TEXT NOT NULL,
        server TEXT NOT NULL, agent TEXT NOT NULL, detail TEXT NOT NULL
    ) STRICT;
    CREATE INDEX notices_waiting ON notices (id) WHERE position IS NULL;
    CREATE TABLE servers (
        server TEXT PRIMARY KEY, pinned_version TEXT NOT NULL, version TEXT NOT NULL, first_until INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE pins (
        server TEXT NOT NULL, tool TEXT NOT NULL, modern INTEGER NOT NULL, forced INTEGER NOT NULL,
        definition TEXT NOT NULL, PRIMARY KEY (server, tool, modern)
    ) STRICT;
    CREATE TABLE changes (
        server TEXT NOT NULL, tool TEXT NOT NULL, modern INTEGER NOT NULL, objection TEXT,
        left_hidden INTEGER NOT NULL, definition TEXT NOT NULL, PRIMARY KEY (server, tool)
    ) STRICT;
    CREATE TABLE quarantine (
        turn INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time INTEGER NOT NULL, server TEXT NOT NULL, agent TEXT NOT NULL,
        about TEXT NOT NULL, why TEXT NOT NULL, seen INTEGER NOT NULL, bytes INTEGER NOT NULL, content TEXT NOT NULL
    ) STRICT;
", "
    ALTER TABLE quarantine ADD COLUMN digest BLOB;
    CREATE TABLE IF NOT EXISTS releases (
        digest BLOB PRIMARY KEY, id TEXT NOT NULL, time INTEGER NOT NULL, server TEXT NOT NULL, about TEXT NOT NULL
    ) STRICT;
    CREATE TABLE IF NOT EXISTS tickets (
        holder BLOB NOT NULL, turn INTEGER NOT NULL, key TEXT NOT NULL, agent TEXT NOT NULL, until INTEGER NOT NULL
    ) STRICT;
", "
    ALTER TABLE held ADD COLUMN ways TEXT;
    CREATE TABLE settled (
        approval BLOB PRIMARY KEY, decision BLOB NOT NULL UNIQUE, time INTEGER NOT NULL, denied INTEGER NOT NULL,
        who TEXT, reason TEXT
    ) STRICT;
    CREATE TABLE invitations (
        digest BLOB PRIMARY KEY, person TEXT NOT NULL, until INTEGER NOT NULL, used INTEGER, passkey TEXT
    ) STRICT;
", "
    CREATE TABLE blocks (block INTEGER PRIMARY KEY, earliest INTEGER NOT NULL, latest INTEGER NOT NULL) STRICT;
    CREATE INDEX blocks_by_earliest ON blocks (earliest, block);
    CREATE INDEX blocks_by_latest ON blocks (latest, block);
    CREATE TABLE postings (
        key INTEGER NOT NULL, block INTEGER NOT NULL, places BLOB NOT NULL, PRIMARY KEY (key, block)
    ) STRICT, WITHOUT ROWID;
    -- For pruning. It is negated so that no planner walks it in search of a rare key.
    CREATE INDEX postings_by_block ON postings ((-block));
", "
    CREATE TABLE nodes (
        height INTEGER NOT NULL, number INTEGER NOT NULL, hash BLOB NOT NULL, PRIMARY KEY (height, number)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE witnesses (
        key TEXT PRIMARY KEY, size INTEGER NOT NULL, cosigned INTEGER, asked INTEGER, alarm TEXT, trouble TEXT
    ) STRICT;
    CREATE TABLE cosigned (
        size INTEGER NOT NULL, witness TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (size, witness)
    ) STRICT;
", "
    CREATE TABLE sign_ins (
        challenge BLOB PRIMARY KEY, cookie BLOB UNIQUE, person TEXT NOT NULL, passkey BLOB NOT NULL,
        since INTEGER NOT NULL, until INTEGER NOT NULL
    ) STRICT;
", "
    CREATE TABLE laptops (
        agent TEXT NOT NULL, id BLOB NOT NULL, host TEXT NOT NULL, client TEXT NOT NULL, version TEXT NOT NULL,
        joined INTEGER NOT NULL, seen INTEGER NOT NULL, last_call INTEGER,
        PRIMARY KEY (agent, id)
    ) STRICT;
    CREATE TABLE requests (
        key BLOB PRIMARY KEY, time INTEGER NOT NULL, content BLOB NOT NULL, nullifier BLOB, approval BLOB, told TEXT
    ) STRICT;
    CREATE INDEX requests_by_age ON requests (time);
"];

#[cfg(test)]
#[test]
fn a_move_would_leave_no_table_behind() {
    let made = STEPS
        .iter()
        .flat_map(|step| step.split("CREATE TABLE ").skip(1))
        .filter_map(|rest| rest.trim_start_matches("IF NOT EXISTS ").split(' ').next());
    assert_eq!(
        made.filter(|table| *table != "head").collect::<Vec<_>>(),
        TABLES
    );
}
