//! What a server sends, before anything else in the gateway reads it. Each message of a link passes here.
//!
//! `content` scrubs and scans it, `marks` tells the model what came of that, `requests` deals with what a
//! server asks of the client, and `tools` holds a list of tools against the pins.

mod content;
mod marks;
mod requests;
mod shapes;
mod structured;
mod tools;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use shapes::{Promise, Promises};
use zkmcp_facts::{Method, Shown};
use zkmcp_gate::{Failure, lock};
use zkmcp_ledger::Note;
use zkmcp_receipt::{Code, Notice};

use crate::{
    decider::Decider,
    metrics::METRICS,
    services::Services,
    settings::{Defences, Settings},
    wire::{Era, Object, Request, Response, elements, quoted},
};

pub(crate) use marks::SCAN_KEY;

pub(crate) use tools::{ScreenedTool, Visibility, definition, on_change, version_in};

/// How many of the messages that nobody asked for may leave a notice in a minute. A server must not be
/// able to fill the disk.
const UNASKED_NOTICES: u32 = 120;

pub(crate) struct Screen {
    services: Arc<Services>,
    settings: Arc<Settings>,
    agent: String,
    /// When the minute began, and how many such notices it has had.
    unasked: Mutex<(Instant, u32)>,
    /// By the words of a call's [`Subject`].
    promises: Mutex<Promises>,
}

/// What a message is, or is the answer to.
#[derive(Clone)]
pub(crate) struct Subject {
    method: String,
    /// With the name that was called, if there is one.
    words: String,
    is_answer: bool,
}

impl Subject {
    pub(crate) fn answer_to(request: &Request) -> Self {
        let params = Method::from_name(request.method()).map(|_| request.params());
        let name = params.and_then(|params| params.string("name").or_else(|| params.string("uri")));
        Self::answer(request.method(), name.as_deref())
    }

    fn answer(method: &str, name: Option<&str>) -> Self {
        let name = name.map(|name| format!(" {:.120}", Shown(name))).unwrap_or_default();
        Self { method: method.into(), words: format!("{method}{name}"), is_answer: true }
    }

    fn unasked(method: &str) -> Self {
        Self { method: method.into(), words: method.into(), is_answer: false }
    }

    pub(crate) fn method(&self) -> &str {
        &self.method
    }
}

fn withheld(why: impl ToString) -> Failure {
    Failure { sent: true, ..Failure::new(Code::Withheld, why.to_string()) }
}

impl Screen {
    /// Only a gateway has one. A guard leaves it to the gateway in front of it.
    pub(crate) fn of(decider: &Decider, agent: &str) -> Option<Arc<Self>> {
        let Decider::Gate { services, settings } = decider else { return None };
        Some(Arc::new(Self {
            services: services.clone(),
            settings: settings.clone(),
            agent: agent.into(),
            unasked: Mutex::new((Instant::now(), 0)),
            promises: Mutex::default(),
        }))
    }

    pub(crate) fn defences(&self) -> &Defences {
        &self.settings.defences
    }

    pub(crate) async fn response(
        &self,
        subject: &Subject,
        era: Era,
        response: Response,
    ) -> Result<Response, Failure> {
        let text = match response {
            Response::Result(text) => text,
            Response::Error(error) => {
                let checked = self.check(subject, error).await?;
                let error = self.error_asking_for_urls(subject, checked.text).await.map_err(withheld)?;
                let error = Response::Error(error).stamped(&[]).map_err(|_| withheld(AMBIGUOUS))?;
                return Ok(checked.marks.on_response(error, Promise::default));
            }
        };
        let result = exact(&text, &["resultType", "inputRequests", "tools"]).map_err(withheld)?;
        if subject.method == "tools/list" {
            self.keep_promises(&result);
        }
        // The one never reaches the client and must go back as it came. The other is for `tools`.
        let aside = match subject.method() {
            "tools/list" => Some("tools"),
            method if era == Era::Modern && Method::from_name(method).is_some() && result.wants_input() => {
                Some("requestState")
            }
            _ => None,
        };
        let aside = aside.and_then(|key| Some((key, result.get(key)?.to_owned())));
        let rest = aside.as_ref().map(|(key, _)| result.with(key, "null"));
        drop(result);
        let checked = self.check(subject, rest.unwrap_or(text)).await?;
        let mut text = self.input_requests(subject, checked.text).await.map_err(withheld)?;
        if let Some((key, value)) = aside {
            text = Object::of(&text).with(key, &value);
        }
        // With its invisible characters gone, a key may have become one of ours, or another's twin.
        let result = Response::Result(text);
        let result =
            if checked.changed { result.stamped(&[]).map_err(|_| withheld(AMBIGUOUS))? } else { result };
        Ok(checked.marks.on_response(result, || lock(&self.promises).of(&subject.words)))
    }

