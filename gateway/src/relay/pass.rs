//! A request that is no call, and so needs no permit. Where the eras differ, we answer what the server has no method for.

use std::sync::Arc;

use serde_json::json;
use zkmcp_gate::{Failure, Mode};

use super::{
    follow::Follower,
    handshake::Handshake,
    history,
    job::Job,
    old_server,
    route::Route,
    subscriptions::Subscriptions,
    tasks::{self, Ownership},
};
use crate::{
    decider::Decider,
    upstream::{Exchange, Link},
    wire::{Era, METHOD_NOT_FOUND, Response, Unguarded, object_of, revision::Greeting, string_in},
};

pub(super) struct OtherRequests {
    pub(super) route: Arc<Route>,
    pub(super) handshake: Arc<Handshake>,
    pub(super) subscriptions: Arc<Subscriptions>,
    pub(super) follower: Follower,
}

impl OtherRequests {
    pub(super) async fn handle(
        &self,
        job: &mut Job,
        request: Unguarded,
    ) -> Result<Response, Failure> {
        if job.method() == "initialize" {
            return self.handshake.initialize(job, request).await;
        }
        if job.method() == "completion/complete" && !self.route.decider.offers_completions().await?
        {
            let nothing = object_of([("completion", json!({ "values": [] }))]);
            return Ok(job.own_answer(Response::Result(nothing)));
        }
        let server = self.handshake.reach(job).await?;
        match self.answer(job, &server.link, request.clone()).await {
            // The server had gone, or had forgotten the session, before it read the request.
            Err(failure)
                if !failure.sent
                    && server.link.closing().is_cancelled()
                    && self.route.reopens() =>
            {
                let server = self.handshake.reach(job).await?;
                self.answer(job, &server.link, request).await
            }
            answer => answer,
        }
    }

    async fn answer(
        &self,
        job: &mut Job,
        link: &Arc<Link>,
        request: Unguarded,
    ) -> Result<Response, Failure> {
        let Some(greeting) = link
            .greeting()
            .filter(|greeting| greeting.era != job.asked.era)
        else {
            return self.pass(job, link, request).await;
        };
        match (greeting.era, job.method()) {
            (_, method) if method.starts_with("tasks/") => Ok(Response::error(
                METHOD_NOT_FOUND,
                "tasks do not cross from one era of MCP to the other",
            )),
            (Era::Modern, "ping") => Ok(Response::empty()),
            (Era::Modern, "logging/setLevel") => {
                self.subscriptions.remember(&request, link)?;
                Ok(Response::empty())
            }
            (Era::Modern, "resources/subscribe" | "resources/unsubscribe") => {
                self.subscriptions.remember(&request, link)?;
                self.subscriptions.listen_for_old_client(link).await?;
                Ok(Response::empty())
            }
            // The server itself would answer so, and that makes a client of both eras fall back to `initialize`.
            (Era::Legacy, "server/discover") if self.follower.dispatch.roots.wanted().is_some() => {
                Ok(Response::error(
                    METHOD_NOT_FOUND,
                    "this server asks for roots as it starts; use `initialize`",
                ))
            }
            (Era::Legacy, "server/discover") => Ok(old_server::discovered(&greeting)),
            (Era::Legacy, "subscriptions/listen") => {
                self.listen_to_old_server(job, link, &greeting).await
            }
            _ => self.pass(job, link, request).await,
        }
    }

    async fn pass(
        &self,
        job: &mut Job,
        link: &Arc<Link>,
        request: Unguarded,
    ) -> Result<Response, Failure> {
        let task = match self.follower.tasks.check(job).await? {
            Ownership::Own(task) => task,
            Ownership::Unknown(error) => return Ok(error),
        };
        job.taints = task.is_untrusted;
        let mut exchange = link.ask(
            request.edited(|request| job.client.translate(request, job.asked.era, link.era())),
        );
        let response = match job.method() {
            "subscriptions/listen" => self.listen_to_new_server(job, &mut exchange).await?,
            _ => self.follower.follow_to_answer(job, &mut exchange).await?,
        };
        let response = match job.method() {
            // What is listed for nobody is pinned, so it must be in the server's own words.
            "tools/list" if matches!(self.route.decider, Decider::Nobody { .. }) => {
                return Ok(response);
            }
            "tools/list" => self.offered_tools(job, link, response).await?,
            "tasks/list" => self.follower.tasks.own_in(response).await?,
            "tasks/get" | "tasks/result" => tasks::stamp(job.method(), response, &task.stamps)?,
            "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe"
                if response.result().is_some() =>
            {
                self.subscriptions.remember(&job.asked.request, link)?;
                response
            }
            _ => response,
        };
        Ok(job.translate(link, response))
    }

    async fn listen_to_old_server(
        &self,
        job: &mut Job,
        link: &Arc<Link>,
        greeting: &Greeting,
    ) -> Result<Response, Failure> {
        let cancel = job.cancel.clone();
        let closed = job.client.closed.clone();
        tokio::select! {
            biased;
            () = closed.cancelled() => {}
            () = cancel.token.cancelled() => {}
            failure = self.subscriptions.listen_to_old_server(job, link, greeting) => return Err(failure),
        }
        Ok(old_server::end_of_listen(Response::empty(), &job.asked.id))
    }

    async fn listen_to_new_server(
        &self,
        job: &mut Job,
        exchange: &mut Exchange,
    ) -> Result<Response, Failure> {
        let request = job.asked.request.clone();
        let changes = &self.follower.dispatch.changes;
        let own_changes =
            changes.add_to_subscription(&request, job.asked.id.clone(), job.arrival.outlet.clone());
        let closed = job.client.closed.clone();
        let response = tokio::select! {
            biased;
            () = closed.cancelled() => Response::empty(),
            response = self.follower.follow_to_answer(job, exchange) => response?,
            never = own_changes => never,
        };
        Ok(old_server::end_of_listen(response, &job.asked.id))
    }

    /// A page of `tools/list`, as an agent gets it.
    async fn offered_tools(
        &self,
        job: &Job,
        link: &Link,
        response: Response,
    ) -> Result<Response, Failure> {
        let hello = job.client.hello_of(&job.asked.request);
        let page = self
            .follower
            .dispatch
            .catalog
            .take_page(link, &hello, response)
            .await?;
        if page.taints {
            self.route.decider.taint(&job.arrival.caller).await?;
        }
        // A list can taint its reader, and what is hidden from it can change with a pin or a card.
        let mut response = page.response.for_one_caller();
        let Decider::Gate { services, settings } = &self.route.decider else {
            return Ok(response);
        };
        // The other modes let every call through, so there is nothing to hide.
        if settings.hide_tools
            && services.gate.mode(&settings.server, settings.terms.mode) == Mode::Strict
            && let Some(page) = response.result()
        {
            let mut tools = page.list("tools").map_err(Failure::unanswered)?;
            // No call can name one whose name cannot be read.
            tools.retain(|tool| string_in(tool, &["name"]).is_some());
            let names: Vec<_> = tools
                .iter()
                .filter_map(|tool| string_in(tool, &["name"]))
                .collect();
            let allowed = services
                .gate
                .might_allow(&settings.server, &job.arrival.caller, &names)
                .await?;
            let kept: Vec<_> = tools
                .into_iter()
                .zip(allowed)
                .filter_map(|(tool, allowed)| allowed.then_some(tool))
                .collect();
            response = Response::Result(page.with_list("tools", &kept));
        }
        if settings.decisions_tool {
            response = response.map_result(history::add_to_list);
        }
        Ok(response)
    }
}
