//! How much an agent's laptops may write beside their decisions, so that none can fill the team's disk.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use tokio::time::Instant;

use crate::{lock, refusal::Failure};

const IN_A_MINUTE: usize = 1200;

#[derive(Default)]
pub(super) struct Allowance(Mutex<Minute>);

#[derive(Default)]
struct Minute {
    ends: Option<Instant>,
    by_agent: HashMap<String, usize>,
}

impl Allowance {
    pub(super) fn charge(&self, agent: &str, writes: usize) -> Result<(), Failure> {
        let now = Instant::now();
        let mut minute = lock(&self.0);
        if minute.ends.is_none_or(|ends| ends <= now) {
            minute.ends = Some(now + Duration::from_secs(60));
            minute.by_agent.clear();
        }
        let used = minute.by_agent.entry(agent.into()).or_default();
        *used = used.saturating_add(writes);
        if *used > IN_A_MINUTE {
            return Err(Failure::overloaded(
                "requests from this agent's laptops in one minute",
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn an_agent_past_its_allowance_waits_for_the_next_minute_and_holds_up_no_other() {
    let allowance = Allowance::default();
    assert!(allowance.charge("ann", IN_A_MINUTE).is_ok());
    assert!(allowance.charge("ann", 1).is_err());
    assert!(allowance.charge("bob", 1).is_ok());
    tokio::time::advance(Duration::from_secs(60)).await;
    assert!(allowance.charge("ann", 1).is_ok());
}
