//! The work that large calls still need, so that one which would end too late is refused early.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Mutex,
    time::Duration,
};

use tokio::time::Instant;

use crate::lock;

/// The pace is taken over so many checks.
const SAMPLES: usize = 24;

const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Backlog(Mutex<State>);

#[derive(Default)]
struct State {
    /// In the order that they came.
    calls: BTreeMap<u64, Left>,
    last_id: u64,
    /// When a check was last proved, or the first call came.
    last_progress: Option<Instant>,
    /// The times between the latest checks, whoever's they were.
    gaps: VecDeque<Duration>,
}

struct Left {
    agent: String,
    checks: u32,
}

/// One large call, until it is dropped.
pub(crate) struct Share<'a> {
    backlog: &'a Backlog,
    id: u64,
}

impl Backlog {
    pub(crate) fn add(&self, agent: &str, checks: u32) -> Share<'_> {
        let mut state = lock(&self.0);
        if state.calls.is_empty() {
            state.last_progress = Some(Instant::now());
        }
        state.last_id += 1;
        let id = state.last_id;
        state.calls.insert(
            id,
            Left {
                agent: agent.into(),
                checks,
            },
        );
        Share { backlog: self, id }
    }
}

impl State {
    /// The mean of the latest gaps, less the longest: that check may have waited for the prover to start.
    fn pace(&self) -> Option<Duration> {
        if self.gaps.len() < SAMPLES {
            return None;
        }
        let longest = self.gaps.iter().max()?;
        Some((self.gaps.iter().sum::<Duration>() - *longest) / (SAMPLES as u32 - 1))
    }

    /// How many checks are proved before a call's last, if no later call counts. `None` for the oldest.
    fn checks_until_the_end_of(&self, id: u64) -> Option<u32> {
        if *self.calls.keys().next()? == id {
            return None;
        }
        let mut by_agent = HashMap::<&str, u32>::new();
        for (_, left) in self.calls.range(..=id) {
            *by_agent.entry(&left.agent).or_default() += left.checks;
        }
        // Agents take turns, so none gets further in the meantime than this call's own.
        let own = *by_agent.get(self.calls.get(&id)?.agent.as_str())?;
        Some(by_agent.values().map(|checks| own.min(*checks)).sum())
    }
}

impl Share<'_> {
    pub(crate) fn one_proved(&self) {
        let mut state = lock(&self.backlog.0);
        if let Some(left) = state.calls.get_mut(&self.id) {
            left.checks = left.checks.saturating_sub(1);
        }
        if let Some(before) = state.last_progress.replace(Instant::now()) {
            state.gaps.push_front(before.elapsed());
            state.gaps.truncate(SAMPLES);
        }
    }

    /// Returns once older calls are seen to leave this one too little time. The oldest is never given up.
    pub(crate) async fn falls_behind(&self, deadline: Instant) {
        loop {
            let needed = {
                let state = lock(&self.backlog.0);
                state
                    .checks_until_the_end_of(self.id)
                    .map(|checks| checks * state.pace().unwrap_or_default())
            };
            if needed.is_some_and(|needed| Instant::now() + needed > deadline) {
                return;
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        lock(&self.backlog.0).calls.remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::{sync::Semaphore, task::JoinSet};

    use super::*;

    /// Twelve calls of 150 checks, at 60 ms a check and with 50 s each. Whether each finished, and when it ended.
    async fn twelve_calls(agent: fn(usize) -> String) -> Vec<(bool, Duration)> {
        let backlog = Arc::new(Backlog::default());
        let prover = Arc::new(Semaphore::new(1));
        let start = Instant::now();
        let mut calls = JoinSet::new();
        for number in 0..12 {
            let backlog = backlog.clone();
            let prover = prover.clone();
            calls.spawn(async move {
                let share = backlog.add(&agent(number), 150);
                let proving = async {
                    for _ in 0..150 {
                        let _turn = prover.acquire().await;
                        tokio::time::sleep(Duration::from_millis(60)).await;
                        share.one_proved();
                    }
                };
                tokio::select! {
                    () = proving => (true, start.elapsed()),
                    () = share.falls_behind(start + Duration::from_secs(50)) => (false, start.elapsed()),
                }
            });
        }
        calls.join_all().await
    }

    #[tokio::test(start_paused = true)]
    async fn of_more_large_calls_than_there_is_time_for_some_finish_and_the_rest_are_refused_early()
    {
        for agent in [|_| "ann".to_owned(), |number: usize| number.to_string()] {
            let (finished, refused): (Vec<_>, Vec<_>) = twelve_calls(agent)
                .await
                .into_iter()
                .partition(|call| call.0);
            assert_eq!((finished.len(), refused.len()), (5, 7));
            assert!(finished.iter().all(|(_, took)| took.as_secs() < 50));
            assert!(refused.iter().all(|(_, took)| took.as_secs() < 2));
        }
    }
}
