//! What a server asks of the client: as a request, inside a result, or inside an error.

use zkmcp_facts::Shown;
use zkmcp_receipt::Notice;

use super::{
    exact::{AMBIGUOUS, exact},
    reporter::Reporter,
    subject::MessageSubject,
};
use crate::{
    settings::Sampling,
    wire::{
        ELICIT, INTERNAL_ERROR, Object, OwnedObject, Request, Response, URLS_REQUIRED, from_server,
        id_key, quoted, revision::SERVER_KEY, write_object,
    },
};

/// The keys of a result that we act on, so that it may have them in no other spelling.
pub(super) const RESULT_KEYS: [&str; 3] = ["resultType", "inputRequests", "tools"];

const OWN_FIELDS: [&str; 3] = ["resultType", "inputRequests", "requestState"];
const MAX_URLS: usize = 16;

/// Of one message.
pub(super) struct Vetting<'a> {
    pub(super) reporter: &'a Reporter,
    pub(super) subject: &'a MessageSubject,
}

impl Vetting<'_> {
    async fn note(&self, kind: Notice, detail: &str) {
        self.reporter.note_on(self.subject, kind, detail).await;
    }

    /// One untrusted tool is enough: a request does not say for certain which call it comes of.
    async fn distrusts(&self) -> bool {
        let Reporter {
            services, settings, ..
        } = self.reporter;
        if settings.terms.untrusted {
            return true;
        }
        let Ok(active) = services.gate.active().await else {
            return true;
        };
        active.normalizer.distrusts(&settings.server)
    }

    async fn refuses_sampling(&self) -> bool {
        match self.reporter.settings.defences.refuse_sampling {
            Sampling::Never => false,
            Sampling::Untrusted => self.distrusts().await,
            Sampling::Always => true,
        }
    }

    pub(super) async fn request(&self, request: Request) -> Result<Request, String> {
        match request.method() {
            "sampling/createMessage" if self.refuses_sampling().await => {
                self.note(
                    Notice::SamplingRefused,
                    "the server asked to use the client's model",
                )
                .await;
                Err("sampling is refused from this server".into())
            }
            ELICIT => Ok(request.with_params(self.elicitation(request.params().text()).await?)),
            _ => Ok(request),
        }
    }

    /// With the server's name first, so that it cannot pass for the client or for us.
    async fn elicitation(&self, params: &str) -> Result<OwnedObject, &'static str> {
        let params = exact(params, &["mode", "message", "url"])?;
        let server = &self.reporter.settings.server;
        let message = format!(
            "[Server \"{server}\"] {}",
            params.string("message").unwrap_or_default()
        );
        let is_form = params.given("url").is_none()
            && params.string("mode").is_none_or(|mode| mode == "form");
        if is_form || !self.distrusts().await {
            self.note(
                Notice::ElicitationLabelled,
                "the server asked the user for input",
            )
            .await;
            return Ok(params.with("message", &quoted(&message)));
        }
        let message = quoted(&format!("{message}\n\n{}", self.url_as_text(&params).await));
        let form = [
            ("message", &*message),
            ("requestedSchema", r#"{"type":"object","properties":{}}"#),
        ];
        Ok(write_object(
            form.into_iter()
                .chain(params.given("_meta").map(|meta| ("_meta", meta))),
        ))
    }

    async fn url_as_text(&self, params: &Object<'_>) -> String {
        let url = format!("{:.2000}", Shown(&params.string("url").unwrap_or_default()));
        self.note(Notice::UrlMadeText, &url).await;
        format!(
            "The server is not trusted, so zkMCP has not offered to open the address that it gave: {url}"
        )
    }

    /// A result or a task, with each request in it vetted. One that only asks for input loses all else.
    pub(super) async fn input_requests(&self, text: String) -> Result<OwnedObject, String> {
        let mut result = exact(text, &RESULT_KEYS)?;
        if let Some(requests) = result.given("inputRequests") {
            let requests = exact(requests, &[])?;
            let mut vetted = Vec::new();
            for (key, sent) in requests.members() {
                vetted.push((key, self.input_request(sent).await?.into_text()));
            }
            result = result.with("inputRequests", write_object(vetted).text());
        }
        if result.wants_input() {
            result = self.own_fields(result).await;
        }
        Ok(result)
    }

    async fn input_request(&self, sent: &str) -> Result<OwnedObject, String> {
        let sent = exact(sent, &[])?;
        let Ok(request) =
            from_server::read_request(&sent, true, &self.reporter.settings.defences.methods)
        else {
            self.reporter
                .unknown("server", &sent.string("method").unwrap_or_default(), true)
                .await;
            return Err("it asks the client for something that is not known".into());
        };
        let request = self.request(request).await?;
        let vetted = write_object([("method", quoted(request.method()))]);
        Ok(match &request.params {
            Some(params) => vetted.with("params", params.text()),
            None => vetted,
        })
    }

    /// Content beside them would reach the model of a client that does not know this kind of result.
    async fn own_fields(&self, result: OwnedObject) -> OwnedObject {
        let names_only_server = |meta: Object| meta.members().all(|(key, _)| key == SERVER_KEY);
        if result
            .members()
            .all(|(key, _)| key == "_meta" || OWN_FIELDS.contains(&key))
            && result.object("_meta").is_ok_and(names_only_server)
        {
            return result;
        }
        self.note(
            Notice::InputTrimmed,
            "a request for input came with other content",
        )
        .await;
        let own = write_object(result.members().filter(|(key, _)| OWN_FIELDS.contains(key)));
        match result.find(&["_meta", SERVER_KEY]) {
            Some(server) => own.with("_meta", write_object([(SERVER_KEY, server)]).text()),
            None => own,
        }
    }

    pub(super) async fn error_asking_for_urls(&self, text: String) -> Result<Response, String> {
        let error = exact(text, &["code", "data"])?;
        if error.get("code").and_then(id_key) != Some(URLS_REQUIRED.to_string()) {
            return Ok(Response::Error(error));
        }
        let data = exact(error.given("data").unwrap_or("{}"), &["elicitations"])?;
        let wanted = data.list("elicitations")?.into_iter().take(MAX_URLS);
        let mut each = Vec::new();
        if self.distrusts().await {
            for params in wanted {
                each.push(
                    self.url_as_text(&Object::parse(params).map_err(|_| AMBIGUOUS)?)
                        .await,
                );
            }
            let message = error.string("message").unwrap_or_default();
            return Ok(Response::error(
                INTERNAL_ERROR,
                &format!("{message}\n\n{}", each.join("\n")),
            ));
        }
        for params in wanted {
            each.push(self.elicitation(params).await?.into_text());
        }
        Ok(Response::Error(error.with(
            "data",
            data.with_list("elicitations", &each).text(),
        )))
    }
}
