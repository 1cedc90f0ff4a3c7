//! Does the card's policy keep every possible call to the auditor's rule?

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::json;
use zkmcp_evidence::{
    Attestation, AttestationFault, Attested, ClaimSource, CompileFault, is_attestation,
};
use zkmcp_receipt::{Card, Documents, Findings, KeysOrigin, Logged, Outcome, Pins, Watcher};

use crate::{
    answer::{Answer, Topic},
    cards,
    documents::open,
    error::{At, VerifyError},
    question::{Given, Question},
    words::{counted, problem_in_words},
};

const TOPIC: Topic = Topic::Attestation;

/// The most warnings and errors that are listed.
const MOST_LISTED: usize = 20;

/// A stream cannot be read twice, so beside a ledger it is taken for a proof about the ledger's calls.
pub(super) fn is_in(path: &Path) -> bool {
    let first = || File::open(path).and_then(Documents::new).ok()?.next()?.ok();
    path.is_file() && first().is_some_and(|first| is_attestation(first.json.get()))
}

struct AttestationQuestion {
    card: Arc<Card>,
    source: ClaimSource,
    proof: PathBuf,
    found: Result<Attested, AttestationFault>,
    /// Of a ledger's calls that ran, those that were not proved under this card.
    other_calls: u64,
}

pub(super) fn begin(
    source: ClaimSource,
    proof: &Path,
    given: &Given,
) -> Result<Box<dyn Question>, VerifyError> {
    let documents = open(proof, "Verifying the attestation")?.documents;
    let found = Attestation::open(given.card, &source, documents).and_then(Attestation::verify);
    if let Err(fault @ (AttestationFault::Unreadable(_) | AttestationFault::OfPastCalls)) = found {
        return Err(fault).at(proof);
    }
    Ok(Box::new(AttestationQuestion {
        card: given.card.clone(),
        source,
        proof: proof.to_owned(),
        found,
        other_calls: 0,
    }))
}

impl Watcher for AttestationQuestion {
    fn entry(&mut self, entry: &Logged<'_>) {
        let is_covered = entry.card.commitment() == self.card.commitment();
        match entry.decision().map(|decision| decision.outcome) {
            Some(Outcome::Allowed) if is_covered => {}
            Some(Outcome::Allowed | Outcome::Unenforced) => self.other_calls += 1,
            _ => {}
        }
    }
}

impl Question for AttestationQuestion {
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError> {
        let answer = match &self.found {
            Ok(attested) => self.attested(attested, &findings.pins),
            Err(fault) => self.refused(fault),
        };
        let answer = answer
            .detail("The attestation", self.proof.display())
            .listing("The rule that was checked", self.source.text().trim_end());
        Ok(vec![answer])
    }
}

impl AttestationQuestion {
    fn refused(&self, fault: &AttestationFault) -> Answer {
        if let AttestationFault::Compile(CompileFault::Claim(problems)) = fault {
            let why = "Your rule cannot be checked against this card's facts.";
            let listed = problems.iter().take(MOST_LISTED);
            return listed
                .map(|problem| problem_in_words(problem, &self.source))
                .fold(Answer::no(TOPIC, why), Answer::fault)
                .ask_for("Mend the rule, and ask the owner to attest the new file.");
        }
        Answer::no(TOPIC, "The attestation is not valid, so it shows nothing.")
            .fault(format_args!("{}: {fault}", self.proof.display()))
            .ask_for("Ask the owner for this card's output of `zkmcp claim attest` on your file.")
    }

