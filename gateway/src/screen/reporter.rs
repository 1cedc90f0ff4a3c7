//! Putting on record what the screen has done: notices, and messages in quarantine.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use zkmcp_facts::{Digest, Shown};
use zkmcp_gate::{Failure, lock};
use zkmcp_ledger::{Note, Withheld};
use zkmcp_receipt::{Code, Notice};

use super::subject::MessageSubject;
use crate::{
    metrics::METRICS,
    services::Services,
    settings::Settings,
    wire::{Object, elements, string_in},
};

/// How many of the messages that nobody asked for may leave a notice in a minute. A server must not be
/// able to fill the disk.
const UNASKED_NOTICES: u32 = 120;

/// For one agent and one server.
pub(crate) struct Reporter {
    pub(super) services: Arc<Services>,
    pub(super) settings: Arc<Settings>,
    pub(super) agent: String,
    unasked: Mutex<Minute>,
}

struct Minute {
    began: Instant,
    notices: u32,
}

pub(super) fn withheld(why: impl ToString) -> Failure {
    Failure {
        sent: true,
        ..Failure::new(Code::Withheld, why.to_string())
    }
}

impl Reporter {
    pub(super) fn new(services: Arc<Services>, settings: Arc<Settings>, agent: &str) -> Self {
        let unasked = Mutex::new(Minute {
            began: Instant::now(),
            notices: 0,
        });
        Self {
            services,
            settings,
            agent: agent.into(),
            unasked,
        }
    }

    /// Of a method that is not known, from either side.
    pub(crate) async fn unknown(&self, from: &str, method: &str, is_request: bool) {
        let kind = if is_request {
            Notice::MethodRefused
        } else {
            Notice::NotificationDropped
        };
        if self.has_allowance().await {
            self.note(kind, format!("{:.80}, from the {from}", Shown(method)))
                .await;
        }
    }

    /// Of a client's answer, if it holds roots.
    pub(crate) fn roots_given(&self, result: &Object) {
        let Some(roots) = result.get("roots") else {
            return;
        };
        // What cannot be read is put on record as it came.
        let roots = elements(roots).unwrap_or_else(|| vec![roots]);
        let uris: Vec<_> = roots
            .into_iter()
            .map(|root| string_in(root, &["uri"]).unwrap_or_else(|| root.into()))
            .collect();
        if self.take_allowance() <= UNASKED_NOTICES {
            tokio::spawn(self.note(
                Notice::RootsGiven,
                format!("{:.2000}", Shown(&uris.join(" "))),
            ));
        }
    }

    /// How many notices this minute has had, with this one.
    fn take_allowance(&self) -> u32 {
        let mut minute = lock(&self.unasked);
        if minute.began.elapsed() > Duration::from_secs(60) {
            *minute = Minute {
                began: Instant::now(),
                notices: 0,
            };
        }
        minute.notices = minute.notices.saturating_add(1);
        minute.notices
    }

    async fn has_allowance(&self) -> bool {
        let count = self.take_allowance();
        if count == UNASKED_NOTICES + 1 {
            let detail = format!(
                "over {UNASKED_NOTICES} notices in a minute; the rest of them are not kept"
            );
            self.note(Notice::Flood, detail).await;
        }
        count <= UNASKED_NOTICES
    }

    pub(super) async fn note_on(
        &self,
        subject: &MessageSubject,
        kind: Notice,
        detail: impl std::fmt::Display,
    ) {
        if subject.is_answer || self.has_allowance().await {
            self.note(kind, format!("{}: {detail}", subject.words))
                .await;
        }
    }

    /// What it tells of has been done, so a ledger that cannot take it undoes nothing.
    pub(crate) fn note(&self, kind: Notice, detail: String) -> impl Future<Output = ()> + use<> {
        let server = self.settings.server.clone();
        let agent = self.agent.clone();
        let note = Note {
            time: Timestamp::now(),
            kind,
            server,
            agent,
            detail,
        };
        announce(&note);
        let writing = self.services.gate.note(note);
        async move {
            writing.await.unwrap_or_else(|error| {
                tracing::warn!("a notice could not be recorded: {}", error.cause())
            })
        }
    }

    /// For a message that could not be checked, and so cannot be released.
    pub(super) async fn withhold(
        &self,
        subject: &MessageSubject,
        why: String,
        content: String,
    ) -> Failure {
        withheld(self.quarantine(subject, why, content, None).await)
    }

    /// With a digest, a person can release it. Returns what the caller is told.
    pub(super) async fn quarantine(
        &self,
        subject: &MessageSubject,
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
        let withheld = Withheld {
            id: id.clone(),
            time,
            server,
            agent,
            about,
            why: why.clone(),
            seen: false,
            digest,
        };
        match self.services.gate.withhold(withheld, content).await {
            Ok(()) if digest.is_some() => format!(
                "{why} (quarantine {id}). At a terminal, the user can read it with `zkmcp quarantine show {id}`, and \
                 let it through with `zkmcp quarantine release {id}`"
            ),
            Ok(()) => format!("{why} (quarantine {id})"),
            Err(error) => {
                tracing::warn!("it could not be kept in the quarantine: {}", error.cause());
                why
            }
        }
    }
}

pub(super) fn announce(
    Note {
        kind,
        server,
        agent,
        detail,
        ..
    }: &Note,
) {
    METRICS
        .notices
        .get_or_create(&[("server", server.clone()), ("kind", kind.to_string())])
        .inc();
    macro_rules! log {
        ($level:ident) => {
            tracing::$level!(notice = %kind, server, agent, "{server}: {kind}: {}", Shown(detail))
        };
    }
    match kind {
        Notice::ToolHidden
        | Notice::ToolTaints
        | Notice::VersionChanged
        | Notice::Withheld
        | Notice::Flood => log!(warn),
        _ => log!(info),
    }
}
