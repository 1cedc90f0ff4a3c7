//! Lists of decisions, and the page that searches them.

use maud::{Markup, html};
use url::form_urlencoded;
use zkmcp_directory::policy::Grounds;
use zkmcp_facts::Call;
use zkmcp_ledger::Listed;
use zkmcp_receipt::Outcome;

use super::{arguments::glimpse, frame::Frame, text, times};
use crate::form::Form;

pub(crate) const ON_A_PAGE: u32 = 50;

const SEARCH_FIELDS: [&str; 6] = ["agent", "server", "tool", "outcome", "since", "until"];

/// What is told of a decision in a few lines.
#[derive(Clone, Default)]
pub(crate) struct Account {
    pub(super) summary: String,
    /// What the deciding rules say in `@reason`.
    pub(super) reasons: Vec<String>,
    /// The start of the call's arguments.
    pub(super) glimpse: Markup,
}

impl Account {
    pub(crate) fn new(grounds: Grounds, call: Option<&Call>) -> Self {
        let rules = grounds.rules.into_iter();
        Self {
            summary: grounds.summary,
            reasons: rules.filter_map(|rule| rule.reason).collect(),
            glimpse: call.map(glimpse).unwrap_or_default(),
        }
    }
}

pub(crate) struct Row {
    pub(crate) decision: Listed,
    pub(crate) account: Account,
}

/// `next` is the position before which the following page begins.
pub(crate) fn page(frame: &Frame, search: &Form, rows: &[Row], next: Option<i64>) -> Markup {
    let is_first = search.filled("before").is_none();
    let content = html! {
        h1 { "Decisions" }
        (search_form(frame, search))
        (list(frame, rows, "No decision matches."))
        nav #pages aria-label="Pages" data-live {
            @if !is_first { a.button #newest href=(link(frame, search, None)) { "Newest" } }
            @if next.is_some() { a.button #older rel="next" href=(link(frame, search, next)) { "Older" } }
        }
    };
    frame.page("decisions", "Decisions", content)
}

fn link(frame: &Frame, search: &Form, before: Option<i64>) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for name in SEARCH_FIELDS {
        query.extend_pairs(search.filled(name).map(|value| (name, value)));
    }
    query.extend_pairs(before.map(|position| ("before", position.to_string())));
    frame.link(format_args!("decisions?{}", query.finish()))
}

fn search_form(frame: &Frame, search: &Form) -> Markup {
    let name_field = |label: &str, name: &str| {
        html! {
            label { (label) input name=(name) value=(search.text(name)) autocapitalize="none" spellcheck="false"; }
        }
    };
    let time_field = |label: &str, name: &str| {
        html! {
            label.when {
                (label) " (" (times::zone()) ")"
                input type="datetime-local" name=(name) value=(search.text(name));
            }
        }
    };
    html! {
        form.search.panel role="search" action=(frame.link("decisions")) {
            (name_field("Agent", "agent"))
            (name_field("Server", "server"))
            (name_field("Tool", "tool"))
            label {
                "Outcome"
                select name="outcome" {
                    option value="" { "any" }
                    @for outcome in Outcome::ALL.map(Outcome::as_str) {
                        option selected[search.text("outcome") == outcome] { (outcome) }
                    }
                }
            }
            (time_field("From", "since"))
            (time_field("Before", "until"))
            button.primary { "Search" }
        }
    }
}

pub(super) fn list(frame: &Frame, rows: &[Row], if_none: &str) -> Markup {
    html! {
        ol #decisions.panel data-live {
            @for each in rows { (row(frame, each)) }
            @if rows.is_empty() { li.quiet #no-decisions { (if_none) } }
        }
    }
}

pub(super) fn badge(outcome: Outcome) -> Markup {
    html! { span class={ "outcome " (outcome.as_str()) } { (outcome.as_str()) } }
}

fn row(frame: &Frame, Row { decision, account }: &Row) -> Markup {
    let id = decision.nullifier;
    html! {
        li.decision id={ "decision-" (id) } {
            (badge(decision.outcome))
            p {
                a href=(frame.link(format_args!("decisions/{id}"))) {
                    @if let (Some(server), Some(name)) = (&decision.server, &decision.name) {
                        (text::cut(server, 120)) "/" (text::cut(name, 120))
                    } @else {
                        "A call that has been pruned"
                    }
                }
                @if let Some(agent) = &decision.agent { " by " (text::cut(agent, 120)) }
            }
            p.quiet.small.when { (times::time(decision.time)) }
            p.rest { (text::sentence(&account.summary)) }
            p.rest.quiet.small { (account.glimpse) }
        }
    }
}
