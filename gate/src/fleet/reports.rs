//! Getting outcomes and notices to the team's ledger: now if the gate answers, and else after the next call.

use std::{sync::Arc, time::Duration};

use tokio::{runtime::Handle, sync::Semaphore};
use tokio_util::task::TaskTracker;
use zkmcp_facts::Shown;
use zkmcp_receipt::Code;

use super::{
    line::{GateLine, Sealed},
    protocol::{Ask, Tidings},
    store::LaptopStore,
};
use crate::refusal::Failure;

/// A result waits for some reports, and a process for all.
const PATIENCE: Duration = Duration::from_secs(3);
/// A hook ends only when it has sent these.
const RESENT_AFTER_A_CALL: usize = 32;

#[derive(Clone)]
pub(super) struct Reports {
    line: Arc<GateLine>,
    store: Arc<dyn LaptopStore>,
    under_way: TaskTracker,
    resending: Arc<Semaphore>,
}

/// Whether the gate may yet take the same request.
fn is_worth_keeping(failure: &Failure) -> bool {
    failure.code.is_retryable() || failure.code == Code::TokenRefused
}

impl Reports {
    pub(super) fn new(line: Arc<GateLine>, store: Arc<dyn LaptopStore>) -> Self {
        // A closed tracker still takes tasks, and can be waited for whenever it is empty.
        let under_way = TaskTracker::new();
        under_way.close();
        Self {
            line,
            store,
            under_way,
            resending: Arc::new(Semaphore::new(1)),
        }
    }

    /// It is sent or kept whether or not the caller waits for that.
    pub(super) fn send(
        &self,
        tidings: Tidings,
    ) -> impl Future<Output = Result<(), Failure>> + use<> {
        let sealed = self.line.seal(Ask::Report(tidings));
        let reports = self.clone();
        let sending = match (sealed, Handle::try_current()) {
            (Ok(sealed), Ok(runtime)) => {
                let delivery = async move { reports.deliver(&sealed).await };
                Ok(Some(self.under_way.spawn_on(delivery, &runtime)))
            }
            (Ok(sealed), Err(_)) => self.defer(&sealed).map(|()| None),
            (Err(failure), _) => Err(failure),
        };
        async move {
            match sending? {
                Some(task) => task.await.map_err(|_| Failure::cancelled())?,
                None => Ok(()),
            }
        }
    }

    async fn deliver(&self, sealed: &Sealed) -> Result<(), Failure> {
        let outcome = match self.line.send_within(&sealed.bytes, PATIENCE, &[]).await {
            Err(failure) if is_worth_keeping(&failure) => self.defer(sealed),
            outcome => outcome,
        };
        outcome.inspect_err(complain)
    }

    fn defer(&self, sealed: &Sealed) -> Result<(), Failure> {
        self.store
            .defer(sealed.nonce, &sealed.bytes)
            .map_err(|why| {
                Failure::new(
                    Code::LedgerUnavailable,
                    "it can be neither sent to the team's gate nor kept",
                )
                .logging(why)
            })
    }

    /// For when the gate has just answered.
    pub(super) fn resend(&self) {
        let Ok(turn) = self.resending.clone().try_acquire_owned() else {
            return;
        };
        let Self { line, store, .. } = self.clone();
        self.under_way.spawn(async move {
            let _turn = turn;
            let resending = async {
                for (nonce, request) in
                    std::iter::from_fn(|| store.next_deferred()).take(RESENT_AFTER_A_CALL)
                {
                    match line.send_within(&request, PATIENCE, &[]).await {
                        Ok(()) => {}
                        Err(failure) if is_worth_keeping(&failure) => return,
                        Err(failure) => complain(&failure),
                    }
                    if let Err(why) = store.forget(nonce) {
                        return tracing::warn!("{why}");
                    }
                }
            };
            _ = tokio::time::timeout(PATIENCE, resending).await;
        });
    }

    pub(super) async fn flush(&self) {
        self.under_way.wait().await;
    }
}

fn complain(failure: &Failure) {
    tracing::warn!(
        "an outcome or a notice is not in the team's ledger: {}",
        Shown(failure.cause())
    );
}
