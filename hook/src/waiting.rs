//! Waiting for an approval, for no longer than the client waits for the hook.

use std::time::{Duration, Instant};

use zkmcp_gate::{Held, Holder, Wait, Waited};

const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Patience {
    until: Instant,
    client: Holder,
    /// The process that passes our answer on.
    parent: Option<i32>,
}

impl Patience {
    /// A third of the time is kept for deciding the call once it is approved.
    pub(crate) fn new(deadline: Instant, client: Holder) -> Self {
        let now = Instant::now();
        Self {
            until: now + deadline.saturating_duration_since(now) * 2 / 3,
            client,
            parent: parent(),
        }
    }

    pub(crate) fn left(&self) -> Duration {
        self.until.saturating_duration_since(Instant::now())
    }

    /// An approval is not spent on a call that nobody is left to run.
    pub(crate) async fn for_answer(&self, wait: &mut Wait<'_>, held: &Held) -> Waited {
        let abandoned = async {
            while !self.is_abandoned() {
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        tokio::select! {
            waited = wait.for_answer(held) => if self.is_abandoned() { Waited::InVain } else { waited },
            () = abandoned => Waited::InVain,
        }
    }

    fn is_abandoned(&self) -> bool {
        parent() != self.parent || self.client.has_ended()
    }
}

#[cfg(unix)]
fn parent() -> Option<i32> {
    Some(rustix::process::getppid()?.as_raw_nonzero().get())
}

#[cfg(not(unix))]
fn parent() -> Option<i32> {
    None
}
