//! A page of `tools/list`, as an agent gets it.

use std::sync::Arc;

use super::{Connection, history, job::Job};
use crate::{
    Mode,
    refusal::Failure,
    upstream::Link,
    wire::{Object, Response, elements},
};

impl Connection {
    pub(super) async fn offered_tools(
        self: &Arc<Self>,
        job: &Job,
        link: &Link,
        response: Response,
    ) -> Result<Response, Failure> {
        let (mut response, taints) =
            self.take_tools(link, &self.hello_of(&job.asked.request), response).await?;
        if taints {
            self.route.gate.taint(&job.arrival.caller).await?;
        }
        // A list can taint its reader, and what is hidden from it can change with a pin or a card.
        response = response.for_one_caller();
        let Some((gateway, settings)) = self.route.gate.gateway() else { return Ok(response) };
        // The other modes forward every call, so there is nothing to hide.
        if settings.hide_tools
            && settings.mode == Mode::Strict
            && let Some(page) = response.result()
        {
            let tools = elements(page.get("tools"));
            let names: Vec<_> =
                tools.iter().map(|tool| Object::of(tool).string("name").unwrap_or_default()).collect();
            let allowed = gateway.might_allow(&settings.server, &job.arrival.caller, &names).await?;
            let kept: Vec<_> = tools
                .into_iter()
                .zip(allowed)
                .filter_map(|(tool, allowed)| allowed.then_some(tool))
                .collect();
            response = Response::Result(page.with("tools", &format!("[{}]", kept.join(","))));
        }
        Ok(response.map_result(|page| settings.decisions_tool.then(|| history::add_to_list(page)).flatten()))
    }
}
