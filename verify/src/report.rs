//! All that a verification has to say, in the order in which it is said.

use zkmcp_receipt::{Capped, Card, Faults, Findings};

use super::{
    answer::{Answer, Detail, Reply, Topic},
    cards,
    opened::OpenedCall,
    words::{counted, entries, moment, tally},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Valid,
    ValidWithWarnings,
    Invalid,
}

/// A heading, and the details under it.
pub(super) struct Section<'a> {
    pub(super) heading: &'static str,
    /// The question that they belong to.
    pub(super) topic: Option<Topic>,
    pub(super) details: &'a [Detail],
}

pub(super) struct Report {
    /// Without its opened decisions, which are in `opened`.
    pub(super) findings: Findings,
    pub(super) faults: Faults,
    pub(super) warnings: Vec<String>,
    pub(super) answers: Vec<Answer>,
    pub(super) opened: Vec<OpenedCall>,
    /// Whether the ledger, if one verified, has the card that was given.
    pub(super) card_in_ledger: Option<bool>,
    subject: Vec<Detail>,
    cards: Vec<Detail>,
    floors: Vec<Detail>,
}

impl Report {
    /// `files` names what was given. There is no `card` if it was not sound.
    pub(super) fn new(
        card: Option<&Card>,
        files: Vec<Detail>,
        mut findings: Findings,
        mut answers: Vec<Answer>,
    ) -> Self {
        if !findings.card_faults.is_empty() {
            answers = without_a_card(answers);
        }
        answers.sort_by_key(|answer| answer.topic);
        let mut faults = findings.card_faults.clone();
        let mut warnings = Vec::new();
        for answer in &answers {
            faults.append(&answer.faults);
            if answer.reply == Reply::No && answer.faults.is_empty() {
                faults.push(answer.says.join(" "));
            }
            warnings.extend_from_slice(&answer.warnings);
        }
        if let Some(card) = card {
            warnings.extend(cards::warnings(card, &findings));
        }
        let ledger = findings.ledger.as_ref();
        Self {
            card_in_ledger: ledger.zip(card).map(|(ledger, card)| ledger.has_card(card)),
            subject: subject(files, &findings),
            cards: cards::details(&findings),
            floors: cards::floors(&findings.cards),
            opened: findings.opened.drain(..).map(OpenedCall::from).collect(),
            findings,
            faults,
            warnings,
            answers,
        }
    }

    pub(super) fn verdict(&self) -> Verdict {
        if !self.faults.is_empty() {
            Verdict::Invalid
        } else if self.warnings.is_empty() {
            Verdict::Valid
        } else {
            Verdict::ValidWithWarnings
        }
    }

    pub(super) fn headline(&self) -> String {
        match self.verdict() {
            Verdict::Valid => format!("VALID: {}", self.what()),
            Verdict::ValidWithWarnings => {
                let warnings = counted(self.warnings.len(), "warning");
                format!("VALID: {}, with {warnings}", self.what())
            }
            Verdict::Invalid => {
                let faults = counted(self.faults.count(), "fault");
                match self.findings.ledger_fault {
                    Some(_) => format!("INVALID: {faults}, and checking stopped there"),
                    None => format!("INVALID: {faults}"),
                }
            }
        }
    }

    fn what(&self) -> String {
        let findings = &self.findings;
        let subject = match findings.entries() {
            Some(count) => format!("a ledger of {}", entries(count)),
            None if findings.receipts > 0 => counted(findings.receipts, "receipt"),
            None if self.is_shown(Topic::Attestation) => "a card and an attestation".into(),
            None => "a card and its policy".into(),
        };
        match self.opened.len() {
            0 => subject,
            count => format!("{subject} and {}", counted(count, "opening")),
        }
    }

