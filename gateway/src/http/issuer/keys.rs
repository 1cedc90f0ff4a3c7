//! The issuer's keys as they were last fetched. One task fetches them, so that a silent issuer holds up no
//! request that the keys at hand can settle.

use std::{sync::Arc, time::Duration};

use jsonwebtoken::{Algorithm, DecodingKey};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep_until, timeout},
};

/// The pause after a fetch that succeeded, and after one that failed.
const FRESH: Duration = Duration::from_secs(300);
const RETRY: Duration = Duration::from_secs(5);
/// However many tokens name an unknown key, fetches begin at least this far apart.
const SOONEST: Duration = Duration::from_secs(1);
/// How long the last keys serve while the issuer cannot be reached.
const STALE: Duration = Duration::from_secs(3600);
/// How long a request waits for a fetch.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Key {
    pub(super) id: Option<String>,
    pub(super) algorithm: Option<Algorithm>,
    pub(super) key: DecodingKey,
}

pub(super) type KeySet = Arc<[Key]>;

#[derive(Default)]
pub(super) struct Keys {
    state: watch::Sender<State>,
    wanted: Notify,
}

#[derive(Default)]
struct State {
    fetched: Option<(Instant, KeySet)>,
    last: Option<Attempt>,
}

#[derive(Clone, Copy)]
struct Attempt {
    began: Instant,
    outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Fetched,
    Failed,
    /// It failed more slowly than a request would wait.
    Silent,
}

impl State {
    fn usable(&self) -> Option<KeySet> {
        let (when, keys) = self.fetched.as_ref()?;
        (when.elapsed() < STALE).then(|| keys.clone())
    }
}

impl Keys {
    pub(super) fn at_hand(&self) -> Option<KeySet> {
        self.state.borrow().usable()
    }

    /// The keys that the issuer has now, if it gives them soon. Requests that wait here share one fetch.
    pub(super) async fn latest(&self) -> Option<KeySet> {
        let came = Instant::now();
        let had_none = self.at_hand().is_none();
        self.wanted.notify_one();
        if self
            .state
            .borrow()
            .last
            .is_some_and(|last| last.outcome == Outcome::Silent)
        {
            return None;
        }
        // A fetch that began earlier may have missed a new key, but any keys are better than none.
        let is_settled = |state: &State| {
            state.last.is_some_and(|last| last.began >= came)
                || had_none && state.usable().is_some()
        };
        let mut changes = self.state.subscribe();
        let state = timeout(PATIENCE, changes.wait_for(is_settled))
            .await
            .ok()?
            .ok()?;
        match state.last?.outcome {
            Outcome::Fetched => state.usable(),
            Outcome::Failed | Outcome::Silent => None,
        }
    }

    /// Never returns.
    pub(super) async fn keep_fresh<F>(&self, fetch: impl Fn() -> F)
    where
        F: Future<Output = Result<KeySet, String>>,
    {
        loop {
            let began = Instant::now();
            let fetched = fetch().await;
            let pause = if fetched.is_ok() { FRESH } else { RETRY };
            self.record(began, fetched);
            _ = timeout(pause, self.wanted.notified()).await;
            sleep_until(began + SOONEST).await;
        }
    }

    fn record(&self, began: Instant, fetched: Result<KeySet, String>) {
        let was_failing = self
            .state
            .borrow()
            .last
            .is_some_and(|last| last.outcome != Outcome::Fetched);
        match &fetched {
            Ok(_) if was_failing => tracing::info!("the issuer's keys can be fetched again"),
            Err(why) if !was_failing => {
                tracing::warn!("the issuer's keys cannot be fetched: {why}")
            }
            _ => {}
        }
        self.state.send_modify(|state| {
            let outcome = match fetched {
                Ok(keys) => {
                    state.fetched = Some((Instant::now(), keys));
                    Outcome::Fetched
                }
                Err(_) if began.elapsed() < PATIENCE => Outcome::Failed,
                Err(_) => Outcome::Silent,
            };
            state.last = Some(Attempt { began, outcome });
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use tokio::time::sleep;

    use super::*;

    /// Keys from an issuer that answers while the flag is set, and is otherwise silent.
    fn keys_of_an_issuer(answers: bool) -> (Arc<Keys>, Arc<AtomicBool>) {
        let keys = Arc::new(Keys::default());
        let answers = Arc::new(AtomicBool::new(answers));
        let handles = (keys.clone(), answers.clone());
        tokio::spawn(async move {
            let fetch = || async {
                if answers.load(Relaxed) {
                    return Ok(KeySet::default());
                }
                sleep(Duration::from_secs(10)).await;
                Err("it timed out".into())
            };
            keys.keep_fresh(fetch).await;
        });
        handles
    }

    #[tokio::test(start_paused = true)]
    async fn the_last_keys_serve_for_an_hour_of_silence_and_nobody_waits() {
        let (keys, answers) = keys_of_an_issuer(true);
        assert!(keys.latest().await.is_some());
        answers.store(false, Relaxed);
        sleep(2 * FRESH).await;

        let came = Instant::now();
        assert!(keys.at_hand().is_some());
        assert!(keys.latest().await.is_none());
        assert_eq!(came.elapsed(), Duration::ZERO);

        sleep(STALE).await;
        assert!(keys.at_hand().is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn without_keys_the_wait_is_short_and_they_come_unasked_when_the_issuer_is_back() {
        let (keys, answers) = keys_of_an_issuer(false);
        let came = Instant::now();
        assert!(keys.latest().await.is_none());
        assert_eq!(came.elapsed(), PATIENCE);

        answers.store(true, Relaxed);
        sleep(4 * RETRY).await;
        assert!(keys.at_hand().is_some());
    }
}
