//! Calls and latency, minute by minute. The drawings stretch, so their labels are outside them.

use std::collections::BTreeMap;

use maud::{Markup, html};
use zkmcp_ledger::Minute;
use zkmcp_receipt::Outcome;

pub(crate) const MINUTES: i64 = 30;

pub(crate) struct Traffic {
    pub(crate) first_minute: i64,
    pub(crate) minutes: BTreeMap<i64, Minute>,
}

pub(crate) fn charts(traffic: &Traffic) -> Markup {
    html! { (calls(traffic)) (latency(traffic)) }
}

const SHOWN: [Outcome; 4] = [
    Outcome::Allowed,
    Outcome::Held,
    Outcome::Denied,
    Outcome::Unenforced,
];

fn figure(id: &str, title: &str, top: &str, legend: Markup, marks: Markup) -> Markup {
    html! {
        figure id=(id) {
            figcaption { h3 { (title) } p.legend { (legend) } }
            p.axis { (top) }
            svg role="img" aria-label=(format!("{title}, up to {top}"))
                viewBox=(format!("0 0 {MINUTES} 100")) preserveAspectRatio="none" { (marks) }
            p.axis { span { (MINUTES) " minutes ago" } span { "now" } }
        }
    }
}

/// In a minute's column, from `low` to `high`, where 1 is the top.
fn bar(class: &str, column: i64, low: f64, high: f64, title: String) -> Markup {
    let x = format!("{:.2}", column as f64 + 0.12);
    let y = format!("{:.2}", 100.0 * (1.0 - high));
    let height = format!("{:.2}", 100.0 * (high - low));
    html! { rect class=(class) x=(x) y=(y) width="0.76" height=(height) { title { (title) } } }
}

fn calls(traffic: &Traffic) -> Markup {
    let count = |minute: &Minute, outcome| minute.outcomes.get(&outcome).copied().unwrap_or(0);
    let top = traffic
        .minutes
        .values()
        .map(|minute| minute.outcomes.values().sum::<u32>())
        .max()
        .unwrap_or(1);
    let mut marks = Vec::new();
    for (at, minute) in &traffic.minutes {
        let mut low = 0.0;
        for outcome in SHOWN {
            let count = count(minute, outcome);
            if count == 0 {
                continue;
            }
            let outcome = outcome.as_str();
            let high = low + f64::from(count) / f64::from(top);
            marks.push(bar(
                outcome,
                at - traffic.first_minute,
                low,
                high,
                format!("{count} {outcome}"),
            ));
            low = high;
        }
    }
    let legend = html! {
        @for outcome in SHOWN {
            @let total: u32 = traffic.minutes.values().map(|minute| count(minute, outcome)).sum();
            @if total > 0 || outcome != Outcome::Unenforced {
                span class=(outcome.as_str()) { (total) " " (outcome.as_str()) }
            }
        }
    };
    figure(
        "calls",
        "Calls a minute",
        &top.to_string(),
        legend,
        html! { @for mark in marks { (mark) } },
    )
}

/// In milliseconds.
struct Percentiles {
    median: f64,
    /// The 95th.
    tail: f64,
}

fn percentiles(mut micros: Vec<i64>) -> Option<Percentiles> {
    micros.sort_unstable();
    let at = |percent: usize| {
        Some(*micros.get((micros.len() * percent).div_ceil(100).checked_sub(1)?)? as f64 / 1e3)
    };
    Some(Percentiles {
        median: at(50)?,
        tail: at(95)?,
    })
}

fn latency(traffic: &Traffic) -> Markup {
    let each = traffic.minutes.iter().filter_map(|(at, minute)| {
        Some((
            at - traffic.first_minute,
            percentiles(minute.allowed_micros.clone())?,
        ))
    });
    let each: Vec<_> = each.collect();
    let top = each
        .iter()
        .map(|(_, minute)| minute.tail.ceil())
        .fold(1.0, f64::max);
    let all = traffic
        .minutes
        .values()
        .flat_map(|minute| &minute.allowed_micros);
    let legend = html! {
        @if let Some(Percentiles { median, tail }) = percentiles(all.copied().collect()) {
            span.median { "median " (format!("{median:.0}")) " ms" }
            span.tail { "95th percentile " (format!("{tail:.0}")) " ms" }
        } @else { "No call was allowed." }
    };
    let marks = html! {
        @for (column, Percentiles { median, tail }) in each {
            (bar("tail", column, 0.0, tail / top, format!("95th percentile {tail:.1} ms")))
            (bar("median", column, 0.0, median / top, format!("median {median:.1} ms")))
        }
    };
    figure(
        "latency",
        "Time to prove and verify a call",
        &format!("{top} ms"),
        legend,
        marks,
    )
}
