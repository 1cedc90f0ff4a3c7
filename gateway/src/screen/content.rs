//! Scrubbing and scanning one message.

use std::borrow::Cow;

use zkmcp_facts::Digest;
use zkmcp_gate::{Failure, blocking};
use zkmcp_ledger::Withheld;
use zkmcp_receipt::Notice;
use zkmcp_scan::{Excess, Report, Scrubber, Suspicion, Unscrubbed};

use super::{
    marks::Marks,
    reporter::{Reporter, withheld},
    subject::MessageSubject,
};
use crate::{
    settings::{Defences, Scanning},
    wire::{Object, OwnedObject, elements},
};

/// A longer message is read off the async runtime.
const SHORT: usize = 16 << 10;

pub(super) struct Checked {
    pub(super) text: String,
    pub(super) changed: bool,
    pub(super) marks: Marks,
}

impl Checked {
    pub(super) fn is_untouched(&self) -> bool {
        !self.changed && self.marks.doubt.is_none()
    }
}

struct Examined {
    /// It is scrubbed, and still has what the report takes out.
    text: String,
    scrubbed: bool,
    report: Report,
}

/// A message that could not be checked, and so can never pass.
struct Unchecked {
    why: String,
    /// What a person may read of it.
    content: String,
}

fn examine(
    mut text: String,
    scrubber: Option<&Scrubber>,
    defences: &Defences,
) -> Result<Examined, Unchecked> {
    let mut scrubbed = false;
    // It may hold a secret, which must not reach the ledger either.
    let unchecked = |why: Unscrubbed| Unchecked {
        why: why.to_string(),
        content: String::new(),
    };
    if let Some(scrubber) = scrubber
        && let Cow::Owned(clean) = scrubber.scrub(&text).map_err(unchecked)?
    {
        text = clean;
        scrubbed = true;
    }
    match scan(&text, defences) {
        Ok(report) => Ok(Examined {
            text,
            scrubbed,
            report,
        }),
        Err(excess) => Err(Unchecked {
            why: excess.to_string(),
            content: text,
        }),
    }
}

fn scan(text: &str, defences: &Defences) -> Result<Report, Excess> {
    match (defences.scan, defences.mask_secrets) {
        (Scanning::Off, false) => Ok(Report::default()),
        (Scanning::Off, true) => zkmcp_scan::scan(text, true).map(|report| Report {
            suspicion: None,
            ..report
        }),
        (_, masks) => zkmcp_scan::scan(text, masks),
    }
}

/// What can be passed on of a suspect message.
struct Remainder {
    text: String,
    report: Report,
}

/// The message without the parts that the scan objects to, if it can do without them.
fn without_suspect_parts(text: &str, method: &str, defences: &Defences) -> Option<Remainder> {
    let passing = |text: &str| {
        scan(text, defences)
            .ok()
            .filter(|report| !matches!(report.suspicion, Some(Suspicion::Strong(_))))
    };
    let rest = salvage(method, &Object::parse(text).ok()?, |part| {
        passing(part).is_some()
    })?
    .into_text();
    let report = passing(&rest)?;
    Some(Remainder { text: rest, report })
}

/// A handshake can do without its instructions, and a list without some of its items.
fn salvage(method: &str, result: &Object, passes: impl Fn(&str) -> bool) -> Option<OwnedObject> {
    let key = match method {
        "initialize" | "server/discover" => {
            return result
                .get("instructions")
                .map(|_| result.without(&["instructions"]));
        }
        "prompts/list" => "prompts",
        "resources/list" => "resources",
        "resources/templates/list" => "resourceTemplates",
        _ => return None,
    };
    let kept: Vec<_> = elements(result.get(key)?)?
        .into_iter()
        .filter(|item| passes(item))
        .collect();
    Some(result.with_list(key, &kept))
}

/// Runs `work` on `text`, where it holds up nothing else.
pub(super) async fn read<T: Send + 'static>(
    text: String,
    work: impl FnOnce(String) -> T + Send + 'static,
) -> Result<T, Failure> {
    if text.len() <= SHORT {
        return Ok(work(text));
    }
    blocking(move || Ok(work(text)))
        .await
        .map_err(|_| withheld("it could not be checked"))
}

pub(super) async fn check(
    reporter: &Reporter,
    subject: &MessageSubject,
    text: String,
) -> Result<Checked, Failure> {
    let scrubber = reporter.services.vault.scrubber().await;
    let defences = reporter.settings.defences.clone();
    let examined = read(text, move |text| {
        examine(text, scrubber.as_deref(), &defences)
    })
    .await?;
    let Examined {
        mut text,
        scrubbed,
        mut report,
    } = match examined {
        Ok(examined) => examined,
        Err(Unchecked { why, content }) => {
            return Err(reporter.withhold(subject, why, content).await);
        }
    };
    let mut was_cut = false;
    if let Some(Suspicion::Strong(why)) = report.suspicion
        && reporter.settings.defences.scan == Scanning::Withhold
    {
        let digest = Withheld::digest_of(&reporter.settings.server, &text);
        if reporter.services.gate.is_released(digest).await {
            report.suspicion = None;
        } else {
            Remainder { text, report } =
                cut_or_withhold(reporter, subject, why, text, digest).await?;
            was_cut = true;
        }
    }
    let Report {
        changed,
        stripped,
        examples,
        masked,
        suspicion,
    } = report;
    let doubt = suspicion.map(|(Suspicion::Doubtful(why) | Suspicion::Strong(why))| why);
    let notes = [
        scrubbed.then(|| {
            (
                Notice::Scrubbed,
                "it held a value from the vault".to_owned(),
            )
        }),
        (stripped > 0).then(|| {
            (
                Notice::Stripped,
                format!("invisible characters: {stripped}"),
            )
        }),
        (masked > 0).then(|| (Notice::Masked, format!("secrets: {masked}"))),
        doubt.map(|why| (Notice::Marked, why.into())),
    ];
    for (kind, detail) in notes.into_iter().flatten() {
        reporter.note_on(subject, kind, detail).await;
    }
    Ok(Checked {
        changed: scrubbed || was_cut || changed.is_some(),
        text: changed.unwrap_or(text),
        marks: Marks {
            doubt,
            stripped,
            examples,
            masked,
            scrubbed,
        },
    })
}

/// Puts a suspect message in quarantine, and returns what can be passed on of it.
async fn cut_or_withhold(
    reporter: &Reporter,
    subject: &MessageSubject,
    why: &str,
    text: String,
    digest: Digest,
) -> Result<Remainder, Failure> {
    let method = subject.method().to_owned();
    let defences = reporter.settings.defences.clone();
    let (rest, text) = read(text, move |text| {
        (without_suspect_parts(&text, &method, &defences), text)
    })
    .await?;
    let Some(rest) = rest else {
        return Err(withheld(
            reporter
                .quarantine(subject, why.into(), text, Some(digest))
                .await,
        ));
    };
    reporter
        .quarantine(
            subject,
            format!("a part was left out: {why}"),
            text,
            Some(digest),
        )
        .await;
    Ok(rest)
}
