//! Did every call keep to the auditor's rule?

use std::{
    collections::BTreeSet,
    fs::File,
    path::{Path, PathBuf},
};

use clap::Args;
use serde_json::json;
use zkmcp_evidence::{
    ClaimCheck, ClaimCounts, ClaimFindings, ClaimKeys, ClaimRefusal, ClaimSource, CompileFault,
    FactChanges,
};
use zkmcp_facts::Digest;
use zkmcp_policy::MAX_SOURCE_BYTES;
use zkmcp_receipt::{Documents, Findings, KeysOrigin, Logged, Watcher};

use super::attestation;
use crate::{
    answer::{Answer, Topic},
    documents::read_text,
    error::{At, VerifyError},
    question::{Given, Question, unasked},
    words::{counted, moment, problem_in_words},
};

/// The most gaps, warnings and errors that are listed.
const MOST_LISTED: usize = 20;

const ASK_AGAIN: &str = "Ask the operator to export the ledger, and only then to run `zkmcp claim prove` \
                         on your file again.";

#[derive(Args)]
pub(crate) struct ClaimFlags {
    /// Your rule, as a Cedar policy: every call in the ledger, or every call that the card could allow, must be proved to satisfy it
    #[arg(
        long,
        value_name = "CLAIM.cedar",
        group = "claimed",
        requires = "proof"
    )]
    claim: Option<PathBuf>,
    /// In place of a claim: every call must be proved again under its own card's policy
    #[arg(long, group = "claimed", requires_all = ["proof", "ledger"])]
    own_policy: bool,
    /// What `claim prove` wrote, with --ledger; or what `claim attest` wrote, which needs none
    #[arg(long, value_name = "FILE", group = "subject", requires = "claimed")]
    proof: Option<PathBuf>,
}

struct ClaimQuestion {
    /// `None` if the cards' own policies are proved.
    source: Option<ClaimSource>,
    check: ClaimCheck<'static>,
    proof: PathBuf,
    /// The fingerprint of the keys on the card that the auditor gave.
    given_keys: Digest,
}

/// The same flags ask about past calls or about the policy. The kind of proof says which.
pub(crate) fn begin(
    flags: &ClaimFlags,
    given: &Given,
) -> Result<Vec<Box<dyn Question>>, VerifyError> {
    let not_checked = |why| {
        unasked(vec![Answer::not_checked(Topic::Claim, why).ask_for(
            "Write your rule as a Cedar policy, and ask the operator for the output of \
             `zkmcp claim prove CLAIM.cedar`. Give both as `--claim` and `--proof`, with `--ledger`.",
        )])
    };
    let Some(proof) = &flags.proof else {
        return Ok(vec![not_checked("No rule was given.")]);
    };
    let mut source = None;
    if let Some(path) = &flags.claim {
        source = Some(ClaimSource::new(&read_text(path, MAX_SOURCE_BYTES)?));
    }
    match source {
        Some(source) if !given.has_ledger || attestation::is_in(proof) => Ok(vec![
            attestation::begin(source, proof, given)?,
            not_checked("The proof that was given is about the policy, and not about past calls."),
        ]),
        _ => Ok(vec![of_past_calls(source, proof, given)?]),
    }
}

fn of_past_calls(
    source: Option<ClaimSource>,
    proof: &Path,
    given: &Given,
) -> Result<Box<dyn Question>, VerifyError> {
    let documents = File::open(proof).and_then(Documents::new).at(proof)?;
    match ClaimCheck::begin(source.as_ref(), documents) {
        Ok(check) => Ok(Box::new(ClaimQuestion {
            source,
            check,
            proof: proof.to_owned(),
            given_keys: given.card.verifying_key().fingerprint(),
        })),
        Err(ClaimRefusal::Unreadable(error)) => Err(error).at(proof),
        Err(refusal) => Ok(unasked(vec![refused(&refusal, source.as_ref(), proof)])),
    }
}

