//! Scrubbing and scanning one message, and putting it in quarantine.

use std::sync::Arc;

use jiff::Timestamp;
use zkmcp_facts::Digest;
use zkmcp_gate::{Failure, blocking};
use zkmcp_ledger::{Note, Withheld};
use zkmcp_receipt::Notice;
use zkmcp_scan::{Excess, Report, Scrubber, Suspicion, Unscrubbed};

use super::{Screen, Subject, announce, marks::Marks, withheld};
use crate::{
    settings::{Defences, Scanning},
    wire::{Object, elements},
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

fn examine(text: String, scrubber: Option<&Scrubber>, defences: &Defences) -> Result<Examined, Unchecked> {
    let (text, scrubbed) = match scrubber.map_or(Ok(None), |scrubber| scrubber.scrub(&text)) {
        Ok(None) => (text, false),
        Ok(Some(scrubbed)) => (scrubbed, true),
        // It may hold a secret, which must not reach the ledger either.
        Err(why @ (Unscrubbed::Remains(_) | Unscrubbed::Excess(_))) => {
            return Err(Unchecked { why: why.to_string(), content: String::new() });
        }
    };
    match scan(&text, defences) {
        Ok(report) => Ok(Examined { text, scrubbed, report }),
        Err(excess) => Err(Unchecked { why: excess.to_string(), content: text }),
    }
}

fn scan(text: &str, defences: &Defences) -> Result<Report, Excess> {
    match (defences.scan, defences.mask_secrets) {
        (Scanning::Off, false) => Ok(Report::default()),
        (Scanning::Off, true) => {
            zkmcp_scan::scan(text, true).map(|report| Report { suspicion: None, ..report })
        }
        (_, masks) => zkmcp_scan::scan(text, masks),
    }
}

/// The message without the parts that the scan objects to, if it can do without them.
fn without_suspect_parts(text: &str, method: &str, defences: &Defences) -> Option<(String, Report)> {
    let passing = |text: &str| {
        scan(text, defences).ok().filter(|report| !matches!(report.suspicion, Some(Suspicion::Strong(_))))
    };
    let rest = salvage(method, &Object::of(text), |part| passing(part).is_some())?;
    let report = passing(&rest)?;
    Some((rest, report))
}

/// A handshake can do without its instructions, and a list without some of its items.
fn salvage(method: &str, result: &Object, passes: impl Fn(&str) -> bool) -> Option<String> {
    let key = match method {
        "initialize" | "server/discover" => {
            return result.get("instructions").map(|_| result.without(&["instructions"]));
        }
        "prompts/list" => "prompts",
        "resources/list" => "resources",
        "resources/templates/list" => "resourceTemplates",
        _ => return None,
    };
    let kept: Vec<_> = elements(Some(result.get(key)?)).into_iter().filter(|item| passes(item)).collect();
    Some(result.with(key, &format!("[{}]", kept.join(","))))
}

/// Runs `work` on `text`, where it holds up nothing else.
pub(super) async fn read<T: Send + 'static>(
    text: String,
    work: impl FnOnce(String) -> T + Send + 'static,
) -> Result<T, Failure> {
    if text.len() <= SHORT {
        return Ok(work(text));
    }
    blocking(move || Ok(work(text))).await.map_err(|_| withheld("it could not be checked"))
}

impl Screen {
    pub(super) async fn scrubber(&self) -> Option<Arc<Scrubber>> {
        self.services.vault.scrubber().await
    }

    pub(super) async fn check(&self, subject: &Subject, text: String) -> Result<Checked, Failure> {
        let scrubber = self.scrubber().await;
        let defences = self.defences().clone();
        let examined = read(text, move |text| examine(text, scrubber.as_deref(), &defences)).await?;
        let Examined { mut text, scrubbed, mut report } = match examined {
            Ok(examined) => examined,
            Err(Unchecked { why, content }) => {
                return Err(withheld(self.withhold(subject, why, content).await));
            }
        };
        let mut was_cut = false;
        if let Some(Suspicion::Strong(why)) = report.suspicion
            && self.defences().scan == Scanning::Withhold
        {
            let digest = Withheld::digest_of(&self.settings.server, &text);
            // A ledger that cannot be read has released nothing.
            if self.services.gate.ledger().is_released(digest).await.unwrap_or(false) {
                report.suspicion = None;
            } else {
                (text, report) = self.cut_or_withhold(subject, why, text, digest).await?;
                was_cut = true;
            }
        }
        let Report { changed, stripped, examples, masked, suspicion } = report;
        let doubt = suspicion.map(|(Suspicion::Doubtful(why) | Suspicion::Strong(why))| why);
        let notes = [
            scrubbed.then(|| (Notice::Scrubbed, "it held a value from the vault".to_owned())),
            (stripped > 0).then(|| (Notice::Stripped, format!("invisible characters: {stripped}"))),
            (masked > 0).then(|| (Notice::Masked, format!("secrets: {masked}"))),
            doubt.map(|why| (Notice::Marked, why.into())),
        ];
        for (kind, detail) in notes.into_iter().flatten() {
            self.note_on(subject, kind, detail).await;
        }
        Ok(Checked {
            changed: scrubbed || was_cut || changed.is_some(),
            text: changed.unwrap_or(text),
            marks: Marks { doubt, stripped, examples, masked, scrubbed },
        })
    }

    /// Puts a suspect message in quarantine, and returns what can be passed on of it.
    async fn cut_or_withhold(
        &self,
        subject: &Subject,
        why: &str,
        text: String,
        digest: Digest,
    ) -> Result<(String, Report), Failure> {
        let method = subject.method.clone();
        let defences = self.defences().clone();
        let (rest, text) =
            read(text, move |text| (without_suspect_parts(&text, &method, &defences), text)).await?;
        let Some(rest) = rest else {
            return Err(withheld(self.quarantine(subject, why.into(), text, Some(digest)).await));
        };
        self.quarantine(subject, format!("a part was left out: {why}"), text, Some(digest)).await;
        Ok(rest)
    }

    /// For a message that could not be checked. Returns what the caller is told.
    pub(super) async fn withhold(&self, subject: &Subject, why: String, content: String) -> String {
        self.quarantine(subject, why, content, None).await
    }

    /// With a digest, a person can release it. Returns what the caller is told.
    async fn quarantine(
        &self,
        subject: &Subject,
        why: String,
        content: String,
        digest: Option<Digest>,
    ) -> String {
        if !subject.is_answer && !self.has_allowance().await {
            return why;
        }
        let time = Timestamp::now();
        let server = self.settings.server.clone();
        let agent = self.agent.clone();
        let id = Withheld::id_of(&server, &[&*why, &content].concat());
        let about = subject.words.clone();
        let detail = format!("{about}: {why}; `zkmcp quarantine show {id}` has it");
        announce(&Note {
            time,
            kind: Notice::Withheld,
            server: server.clone(),
            agent: agent.clone(),
            detail,
        });
        let withheld =
            Withheld { id: id.clone(), time, server, agent, about, why: why.clone(), seen: false, digest };
        match self.services.gate.ledger().withhold(withheld, content).await {
            Ok(()) if digest.is_some() => format!(
                "{why} (quarantine {id}). At a terminal, the user can read it with `zkmcp quarantine show {id}`, and \
                 let it through with `zkmcp quarantine release {id}`"
            ),
            Ok(()) => format!("{why} (quarantine {id})"),
            Err(error) => {
                tracing::warn!("it could not be kept in the quarantine: {error}");
                why
            }
        }
    }
}