    fn keep_promises(&self, page: &Object) {
        for tool in elements(page.get("tools")).into_iter().map(Object::of) {
            let call = Subject::answer("tools/call", tool.string("name").as_deref());
            lock(&self.promises).keep(call.words, tool.given("outputSchema"));
        }
    }

    /// A request or a notification, or why it is not passed on.
    pub(crate) async fn request(&self, mut request: Request) -> Result<Request, String> {
        let subject = Subject::unasked(request.method());
        let Some(params) = request.params.take() else { return self.vet(&subject, request).await };
        let checked = self.check(&subject, params).await.map_err(|failure| failure.told)?;
        let params = self.input_requests(&subject, checked.text).await?;
        let request = request.with_params(Some(params)).stamped(&[]).map_err(|_| AMBIGUOUS)?;
        Ok(checked.marks.on_request(self.vet(&subject, request).await?))
    }

    /// Why a message cannot be read. The parser's words may quote the server's.
    pub(crate) async fn unreadable(&self, subject: &Subject, why: String) -> Failure {
        let is_plain = self.check(subject, quoted(&why)).await.is_ok_and(|checked| checked.is_untouched());
        Failure::unanswered(if is_plain { why } else { "the server's answer cannot be read".into() })
    }

    /// Of a method that is not known, from either side.
    pub(crate) async fn unknown(&self, from: &str, method: &str, is_request: bool) {
        let kind = if is_request { Notice::MethodRefused } else { Notice::NotificationDropped };
        if self.has_allowance().await {
            self.note(kind, format!("{:.80}, from the {from}", Shown(method))).await;
        }
    }

    /// Of a client's answer, if it holds roots.
    pub(crate) fn roots_given(&self, result: &Object) {
        if let Some(roots) = result.get("roots") {
            let uris = elements(Some(roots)).into_iter().filter_map(|root| Object::of(root).string("uri"));
            let uris = format!("{:.2000}", Shown(&uris.collect::<Vec<_>>().join(" ")));
            if self.take_allowance() <= UNASKED_NOTICES {
                tokio::spawn(self.note(Notice::RootsGiven, uris));
            }
        }
    }

    /// How many notices this minute has had, with this one.
    fn take_allowance(&self) -> u32 {
        let (began, count) = &mut *lock(&self.unasked);
        if began.elapsed() > Duration::from_secs(60) {
            *began = Instant::now();
            *count = 0;
        }
        *count = count.saturating_add(1);
        *count
    }

    async fn has_allowance(&self) -> bool {
        let count = self.take_allowance();
        if count == UNASKED_NOTICES + 1 {
            let detail = format!("over {UNASKED_NOTICES} notices in a minute; the rest of them are not kept");
            self.note(Notice::Flood, detail).await;
        }
        count <= UNASKED_NOTICES
    }

    async fn note_on(&self, subject: &Subject, kind: Notice, detail: impl std::fmt::Display) {
        if subject.is_answer || self.has_allowance().await {
            self.note(kind, format!("{}: {detail}", subject.words)).await;
        }
    }

    /// What it tells of has been done, so a ledger that cannot take it undoes nothing.
    pub(crate) fn note(&self, kind: Notice, detail: String) -> impl Future<Output = ()> + use<> {
        let server = self.settings.server.clone();
        let agent = self.agent.clone();
        let note = Note { time: Timestamp::now(), kind, server, agent, detail };
        announce(&note);
        let writing = self.services.gate.ledger().note(note);
        async move {
            writing.await.unwrap_or_else(|error| tracing::warn!("a notice could not be recorded: {error}"))
        }
    }
}

fn announce(Note { kind, server, agent, detail, .. }: &Note) {
    METRICS.notices.get_or_create(&[("server", server.clone()), ("kind", kind.to_string())]).inc();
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

const AMBIGUOUS: &str = "it has a key twice, or in two spellings";

/// An object that has none of these keys in another letter case, which some clients would take for them.
fn exact<'a>(text: &'a str, keys: &[&str]) -> Result<Object<'a>, &'static str> {
    let object = Object::parse(text).map_err(|_| AMBIGUOUS)?;
    let is_twin = |found: &str| {
        let folded = found.to_uppercase().to_lowercase();
        keys.iter().any(|key| *key != found && key.eq_ignore_ascii_case(&folded))
    };
    if object.members().any(|(found, _)| is_twin(found)) { Err(AMBIGUOUS) } else { Ok(object) }
}