fn refused(refusal: &ClaimRefusal, source: Option<&ClaimSource>, proof: &Path) -> Answer {
    if let (ClaimRefusal::Compile(CompileFault::Claim(problems)), Some(source)) = (refusal, source)
    {
        let why = "Your rule cannot be checked against what these calls recorded.";
        let listed = problems.iter().take(MOST_LISTED);
        return listed
            .map(|problem| problem_in_words(problem, source))
            .fold(Answer::no(Topic::Claim, why), Answer::fault)
            .ask_for("Mend the rule, and ask the operator to prove the new file.");
    }
    Answer::no(
        Topic::Claim,
        "The proof cannot be used, so it shows nothing.",
    )
    .fault(format_args!("{}: {refusal}", proof.display()))
    .ask_for(ASK_AGAIN)
}

impl Watcher for ClaimQuestion {
    fn entry(&mut self, entry: &Logged<'_>) {
        self.check.entry(entry);
    }
}

impl Question for ClaimQuestion {
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError> {
        if findings.ledger.is_none() {
            return Ok(vec![Answer::ledger_unsound(Topic::Claim)]);
        }
        let found = self.check.finish(&findings.pins);
        let rule = match self.source {
            Some(_) => "your rule",
            None => "the policy of its card",
        };
        let mut answer = if found.holds() {
            holds(&found, rule)
        } else {
            does_not_hold(&found, rule)
        };
        answer = with_reach(answer, &found, self.given_keys);
        answer = with_details(answer, &found);
        answer = with_changes(answer, &found.fact_changes);
        answer = answer.detail("The proof", self.proof.display());
        if let Some(source) = &self.source {
            let warnings = found.warnings.iter().take(MOST_LISTED);
            answer = warnings
                .map(|warning| problem_in_words(warning, source))
                .fold(answer, Answer::warn)
                .limit(
                    "That each fact is read from the argument that its name suggests. The proof's \
                     first line has each card's `facts.toml`, which says where it is read from.",
                )
                .listing("The rule that was checked", source.text().trim_end());
        }
        Ok(vec![answer.json(to_json(&found))])
    }
}

fn holds(found: &ClaimFindings, rule: &str) -> Answer {
    let sentence = match found.counts.proved {
        0 => "No call ran, so none broke it.".into(),
        1 => format!("The 1 call that ran is proved to have kept to {rule}."),
        all => format!("Each of the {all} calls that ran is proved to have kept to {rule}."),
    };
    Answer::yes(Topic::Claim, sentence)
}

fn does_not_hold(found: &ClaimFindings, rule: &str) -> Answer {
    let counts = found.counts;
    let sentence = format!(
        "Of {} that ran, {} {} proved to have kept to {rule}.",
        counted(counts.total(), "call"),
        counts.proved,
        if counts.proved == 1 { "is" } else { "are" }
    );
    let mut answer = Answer::no(Topic::Claim, sentence).faults(&found.faults);
    let shortfalls = [
        (
            counts.failing,
            "failed the claim, as the operator's own proof says",
        ),
        (
            counts.pruned,
            "had been pruned, the operator says, and can no longer be proved",
        ),
        (
            counts.unenforced,
            "ran unenforced, in `warn` or `audit` mode, and cannot be proved",
        ),
        (
            counts.later,
            "came after the proof was made, which does not cover the ledger's end",
        ),
    ];
    for (count, what) in shortfalls.into_iter().filter(|(count, _)| *count > 0) {
        answer = answer.say(format_args!("{} {what}.", counted(count, "call")));
    }
    if let Some(beyond) = found.beyond.filter(|beyond| beyond.not_proved > 0) {
        answer = answer.say(format_args!(
            "The proof also says that {} after the end of this export failed or had been pruned.",
            counted(beyond.not_proved, "call")
        ));
    }
    if let Some(run) = found
        .last_run
        .filter(|run| run.calls < counts.total() - counts.later)
    {
        answer = answer.say(format_args!(
            "From the call of {} to the end of the proof, every call is proved: {} in all.",
            moment(run.since),
            run.calls
        ));
    }
    if !found.faults.is_empty() || counts.later > 0 {
        return answer.ask_for(ASK_AGAIN);
    }
    if counts.failing > 0 {
        return answer.ask_for(
            "Ask the operator to open the calls that failed, with `zkmcp ledger disclose ID`, \
             and give the files as `--opening`.",
        );
    }
    answer
}

