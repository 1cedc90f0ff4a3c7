//! The one line of the log, and the count, that each decision gets.

use zkmcp_facts::Shown;

use crate::{attempt::Attempt, decision::Decision, metrics::METRICS, refusal::Failure};

/// What reports the decision on `attempt`, which is gone by then. A guard does not know the `agent`.
pub(crate) fn report(attempt: &Attempt, agent: Option<&str>) -> impl FnOnce(&Decision) + use<> {
    let server = attempt.call.server.clone();
    let method = attempt.call.method.as_str();
    let name = format!("{:.200}", Shown(&attempt.call.name));
    let whose = agent
        .map(|agent| format!(" for {}", Shown(agent)))
        .unwrap_or_default();
    let agent = agent.map(str::to_owned);
    let trace_id = attempt.trace_id.clone();
    // A laptop could otherwise make a series for every name.
    let is_known = attempt
        .laptop
        .as_ref()
        .is_none_or(|laptop| laptop.is_of_known_server);
    move |decided| {
        let needs_approval = Failure::needs_approval();
        let (outcome, decision, failure) = match decided {
            Decision::Permit(permit) if permit.receipt().is_some() => {
                ("allowed", permit.decision(), None)
            }
            Decision::Permit(permit) => (
                "unenforced",
                permit.decision(),
                permit.warning().map(|warning| &warning.failure),
            ),
            Decision::Question(question) => ("held", question.decision(), Some(&needs_approval)),
            Decision::Refusal(refusal) => ("denied", refusal.decision, Some(&refusal.failure)),
        };
        let code = failure.map(|failure| failure.code.to_string());
        let label = if is_known { &server } else { "" };
        METRICS.count_decision(label, outcome, code.clone().unwrap_or_default());

        let what = format!("{outcome} {method} {server}/{name}{whose}, decision {decision}");
        let why = failure
            .map(|failure| format!(": {}: {}", failure.code, Shown(failure.cause())))
            .unwrap_or_default();
        if outcome == "unenforced" && failure.is_some() {
            tracing::warn!(outcome, server, agent, method, name, %decision, code, trace_id, "{what}: strict mode would refuse it{why}");
        } else {
            tracing::info!(outcome, server, agent, method, name, %decision, code, trace_id, "{what}{why}");
        }
    }
}
