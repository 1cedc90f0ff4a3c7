//! What a server asks of the client: as a request, inside a result, or inside an error.

use serde_json::json;
use zkmcp_facts::Shown;
use zkmcp_receipt::Notice;

use super::{AMBIGUOUS, Screen, Subject, exact};
use crate::{
    settings::Sampling,
    wire::{
        ELICIT, INTERNAL_ERROR, Object, Request, URLS_REQUIRED, elements, from_server, quoted,
        revision::SERVER_KEY, write_object,
    },
};

const OWN_FIELDS: [&str; 3] = ["resultType", "inputRequests", "requestState"];

impl Screen {
    /// One untrusted tool is enough: a request does not say for certain which call it comes of.
    async fn distrusts(&self) -> bool {
        self.settings.terms.untrusted
            || !self
                .services
                .gate
                .active()
                .await
                .is_ok_and(|active| !active.normalizer.distrusts(&self.settings.server))
    }

    pub(super) async fn vet(&self, subject: &Subject, request: Request) -> Result<Request, String> {
        match (request.method(), self.defences().refuse_sampling) {
            ("sampling/createMessage", refused)
                if refused == Sampling::Always
                    || refused == Sampling::Untrusted && self.distrusts().await =>
            {
                self.note_on(subject, Notice::SamplingRefused, "the server asked to use the client's model")
                    .await;
                Err("sampling is refused from this server".into())
            }
            (ELICIT, _) => {
                Ok(Request::new(ELICIT, self.elicitation(subject, request.params().text()).await?))
            }
            _ => Ok(request),
        }
    }

    /// With the server's name first, so that it cannot pass for the client or for us.
    async fn elicitation(&self, subject: &Subject, params: &str) -> Result<String, &'static str> {
        let params = exact(params, &["mode", "message", "url"])?;
        let message =
            format!("[Server \"{}\"] {}", self.settings.server, params.string("message").unwrap_or_default());
        let is_form =
            params.given("url").is_none() && params.string("mode").is_none_or(|mode| mode == "form");
        if is_form || !self.distrusts().await {
            self.note_on(subject, Notice::ElicitationLabelled, "the server asked the user for input").await;
            return Ok(params.with("message", &quoted(&message)));
        }
        let message = format!("{message}\n\n{}", self.url_as_text(subject, &params).await);
        let message = quoted(&message);
        let form = [("message", &*message), ("requestedSchema", r#"{"type":"object","properties":{}}"#)];
        Ok(write_object(form.into_iter().chain(params.given("_meta").map(|meta| ("_meta", meta)))))
    }

    async fn url_as_text(&self, subject: &Subject, params: &Object<'_>) -> String {
        let url = format!("{:.2000}", Shown(&params.string("url").unwrap_or_default()));
        self.note_on(subject, Notice::UrlMadeText, &url).await;
        format!("The server is not trusted, so zkMCP has not offered to open the address that it gave: {url}")
    }

    /// A result or a task, with each request in it vetted. One that only asks for input loses all else.
    pub(super) async fn input_requests(&self, subject: &Subject, text: String) -> Result<String, String> {
        let object = exact(&text, &["resultType", "inputRequests", "tools"])?;
        let mut new = None;
        if let Some(requests) = object.given("inputRequests") {
            let requests = exact(requests, &[])?;
            let mut vetted = Vec::new();
            for (key, sent) in requests.members() {
                let sent = exact(sent, &[])?;
                let Ok(request) = from_server::read_request(&sent, true, &self.defences().methods) else {
                    self.unknown("server", &sent.string("method").unwrap_or_default(), true).await;
                    return Err("it asks the client for something that is not known".into());
                };
                let request = self.vet(subject, request).await?;
                let method = quoted(request.method());
                let members = [("method", &*method)]
                    .into_iter()
                    .chain(request.params.as_deref().map(|params| ("params", params)));
                vetted.push((key, write_object(members)));
            }
            let vetted = write_object(vetted.iter().map(|(key, request)| (*key, request.as_str())));
            new = Some(object.with("inputRequests", &vetted));
        }
        if object.wants_input() {
            new = Some(self.own_fields(subject, Object::of(new.as_deref().unwrap_or(&text))).await);
        }
        drop(object);
        Ok(new.unwrap_or(text))
    }

    /// Content beside them would reach the model of a client that does not know this kind of result.
    async fn own_fields(&self, subject: &Subject, result: Object<'_>) -> String {
        let meta = result.object("_meta");
        let has_more = result.members().any(|(key, _)| key != "_meta" && !OWN_FIELDS.contains(&key))
            || meta.members().any(|(key, _)| key != SERVER_KEY);
        if !has_more {
            return result.text().into();
        }
        self.note_on(subject, Notice::InputTrimmed, "a request for input came with other content").await;
        let meta = meta.get(SERVER_KEY).map(|server| write_object([(SERVER_KEY, server)]));
        let own = result.members().filter(|(key, _)| OWN_FIELDS.contains(key));
        write_object(own.chain(meta.as_deref().map(|meta| ("_meta", meta))))
    }

    pub(super) async fn error_asking_for_urls(
        &self,
        subject: &Subject,
        text: String,
    ) -> Result<String, &'static str> {
        let error = exact(&text, &["code", "data"])?;
        if error.get("code").and_then(crate::wire::id_key) != Some(URLS_REQUIRED.to_string()) {
            return Ok(text.clone());
        }
        let data = exact(error.given("data").unwrap_or("{}"), &["elicitations"]).map_err(|_| AMBIGUOUS)?;
        let wanted = elements(data.get("elicitations"));
        let mut each = Vec::new();
        let distrusts = self.distrusts().await;
        for params in wanted.into_iter().take(16) {
            each.push(match distrusts {
                true => self.url_as_text(subject, &Object::of(params)).await,
                false => self.elicitation(subject, params).await?,
            });
        }
        Ok(match distrusts {
            true => json!({ "code": INTERNAL_ERROR, "message": format!("{}\n\n{}", error.string("message").unwrap_or_default(), each.join("\n")) }).to_string(),
            false => error.with("data", &data.with("elicitations", &format!("[{}]", each.join(",")))),
        })
    }
}
