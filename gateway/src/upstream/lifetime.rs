//! The end of a link: first it closes, and once its server has finished it has ended.

use std::{sync::OnceLock, time::Duration};

use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub(crate) struct Ending {
    pub(crate) why: String,
    /// A process's, if it ended by itself.
    pub(crate) exit_code: Option<i32>,
}

#[derive(Default)]
pub(super) struct Lifetime {
    /// From now on the link takes no request.
    pub(super) closing: CancellationToken,
    patience: OnceLock<Duration>,
    pub(super) ended: CancellationToken,
    pub(super) ending: OnceLock<Ending>,
}

impl Lifetime {
    /// The server has `patience` to finish what it was sent.
    pub(super) fn close(&self, patience: Duration) {
        _ = self.patience.set(patience);
        self.closing.cancel();
    }

    pub(super) fn patience(&self) -> Duration {
        self.patience.get().copied().unwrap_or_default()
    }

    pub(super) fn why_closed(&self) -> String {
        self.ending
            .get()
            .map_or("the server has ended".into(), |ending| ending.why.clone())
    }
}