    /// The sentences that stand under the headline.
    pub(super) fn overview(&self) -> Vec<String> {
        let findings = &self.findings;
        let mut sentences = Vec::new();
        if let Some(ledger) = &findings.ledger {
            if let Some((first, last)) = ledger.period {
                sentences.push(format!(
                    "The ledger runs from {} to {}.",
                    moment(first),
                    moment(last)
                ));
            }
            let decisions: u64 = ledger.outcomes.values().sum();
            let notices: u64 = ledger.notices.values().map(Capped::count).sum();
            sentences.push(format!(
                "It holds {} about calls ({}), {} from servers, {} and {}.",
                counted(decisions, "decision"),
                tally(|outcome| findings.count(outcome)),
                counted(ledger.answers, "answer"),
                counted(ledger.cards.len(), "card"),
                counted(notices, "notice")
            ));
        } else if findings.receipts > 0 && self.faults.is_empty() {
            sentences.push("For each receipt, the gateway signed a valid proof that one call's recorded facts satisfy the card's private policy.".into());
        }
        let count = |reply| {
            let answers = self.answers.iter();
            answers.filter(|answer| answer.reply == reply).count()
        };
        sentences.push(format!(
            "Of the {} questions below: {} yes, {} no, {} not checked.",
            self.answers.len(),
            count(Reply::Yes),
            count(Reply::No),
            count(Reply::NotChecked)
        ));
        sentences
    }

    fn is_shown(&self, topic: Topic) -> bool {
        let mut answers = self.answers.iter();
        answers.any(|answer| answer.topic == topic && answer.reply == Reply::Yes)
    }

    /// Each starts with "That" or "What".
    pub(super) fn limits(&self) -> Vec<String> {
        let findings = &self.findings;
        if findings.ledger_fault.is_some() || !findings.card_faults.is_empty() {
            return Vec::new();
        }
        let mut limits = Vec::from_iter(cards::limit(findings));
        if findings.ledger.is_some() && !self.is_shown(Topic::Guard) {
            limits.push(
                "That every call was logged. A call that went round the gateway is not here."
                    .into(),
            );
        }
        if findings.ledger.is_some()
            && findings.kept_size.is_none()
            && !self.is_shown(Topic::Witnesses)
        {
            limits.push("That the gateway did not write this whole history anew. That takes a checkpoint that you kept, or a witness.".into());
        }
        for answer in &self.answers {
            limits.extend_from_slice(&answer.limits);
        }
        if !self.is_shown(Topic::Policy) {
            limits.push("What the private policy says, or that it is a good one.".into());
        }
        limits
    }

    pub(super) fn sections(&self) -> Vec<Section<'_>> {
        let general = |heading, details| Section {
            heading,
            topic: None,
            details,
        };
        let mut sections = vec![general("What was checked", &self.subject)];
        sections.extend(self.answers.iter().map(|answer| Section {
            heading: answer.topic.heading(),
            topic: Some(answer.topic),
            details: &answer.details,
        }));
        sections.push(general("Cards and keys", &self.cards));
        sections.push(general("The public floor", &self.floors));
        sections.retain(|section| !section.details.is_empty());
        sections
    }
}

/// Whoever made a card of their own can make everything else agree with it, so no yes counts.
fn without_a_card(mut answers: Vec<Answer>) -> Vec<Answer> {
    answers.retain(|answer| answer.reply == Reply::No);
    for topic in Topic::IN_EVERY_REPORT {
        if answers.iter().all(|answer| answer.topic != topic) {
            answers.push(
                Answer::not_checked(
                    topic,
                    "This rests on a card that is not sound, or not the one that you expect.",
                )
                .ask_for("Ask the operator to explain the fault above."),
            );
        }
    }
    answers
}

fn subject(mut details: Vec<Detail>, findings: &Findings) -> Vec<Detail> {
    let ledger = findings.ledger.as_ref();
    if let Some(checkpoint) = ledger.and_then(|ledger| ledger.checkpoint.as_ref()) {
        details.push(Detail::labelled("Ledger's name", &checkpoint.origin));
        details.push(Detail::labelled(
            "Final checkpoint",
            format_args!(
                "{}, sealed by {}",
                entries(checkpoint.size),
                checkpoint.root
            ),
        ));
    }
    details
}
