//! What a guard's meter is told of a call.

use jiff::Timestamp;
use zkmcp_facts::{Digest, Normalizer, Usage};
use zkmcp_ledger::StatedUsage;
use zkmcp_receipt::{Fault, Opening};

/// Only those that the call adds to: the rule of any other call need not bound the usage that it states.
pub(super) fn stated_usages<'a>(
    normalizer: &'a Normalizer,
    opening: &Opening,
) -> Result<Vec<StatedUsage<'a>>, Fault> {
    let Opening { call, context, .. } = opening;
    let mut usages = Vec::new();
    if normalizer.usages().is_empty() {
        return Ok(usages);
    }
    let reading = normalizer
        .read(call)
        .map_err(|invalid| Fault::Opening(invalid.to_string()))?;
    for usage in normalizer.usages() {
        let adds = reading.as_ref().map_or(0, |reading| reading.adds(usage));
        if adds > 0 {
            usages.push(StatedUsage {
                meter: meter_id(usage, &context.agent),
                adds,
                stated: context.usage.get(&usage.name).copied().unwrap_or(0),
                window_start: Box::new(move |second| window_start(normalizer, usage, second)),
            });
        }
    }
    Ok(usages)
}

/// A gateway goes on counting when a usage's tools or window change, and so does the meter. Otherwise an owner could
/// clear it by compiling "24h" as "1440m".
fn meter_id(usage: &Usage, agent: &str) -> Digest {
    let key = usage.key();
    if usage.per_agent {
        Digest::labelled("meter", &[key.as_bytes(), agent.as_bytes()])
    } else {
        Digest::labelled("meter", &[key.as_bytes()])
    }
}

/// A gateway counts in milliseconds, and a receipt tells only the second. So this takes the latest that a window of
/// that second can begin, and rounds up. A wider margin would leave the first seconds of each day uncounted.
fn window_start(normalizer: &Normalizer, usage: &Usage, second: i64) -> i64 {
    let last_millisecond = second.saturating_mul(1000).saturating_add(999);
    match Timestamp::from_millisecond(last_millisecond) {
        Ok(end) => {
            let start = normalizer.window_start(usage, end);
            start.saturating_add(999).div_euclid(1000)
        }
        Err(_) => second,
    }
}
