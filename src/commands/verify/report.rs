//! The findings as one HTML page, with no script and nothing to fetch. `maud` escapes all text.

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use zkmcp_facts::Shown;
use zkmcp_receipt::{Findings, Outcome};

use super::{opened::OpenedCall, verdict::Verdict};

const STYLE: &str = include_str!("report.css");
const MOST_BARS: i64 = 60;

pub(super) fn page(verdict: &Verdict) -> String {
    let findings = &verdict.findings;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "zkMCP: " (verdict.headline()) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                p.byline { "zkMCP " (env!("CARGO_PKG_VERSION")) " verified this offline, at " (Timestamp::now().strftime("%F %T UTC")) }
                h1.valid[findings.is_valid()].invalid[!findings.is_valid()] { (verdict.headline()) }
                @for (heading, sentences) in verdict.sections() {
                    h2 { (heading) }
                    ul { @for sentence in sentences { li { (sentence) } } }
                }
                @if findings.is_valid() {
                    (chart(findings).unwrap_or_default())
                    @if !verdict.opened.is_empty() { h2 { "Opened calls" } }
                    @for call in &verdict.opened { (opened(call)) }
                }
            }
        }
    };
    page.into_string()
}

fn opened(call: &OpenedCall) -> Markup {
    html! {
        section class=(call.outcome.as_str()) {
            h3 { (call.title()) }
            dl {
                dt { "decision" } dd { code { (call.opened.nullifier) } }
                dt { "arguments" } dd { code { (format!("{:.20000}", Shown(&call.arguments()))) } }
                @for (label, text) in call.details() { dt { (label) } dd { code { (text) } } }
            }
        }
    }
}

/// Stacked bars, each for the shortest round stretch of time that keeps them few.
fn chart(findings: &Findings) -> Option<Markup> {
    const STRETCHES: [(i64, &str); 7] = [
        (1, "minute"),
        (10, "ten minutes"),
        (60, "hour"),
        (360, "six hours"),
        (1440, "day"),
        (10_080, "week"),
        (525_600, "year"),
    ];
    let first = *findings.minutes.first_key_value()?.0;
    let last = *findings.minutes.last_key_value()?.0;
    let (minutes, stretch) = STRETCHES
        .into_iter()
        .find(|(minutes, _)| (last - first) / minutes < MOST_BARS)
        .unwrap_or((52_560_000, "century"));
    let first = first.div_euclid(minutes);
    let last = last.div_euclid(minutes);
    let bars: Vec<_> = (first..=last)
        .map(|bar| {
            let mut counts = [0u64; Outcome::ALL.len()];
            for (_, minute) in findings.minutes.range(bar * minutes..(bar + 1) * minutes) {
                for (count, more) in counts.iter_mut().zip(minute) {
                    *count += u64::from(*more);
                }
            }
            (
                Timestamp::from_second(bar * minutes * 60)
                    .map(|time| time.strftime("%F %R").to_string())
                    .unwrap_or_default(),
                counts,
            )
        })
        .collect();
    let tallest = bars
        .iter()
        .map(|(_, counts)| counts.iter().sum::<u64>())
        .max()?;
    let occurring = Outcome::ALL
        .into_iter()
        .filter(|outcome| findings.count(*outcome) > 0);
    Some(html! {
        h2 { "Decisions over time" }
        p.legend { @for outcome in occurring { span class=(outcome.as_str()) { (findings.count(outcome)) " " (outcome.as_str()) } } }
        figure {
            div.scale { (tallest) }
            div.bars role="img" aria-label=(format!("Decisions for each {stretch}; the busiest had {tallest}")) {
                @for (start, counts) in &bars {
                    div.bar {
                        @for (outcome, count) in Outcome::ALL.iter().zip(counts).filter(|(_, count)| **count > 0) {
                            div class=(outcome.as_str()) style=(format!("height:{:.2}%", 100.0 * *count as f64 / tallest as f64))
                                title=(format!("{start}: {count} {}", outcome.as_str())) {}
                        }
                    }
                }
            }
            figcaption { span { (bars.first()?.0) } span { "one bar for each " (stretch) ", in UTC" } span { (bars.last()?.0) } }
        }
    })
}
