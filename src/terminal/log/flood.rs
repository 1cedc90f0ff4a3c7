//! Keeping a peer from filling the log: each place in the code may write only so many lines in a period.

use std::{
    collections::HashMap,
    fmt,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tracing::{Event, Level, Metadata, Subscriber, callsite::Identifier, field::Field};
use tracing_subscriber::{Layer, layer::Context};

const PERIOD: Duration = Duration::from_secs(10);
const LINES_IN_A_PERIOD: u64 = 20;

#[derive(Default)]
struct Tally {
    lines: u64,
    first_left_out: String,
}

fn tallies() -> MutexGuard<'static, HashMap<Identifier, Tally>> {
    static TALLIES: LazyLock<Mutex<HashMap<Identifier, Tally>>> = LazyLock::new(Mutex::default);
    TALLIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A line with fields beside its message is a record: of a decision, a notice, or a server's own log. What
/// the gate says is about decisions too, and whoever turns on debugging wants every line.
fn is_always_kept(line: &Metadata) -> bool {
    line.fields().len() > 1
        || line.target().starts_with("zkmcp_gateway::gate")
        || *line.level() > Level::INFO
}

pub(super) struct Limit;

impl<S: Subscriber> Layer<S> for Limit {
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        if is_always_kept(event.metadata()) {
            return true;
        }
        let mut tallies = tallies();
        let tally = tallies.entry(event.metadata().callsite()).or_default();
        tally.lines += 1;
        if tally.lines == LINES_IN_A_PERIOD + 1 {
            event.record(&mut |_: &Field, message: &dyn fmt::Debug| {
                tally.first_left_out = format!("{message:?}")
            });
        }
        tally.lines <= LINES_IN_A_PERIOD
    }
}

/// Says how many lines were left out, and lets each place write again.
pub(crate) fn end_period() {
    let ended = std::mem::take(&mut *tallies());
    for tally in ended
        .into_values()
        .filter(|tally| tally.lines > LINES_IN_A_PERIOD)
    {
        let left_out = tally.lines - LINES_IN_A_PERIOD;
        tracing::warn!(
            left_out,
            "left out {left_out} more like this: {}",
            tally.first_left_out
        );
    }
}

pub(crate) async fn keep_periods() {
    loop {
        tokio::time::sleep(PERIOD).await;
        end_period();
    }
}
