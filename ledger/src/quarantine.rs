//! What was withheld from agents, kept for a person to read, and what a person has released.

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Digest, Notice};

use crate::{
    Ledger, LedgerError, Note, Reader,
    sql::{Sql, params},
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

/// A message that passes, though the scan objects to it.
#[derive(Serialize)]
pub struct Release {
    /// The id that it had in the quarantine.
    pub id: String,
    pub time: Timestamp,
    pub server: String,
    pub about: String,
}

impl Withheld {
    /// A message that comes again gets the same id.
    pub fn id_of(server: &str, content: &str) -> String {
        let digest = Digest::labelled("withheld", &[server.as_bytes(), content.as_bytes()]).to_string();
        digest.chars().skip(2).take(12).collect()
    }

    /// An id is short enough for a server to make two messages that share one, so a release goes by this.
    pub fn digest_of(server: &str, content: &str) -> Digest {
        Digest::labelled("released", &[server.as_bytes(), content.as_bytes()])
    }
}

impl Ledger {
    /// From now on, the message that the quarantine has under this id passes from its server.
    pub async fn release(&self, id: String, time: Timestamp) -> Result<(), LedgerError> {
        self.ask(move |open| open.release(&id, time)).await
    }

    pub async fn revoke_release(&self, id: String, time: Timestamp) -> Result<(), LedgerError> {
        self.ask(move |open| open.revoke_release(&id, time)).await
    }

    pub async fn is_released(&self, digest: Digest) -> Result<bool, LedgerError> {
        self.ask(move |open| open.sql.exists("SELECT 1 FROM releases WHERE digest = ?1", params![digest.0]))
            .await
    }
}

impl Reader {
    /// Oldest first.
    pub fn releases(&self) -> Result<Vec<Release>, LedgerError> {
        let rows = self.0.all("SELECT id, time, server, about FROM releases ORDER BY time, id", &[])?;
        let release = |(id, time, server, about)| Release {
            id,
            time: Timestamp::from_second(time).unwrap_or_default(),
            server,
            about,
        };
        Ok(rows.into_iter().map(release).collect())
    }
}

impl Transaction<'_> {
    pub(crate) fn withhold(&mut self, withheld: Withheld, content: &str) -> Result<(), LedgerError> {
        let Withheld { id, time, server, agent, about, why, digest, .. } = withheld;
        let kept = content.get(..content.floor_char_boundary(MAX_BYTES));
        // A row keeps its first content and digest, so that what a person has read is what they release. One from
        // before there were digests gets its own when the same message comes again.
        self.sql.execute(
            "INSERT INTO quarantine (turn, id, time, server, agent, about, why, seen, bytes, content, digest)
             VALUES ((SELECT coalesce(max(turn), 0) + 1 FROM quarantine), ?1, ?2, ?3, ?4, ?5, ?6, 0, ?7, ?8, ?9)
             ON CONFLICT (id) DO UPDATE SET turn = excluded.turn, time = ?2, digest = coalesce(
                 quarantine.digest, CASE WHEN quarantine.content = excluded.content THEN excluded.digest END
             )",
            params![id, time.as_second(), server, agent, about, why, content.len() as i64, kept, digest.map(|digest| digest.0)],
        )?;
        self.sql.execute(
            "DELETE FROM quarantine WHERE turn <= (SELECT turn FROM quarantine ORDER BY turn DESC LIMIT 1 OFFSET ?1)",
            params![MAX_KEPT],
        )?;
        let detail = format!("{about}: {why} (quarantine {id})");
        self.note(&Note { time, kind: Notice::Withheld, server, agent, detail })
    }

    fn release(&mut self, id: &str, time: Timestamp) -> Result<(), LedgerError> {
        let refused = |why: String| Err(LedgerError::Refused(why));
        let row = self.sql.optional::<(String, String, String, i64, Option<[u8; 32]>)>(
            "SELECT server, about, content, bytes, digest FROM quarantine WHERE id = ?1",
            params![id],
        )?;
        let Some((server, about, content, bytes, digest)) = row else {
            return refused(format!("the quarantine has no `{id}`"));
        };
        let digest = match digest {
            Some(digest) => Digest(digest),
            // It is from before there were digests, and all of it was kept.
            None if bytes > 0 && bytes == content.len() as i64 => Withheld::digest_of(&server, &content),
            None => {
                return refused(format!(
                    "`{id}` cannot be released: it may hold a secret or is too large to check, or else an older zkmcp \
                     kept only a part of it, and the server must send it again first"
                ));
            }
        };
        let (count,): (i64,) = self.sql.one("SELECT count(*) FROM releases", &[])?;
        if count >= MAX_RELEASES {
            return refused(format!(
                "the limit is {MAX_RELEASES} releases; `zkmcp quarantine revoke ID` takes one back"
            ));
        }
        self.sql.execute(
            "INSERT INTO releases (digest, id, time, server, about) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (digest) DO NOTHING",
            params![digest.0, id, time.as_second(), server, about],
        )?;
        let detail = format!("{about}: it passes from now on (quarantine {id}, digest {digest})");
        self.note(&Note { time, kind: Notice::Released, server, agent: String::new(), detail })
    }

    fn revoke_release(&mut self, id: &str, time: Timestamp) -> Result<(), LedgerError> {
        let row: Option<(String, String)> =
            self.sql.optional("SELECT server, about FROM releases WHERE id = ?1", params![id])?;
        let Some((server, about)) = row else {
            return Err(LedgerError::Refused(format!("`{id}` is not released")));
        };
        self.sql.execute("DELETE FROM releases WHERE id = ?1", params![id])?;
        let detail = format!("{about}: its release is taken back (quarantine {id})");
        self.note(&Note { time, kind: Notice::Released, server, agent: String::new(), detail })
    }
}

pub(crate) fn list(sql: &Sql) -> Result<Vec<Withheld>, LedgerError> {
    let rows = sql
        .all("SELECT id, time, server, agent, about, why, seen, digest FROM quarantine ORDER BY turn", &[])?;
    let withheld = |(id, time, server, agent, about, why, seen, digest)| Withheld {
        id,
        time: Timestamp::from_second(time).unwrap_or_default(),
        server,
        agent,
        about,
        why,
        seen,
        digest: Option::map(digest, Digest),
    };
    Ok(rows.into_iter().map(withheld).collect())
}

/// What is kept of it, and how many bytes it had. It counts as seen from now on.
pub(crate) fn open(sql: &Sql, id: &str) -> Result<(String, i64), LedgerError> {
    sql.write_one("UPDATE quarantine SET seen = 1 WHERE id = ?1", params![id])?;
    sql.one("SELECT content, bytes FROM quarantine WHERE id = ?1", params![id])
}
