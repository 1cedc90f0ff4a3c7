//! Verifying an exported ledger, and openings against it.

use std::{
    collections::HashSet,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use zkmcp_directory::{At, OperatorError};
use zkmcp_receipt::{Audit, Card, Fault, Found, Opening, Outcome, Sample, Summary};

use super::{
    documents::{DocumentFile, open, read_checkpoint},
    findings::Findings,
    flags::VerifyFlags,
};
use crate::{commands::flags::SampleFlags, terminal::output::note};

/// Without a terminal for a bar, a line says how far it has come this often.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

pub(super) fn verify(
    card: &Arc<Card>,
    path: &Path,
    arguments: &VerifyFlags,
    openings: &[Opening],
    findings: &mut Findings,
) -> Result<(), OperatorError> {
    let mut kept = arguments
        .since
        .iter()
        .map(|path| read_checkpoint(path))
        .collect::<Result<Vec<_>, _>>()?;
    findings.kept_size = kept
        .iter()
        .map(|checkpoint| checkpoint.claimed().size)
        .max();
    let mut sample = None;
    if let SampleFlags {
        sample: Some(count),
        seed: Some(seed),
        checkpoint: Some(path),
    } = &arguments.sample
    {
        let checkpoint = read_checkpoint(path)?;
        sample = Some(Sample::new(*count as usize, seed, checkpoint.claimed()));
        findings.kept_size = findings.kept_size.max(Some(checkpoint.claimed().size));
        kept.push(checkpoint);
    }
    let audit = Audit::new(
        card.owner(),
        kept,
        openings.iter().map(|opening| opening.nullifier).collect(),
        sample,
    );
    let summary = match stream(audit, path)? {
        Ok(summary) => summary,
        Err(why) => {
            findings.fault(why);
            findings.rest_on(card);
            return Ok(());
        }
    };
    for card in &summary.cards {
        findings.rest_on(card);
    }
    if let Some(twin) = summary
        .cards
        .iter()
        .find(|used| used.serial() == card.serial() && used.commitment() != card.commitment())
    {
        findings.fault(format_args!(
            "the ledger's card {} is not the card that was given, which has the same serial",
            twin.serial()
        ));
    }
    check_openings(&summary, openings, findings);
    check_sample(&summary, openings, findings);
    findings.take_ledger(summary);
    Ok(())
}

/// The inner error is a finding, and the outer one a file that cannot be read at all.
fn stream(mut audit: Audit, path: &Path) -> Result<Result<Summary, String>, OperatorError> {
    let DocumentFile { documents, bar } = open(path, "Verifying the ledger")?;
    let mut reported = Instant::now();
    for (read, document) in documents.enumerate() {
        let fed = match document {
            Ok(document) => audit.feed(document).map_err(|located| located.to_string()),
            Err(error) if read == 0 => return Err(error).at(path),
            Err(error) => Err(audit
                .flush()
                .map_or_else(|earlier| earlier.to_string(), |()| error.to_string())),
        };
        if let Err(why) = fed {
            return Ok(Err(why));
        }
        if bar.is_hidden() && reported.elapsed() > PROGRESS_EVERY {
            note(format_args!("zkmcp: {read} entries read"));
            reported = Instant::now();
        }
    }
    Ok(audit.finish().map_err(|located| located.to_string()))
}

fn check_openings(summary: &Summary, openings: &[Opening], findings: &mut Findings) {
    for opening in openings {
        match summary.found.get(&opening.nullifier) {
            Some(Found { decision, card }) => {
                let opened = match &decision.receipt {
                    Some(_) if opening.also_spent() != decision.also_spent => Err(Fault::Opening(
                        "its warrants are not those that the ledger spent".into(),
                    )),
                    Some(receipt) => opening.open_receipt(card, &receipt.claim()),
                    None => opening.open_decision(
                        card,
                        decision.nullifier,
                        decision.execution_commitment,
                    ),
                };
                findings.open(opening, decision.outcome, decision.code, opened);
            }
            None => findings.open(
                opening,
                Outcome::Denied,
                None,
                Err(Fault::Opening(
                    "the ledger has no decision with its nullifier".into(),
                )),
            ),
        }
    }
}

fn check_sample(summary: &Summary, openings: &[Opening], findings: &mut Findings) {
    let Some(chosen) = &summary.sample else {
        return;
    };
    let given: HashSet<_> = openings.iter().map(|opening| opening.nullifier).collect();
    let picked: HashSet<_> = chosen.iter().copied().collect();
    for nullifier in chosen.iter().filter(|nullifier| !given.contains(nullifier)) {
        findings.fault(format_args!(
            "the seed picks decision {nullifier}, and its opening was not given"
        ));
    }
    for opening in openings
        .iter()
        .filter(|opening| !picked.contains(&opening.nullifier))
    {
        findings.fault(format_args!(
            "the opening of {} is not in the sample that the seed picks",
            opening.nullifier
        ));
    }
}
