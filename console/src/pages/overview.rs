//! The first page: the calls that wait, the latest decisions, budgets and traffic.

use std::sync::Arc;

use maud::{Markup, html};

use super::{
    budgets,
    call::{self, Room, Waiting},
    decisions::{self, Row},
    frame::Frame,
};
use crate::budgets::Budget;

pub(crate) const MOST_WAITING: usize = 50;
pub(crate) const MOST_DECISIONS: u32 = 15;

pub(crate) struct Overview {
    /// How many older calls in the queue are passed over.
    pub(crate) skipped: usize,
    /// Oldest first, so that a new call moves no other. Those that are approved stay until they have run.
    pub(crate) waiting: Vec<Waiting>,
    pub(crate) are_more_waiting: bool,
    pub(crate) decisions: Vec<Row>,
    pub(crate) budgets: Arc<[Budget]>,
    pub(crate) charts: Markup,
}

pub(crate) fn page(frame: &Frame, overview: &Overview) -> Markup {
    let waiting = overview.waiting.iter();
    let title = match waiting.filter(|each| !each.request.is_approved()).count() {
        0 => "Overview".into(),
        count => format!("({count}) Overview"),
    };
    let content = html! {
        h1.unseen { "Overview" }
        div.columns {
            (queue(frame, overview))
            section.figures {
                h2 { "Budgets" }
                (budgets::fullest(frame, &overview.budgets))
                h2 { "Traffic" }
                div #charts data-live { (overview.charts) }
            }
            section {
                h2 { "Latest decisions" }
                (decisions::list(frame, &overview.decisions, "No call has been made."))
                p.more { a href=(frame.link("decisions")) { "Search all decisions" } }
            }
        }
    };
    frame.page("", &title, content)
}

fn queue(frame: &Frame, overview: &Overview) -> Markup {
    let next = format!("?skip={}", overview.skipped.saturating_add(MOST_WAITING));
    html! {
        section {
            h2 { "Waiting for approval" }
            div #waiting data-live {
                @for each in &overview.waiting { (call::card(frame, each, Room::Shared)) }
            }
            div #waiting-end data-live {
                @if overview.skipped > 0 {
                    p.more #older-waiting { a href=(frame.home) { "Back to the oldest calls" } }
                } @else if overview.waiting.is_empty() {
                    p.quiet.panel #none-waiting { "No call is waiting." }
                }
                @if overview.are_more_waiting {
                    p.more #more-waiting { a href=(frame.link(next)) { "More calls are waiting" } }
                }
            }
        }
    }
}
