//! The answer to one of an auditor's questions. The text, the page and the JSON all show the same.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;
use zkmcp_receipt::Faults;

/// The questions, in the order of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Topic {
    Ledger,
    Receipts,
    Policy,
    /// It is in a report only if it was asked.
    Attestation,
    Claim,
    Guard,
    Budget,
    Witnesses,
    Openings,
    /// It is in a report only if it was asked.
    Floor,
}

impl Topic {
    pub(super) const IN_EVERY_REPORT: [Self; 8] = [
        Self::Ledger,
        Self::Receipts,
        Self::Policy,
        Self::Claim,
        Self::Guard,
        Self::Budget,
        Self::Witnesses,
        Self::Openings,
    ];

    /// Worded so that yes is the good answer.
    pub(super) fn question(self) -> &'static str {
        match self {
            Self::Ledger => "Is the ledger intact?",
            Self::Receipts => "Are the receipts that you hold in the ledger?",
            Self::Policy => "Is this card the policy that you reviewed?",
            Self::Attestation => "Does the policy keep every possible call to your rule?",
            Self::Claim => "Did every call keep to your rule?",
            Self::Guard => "Is everything that ran in the ledger?",
            Self::Budget => "Did the budget hold?",
            Self::Witnesses => "Were others shown the same history, at the time?",
            Self::Openings => "Are the opened calls what the ledger recorded?",
            Self::Floor => "Did every card have the floor that you expect?",
        }
    }

    /// Of its details.
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Ledger => "What the ledger holds",
            Self::Receipts => "Your receipts",
            Self::Policy => "The reviewed policy",
            Self::Attestation => "The attested rule",
            Self::Claim => "Your rule",
            Self::Guard => "The guard's log",
            Self::Budget => "The budget",
            Self::Witnesses => "The witnesses",
            Self::Openings => "The sample",
            Self::Floor => "The floor that you expect",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Reply {
    Yes,
    /// It makes the whole verdict invalid.
    No,
    NotChecked,
}

impl Reply {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Yes => "Yes",
            Self::No => "No",
            Self::NotChecked => "Not checked",
        }
    }
}

/// A line of a report's details.
pub(super) enum Detail {
    Labelled {
        label: String,
        value: String,
    },
    /// The counts that follow it, one level deeper, add up to it.
    Count {
        depth: usize,
        label: String,
        count: u64,
    },
    /// Text whose lines are kept, such as Cedar.
    Listing {
        title: String,
        text: String,
    },
}

impl Detail {
    pub(super) fn labelled(label: impl Display, value: impl Display) -> Self {
        Self::Labelled {
            label: label.to_string(),
            value: value.to_string(),
        }
    }
}

/// All its text is raw, and is escaped where it is shown. In a sentence, backticks mark code.
pub(super) struct Answer {
    pub(super) topic: Topic,
    pub(super) reply: Reply,
    pub(super) says: Vec<String>,
    pub(super) ask_for: Option<String>,
    pub(super) warnings: Vec<String>,
    pub(super) faults: Faults,
    pub(super) limits: Vec<String>,
    pub(super) details: Vec<Detail>,
    pub(super) found: Value,
}

impl Answer {
    fn new(topic: Topic, reply: Reply, sentence: impl Display) -> Self {
        Self {
            topic,
            reply,
            says: vec![sentence.to_string()],
            ask_for: None,
            warnings: Vec::new(),
            faults: Faults::default(),
            limits: Vec::new(),
            details: Vec::new(),
            found: Value::Null,
        }
    }

    pub(super) fn yes(topic: Topic, sentence: impl Display) -> Self {
        Self::new(topic, Reply::Yes, sentence)
    }

    pub(super) fn no(topic: Topic, sentence: impl Display) -> Self {
        Self::new(topic, Reply::No, sentence)
    }

    pub(super) fn not_checked(topic: Topic, sentence: impl Display) -> Self {
        Self::new(topic, Reply::NotChecked, sentence)
    }

    /// For a question that was asked of a ledger which did not verify.
    pub(super) fn ledger_unsound(topic: Topic) -> Self {
        Self::not_checked(topic, "This rests on the ledger, which is not intact.")
            .ask_for("Ask the operator for a new export of the ledger.")
    }

    pub(super) fn say(mut self, sentence: impl Display) -> Self {
        self.says.push(sentence.to_string());
        self
    }

    /// What to ask the operator for, and how to give it to `verify`.
    pub(super) fn ask_for(mut self, sentence: impl Display) -> Self {
        self.ask_for = Some(sentence.to_string());
        self
    }

    /// It stands beside the verdict, and does not change the exit status.
    pub(super) fn warn(mut self, sentence: impl Display) -> Self {
        self.warnings.push(sentence.to_string());
        self
    }

    /// One thing that is wrong. The answer is then no.
    pub(super) fn fault(mut self, what: impl Display) -> Self {
        self.reply = Reply::No;
        self.faults.push(what.to_string());
        self
    }

    /// Faults that are counted, and not listed.
    pub(super) fn more_faults(mut self, count: u64) -> Self {
        self.faults.count_more(count);
        self
    }

    pub(super) fn faults(self, faults: &Faults) -> Self {
        let listed = faults.listed().iter().fold(self, Self::fault);
        listed.more_faults(faults.unlisted())
    }

    /// Something that the answer does not show, as a sentence that starts with "That".
    pub(super) fn limit(mut self, sentence: impl Display) -> Self {
        self.limits.push(sentence.to_string());
        self
    }

    pub(super) fn detail(mut self, label: impl Display, value: impl Display) -> Self {
        self.details.push(Detail::labelled(label, value));
        self
    }

    /// The counts that follow it at `depth + 1` must add up to it.
    pub(super) fn count(mut self, depth: usize, label: impl Display, count: u64) -> Self {
        self.details.push(Detail::Count {
            depth,
            label: label.to_string(),
            count,
        });
        self
    }

    pub(super) fn listing(mut self, title: impl Display, text: impl Display) -> Self {
        self.details.push(Detail::Listing {
            title: title.to_string(),
            text: text.to_string(),
        });
        self
    }

    /// Its figures, for programs.
    pub(super) fn json(mut self, found: Value) -> Self {
        self.found = found;
        self
    }
}
