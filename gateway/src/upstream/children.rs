//! The bound on servers' processes. Each belongs to one agent, and ends when it is idle.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use zkmcp_gate::{Failure, lock};

use super::{
    link::Link,
    target::{OpenedLink, Owner, Target},
};

/// For an idle server to end by itself, once its input is closed.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Children {
    max: usize,
    idle: Duration,
    running: Mutex<Vec<(String, Arc<Link>)>>,
}

impl Children {
    /// One agent may have a quarter of `max`.
    pub(crate) fn new(max: usize, idle: Duration) -> Self {
        Self {
            max,
            idle,
            running: Mutex::default(),
        }
    }

    pub(crate) async fn start(
        &self,
        target: &Target,
        owner: &Owner<'_>,
    ) -> Result<OpenedLink, Failure> {
        loop {
            let leaving = {
                let mut running = lock(&self.running);
                running.retain(|(_, link)| !link.has_ended());
                let own = running
                    .iter()
                    .filter(|(agent, _)| agent == owner.agent)
                    .count();
                let within_share = own < self.max.div_ceil(4);
                if within_share && running.len() < self.max {
                    let opened = target.open(owner)?;
                    running.push((owner.agent.into(), opened.link.clone()));
                    tokio::spawn(end_when_idle(opened.link.clone(), self.idle));
                    return Ok(opened);
                }
                // Room is made by the longest idle, and by the agent's own before another's.
                let candidates = running
                    .iter()
                    .filter(|(agent, _)| within_share || agent == owner.agent);
                let ranked = candidates.filter_map(|(agent, link)| {
                    Some((
                        (
                            !link.closing().is_cancelled(),
                            agent != owner.agent,
                            link.activity.idle_since()?,
                        ),
                        link,
                    ))
                });
                let (_, link) = ranked
                    .min_by_key(|(rank, _)| *rank)
                    .ok_or_else(|| Failure::overloaded("server processes"))?;
                link.clone()
            };
            if leaving.activity.retire_after(Duration::ZERO) {
                leaving.close(PATIENCE);
                leaving.ended().await;
            }
        }
    }
}

async fn end_when_idle(link: Arc<Link>, idle: Duration) {
    while link
        .closing()
        .run_until_cancelled(tokio::time::sleep(idle / 8))
        .await
        .is_some()
    {
        if link.activity.retire_after(idle) {
            link.close(PATIENCE);
        }
    }
}
