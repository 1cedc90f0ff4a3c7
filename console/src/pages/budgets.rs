//! Budgets, as bars.

use std::ops::Range;

use maud::{Markup, html};
use zkmcp_facts::Usage;

use super::{frame::Frame, text};
use crate::budgets::{Budget, Share};

/// Of each budget's agents.
const ON_THE_OVERVIEW: usize = 5;
const ON_A_PAGE: usize = 100;

const NEARLY_FULL: f64 = 0.9;

pub(super) fn fullest(frame: &Frame, budgets: &[Budget]) -> Markup {
    list(frame, budgets, 0..ON_THE_OVERVIEW, "budgets")
}

pub(crate) fn page(frame: &Frame, budgets: &[Budget], skip: usize) -> Markup {
    let end = skip.saturating_add(ON_A_PAGE);
    let content = html! {
        h1 { "Budgets" }
        p.quiet.lead { "The fullest come first. A bar ends at the next amount that the policy compares with." }
        (list(frame, budgets, skip..end, &format!("budgets?skip={end}")))
    };
    frame.page("budgets", "Budgets", content)
}

fn list(frame: &Frame, budgets: &[Budget], shown: Range<usize>, rest: &str) -> Markup {
    html! {
        div #budgets.panel data-live {
            @for Budget { usage, shares } in budgets {
                @for (place, each) in shares.iter().enumerate().take(shown.end).skip(shown.start) {
                    (share(&format!("budget-{}-{place}", usage.name), usage, each))
                }
                @if shares.len() > shown.end {
                    p.more id={ "more-" (usage.name) } {
                        a href=(frame.link(rest)) { (shares.len() - shown.end) " more of " (usage.name) }
                    }
                }
            }
            @if budgets.is_empty() { p.quiet #no-budgets { "facts.toml has no [usage] table." } }
        }
    }
}

fn share(id: &str, usage: &Usage, share: &Share) -> Markup {
    let whose = match &share.agent {
        Some(agent) => agent,
        None if usage.per_agent => "each agent",
        None => "all agents",
    };
    html! {
        div.budget id=(id) {
            p id={ (id) "-name" } {
                span { b { (usage.name) } " " span.quiet { (text::inline(whose)) ", " (usage.window) } }
                span {
                    (usage.value(share.spent))
                    @if let Some(limit) = share.limit {
                        " of " (usage.value(limit))
                        @if share.spent > limit { b.alarm { ", over" } }
                    }
                }
            }
            @if let Some(limit) = share.limit {
                progress.full[share.fullness() >= NEARLY_FULL] max=(limit) value=(share.spent.min(limit))
                    aria-labelledby={ (id) "-name" } {}
            }
        }
    }
}
