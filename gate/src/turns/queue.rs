//! The calls that wait for a decision, and whose turn it is at the prover.
//!
//! In each line an agent's calls line up among themselves first, so agents take turns however many calls each sends.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    lock,
    metrics::{Counted, METRICS},
    refusal::Failure,
};

/// So many agents can have all the calls under way that they may, before another has to wait to begin.
const BUSY_AGENTS: usize = 8;

pub(crate) struct Queue {
    max: usize,
    /// How many requests the provers work on at once.
    capacity: usize,
    under_way: Arc<Semaphore>,
    proving: Arc<Semaphore>,
    /// Large calls leave the provers room for one more request, so a small call need not wait at all.
    proving_large: Arc<Semaphore>,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    total: usize,
    agents: HashMap<String, Agent>,
}

struct Agent {
    calls: usize,
    lines: Arc<OwnLines>,
}

struct OwnLines {
    under_way: Arc<Semaphore>,
    /// Large calls are proved a few at a time, so that the first ends long before the last.
    large: Arc<Semaphore>,
    /// Held by the agent's one call that waits in the provers' line.
    next_to_prove: tokio::sync::Mutex<()>,
    next_to_prove_large: tokio::sync::Mutex<()>,
}

/// Room in some lines, until it is dropped.
#[derive(Default)]
pub(crate) struct Turn(Vec<OwnedSemaphorePermit>);

impl Turn {
    async fn and(mut self, line: &Arc<Semaphore>) -> Self {
        // No line is ever closed.
        self.0.extend(line.clone().acquire_owned().await);
        self
    }
}

/// One call in the queue.
pub(crate) struct QueuePlace<'a> {
    queue: &'a Queue,
    agent: &'a str,
    own: Arc<OwnLines>,
    _counted: Counted,
}

fn line(room: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(room.max(1)))
}

impl Queue {
    pub(crate) fn new(max: usize, capacity: usize) -> Self {
        Self {
            max,
            capacity,
            under_way: line(BUSY_AGENTS * 2 * capacity),
            proving: line(capacity),
            proving_large: line(capacity - 1),
            waiting: Mutex::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        lock(&self.waiting).total
    }

    /// An agent with no call waiting gets in past `max`, so that others cannot lock it out.
    pub(crate) fn join<'a>(&'a self, agent: &'a str) -> Result<QueuePlace<'a>, Failure> {
        let mut waiting = lock(&self.waiting);
        let own = waiting.agents.get(agent).map_or(0, |agent| agent.calls);
        let most = if own == 0 { 4 * self.max } else { self.max };
        if own >= self.max.div_ceil(4) || waiting.total >= most {
            return Err(Failure::overloaded("calls waiting"));
        }
        waiting.total += 1;
        let entry = waiting
            .agents
            .entry(agent.into())
            .or_insert_with(|| self.new_agent());
        entry.calls += 1;
        Ok(QueuePlace {
            queue: self,
            agent,
            own: entry.lines.clone(),
            _counted: Counted::new(&METRICS.queue),
        })
    }

    fn new_agent(&self) -> Agent {
        let lines = OwnLines {
            under_way: line(2 * self.capacity),
            large: line(self.capacity - 1),
            next_to_prove: tokio::sync::Mutex::default(),
            next_to_prove_large: tokio::sync::Mutex::default(),
        };
        Agent {
            calls: 0,
            lines: Arc::new(lines),
        }
    }
}

impl QueuePlace<'_> {
    /// To be among its agent's calls that are under way.
    pub(crate) async fn own_turn(&self) -> Turn {
        Turn::default().and(&self.own.under_way).await
    }

    /// To be among everybody's. A call is dated only then, so its receipt is fresh however long it has waited.
    pub(crate) async fn shared_turn(&self, own: Turn) -> Turn {
        own.and(&self.queue.under_way).await
    }

