//! What was withheld from agents, kept for a person to read, and what a person has released.

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Digest, Notice};

use crate::{
    error::LedgerError,
    notices::{self, Note},
    sql::{Sql, from_row, params},
    transaction::Transaction,
};

/// Past these the oldest goes, and the end of a message is cut off.
const MAX_KEPT: i64 = 1000;
const MAX_BYTES: usize = 256 << 10;

const MAX_RELEASES: i64 = 10_000;

#[derive(Serialize)]
pub struct Withheld {
    pub id: String,
    pub time: Timestamp,
    pub server: String,
    pub agent: String,
    /// The method, and the name that was called.
    pub about: String,
    pub why: String,
    /// A person has read it.
    pub seen: bool,
    /// What a release of it would let through. There is none if it could not be checked.
    #[serde(skip)]
    pub digest: Option<Digest>,
}

from_row!(Withheld: id, time, server, agent, about, why, seen, digest);

/// What the quarantine has of a message.
#[derive(Default)]
pub struct KeptMessage {
    pub content: String,
    /// How many bytes the whole message had.
    pub bytes: i64,
}

from_row!(KeptMessage: content, bytes);

struct Releasable {
    server: String,
    about: String,
    content: String,
    bytes: i64,
    digest: Option<Digest>,
}

from_row!(Releasable: server, about, content, bytes, digest);

/// A message that passes, though the scan objects to it.
#[derive(Serialize)]
pub struct Release {
    /// The id that it had in the quarantine.
    pub id: String,
    pub time: Timestamp,
    pub server: String,
    pub about: String,
}

from_row!(Release: id, time, server, about);

impl Withheld {
    /// A message that comes again gets the same id.
    pub fn id_of(server: &str, content: &str) -> String {
        let digest =
            Digest::labelled("withheld", &[server.as_bytes(), content.as_bytes()]).to_string();
        digest.chars().skip(2).take(12).collect()
    }

    /// An id is short enough for a server to make two messages that share one, so a release goes by this.
    pub fn digest_of(server: &str, content: &str) -> Digest {
        Digest::labelled("released", &[server.as_bytes(), content.as_bytes()])
    }
}

pub(crate) fn withhold(
    open: &mut Transaction,
    withheld: Withheld,
    content: &str,
) -> Result<(), LedgerError> {
    let Withheld {
        id,
        time,
        server,
        agent,
        about,
        why,
        digest,
        ..
    } = withheld;
    let kept = content.get(..content.floor_char_boundary(MAX_BYTES));
    // A row keeps its first content and digest, so that what a person has read is what they release. One from
    // before there were digests gets its own when the same message comes again.
    open.sql.execute(
        "INSERT INTO quarantine
             (turn, id, time, server, agent, about, why, seen, bytes, content, digest)
         VALUES ((SELECT coalesce(max(turn), 0) + 1 FROM quarantine),
             ?1, ?2, ?3, ?4, ?5, ?6, 0, ?7, ?8, ?9)
         ON CONFLICT (id) DO UPDATE SET turn = excluded.turn, time = ?2, digest = coalesce(
             quarantine.digest,
             CASE WHEN quarantine.content = excluded.content THEN excluded.digest END
         )",
        params![
            id,
            time.as_second(),
            server,
            agent,
            about,
            why,
            content.len() as i64,
            kept,
            digest
        ],
    )?;
    open.sql.execute(
        "DELETE FROM quarantine
         WHERE turn <= (SELECT turn FROM quarantine ORDER BY turn DESC LIMIT 1 OFFSET ?1)",
        params![MAX_KEPT],
    )?;
    let detail = format!("{about}: {why} (quarantine {id})");
    notices::note(
        open,
        &Note {
            time,
            kind: Notice::Withheld,
            server,
            agent,
            detail,
        },
    )
}

pub(crate) fn release(
    open: &mut Transaction,
    id: &str,
    time: Timestamp,
) -> Result<(), LedgerError> {
    let refused = |why: String| Err(LedgerError::Refused(why));
    let row = open.sql.optional(
        "SELECT server, about, content, bytes, digest FROM quarantine WHERE id = ?1",
        params![id],
    )?;
    let Some(Releasable {
        server,
        about,
        content,
        bytes,
        digest,
    }) = row
    else {
        return refused(format!("the quarantine has no `{id}`"));
    };
    let digest = match digest {
        Some(digest) => digest,
        // It is from before there were digests, and all of it was kept.
        None if bytes > 0 && bytes == content.len() as i64 => {
            Withheld::digest_of(&server, &content)
        }
        None => {
            return refused(format!(
                "`{id}` cannot be released: it may hold a secret or is too large to check, or \
                 else an older zkmcp kept only a part of it, and the server must send it again \
                 first"
            ));
        }
    };
    let count: i64 = open.sql.one("SELECT count(*) FROM releases", &[])?;
    if count >= MAX_RELEASES {
        return refused(format!(
            "the limit is {MAX_RELEASES} releases; `zkmcp quarantine revoke ID` takes one back"
        ));
    }
    open.sql.execute(
        "INSERT INTO releases (digest, id, time, server, about) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT (digest) DO NOTHING",
        params![digest, id, time.as_second(), server, about],
    )?;
    let detail = format!("{about}: it passes from now on (quarantine {id}, digest {digest})");
    note_release(open, time, server, detail)
}

pub(crate) fn revoke_release(
    open: &mut Transaction,
    id: &str,
    time: Timestamp,
) -> Result<(), LedgerError> {
    let query = "SELECT id, time, server, about FROM releases WHERE id = ?1";
    let Some(Release { server, about, .. }) = open.sql.optional(query, params![id])? else {
        return Err(LedgerError::Refused(format!("`{id}` is not released")));
    };
    open.sql
        .execute("DELETE FROM releases WHERE id = ?1", params![id])?;
    let detail = format!("{about}: its release is taken back (quarantine {id})");
    note_release(open, time, server, detail)
}

fn note_release(
    open: &mut Transaction,
    time: Timestamp,
    server: String,
    detail: String,
) -> Result<(), LedgerError> {
    notices::note(
        open,
        &Note {
            time,
            kind: Notice::Released,
            server,
            agent: String::new(),
            detail,
        },
    )
}

pub(crate) fn is_released(sql: &Sql, digest: Digest) -> Result<bool, LedgerError> {
    sql.exists("SELECT 1 FROM releases WHERE digest = ?1", params![digest])
}

pub(crate) fn releases(sql: &Sql) -> Result<Vec<Release>, LedgerError> {
    sql.all(
        "SELECT id, time, server, about FROM releases ORDER BY time, id",
        &[],
    )
}

pub(crate) fn list(sql: &Sql) -> Result<Vec<Withheld>, LedgerError> {
    sql.all(
        "SELECT id, time, server, agent, about, why, seen, digest FROM quarantine ORDER BY turn",
        &[],
    )
}

pub(crate) fn open(sql: &Sql, id: &str) -> Result<KeptMessage, LedgerError> {
    sql.write_one("UPDATE quarantine SET seen = 1 WHERE id = ?1", params![id])?;
    sql.one(
        "SELECT content, bytes FROM quarantine WHERE id = ?1",
        params![id],
    )
}
