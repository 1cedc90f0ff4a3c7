//! Are the receipts that the auditor holds in the ledger?

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::json;
use zkmcp_receipt::{
    Card, Findings, HeldReceipts, Logged, LoggedReceipts, Summary, TIME_MARGIN, Watcher,
};

use crate::{
    answer::{Answer, Topic},
    documents::open,
    error::{At, VerifyError},
    question::{Given, Question},
    words::{counted, moment, some_of},
};

/// For receipts that were given with a ledger.
pub(crate) fn begin(path: &Path, given: &Given) -> Result<Box<dyn Question>, VerifyError> {
    // A wrong name is told before the ledger is read, which takes a while.
    if path != Path::new("-") {
        path.metadata().at(path)?;
    }
    let unpinned = given.card.check_pins(given.pins).err();
    Ok(Box::new(Holding {
        path: path.to_owned(),
        card: given.card.clone(),
        unpinned: unpinned.map(|fault| fault.to_string()),
        logged: LoggedReceipts::default(),
    }))
}

/// For all other cases.
pub(crate) fn without_both(findings: &Findings) -> Answer {
    let has_ledger = findings.ledger.is_some() || findings.ledger_fault.is_some();
    let faults = &findings.receipt_faults;
    if !faults.is_empty() {
        return Answer::no(
            Topic::Receipts,
            "Not all that you gave are genuine receipts under this card.",
        )
        .faults(faults);
    }
    if has_ledger || findings.receipts == 0 {
        return Answer::not_checked(Topic::Receipts, "No receipts were given.").ask_for(
            "Get receipts from those who made or served the calls, and not from the operator's ledger. Give their file after `--ledger FILE`.",
        );
    }
    Answer::not_checked(
        Topic::Receipts,
        "Every receipt is genuine, but no ledger was given. A gateway can sign a receipt that it never records.",
    )
    .ask_for("Ask the operator for the output of `zkmcp ledger export`, and give it as `--ledger FILE` with these receipts.")
}

struct Holding {
    path: PathBuf,
    card: Arc<Card>,
    /// How the card is not the pinned one.
    unpinned: Option<String>,
    logged: LoggedReceipts,
}

impl Watcher for Holding {
    fn entry(&mut self, entry: &Logged<'_>) {
        self.logged.entry(entry);
    }
}

impl Question for Holding {
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError> {
        let Some(ledger) = &findings.ledger else {
            return Ok(vec![Answer::ledger_unsound(Topic::Receipts)]);
        };
        let file = open(&self.path, "Verifying receipts")?;
        let held = self
            .logged
            .hold(ledger, &self.card, file.documents, &self.path)
            .at(&self.path)?;
        let mut answer = in_words(&held, ledger);
        // The ledger's own cards have been held against the pins.
        if let Some(fault) = self.unpinned.filter(|_| !ledger.has_card(&self.card)) {
            answer = answer.fault(fault);
        }
        Ok(vec![answer])
    }
}

fn in_words(held: &HeldReceipts, ledger: &Summary) -> Answer {
    let missing = held.missing.count();
    let late = held.not_yet_covered.count();
    let genuine = held.logged + missing + late;
    let found = format!(
        "The ledger has {} of your {}.",
        held.logged,
        counted(genuine, "genuine receipt")
    );
    let mut answer = if missing > 0 {
        Answer::no(Topic::Receipts, found).say(format_args!(
            "It lacks {} that it should have. The gateway's signature on such a receipt shows that it allowed a call and left it out of this ledger.",
            counted(missing, "receipt")
        ))
    } else if !held.faults.is_empty() {
        Answer::no(
            Topic::Receipts,
            "Not all that you gave are genuine receipts.",
        )
        .say(found)
    } else if late > 0 {
        Answer::not_checked(Topic::Receipts, found)
    } else if genuine == 1 {
        Answer::yes(
            Topic::Receipts,
            "Your receipt is genuine, and the ledger has it.",
        )
    } else {
        let all = format!("Your {genuine} receipts are genuine, and the ledger has them all.");
        Answer::yes(Topic::Receipts, all)
    };
    if late > 0 {
        answer = with_late(answer, held, ledger);
    }
    answer
        .faults(&held.faults)
        .count(0, "genuine", genuine)
        .count(1, "in the ledger", held.logged)
        .count(1, "missing from it", missing)
        .count(1, "not yet covered by this export", late)
        .json(json!({
            "genuine": genuine,
            "inLedger": held.logged,
            "missing": held.missing,
            "notYetCovered": held.not_yet_covered,
            "marginSeconds": TIME_MARGIN.as_secs(),
        }))
}

fn with_late(answer: Answer, held: &HeldReceipts, ledger: &Summary) -> Answer {
    let late = &held.not_yet_covered;
    let end = ledger.period.map(|(_, end)| moment(end));
    let minutes = TIME_MARGIN.as_mins();
    let each = late
        .listed()
        .iter()
        .map(|absent| format!("{} ({})", absent.nullifier, moment(absent.issued_at)));
    answer
        .say(format_args!(
            "The export ends at {}. A receipt from its last {minutes} minutes, or from later, may have been recorded after it was made.",
            end.unwrap_or_default()
        ))
        .warn(format_args!(
            "Not in this export, and not yet covered by it: {}. Ids: {}.",
            counted(late.count(), "receipt"),
            some_of(each, late.count())
        ))
        .ask_for(format_args!(
            "Ask the operator for an export that goes on for more than {minutes} minutes after your latest receipt."
        ))
}