/// What the answer rests on, and where it stops.
fn with_reach(mut answer: Answer, found: &ClaimFindings, given_keys: Digest) -> Answer {
    if let Some(beyond) = found.beyond {
        answer = answer.warn(format_args!(
            "The proof was made for a longer ledger than this export, with {} more. Those were not \
             checked. Ask for a newer export to cover them.",
            counted(beyond.calls, "allowed call")
        ));
    }
    if found.keys.is_replaced {
        answer = answer.warn(
            "The proof is under keys that a later card has replaced. Whoever made the old keys \
             alone could forge it. Ask for a proof under the latest ones.",
        );
    }
    let keys = &found.keys;
    if keys.origin.is_some() && !keys.is_pinned && keys.fingerprint != given_keys {
        answer = answer.warn(
            "The proof is under the keys of another card than the one that you gave. The operator \
             can add a card with keys of their own at any time, and forge proofs under them.",
        );
    }
    answer.limit(
        "That the facts which your rule was proved on are those of the real calls. The gateway \
         recorded them, and only a sample or a guard's log ties them to calls.",
    )
}

fn with_details(answer: Answer, found: &ClaimFindings) -> Answer {
    let ClaimCounts {
        proved,
        failing,
        pruned,
        unenforced,
        unproved,
        later,
    } = found.counts;
    let mut answer = answer
        .count(0, "calls ran", found.counts.total())
        .count(1, "proved", proved)
        .count(1, "failing", failing)
        .count(1, "pruned", pruned)
        .count(1, "unenforced", unenforced);
    if unproved > 0 {
        answer = answer.count(1, "with a missing or invalid proof", unproved);
    }
    if later > 0 {
        answer = answer.count(1, "later than the proof", later);
    }
    answer = answer
        .detail("The rule's id", found.id)
        .detail("The proof's keys", keys_in_words(&found.keys));
    if failing > 0 {
        let listed = found.failing.listed().iter();
        let mut lines: Vec<_> = listed
            .map(|call| format!("{}  {}", moment(call.time), call.id))
            .collect();
        if found.failing.unlisted() > 0 {
            lines.push(format!("and {} more", found.failing.unlisted()));
        }
        answer = answer.listing("The calls that failed", lines.join("\n"));
        for (gap, cards) in found.gaps.iter().take(MOST_LISTED) {
            let cards = cards_in_words(cards);
            answer = answer.detail(
                "A call can also fail for this",
                format_args!("Under {cards}, {gap}."),
            );
        }
    }
    answer
}

fn with_changes(mut answer: Answer, changes: &FactChanges) -> Answer {
    if changes.lines.is_empty() {
        return answer;
    }
    if !changes.redefining_cards.is_empty() {
        answer = answer.warn(format_args!(
            "The definitions of the facts changed with {}, so the words of your rule may not mean \
             the same for every call. The details list each change.",
            cards_in_words(&changes.redefining_cards)
        ));
    }
    let mut lines = changes.lines.listed().to_vec();
    if changes.lines.unlisted() > 0 {
        lines.push(format!("and {} more", changes.lines.unlisted()));
    }
    answer.listing("How the facts changed", lines.join("\n"))
}

fn keys_in_words(keys: &ClaimKeys) -> String {
    let trust = match (keys.is_pinned, &keys.origin) {
        (true, _) => "which you gave",
        (false, Some(_)) => "taken from a card in the ledger",
        (false, None) => "which nothing vouches for",
    };
    let makers = match keys.origin {
        Some(KeysOrigin::Local) => "; made by one party alone, who could forge proofs",
        Some(KeysOrigin::Ceremony { .. }) => "; made in a ceremony, says the card",
        None => "",
    };
    format!("{}, {trust}{makers}", keys.fingerprint)
}

fn cards_in_words(serials: &BTreeSet<u64>) -> String {
    match Vec::from_iter(serials).as_slice() {
        [only] => format!("card {only}"),
        [first, last] => format!("cards {first} and {last}"),
        [first, .., last] => format!("{} cards from {first} to {last}", serials.len()),
        [] => "no card".into(),
    }
}

fn to_json(found: &ClaimFindings) -> serde_json::Value {
    json!({
        "id": found.id,
        "entries": found.entries,
        "keys": found.keys,
        "calls": found.counts,
        "failing": found.failing.listed(),
        "lastRun": found.last_run,
        "beyondTheExport": found.beyond,
        "gaps": found.gaps,
        "factChanges": found.fact_changes,
    })
}
