//! One verification from top to bottom: put the questions, read the evidence once, gather the answers.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use zkmcp_receipt::{
    Card, Expectations, Findings, Logged, MAX_CARD_BYTES, Opening, Sample, Watcher, check_ledger,
    check_receipts, read_openings,
};

use super::{
    answer::Answer,
    documents::{DocumentFile, open, read_checkpoint, read_text},
    flags::VerifyFlags,
    question::{Given, Question},
    questions::{
        claim, floor, guard, ledger,
        openings::{self, Openings},
        policy, receipts, witnesses,
    },
    report::Report,
};
use crate::{
    error::{At, VerifyError},
    shared_flags::SampleFlags,
    terminal::note,
};

/// Without a terminal for a bar, a line says how far it has come this often.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

pub(super) fn inquire(flags: &VerifyFlags) -> Result<Report, VerifyError> {
    flags.check().map_err(VerifyError::Flags)?;
    let path = &flags.trust.card;
    let mut findings = Findings::new(flags.trust.pins());
    let text = read_text(path, MAX_CARD_BYTES)?;
    serde_json::from_str::<serde::de::IgnoredAny>(&text)
        .map_err(|error| format!("the card is not JSON: {error}"))
        .at(path)?;
    let card = match Card::parse(&text) {
        Ok(card) => Arc::new(card),
        Err(fault) => {
            let fault = format!("{}: {fault}", path.display());
            findings.card_faults.push(fault);
            return Ok(Report::new(None, flags.files(), findings, Vec::new()));
        }
    };
    let answers = answer_all(&card, flags, &mut findings)?;
    Ok(Report::new(Some(&card), flags.files(), findings, answers))
}

fn answer_all(
    card: &Arc<Card>,
    flags: &VerifyFlags,
    findings: &mut Findings,
) -> Result<Vec<Answer>, VerifyError> {
    let given = Given {
        card,
        pins: &findings.pins,
        has_ledger: flags.ledger.is_some(),
    };
    let mut questions = put_questions(flags, &given)?;
    let openings = read_all_openings(flags, findings)?;
    match (&flags.ledger, &flags.file) {
        (Some(path), _) => {
            let expected = expectations(flags, &openings)?;
            follow_ledger(card, path, expected, &mut questions, findings)?;
        }
        (None, Some(path)) => {
            let file = open(path, "Verifying receipts")?;
            check_receipts(card, file.documents, path, &openings, findings).at(path)?;
        }
        (None, None) => findings.rest_on(card),
    }

    let opened = if flags.opening.is_empty() {
        Openings::NotGiven
    } else {
        Openings::Given
    };
    let mut answers = vec![ledger::answer(findings), openings::answer(findings, opened)];
    if flags.held_receipts().is_none() {
        answers.push(receipts::without_both(findings));
    }
    for question in questions {
        answers.extend(question.answer(findings)?);
    }
    Ok(answers)
}

fn put_questions(
    flags: &VerifyFlags,
    given: &Given,
) -> Result<Vec<Box<dyn Question>>, VerifyError> {
    let mut questions = vec![
        policy::begin(&flags.policy, given)?,
        guard::begin(&flags.guard, given)?,
        witnesses::begin(&flags.witnesses, given)?,
    ];
    questions.extend(claim::begin(&flags.claim, given)?);
    if let Some(path) = flags.held_receipts() {
        questions.push(receipts::begin(path, given)?);
    }
    if let Some(path) = &flags.floor_of {
        questions.push(floor::begin(path, given)?);
    }
    Ok(questions)
}

fn read_all_openings(
    flags: &VerifyFlags,
    findings: &mut Findings,
) -> Result<Vec<Opening>, VerifyError> {
    let mut openings = Vec::new();
    for path in &flags.opening {
        let mut documents = open(path, "Reading openings")?.documents.peekable();
        if documents.peek().is_none() && flags.sample.sample.is_none() {
            let fault = format!("{}: it holds no opening", path.display());
            findings.opening_faults.push(fault);
        }
        openings.extend(read_openings(documents, path, findings).at(path)?);
    }
    Ok(openings)
}

fn expectations<'a>(
    flags: &VerifyFlags,
    openings: &'a [Opening],
) -> Result<Expectations<'a>, VerifyError> {
    let kept = flags
        .since
        .iter()
        .map(|path| read_checkpoint(path))
        .collect::<Result<Vec<_>, _>>()?;
    let mut sample = None;
    let mut sampled = None;
    if let SampleFlags {
        sample: Some(count),
        seed: Some(seed),
        checkpoint: Some(path),
        of,
    } = &flags.sample
    {
        let checkpoint = read_checkpoint(path)?;
        sample = Some(Sample::new(
            *count as usize,
            seed,
            checkpoint.claimed(),
            *of,
        ));
        sampled = Some(checkpoint);
    }
    Ok(Expectations {
        kept,
        sampled,
        openings,
        sample,
    })
}

fn follow_ledger(
    card: &Arc<Card>,
    path: &Path,
    expected: Expectations,
    questions: &mut [Box<dyn Question>],
    findings: &mut Findings,
) -> Result<(), VerifyError> {
    let DocumentFile { documents, bar } = open(path, "Verifying the ledger")?;
    let mut progress = Progress {
        reported: Instant::now(),
    };
    let mut watchers: Vec<&mut dyn Watcher> = Vec::new();
    for question in questions {
        watchers.push(question.as_mut());
    }
    if bar.is_hidden() {
        watchers.push(&mut progress);
    }
    check_ledger(card, documents, expected, &mut watchers, findings).at(path)
}

struct Progress {
    reported: Instant,
}

impl Watcher for Progress {
    fn entry(&mut self, entry: &Logged<'_>) {
        if self.reported.elapsed() > PROGRESS_EVERY {
            note(format_args!("zkmcp: {} entries read", entry.index + 1));
            self.reported = Instant::now();
        }
    }
}
