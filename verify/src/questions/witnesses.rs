//! Were others shown another history, or was this one backdated?

use clap::Args;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use zkmcp_receipt::{Findings, Seen, Testimony, WITNESS_MARGIN, Witness, WitnessKey};

use crate::{
    answer::{Answer, Topic},
    error::VerifyError,
    question::{Given, Question, unasked},
    words::{counted, entries, moment},
};

const TOPIC: Topic = Topic::Witnesses;

#[derive(Args)]
pub(crate) struct WitnessFlags {
    /// The verifier key of a witness that you trust, from its keeper; give it once for each
    #[arg(long, value_name = "KEY", requires = "ledger")]
    witness: Vec<WitnessKey>,
    /// How many distinct witnesses must have cosigned [default: all]
    #[arg(long, value_name = "N", requires = "witness", value_parser = clap::value_parser!(u16).range(1..))]
    quorum: Option<u16>,
}

pub(crate) fn begin(flags: &WitnessFlags, _: &Given) -> Result<Box<dyn Question>, VerifyError> {
    if flags.witness.is_empty() {
        let answer = Answer::not_checked(TOPIC, "No witness was named.");
        return Ok(unasked(vec![answer.ask_for(
            "Ask the operator to add a witness that you trust to `[[witnesses]]` in `zkmcp.toml`. \
             Get its key from its own keeper, and give that as `--witness KEY` with a later export.",
        )]));
    }
    let quorum = flags.quorum.map(usize::from);
    Ok(Box::new(Testimony::new(&flags.witness, quorum)))
}

impl Question for Testimony {
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError> {
        let ledger = findings.ledger.as_ref();
        let Some(checkpoint) = ledger.and_then(|ledger| ledger.checkpoint.as_ref()) else {
            return Ok(vec![Answer::ledger_unsound(TOPIC)]);
        };
        let period = ledger.and_then(|ledger| ledger.period);
        let end = period.map_or(Timestamp::MIN, |(_, end)| end);
        let mut answer = match self.witnessed {
            Some(witnessed) => with_quorum(&self, witnessed, checkpoint.size, end),
            None => without_quorum(&self),
        };
        for witness in &self.witnesses {
            answer = answer.detail(format!("Witness {}", witness.name()), in_words(witness));
        }
        let answer = answer
            .faults(&self.faults)
            .json(in_json(&self, checkpoint.size));
        Ok(vec![answer])
    }
}

fn witnesses(count: usize) -> String {
    match count {
        1 => "1 witness".into(),
        _ => format!("{count} witnesses"),
    }
}

fn without_quorum(testimony: &Testimony) -> Answer {
    let Testimony { quorum, .. } = *testimony;
    let given = testimony.witnesses.len();
    if given < quorum {
        let distinct = witnesses(given).replacen(' ', " distinct ", 1);
        let sentence = format!("You asked for a quorum of {quorum}, and named only {distinct}.");
        return Answer::no(TOPIC, sentence).say("A key counts once, under whatever name.");
    }
    let all = testimony.witnesses.iter();
    let silent = all.filter(|witness| witness.latest.is_none()).count();
    let sentence = format!(
        "No entry has the {} that you asked for: {silent} of the {given} that you named cosigned none.",
        witnesses(quorum)
    );
    Answer::no(TOPIC, sentence).ask_for(ASK_AGAIN)
}

const ASK_AGAIN: &str = "Ask the operator to run `zkmcp ledger witness`, and then for a new export. \
    A witness that has seen another history will refuse.";

/// A ledger that is in use always has a short tail that no witness has seen yet. A longer one, or
/// one with all the decisions in it, is just what a fork looks like.
fn is_too_little(testimony: &Testimony, witnessed: Seen, end: Timestamp) -> bool {
    testimony.unwitnessed_decisions() > 0
        && (testimony.decisions == 0 || end.duration_since(witnessed.time) > WITNESS_MARGIN)
}

/// The ledger has `size` entries, and the latest is dated `end`.
fn with_quorum(testimony: &Testimony, witnessed: Seen, size: u64, end: Timestamp) -> Answer {
    let sentence = format!(
        "By {}, {} had cosigned {} of the {}, with {}.",
        moment(witnessed.time),
        witnesses(testimony.quorum),
        witnessed.size,
        entries(size),
        counted(testimony.decisions, "decision")
    );
    let mut answer = if !testimony.faults.is_empty() {
        Answer::no(TOPIC, "The cosignatures do not bear this ledger out.").say(sentence)
    } else if is_too_little(testimony, witnessed, end) {
        Answer::not_checked(
            TOPIC,
            "The witnesses vouch only for this ledger's beginning.",
        )
        .say(sentence)
    } else {
        Answer::yes(TOPIC, sentence).say("A witness cosigns only one history of a ledger.")
    };
    let tail = size - witnessed.size;
    if tail > 0 {
        let sentence = format!(
            "The last {}, with {}, had no quorum of witnesses, so others may have been shown another end.",
            entries(tail),
            counted(testimony.unwitnessed_decisions(), "decision")
        );
        answer = match testimony.unwitnessed_decisions() {
            0 => answer.say(sentence),
            _ => answer.warn(sentence),
        };
        answer = answer.ask_for(ASK_AGAIN);
    }
    if testimony.late > 0 {
        answer = answer.warn(format!(
            "For {}, a quorum came over {} minutes after the date in the ledger, and up to {}. \
             Only the gateway vouches for those dates.",
            counted(testimony.late, "decision"),
            WITNESS_MARGIN.as_mins(),
            roughly(testimony.longest_wait)
        ));
    }
    answer
        .limit(
            "That the operator keeps no second ledger under another name. \
             Only a guard's log, or a receipt that you hold, would show one.",
        )
        .limit(
            "That no witness has seen a longer ledger than this export. \
             Ask a witness for its latest checkpoint, and give that as `--since`.",
        )
}

/// Rounded up.
fn roughly(wait: SignedDuration) -> String {
    let minutes = wait.as_secs().unsigned_abs().div_ceil(60);
    match minutes {
        0..120 => counted(minutes, "minute"),
        120..2880 => counted(minutes.div_ceil(60), "hour"),
        _ => counted(minutes.div_ceil(24 * 60), "day"),
    }
}

fn in_words(witness: &Witness) -> String {
    match witness.latest {
        Some(latest) => format!(
            "cosigned {}; the last, of {}, at {}",
            counted(witness.checkpoints, "checkpoint"),
            entries(latest.size),
            moment(latest.time)
        ),
        None => "cosigned nothing in this export".into(),
    }
}

fn in_json(testimony: &Testimony, size: u64) -> Value {
    let each = testimony.witnesses.iter().map(|witness| {
        json!({
            "name": witness.name(),
            "checkpoints": witness.checkpoints,
            "entries": witness.latest.map_or(0, |latest| latest.size),
            "time": witness.latest.map(|latest| latest.time),
        })
    });
    let witnessed = testimony.witnessed.map_or(0, |witnessed| witnessed.size);
    json!({
        "quorum": testimony.quorum,
        "witnesses": Vec::from_iter(each),
        "witnessedEntries": witnessed,
        "witnessedDecisions": testimony.decisions,
        "witnessedBy": testimony.witnessed.map(|witnessed| witnessed.time),
        "unwitnessedEntries": size - witnessed,
        "unwitnessedDecisions": testimony.unwitnessed_decisions(),
        "lateDecisions": testimony.late,
        "longestWaitSeconds": testimony.longest_wait.as_secs(),
    })
}
