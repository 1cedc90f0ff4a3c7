//! A filtered page of decisions in a large ledger, against the same in a small one.
//!
//! Each filter matches as many decisions in both, or more than fill a page, so the two pages are equally long.

use std::path::Path;

use jiff::Timestamp;
use zkmcp_directory::{Directory, OperatorError};
use zkmcp_ledger::{CommittedOpening, DecisionRecord, Disposition, Filter, Reader};
use zkmcp_receipt::{Opening, Outcome};

use super::{
    figures::{Figures, Goal::AtMost},
    filler::Filler,
    samples::{median, time},
};
use crate::commands::{runtime::block_on, scratch::Scratch};

const ROWS: u32 = 50;

/// The ledger indexes 200 entries at a time. So many more are, on average, still to be indexed.
const UNINDEXED: usize = 100;

/// The second of the first decision. Each later one is a second later.
const START: i64 = 1_700_000_000;

/// So many decisions, spread evenly, are those of the agent `rare`.
const RARE: usize = 20;

/// Eight agents call five tools of two servers. The odd agents are always denied, and the even ones never.
fn nth(filler: &Filler, n: usize, count: usize) -> Result<DecisionRecord, OperatorError> {
    let denial = filler.denial(n)?;
    let mut opening = Opening::clone(&denial.opening);
    opening.context.agent = match n % (count / RARE) {
        1 => "rare".into(),
        _ => format!("agent-{}", n % 8),
    };
    opening.call.server = format!("server-{}", n / 8 % 2);
    opening.call.name = format!("tool-{}", n % 5);
    opening.context.time.unix = START + n as i64;
    Ok(DecisionRecord {
        verdict: match n % 2 {
            0 => Disposition::Unenforced(None),
            _ => denial.verdict,
        },
        opening: CommittedOpening::new(opening).map_err(OperatorError::wrong)?,
        ..denial
    })
}

fn filled(directory: &Directory, path: &Path, count: usize) -> Result<Reader, OperatorError> {
    block_on(async {
        let filler = Filler::new(directory, path).await?;
        let nth = |filler: &Filler, n| nth(filler, n, count + UNINDEXED);
        filler.fill(count + UNINDEXED, nth).await
    })?;
    Ok(Reader::open(&path.to_owned().into())?)
}

/// Each with its id and its description.
fn filters() -> Vec<(&'static str, &'static str, Filter)> {
    let text = |text: &str| Some(text.to_owned());
    let second = |n: i64| Timestamp::from_second(START + n).ok();
    let of = |agent| Filter {
        agent: text(agent),
        ..Filter::default()
    };
    let denied = |filter| Filter {
        outcome: Some(Outcome::Denied),
        ..filter
    };
    let with_tool = |filter| Filter {
        server: text("server-1"),
        name: text("tool-2"),
        ..filter
    };
    let early = |filter| Filter {
        since: second(50),
        until: second(150),
        ..filter
    };
    let all = Filter::default;
    vec![
        ("pageAll", "no filter", all()),
        ("pageAgent", "a busy agent", of("agent-3")),
        ("pageRare", "an agent with 20 calls", of("rare")),
        ("pageNobody", "an agent with none", of("nobody")),
        ("pageTool", "a tool's denials", denied(with_tool(all()))),
        (
            "pageNever",
            "a busy agent's denials, which are none",
            denied(of("agent-2")),
        ),
        ("pageEarly", "100 seconds near the start", early(all())),
        (
            "pageCombined",
            "agent, tool, outcome and time",
            early(denied(with_tool(of("agent-3")))),
        ),
    ]
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let directory = scratch.directory()?;
    // In a smaller ledger a busy agent would not fill a page.
    let few = (10_000 / divisor).max(2000);
    let many = 1_000_000 / divisor;
    let small = filled(&directory, &scratch.file("small.sqlite"), few)?;
    let large = filled(&directory, &scratch.file("large.sqlite"), many)?;
    let mut slowest = 0.0f64;
    for (id, what, filter) in filters() {
        let page = |reader: &Reader| time(|| Ok(reader.page(&filter, None, ROWS).map(drop)?));
        let mut in_small = Vec::new();
        let mut in_large = Vec::new();
        for _ in 0..101 {
            in_small.push(page(&small)?);
            in_large.push(page(&large)?);
        }
        slowest = slowest.max(median(&in_large));
        figures.add(
            id,
            format!("a page at {many} against {few}: {what}"),
            median(&in_large) / median(&in_small),
            "x",
            Some(AtMost(2.0)),
        );
    }
    let what = format!("the slowest of those pages at {many} decisions");
    figures.add("pageMs", what, slowest, "ms", None);
    Ok(())
}
