//! Whether a session or a server's process is in use, so that it is never ended under a request.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::Instant;
use zkmcp_gate::lock;

#[derive(Clone)]
pub(crate) struct Activity(Arc<Mutex<State>>);

struct State {
    users: usize,
    last_used: Instant,
    retired: bool,
}

/// While this lives, its activity is not retired.
pub(crate) struct Busy(Activity);

impl Activity {
    /// It starts in use.
    pub(crate) fn new() -> (Self, Busy) {
        let state = State {
            users: 1,
            last_used: Instant::now(),
            retired: false,
        };
        let activity = Self(Arc::new(Mutex::new(state)));
        (activity.clone(), Busy(activity))
    }

    /// `None` once it is retired.
    pub(crate) fn enter(&self) -> Option<Busy> {
        let mut state = lock(&self.0);
        (!state.retired).then(|| {
            state.users += 1;
            Busy(self.clone())
        })
    }

    pub(crate) fn idle_since(&self) -> Option<Instant> {
        let state = lock(&self.0);
        (state.users == 0).then_some(state.last_used)
    }

    /// True if it is now retired, because nothing has used it for this long.
    pub(crate) fn retire_after(&self, idle: Duration) -> bool {
        let mut state = lock(&self.0);
        state.retired |= state.users == 0 && state.last_used.elapsed() >= idle;
        state.retired
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let mut state = lock(&self.0.0);
        state.users -= 1;
        state.last_used = Instant::now();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_what_has_been_unused_for_long_enough_is_retired() {
        let minute = Duration::from_secs(60);
        let (activity, busy) = Activity::new();
        tokio::time::advance(minute * 2).await;
        assert!(!activity.retire_after(minute));
        drop(busy);
        assert!(!activity.retire_after(minute));
        tokio::time::advance(minute).await;
        assert!(activity.retire_after(minute));
        assert!(activity.enter().is_none());
    }
}
