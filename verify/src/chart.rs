//! The page's chart of decisions over time. It is SVG, which prints where backgrounds do not.

use jiff::Timestamp;
use maud::{Markup, html};
use zkmcp_receipt::{Findings, Outcome};

const MOST_BARS: i64 = 60;
/// A few bars keep to the width that this many would have.
const FEWEST_SLOTS: usize = 12;

/// In minutes, and in words.
const STRETCHES: [(i64, &str); 7] = [
    (1, "minute"),
    (10, "ten minutes"),
    (60, "hour"),
    (360, "six hours"),
    (1440, "day"),
    (10_080, "week"),
    (525_600, "year"),
];

struct Bar {
    start: String,
    counts: [u64; Outcome::ALL.len()],
}

/// Stacked bars, each for the shortest round stretch of time that keeps them few.
pub(super) fn chart(findings: &Findings) -> Option<Markup> {
    let first = *findings.minutes.first_key_value()?.0;
    let last = *findings.minutes.last_key_value()?.0;
    let (minutes, stretch) = STRETCHES
        .into_iter()
        .find(|(minutes, _)| (last - first) / minutes < MOST_BARS)
        .unwrap_or((52_560_000, "century"));
    let bars: Vec<_> = (first.div_euclid(minutes)..=last.div_euclid(minutes))
        .map(|number| bar(findings, number * minutes, minutes))
        .collect();
    let tallest: u64 = bars.iter().map(|bar| bar.counts.iter().sum()).max()?;
    let slots = bars.len().max(FEWEST_SLOTS);
    let indent = (slots - bars.len()) as f64 / 2.0;
    let occurring = Outcome::ALL
        .into_iter()
        .filter(|outcome| findings.count(*outcome) > 0);
    let described = format!("One bar for each {stretch}. The tallest stands for {tallest}.");
    Some(html! {
        figure {
            h3 { "Decisions over time" }
            p.legend {
                @for outcome in occurring {
                    span class=(outcome.as_str()) { (findings.count(outcome)) " " (outcome.as_str()) } " "
                }
            }
            svg role="img" aria-label=(described) viewBox=(format!("0 0 {slots} 100")) preserveAspectRatio="none" {
                @for (bar, place) in bars.iter().zip(0u32..) {
                    (stack(bar, indent + f64::from(place), tallest))
                }
            }
            figcaption {
                "From " (bars.first()?.start) " to " (bars.last()?.start) " UTC. " (described)
            }
        }
    })
}

fn bar(findings: &Findings, start: i64, minutes: i64) -> Bar {
    let mut counts = [0; Outcome::ALL.len()];
    for (_, minute) in findings.minutes.range(start..start + minutes) {
        for (count, more) in counts.iter_mut().zip(minute) {
            *count += u64::from(*more);
        }
    }
    let start = Timestamp::from_second(start * 60).map(|time| time.strftime("%F %R").to_string());
    Bar {
        start: start.unwrap_or_default(),
        counts,
    }
}

fn stack(bar: &Bar, left: f64, tallest: u64) -> Markup {
    let mut top = 100.0;
    let mut pieces = Vec::new();
    for (outcome, count) in Outcome::ALL.into_iter().zip(bar.counts) {
        if count == 0 {
            continue;
        }
        // One call among thousands still shows, and the room above the tallest bar allows for that.
        let height = f64::max(1.0, 95.0 * count as f64 / tallest as f64);
        top -= height;
        pieces.push(html! {
            rect class=(outcome.as_str()) x=(format!("{:.2}", left + 0.08)) width="0.84"
                y=(format!("{top:.2}")) height=(format!("{height:.2}")) {
                title { (bar.start) ": " (count) " " (outcome.as_str()) }
            }
        });
    }
    html! { @for piece in pieces { (piece) } }
}
