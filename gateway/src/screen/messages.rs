//! The way of each kind of message through the screen.

use std::sync::{Arc, Mutex};

use zkmcp_facts::Method;
use zkmcp_gate::{Failure, lock};

use super::{
    content::check,
    exact::{AMBIGUOUS, check_spelling},
    reporter::{Reporter, withheld},
    requests::{RESULT_KEYS, Vetting},
    shapes::{Promise, Promises},
    subject::MessageSubject,
    tools::{self, ScreenedTool},
};
use crate::{
    decider::Decider,
    settings::Defences,
    wire::{Era, Object, OwnedObject, Request, Response, quoted, revision::Greeting},
};

pub(crate) struct Screen {
    pub(crate) reporter: Reporter,
    /// By the words of a call's [`MessageSubject`].
    promises: Mutex<Promises>,
}

impl Screen {
    /// Only a gateway has one. A guard leaves it to the gateway in front of it.
    pub(crate) fn of(decider: &Decider, agent: &str) -> Option<Arc<Self>> {
        let Decider::Gate { services, settings } = decider else {
            return None;
        };
        let reporter = Reporter::new(services.clone(), settings.clone(), agent);
        Some(Arc::new(Self {
            reporter,
            promises: Mutex::default(),
        }))
    }

    pub(crate) fn defences(&self) -> &Defences {
        &self.reporter.settings.defences
    }

    pub(crate) async fn response(
        &self,
        subject: &MessageSubject,
        era: Era,
        response: Response,
    ) -> Result<Response, Failure> {
        match response {
            Response::Result(result) => self.result(subject, era, result).await,
            Response::Error(error) => self.error(subject, error).await,
        }
    }

    async fn result(
        &self,
        subject: &MessageSubject,
        era: Era,
        mut result: OwnedObject,
    ) -> Result<Response, Failure> {
        check_spelling(&result, &RESULT_KEYS).map_err(withheld)?;
        if subject.method() == "tools/list" {
            self.keep_promises(&result);
        }
        let mut aside = None;
        if let Some(key) = unscanned_key(subject.method(), era, &result)
            && let Some(value) = result.get(key)
        {
            aside = Some((key, value.to_owned()));
            result = result.with(key, "null");
        }
        let checked = check(&self.reporter, subject, result.into_text()).await?;
        let vetting = Vetting {
            reporter: &self.reporter,
            subject,
        };
        let mut result = vetting
            .input_requests(checked.text)
            .await
            .map_err(withheld)?;
        if let Some((key, value)) = aside {
            result = result.with(key, &value);
        }
        let mut response = Response::Result(result);
        if checked.changed {
            // With its invisible characters gone, a key may have become one of ours, or another's twin.
            response = response.stamped(&[]).map_err(|_| withheld(AMBIGUOUS))?;
        }
        Ok(checked
            .marks
            .on_response(response, || lock(&self.promises).of(&subject.words)))
    }

    async fn error(
        &self,
        subject: &MessageSubject,
        error: OwnedObject,
    ) -> Result<Response, Failure> {
        let checked = check(&self.reporter, subject, error.into_text()).await?;
        let vetting = Vetting {
            reporter: &self.reporter,
            subject,
        };
        let error = vetting
            .error_asking_for_urls(checked.text)
            .await
            .map_err(withheld)?;
        let error = error.stamped(&[]).map_err(|_| withheld(AMBIGUOUS))?;
        Ok(checked.marks.on_response(error, Promise::default))
    }

    /// Of a tool that cannot be read, the promise stays unknown.
    fn keep_promises(&self, page: &Object) {
        for tool in page
            .list("tools")
            .into_iter()
            .flatten()
            .flat_map(Object::parse)
        {
            let call = MessageSubject::answer("tools/call", tool.string("name").as_deref());
            lock(&self.promises).keep(call.words, tool.given("outputSchema"));
        }
    }

    /// A request or a notification, or why it is not passed on.
    pub(crate) async fn request(&self, mut request: Request) -> Result<Request, String> {
        let subject = MessageSubject::unasked(request.method());
        let vetting = Vetting {
            reporter: &self.reporter,
            subject: &subject,
        };
        let Some(params) = request.params.take() else {
            return vetting.request(request).await;
        };
        let checked = check(&self.reporter, &subject, params.into_text()).await;
        let checked = checked.map_err(|failure| failure.told)?;
        let params = vetting.input_requests(checked.text).await?;
        let request = request
            .with_params(params)
            .stamped(&[])
            .map_err(|_| AMBIGUOUS)?;
        Ok(checked.marks.on_request(vetting.request(request).await?))
    }

    /// Each tool of a page as it may be passed on. `hello` describes the client that it is for.
    pub(crate) async fn tools(
        &self,
        page: &Object<'_>,
        greeting: Option<&Greeting>,
        hello: &Request,
    ) -> Result<Vec<ScreenedTool>, Failure> {
        tools::screen_page(&self.reporter, page, greeting, hello).await
    }

    /// Why a message cannot be read. The parser's words may quote the server's.
    pub(crate) async fn unreadable(&self, subject: &MessageSubject, why: String) -> Failure {
        let checked = check(&self.reporter, subject, quoted(&why)).await;
        let is_plain = checked.is_ok_and(|checked| checked.is_untouched());
        Failure::unanswered(if is_plain {
            why
        } else {
            "the server's answer cannot be read".into()
        })
    }
}

/// The member of a result that is set aside while the rest is scanned.
fn unscanned_key(method: &str, era: Era, result: &Object) -> Option<&'static str> {
    if method == "tools/list" {
        // Each tool is scanned by itself later.
        return Some("tools");
    }
    // This never reaches the client, and must go back as it came.
    let has_state =
        era == Era::Modern && Method::from_name(method).is_some() && result.wants_input();
    has_state.then_some("requestState")
}
