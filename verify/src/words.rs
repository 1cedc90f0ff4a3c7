//! Numbers, times and lists, as a report has them.

use std::fmt::Display;

use jiff::Timestamp;
use zkmcp_evidence::ClaimSource;
use zkmcp_policy::Problem;
pub(super) use zkmcp_receipt::counted;
use zkmcp_receipt::{Card, Outcome};

/// A sentence names this many of a long list.
const MOST_NAMED: usize = 5;

/// `2026-12-25 16:29:35 UTC`.
pub(super) fn moment(time: Timestamp) -> String {
    time.strftime("%F %T UTC").to_string()
}

pub(super) fn entries(count: u64) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}

/// The first few of `count` things, and how many more there are.
pub(super) fn some_of(things: impl IntoIterator<Item = impl Display>, count: u64) -> String {
    let named: Vec<_> = things
        .into_iter()
        .take(MOST_NAMED)
        .map(|thing| thing.to_string())
        .collect();
    match count.saturating_sub(named.len() as u64) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// `3 allowed, 0 denied`, and each other outcome that occurs.
pub(super) fn tally(count: impl Fn(Outcome) -> u64) -> String {
    let shown = Outcome::ALL.into_iter().filter(|outcome| {
        matches!(outcome, Outcome::Allowed | Outcome::Denied) || count(*outcome) > 0
    });
    let counts: Vec<_> = shown
        .map(|outcome| format!("{} {}", count(outcome), outcome.as_str()))
        .collect();
    counts.join(", ")
}

/// Each rule of a card's floor, in words made from the rule itself.
pub(super) fn floor_rules(card: &Card) -> Vec<String> {
    match card.floor() {
        None => vec!["no floor".to_owned()],
        Some(floor) if floor.0.is_empty() => vec!["allow nothing".to_owned()],
        Some(floor) => floor.0.iter().map(ToString::to_string).collect(),
    }
}

/// What the compiler has against the auditor's rule.
pub(super) fn problem_in_words(problem: &Problem, source: &ClaimSource) -> String {
    let before = problem
        .span
        .as_ref()
        .and_then(|span| source.text().get(..span.start));
    let place = match before {
        Some(before) => format!("Your rule, line {}", 1 + before.matches('\n').count()),
        None => "Your rule".into(),
    };
    match &problem.help {
        Some(help) => format!("{place}: {:.500}; {help:.500}.", problem.message),
        None => format!("{place}: {:.500}.", problem.message),
    }
}
