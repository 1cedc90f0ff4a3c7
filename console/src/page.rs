//! The console's one page. `maud` escapes all text, and `Shown` writes out control and direction characters.
//!
//! The script fetches it again and again, and in each `data-live` element replaces the children that changed, by `id`.

use jiff::{Timestamp, tz::TimeZone};
use maud::{DOCTYPE, Markup, html};
use zkmcp_directory::words::approval_progress;
use zkmcp_facts::Shown;
use zkmcp_gate::{WaitingCall, every_argument};

use crate::{
    budgets::Budget,
    charts,
    view::{Explained, MOST_WAITING, PageView},
};

/// A longer call is not shown here, and so cannot be approved here.
const MAX_SHOWN_BYTES: usize = 256 << 10;

pub(crate) fn page(view: &PageView, form_token: &str) -> Markup {
    let count = if view.waiting.is_empty() {
        String::new()
    } else {
        format!("({}) ", view.waiting.len())
    };
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (count) "zkMCP console" }
                link rel="stylesheet" href="console.css";
                script type="module" src="console.js" {}
            }
            body data-token=(form_token) {
                header #top data-live {
                    h1 #name { "zkMCP console" }
                    p #card { "Card " (view.serial) " is in force" }
                }
                p #offline role="alert" {}
                main { (queue(view)) (figures(view)) (decisions(view)) }
            }
        }
    }
}

fn queue(view: &PageView) -> Markup {
    html! {
        section.waiting {
            h2 #waiting-title tabindex="-1" { "Waiting for approval" }
            p #status role="status" {}
            div #waiting data-live {
                @for request in view.waiting.iter().take(MOST_WAITING) {
                    (waiting(request, &view.approvers))
                }
                @if view.waiting.is_empty() { p.quiet #none-waiting { "No call is waiting." } }
                @if view.waiting.len() > MOST_WAITING {
                    p.quiet #more-waiting {
                        "More are waiting: " code { "zkmcp queue list" } " has them all."
                    }
                }
            }
        }
    }
}

fn figures(view: &PageView) -> Markup {
    html! {
        section.figures {
            h2 { "Budgets" }
            div #budgets data-live {
                @for (number, each) in view.budgets.iter().enumerate() { (budget(number, each)) }
                @if view.budgets.is_empty() {
                    p.quiet #no-budgets { "facts.toml has no [usage] table." }
                }
            }
            h2 { "Traffic" }
            div #charts data-live { (charts::calls(view)) (charts::latency(view)) }
        }
    }
}

fn decisions(view: &PageView) -> Markup {
    html! {
        section.decisions {
            h2 { "Latest decisions" }
            ol #decisions data-live {
                @for each in &view.decisions { (decision(each)) }
                @if view.decisions.is_empty() {
                    li.quiet #no-decisions { "No call has been made." }
                }
            }
        }
    }
}

fn time(instant: Timestamp) -> Markup {
    let local = TimeZone::system().to_datetime(instant);
    html! { time datetime=(instant) { (local.strftime("%b %-d, %T")) } }
}

fn waiting(request: &WaitingCall, approvers: &[String]) -> Markup {
    let id = request.id;
    let short = format!("{:.14}", request.id.to_string());
    let arguments = (request.call.arguments.get().len() <= MAX_SHOWN_BYTES)
        .then(|| every_argument(&request.call));
    let approvers: Vec<_> = approvers
        .iter()
        .filter(|name| !request.approved_by.contains(*name))
        .collect();
    html! {
        article id=(format!("waiting-{id}")) aria-labelledby=(format!("sentence-{id}")) {
            p.sentence id=(format!("sentence-{id}")) { (request.sentence) }
            p.quiet {
                (approval_progress(request)) " Since " (time(request.since)) ", as "
                code { (short) }
            }
            @if let Some(arguments) = &arguments {
                details open[request.call.arguments.get().len() <= 2000] {
                    summary { "Every argument (" (arguments.len()) ")" }
                    dl {
                        @for (name, value) in arguments {
                            dt { bdi { (name) } }
                            dd { code { bdi { (value) } } }
                        }
                    }
                }
            }
            form {
                input type="hidden" name="id" value=(id);
                @if arguments.is_none() || approvers.is_empty() {
                    p.quiet {
                        @if arguments.is_none() { "It is too long to show here." }
                        @else { "No further approver has a key on this machine." }
                        " Use " code { "zkmcp queue approve " (short) } "."
                    }
                } @else {
                    label {
                        "Approver"
                        select name="approver" { @for name in approvers { option { (name) } } }
                    }
                    label.wide {
                        "Passphrase"
                        input type="password" name="passphrase" required autocomplete="off";
                    }
                    button.approve value="approve" { "Approve once" }
                }
                button value="deny" formnovalidate { "Deny" }
                p.problem role="alert" {}
            }
        }
    }
}

fn budget(
    number: usize,
    Budget {
        usage,
        agent,
        spent,
        limit,
    }: &Budget,
) -> Markup {
    let whose = match agent {
        Some(agent) => Shown(agent).to_string(),
        None if usage.per_agent => "each agent".into(),
        None => "all agents".into(),
    };
    html! {
        div.budget id=(format!("budget-{number}")) {
            p id=(format!("budget-name-{number}")) {
                span { b { (usage.name) } " " span.quiet { bdi { (whose) } ", " (usage.window) } }
                span {
                    (usage.value(*spent))
                    @if let Some(limit) = limit { " of " (usage.value(*limit)) }
                }
            }
            @if let Some(limit) = limit {
                progress.low[*spent >= limit - limit / 10] max=(limit) value=(spent.min(limit))
                    aria-labelledby=(format!("budget-name-{number}")) {}
            }
        }
    }
}

fn decision(
    Explained {
        decision: row,
        reason,
    }: &Explained,
) -> Markup {
    let text =
        |text: &Option<String>| format!("{:.120}", Shown(text.as_deref().unwrap_or("(pruned)")));
    html! {
        li id=(format!("decision-{}", row.nullifier)) {
            span class=(format!("outcome {}", row.outcome.as_str())) { (row.outcome.as_str()) }
            p {
                b { bdi { (text(&row.server)) "/" (text(&row.name)) } }
                " by " bdi { (text(&row.agent)) }
            }
            p.quiet.when {
                (time(row.time)) " " code { (format!("{:.10}", row.nullifier.to_string())) }
            }
            p.reason { (format!("{:.600}", Shown(reason))) }
        }
    }
}
