//! What the findings do and do not show, in plain words.

use std::collections::BTreeSet;

use zkmcp_directory::words::counted;
use zkmcp_facts::Shown;
use zkmcp_receipt::{KeysOrigin, Outcome, Summary};

use super::verdict::Verdict;

/// A heading and its sentences.
pub(super) type Section = (&'static str, Vec<String>);

impl Verdict {
    pub(super) fn headline(&self) -> String {
        if !self.findings.is_valid() {
            return format!("INVALID: {}", counted(self.findings.fault_count, "fault"));
        }
        let opened = if self.opened.is_empty() {
            String::new()
        } else {
            format!(", and {}", counted(self.opened.len(), "opening"))
        };
        let Some(entries) = self.findings.entries() else {
            return format!(
                "VALID: {}{opened}",
                counted(self.findings.receipts, "receipt")
            );
        };
        let shown = Outcome::ALL.into_iter().filter(|outcome| {
            !matches!(outcome, Outcome::Held | Outcome::Approved)
                || self.findings.count(*outcome) > 0
        });
        let counts: Vec<_> = shown
            .map(|outcome| format!("{} {}", self.findings.count(outcome), outcome.as_str()))
            .collect();
        format!(
            "VALID: a ledger of {entries} {}, with {}{opened}",
            if entries == 1 { "entry" } else { "entries" },
            counts.join(", ")
        )
    }

    pub(super) fn sections(&self) -> Vec<Section> {
        let sections = if self.findings.is_valid() {
            vec![
                ("What this shows", self.shows()),
                ("What it does not show", self.does_not_show()),
                ("What it rests on", self.rests_on()),
                ("The public floor", self.floors()),
            ]
        } else {
            let mut faults = self.findings.faults.clone();
            let unlisted = self.findings.fault_count - faults.len();
            if unlisted > 0 {
                faults.push(format!("and {unlisted} more"));
            }
            vec![("What is wrong", faults)]
        };
        sections
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
            .collect()
    }

    fn shows(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.findings.receipts > 0 {
            lines.push("For each receipt, the gateway recorded a call, and the facts that it committed to satisfy the private policy that the card commits to.".into());
        }
        if let Some(Summary {
            period: Some((first, last)),
            codes,
            sample,
            ..
        }) = &self.findings.ledger
        {
            lines.push(format!("The entries from {first} to {last} are in order, signed by the gateway, and all that its final checkpoint covers. No nullifier comes twice."));
            lines.extend(self.findings.kept_size.map(|size| format!("The first {size} entries, denials included, are unchanged since the checkpoint that you kept.")));
            lines.extend(codes.iter().map(|(code, count)| {
                format!("{} had the code {code}.", counted(count, "decision"))
            }));
            lines.extend(sample.as_ref().map(|sample| {
                format!(
                    "The openings are the sample of {} that your seed picks.",
                    sample.len()
                )
            }));
        }
        if self
            .opened
            .iter()
            .any(|call| call.outcome == Outcome::Allowed)
        {
            lines.push("For each opened call with a receipt, the proved facts are those of that exact call, and it passes the floor if there is one.".into());
        }
        if self
            .opened
            .iter()
            .any(|call| !call.opened.approvers.is_empty())
        {
            lines.push("Each approver who is named signed that exact call for that agent, with a key in the card, and in time.".into());
        }
        lines
    }

    fn does_not_show(&self) -> Vec<String> {
        let opened_receipts = self
            .opened
            .iter()
            .filter(|call| call.outcome == Outcome::Allowed)
            .map(|call| call.opened.nullifier)
            .collect::<BTreeSet<_>>();
        let unenforced = self.findings.count(Outcome::Unenforced);
        let unenforced = (unenforced > 0).then(|| {
            format!(
                "That the policy allows the {} forwarded without a proof, in warn or audit mode.",
                counted(unenforced, "call")
            )
        });
        let lines = [
            (
                self.opened
                    .iter()
                    .any(|call| call.opened.disagreement.is_some()),
                "That all the effects of a call with a `disagreement` were judged. Today's reader finds more in it than the gateway's did.",
            ),
            (
                self.findings.receipts > opened_receipts.len() as u64,
                "That the facts match the call, or what the call was. That takes the call's opening (--opening).",
            ),
            (
                !self.opened.is_empty(),
                "That the agent, its groups, the time, the resolved paths, the usage and the taint are true. They are the gateway's word.",
            ),
            (
                self.opened
                    .iter()
                    .any(|call| call.opened.context.effects.is_some()),
                "That the workspace and what its folders held are true, or what a permitted program went on to do.",
            ),
            (
                self.opened.iter().any(|call| call.opened.context.elicited),
                "That a person gave an approval that came through a client's dialog. It has no signature.",
            ),
            (
                self.findings.ledger.is_some(),
                "That every call was logged. A call that went round the gateway is not here.",
            ),
            (
                self.findings.ledger.is_some() && self.findings.kept_size.is_none(),
                "That the gateway did not write this whole history anew. That takes a checkpoint that you kept (--since).",
            ),
            (
                true,
                "What the private policy says, or that it is a good one.",
            ),
        ];
        unenforced
            .into_iter()
            .chain(
                lines
                    .into_iter()
                    .filter(|(applies, _)| *applies)
                    .map(|(_, line)| line.to_owned()),
            )
            .collect()
    }

    fn rests_on(&self) -> Vec<String> {
        let source = |given: bool, flag: &str| {
            if given {
                "which is the one that you gave".to_owned()
            } else {
                format!("taken from the card, which only vouches for itself (give {flag})")
            }
        };
        let mut lines: Vec<_> = self
            .findings
            .cards
            .first()
            .map(|card| {
                format!(
                    "The owner {}, {}.",
                    card.owner(),
                    source(self.findings.pins.owner.is_some(), "--owner")
                )
            })
            .into_iter()
            .collect();
        let mut said = BTreeSet::new();
        for card in self
            .findings
            .cards
            .iter()
            .filter(|card| said.insert(card.verifying_key().fingerprint()))
        {
            let made = match card.keys_origin() {
                KeysOrigin::Local => "One party made these keys alone, and could forge proofs",
                KeysOrigin::Ceremony { .. } => {
                    "The card says that a ceremony made these keys; `zkmcp keys check` on its .zkey gives the fingerprint that bears that out"
                }
            };
            lines.push(format!(
                "The verifying key {}, {}. {made}.",
                card.verifying_key().fingerprint(),
                source(!self.findings.pins.keys.is_empty(), "--keys")
            ));
            if let KeysOrigin::Ceremony { contributions } = card.keys_origin() {
                lines.extend(contributions.iter().zip(1..).map(|(contribution, number)| {
                    format!("Contribution {number}: {contribution}.")
                }));
            }
        }
        lines.extend(self.findings.cards.iter().map(|card| {
            format!(
                "Card {}, with the policy commitment {}.",
                card.serial(),
                card.commitment()
            )
        }));
        lines
    }

    /// Each floor, in words made from its rules, with the cards that had it.
    fn floors(&self) -> Vec<String> {
        if self
            .findings
            .cards
            .iter()
            .all(|card| card.floor().is_none())
        {
            return Vec::new();
        }
        let runs = self
            .findings
            .cards
            .chunk_by(|a, b| a.floor() == b.floor())
            .filter_map(|run| run.first().zip(run.last()));
        let words = runs.flat_map(|(first, last)| {
            let cards = if first.serial() == last.serial() {
                format!("Card {}", first.serial())
            } else {
                format!("Cards {} to {}", first.serial(), last.serial())
            };
            let rules = match first.floor() {
                None => vec!["no floor".to_owned()],
                Some(floor) if floor.0.is_empty() => vec!["allow nothing".to_owned()],
                Some(floor) => floor.0.iter().map(ToString::to_string).collect(),
            };
            rules
                .into_iter()
                .map(move |rule| format!("{cards}: {rule}."))
        });
        words.collect()
    }

    pub(super) fn to_text(&self) -> String {
        let mut lines = vec![self.headline()];
        for (heading, sentences) in self.sections() {
            lines.push(format!("\n{heading}:"));
            lines.extend(sentences.iter().map(|sentence| format!("  - {sentence}")));
        }
        for call in self.opened.iter().filter(|_| self.findings.is_valid()) {
            lines.push(format!(
                "\nOpened {}:\n  {}",
                call.opened.nullifier,
                call.title()
            ));
            lines.push(format!("  arguments: {:.2000}", Shown(&call.arguments())));
            lines.extend(
                call.details()
                    .iter()
                    .map(|(label, text)| format!("  {label}: {text}")),
            );
        }
        lines.join("\n")
    }
}
