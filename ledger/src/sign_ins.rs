//! Who is signed in to the console. It is kept here so that every replica knows.

use std::time::Duration;

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    sql::{Sql, from_row, params},
};

/// One person's stay in one browser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignIn {
    /// What the passkey signed. Each challenge lets one browser in.
    pub challenge: Digest,
    /// A hash of the browser's cookie.
    pub cookie: Digest,
    pub person: String,
    /// The fingerprint of the passkey.
    pub passkey: Digest,
    /// In seconds.
    pub until: i64,
}

from_row!(SignIn: challenge, cookie, person, passkey, until);

impl SignIn {
    /// How long a challenge may be answered. A sign-in that has ended is remembered for as long.
    pub const CHALLENGE_LIFETIME: Duration = Duration::from_secs(5 * 60);
}

/// For one person. A further sign-in ends the oldest.
const MOST_BROWSERS: i64 = 16;

pub(crate) fn add(sql: &Sql, new: &SignIn, now: i64) -> Result<(), LedgerError> {
    let open = sql.write()?;
    // Twice the lifetime, since the clocks of replicas differ.
    let forgotten = now - 2 * SignIn::CHALLENGE_LIFETIME.as_secs() as i64;
    open.execute(
        "DELETE FROM sign_ins WHERE since < ?1 AND (cookie IS NULL OR until <= ?2)",
        params![forgotten, now],
    )?;
    let answered = "SELECT 1 FROM sign_ins WHERE challenge = ?1";
    if open.exists(answered, params![new.challenge])? {
        return Err(LedgerError::Replay);
    }
    open.execute(
        "UPDATE sign_ins SET cookie = NULL WHERE person = ?1 AND cookie NOT IN
            (SELECT cookie FROM sign_ins WHERE person = ?1 AND cookie IS NOT NULL
             ORDER BY since DESC LIMIT ?2)",
        params![new.person, MOST_BROWSERS - 1],
    )?;
    open.execute(
        "INSERT INTO sign_ins (challenge, cookie, person, passkey, since, until)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        params![
            new.challenge,
            new.cookie,
            new.person,
            new.passkey,
            now,
            new.until
        ],
    )?;
    open.commit()
}

pub(crate) fn find(sql: &Sql, cookie: Digest, now: i64) -> Result<Option<SignIn>, LedgerError> {
    sql.optional(
        "SELECT challenge, cookie, person, passkey, until FROM sign_ins
         WHERE cookie = ?1 AND until > ?2",
        params![cookie, now],
    )
}

pub(crate) fn end(sql: &Sql, cookie: Digest) -> Result<(), LedgerError> {
    let ending = "UPDATE sign_ins SET cookie = NULL WHERE cookie = ?1";
    sql.write_one(ending, params![cookie])?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::STEPS;

    fn ledger() -> (tempfile::TempDir, Sql) {
        let folder = tempfile::tempdir().unwrap();
        let sql = Sql::sqlite(&folder.path().join("ledger.sqlite"), &STEPS).unwrap();
        (folder, sql)
    }

    fn sign_in(person: &str, until: i64) -> SignIn {
        SignIn {
            challenge: Digest::random(),
            cookie: Digest::random(),
            person: person.into(),
            passkey: Digest::random(),
            until,
        }
    }

    #[test]
    fn a_sign_in_ends_at_its_time() {
        let (_folder, sql) = ledger();
        let ann = sign_in("ann", 100);
        add(&sql, &ann, 0).unwrap();
        assert_eq!(find(&sql, ann.cookie, 99).unwrap(), Some(ann.clone()));
        assert_eq!(find(&sql, ann.cookie, 100).unwrap(), None);
    }

    #[test]
    fn a_challenge_stays_answered_after_signing_out() {
        let (_folder, sql) = ledger();
        let ann = sign_in("ann", 9000);
        add(&sql, &ann, 0).unwrap();
        end(&sql, ann.cookie).unwrap();
        assert_eq!(find(&sql, ann.cookie, 1).unwrap(), None);
        assert!(matches!(add(&sql, &ann, 300), Err(LedgerError::Replay)));
    }

    #[test]
    fn one_browser_too_many_ends_the_oldest_sign_in_of_that_person_alone() {
        let (_folder, sql) = ledger();
        let mut all = vec![sign_in("bob", 9000)];
        all.extend((0..=MOST_BROWSERS).map(|_| sign_in("ann", 9000)));
        for (second, each) in all.iter().enumerate() {
            add(&sql, each, second as i64).unwrap();
        }
        let has_ended = |each: &&SignIn| find(&sql, each.cookie, 100).unwrap().is_none();
        assert_eq!(Vec::from_iter(all.iter().filter(has_ended)), [&all[1]]);
    }
}