    fn attested(&self, attested: &Attested, pins: &Pins) -> Answer {
        let is_pinned = pins.keys.contains(&attested.keys);
        let found = json!({
            "id": attested.id,
            "policyCommitment": self.card.commitment(),
            "leaves": attested.leaves,
            "goals": attested.goals,
            "restsOnTheFloor": attested.rests_on_the_floor,
            "keys": {
                "fingerprint": attested.keys,
                "isPinned": is_pinned,
                "origin": attested.keys_origin,
            },
        });
        if !is_pinned && !pins.keys.is_empty() {
            return Answer::no(
                TOPIC,
                "It is not shown, since the attestation is under other keys than you gave.",
            )
            .fault(format_args!(
                "{}: its verifying key is {}, which is not one that you pinned. Give `--keys` \
                     twice: once for the card's keys, and once for the attestation's",
                self.proof.display(),
                attested.keys
            ))
            .json(found);
        }
        let sentence = format!(
            "It is proved that card {} allows no call that your rule forbids.",
            self.card.serial()
        );
        let answer = with_keys(Answer::yes(TOPIC, sentence), attested, is_pinned);
        let answer = self.with_reach(answer, attested);
        with_details(answer, attested, is_pinned).json(found)
    }

    fn with_reach(&self, mut answer: Answer, attested: &Attested) -> Answer {
        if attested.rests_on_the_floor {
            answer = answer.say(
                "Some or all of it follows from the card's public floor. The gateway and a guard hold \
                 each call against the floor, and a receipt's proof does not.",
            );
        }
        if attested.has_effects {
            answer = answer.limit(
                "Which folders are `$WORKSPACE` and `$HOME`. The gateway chooses them, and an effect's \
                 path inside one is not matched by its absolute name. Only an opening shows them.",
            );
        }
        if self.other_calls > 0 {
            answer = answer.warn(format_args!(
                "The attestation is about card {} alone. It does not cover the ledger's {} that ran \
                 under another card, or without a proof.",
                self.card.serial(),
                counted(self.other_calls, "call")
            ));
        }
        let warnings = attested.warnings.iter().take(MOST_LISTED);
        warnings
            .map(|warning| problem_in_words(warning, &self.source))
            .fold(answer, Answer::warn)
            .limit(
                "That this card is the one in force. The owner can make another at any time, so \
                 check each receipt against the card that was attested.",
            )
            .limit(
                "That each fact is read from the argument that its name suggests, or that no other \
                 tool does what your rule forbids. Read the card's facts below.",
            )
            .limit(
                "That a gateway proves calls on their real facts. Only a sample or a guard's log \
                 ties the two.",
            )
    }
}

fn with_keys(answer: Answer, attested: &Attested, is_pinned: bool) -> Answer {
    match (is_pinned, &attested.keys_origin) {
        (false, _) => answer
            .say("Its keys are not pinned, so this is no more than the owner's signed word.")
            .warn(
                "The attestation's keys are not pinned. They came with it, and under keys that the owner \
                 made alone an attestation binds nobody: whoever made them can attest anything. Get the \
                 fingerprint from a ceremony that you trust, and give it as `--keys`, beside the card's.",
            ),
        (true, KeysOrigin::Local) => answer.say("Its keys are pinned.").warn(
            "The attestation's keys are those that you pinned, but the owner says that one party made \
             them alone. That party can attest anything, so it binds nobody who does not trust them.",
        ),
        (true, KeysOrigin::Ceremony { .. }) => answer.say("Its keys are pinned."),
    }
}

fn with_details(mut answer: Answer, attested: &Attested, is_pinned: bool) -> Answer {
    let trust = if is_pinned {
        "which you gave"
    } else {
        "taken from the attestation"
    };
    let proofs = format!(
        "{}, one for each of {} leaves and {}",
        attested.leaves * attested.goals,
        attested.leaves,
        counted(attested.goals, "goal")
    );
    answer = answer
        .detail("The rule's id", attested.id)
        .detail("Proofs", proofs)
        .detail("Verifying key", format_args!("{}, {trust}", attested.keys));
    let origin = cards::origin(&attested.keys_origin, "the owner");
    answer.details.extend(origin);
    answer.listing("What the card's policy is told of a call", &attested.facts)
}