    /// To send the provers one request.
    pub(crate) async fn turn_to_prove(&self) -> Turn {
        let _next = self.own.next_to_prove.lock().await;
        Turn::default().and(&self.queue.proving).await
    }

    /// To be among its agent's large calls that are being proved.
    pub(crate) async fn large_turn(&self) -> Turn {
        Turn::default().and(&self.own.large).await
    }

    /// To send the provers one check of a large call.
    pub(crate) async fn turn_to_prove_large(&self) -> Turn {
        let _next = self.own.next_to_prove_large.lock().await;
        Turn::default()
            .and(&self.queue.proving_large)
            .await
            .and(&self.queue.proving)
            .await
    }
}

impl Drop for QueuePlace<'_> {
    fn drop(&mut self) {
        let mut waiting = lock(&self.queue.waiting);
        waiting.total -= 1;
        match waiting.agents.get_mut(self.agent) {
            Some(agent) if agent.calls > 1 => agent.calls -= 1,
            _ => _ = waiting.agents.remove(self.agent),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::time::{Instant, sleep, timeout};

    use super::*;

    const PROOF: Duration = Duration::from_millis(10);

    async fn gets_under_way(place: &QueuePlace<'_>) -> Option<Turn> {
        timeout(Duration::from_secs(1), async {
            place.shared_turn(place.own_turn().await).await
        })
        .await
        .ok()
    }

    #[tokio::test(start_paused = true)]
    async fn an_agent_that_floods_is_refused_and_another_gets_the_next_turn() {
        let queue = Queue::new(400, 3);
        let flood: Vec<_> = std::iter::from_fn(|| queue.join("flood").ok()).collect();
        assert_eq!(flood.len(), 100);
        let mut turns = Vec::new();
        for place in &flood {
            turns.extend(gets_under_way(place).await);
        }
        assert_eq!(turns.len(), 6);
        assert!(
            gets_under_way(&queue.join("quiet").unwrap())
                .await
                .is_some()
        );
        drop(flood);
        assert!(lock(&queue.waiting).agents.is_empty());
    }

    #[test]
    fn a_full_queue_still_takes_an_agents_only_call_up_to_a_bound() {
        let queue = Queue::new(8, 3);
        let names: Vec<_> = (0..100).map(|n| n.to_string()).collect();
        let places: Vec<_> = names
            .iter()
            .flat_map(|name| [queue.join(name), queue.join(name)])
            .flatten()
            .collect();
        assert_eq!(places.len(), 32);
        assert_eq!(lock(&queue.waiting).agents.len(), 4 + 24);
    }

    /// When a call of so many checks has had all its turns.
    async fn large_call(queue: Arc<Queue>, agent: &str, checks: usize) -> Instant {
        let place = queue.join(agent).unwrap();
        let _large = place.large_turn().await;
        for _ in 0..checks {
            let _turn = place.turn_to_prove_large().await;
            sleep(PROOF).await;
        }
        Instant::now()
    }

    #[tokio::test(start_paused = true)]
    async fn large_calls_hold_up_no_small_one_and_agents_take_turns_proof_by_proof() {
        let queue = Arc::new(Queue::new(400, 3));
        let start = Instant::now();
        let heavy: Vec<_> = ["ann", "bob"]
            .repeat(6)
            .into_iter()
            .map(|agent| tokio::spawn(large_call(queue.clone(), agent, 100)))
            .collect();
        sleep(PROOF * 5 / 2).await;

        let came = Instant::now();
        drop(queue.join("cat").unwrap().turn_to_prove().await);
        assert_eq!(came.elapsed(), Duration::ZERO);
        assert!(large_call(queue.clone(), "cat", 10).await - came <= PROOF * 10 * 3);

        let mut ends = Vec::new();
        for call in heavy {
            ends.push(call.await.unwrap() - start);
        }
        assert!(
            *ends.iter().min().unwrap() * 2 < *ends.iter().max().unwrap(),
            "{ends:?}"
        );
    }
}
