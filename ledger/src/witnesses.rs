//! What each witness has cosigned, and what went wrong when it was last asked.
//!
//! Every process on the ledger shares these rows, so that they take turns, and all know of an alarm.

use jiff::{SignedDuration, Timestamp};
use zkmcp_receipt::{Checkpoint, Cosignature, SecretKey, WitnessKey, add_checkpoint_body};

use crate::{
    error::LedgerError,
    head, log, nodes,
    reader::Reader,
    sql::{FromRow, SqlRow, params},
};

/// How a witness stands with this ledger.
#[derive(Default)]
pub struct WitnessState {
    /// How many entries it last cosigned.
    pub size: u64,
    /// By its own clock.
    pub cosigned: Option<Timestamp>,
    /// How many entries there are beyond those.
    pub unwitnessed: u64,
    pub asked: Option<Timestamp>,
    pub setback: Option<Setback>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setback {
    /// It cannot be reached, or is not set up for this ledger.
    Trouble(String),
    /// It has seen another history of this ledger. Only its next cosignature ends that.
    Alarm(String),
}

impl FromRow for WitnessState {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        let size = row.take::<i64>()?.cast_unsigned();
        let cosigned = row.take()?;
        let asked = row.take()?;
        let alarm = row.take::<Option<String>>()?.map(Setback::Alarm);
        let trouble = row.take::<Option<String>>()?.map(Setback::Trouble);
        Ok(Self {
            size,
            cosigned,
            unwitnessed: 0,
            asked,
            setback: alarm.or(trouble),
        })
    }
}

/// The log as it stood, ready for a witness.
pub struct Submission {
    pub checkpoint: Checkpoint,
    note: String,
    /// The size that the proof starts from.
    pub old: u64,
    /// Of `add-checkpoint`.
    pub body: String,
}

const ENROL: &str = "INSERT INTO witnesses (key, size) VALUES (?1, 0) ON CONFLICT DO NOTHING";

impl Reader {
    pub fn witness_state(&self, witness: &WitnessKey) -> Result<WitnessState, LedgerError> {
        let state: Option<WitnessState> = self.sql.optional(
            "SELECT size, cosigned, asked, alarm, trouble FROM witnesses WHERE key = ?1",
            params![witness.to_string()],
        )?;
        let mut state = state.unwrap_or_default();
        let entries = head::size(&self.sql)?.cast_unsigned();
        state.unwitnessed = entries.saturating_sub(state.size);
        Ok(state)
    }

    /// Notes that this process asks the witness now, unless one has within `spacing`. Says whether it may.
    pub fn take_turn_with(
        &self,
        witness: &WitnessKey,
        now: Timestamp,
        spacing: SignedDuration,
    ) -> Result<bool, LedgerError> {
        let key = witness.to_string();
        let now = now.as_second();
        let spacing = spacing.as_secs();
        let open = self.sql.write()?;
        open.execute(ENROL, params![key])?;
        // A time far ahead is from before the clock was set back.
        let taken = open.execute(
            "UPDATE witnesses SET asked = ?2
             WHERE key = ?1 AND (asked IS NULL OR asked <= ?3 OR asked >= ?4)",
            params![key, now, now - spacing, now + spacing],
        )?;
        open.commit()?;
        Ok(taken > 0)
    }

    /// The present checkpoint, with the proof that it extends the first `old` entries, or all that
    /// there are.
    pub fn submission(&self, key: &SecretKey, old: u64) -> Result<Submission, LedgerError> {
        let checkpoint = log::checkpoint(&*self.sql.snapshot()?, key)?;
        let note = checkpoint.sign(key)?;
        let old = old.min(checkpoint.size);
        let proof = nodes::consistency_proof(&self.sql, old, &checkpoint)?;
        Ok(Submission {
            body: add_checkpoint_body(old, &proof, &note),
            checkpoint,
            note,
            old,
        })
    }

    /// From now on the export has it.
    pub fn keep_cosignature(
        &self,
        witness: &WitnessKey,
        submission: &Submission,
        cosignature: &Cosignature,
    ) -> Result<(), LedgerError> {
        let key = witness.to_string();
        let size = submission.checkpoint.size.cast_signed();
        let note = format!("{}{}", submission.note, cosignature.line);
        let open = self.sql.write()?;
        open.execute(ENROL, params![key])?;
        open.execute(
            "INSERT INTO cosigned (size, witness, note) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            params![size, key, note],
        )?;
        open.execute(
            "UPDATE witnesses SET size = ?2, cosigned = ?3, alarm = NULL, trouble = NULL
             WHERE key = ?1 AND size <= ?2",
            params![key, size, cosignature.time.as_second()],
        )?;
        open.commit()
    }

    pub fn keep_setback(&self, witness: &WitnessKey, setback: &Setback) -> Result<(), LedgerError> {
        let key = witness.to_string();
        let (update, why) = match setback {
            Setback::Trouble(why) => ("UPDATE witnesses SET trouble = ?2 WHERE key = ?1", why),
            Setback::Alarm(why) => ("UPDATE witnesses SET alarm = ?2 WHERE key = ?1", why),
        };
        let open = self.sql.write()?;
        open.execute(ENROL, params![key])?;
        open.execute(update, params![key, why])?;
        open.commit()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::location::Location;

    fn witness() -> WitnessKey {
        let key = include_str!("../../receipt/vectors/witness.key");
        key.parse().unwrap()
    }

    fn two_processes(folder: &tempfile::TempDir) -> [Reader; 2] {
        let location = Location::from(folder.path().join("ledger.sqlite"));
        [(); 2].map(|()| Reader {
            sql: location.open().unwrap(),
        })
    }

    #[test]
    fn processes_on_one_ledger_take_turns_also_after_the_clock_is_set_back() {
        let folder = tempfile::tempdir().unwrap();
        let [one, other] = two_processes(&folder);
        let takes = |reader: &Reader, second| {
            let now = Timestamp::from_second(second).unwrap();
            let minute = SignedDuration::from_mins(1);
            reader.take_turn_with(&witness(), now, minute).unwrap()
        };
        assert!(takes(&one, 5000));
        assert!(!takes(&other, 5000) && !takes(&other, 5059) && !takes(&other, 4990));
        assert!(takes(&other, 5060));
        assert!(!takes(&one, 5061));
        assert!(takes(&one, 1000));
    }

    #[test]
    fn every_process_sees_an_alarm_and_later_trouble_does_not_hide_it() {
        let folder = tempfile::tempdir().unwrap();
        let [one, other] = two_processes(&folder);
        let alarm = Setback::Alarm("forked".into());
        one.keep_setback(&witness(), &alarm).unwrap();
        let trouble = Setback::Trouble("down".into());
        one.keep_setback(&witness(), &trouble).unwrap();
        let state = other.witness_state(&witness()).unwrap();
        assert_eq!(state.setback, Some(alarm));
    }
}
