//! Which prover is asked next: of those that are well, the one with the least of our work in hand.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use tonic::{Code, Request, Status};

use super::transport::{Answered, ProverTransport, failure};

const HEALTH_PATIENCE: Duration = Duration::from_secs(2);
const HEALTH_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Pool {
    members: Vec<Arc<Member>>,
    /// So that equals take turns.
    turn: AtomicUsize,
}

pub(super) struct Member {
    name: String,
    pub(super) transport: Box<dyn ProverTransport>,
    in_hand: AtomicUsize,
    is_down: AtomicBool,
}

/// A request counts for as long as this lives, however it ends.
struct InHand<'a>(&'a AtomicUsize);

impl Drop for InHand<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Member {
    pub(super) fn new(name: &str, transport: impl ProverTransport + 'static) -> Arc<Self> {
        let transport = Box::new(transport);
        Arc::new(Self {
            name: name.into(),
            transport,
            in_hand: 0.into(),
            is_down: false.into(),
        })
    }

    /// The member with the least is asked first.
    fn burden(&self) -> impl Ord + use<> {
        (self.is_down.load(Relaxed), self.in_hand.load(Relaxed))
    }

    async fn is_serving(&self) -> bool {
        tokio::time::timeout(HEALTH_PATIENCE, self.transport.is_serving())
            .await
            .unwrap_or(false)
    }

    /// It is asked last until it passes a health check.
    fn set_aside(self: &Arc<Self>, why: &Status) {
        if self.is_down.swap(true, Relaxed) {
            return;
        }
        tracing::warn!(
            "the prover at {} is set aside: {}",
            self.name,
            failure(why).cause()
        );
        let member = Arc::downgrade(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HEALTH_INTERVAL).await;
                let Some(member) = member.upgrade() else {
                    return;
                };
                if member.is_serving().await {
                    member.is_down.store(false, Relaxed);
                    tracing::info!("the prover at {} is back", member.name);
                    return;
                }
            }
        });
    }
}

impl Pool {
    pub(super) fn new(members: Vec<Arc<Member>>) -> Self {
        Self {
            members,
            turn: 0.into(),
        }
    }

    pub(super) async fn is_serving(&self) -> bool {
        let mut checks = tokio::task::JoinSet::new();
        for member in self.members.clone() {
            checks.spawn(async move { member.is_serving().await });
        }
        while let Some(check) = checks.join_next().await {
            if check.is_ok_and(|is_serving| is_serving) {
                return true;
            }
        }
        false
    }

    /// The first answer, or else the most telling error. Each prover is tried once, and has the whole deadline.
    /// Proving has no effect, so it does no harm if two of them do it.
    pub(super) async fn ask<M: Clone, T, A: Future<Output = Answered<T>>>(
        &self,
        deadline: Duration,
        message: M,
        send: impl Fn(Arc<Member>, Request<M>) -> A,
    ) -> Result<T, Status> {
        let mut left = self.members.clone();
        let first = self
            .turn
            .fetch_add(1, Relaxed)
            .checked_rem(left.len())
            .unwrap_or(0);
        left.rotate_left(first);
        let mut worst = Status::unavailable("there is no prover");
        while let Some((at, _)) = left
            .iter()
            .enumerate()
            .min_by_key(|(_, member)| member.burden())
        {
            let member = left.remove(at);
            member.in_hand.fetch_add(1, Relaxed);
            let _in_hand = InHand(&member.in_hand);
            let mut request = Request::new(message.clone());
            request.set_timeout(deadline);
            let status = match tokio::time::timeout(deadline, send(member.clone(), request)).await {
                Ok(Ok(response)) => return Ok(response.into_inner()),
                Ok(Err(status)) => status,
                Err(_) => Status::deadline_exceeded(format!("no answer in {deadline:?}")),
            };
            // One that is full, has another card, or is older than `Explain`, is well.
            let is_well = matches!(
                status.code(),
                Code::ResourceExhausted
                    | Code::FailedPrecondition
                    | Code::InvalidArgument
                    | Code::Unimplemented
            );
            if !is_well && self.members.len() > 1 {
                member.set_aside(&status);
            }
            // Of this one the caller can make something: its own card may be the stale one.
            if worst.code() != Code::FailedPrecondition {
                worst = status;
            }
        }
        Err(worst)
    }
}

#[cfg(test)]
mod tests {
    use tonic::Response;
    use zkmcp_proto::{
        ConsiderRequest, ConsiderResponse, ExplainRequest, ExplainResponse, ProveRequest,
        ProveResponse,
    };

    use super::*;

    struct Unused;

    #[tonic::async_trait]
    impl ProverTransport for Unused {
        async fn prove(&self, _: Request<ProveRequest>) -> Answered<ProveResponse> {
            unreachable!()
        }

        async fn consider(&self, _: Request<ConsiderRequest>) -> Answered<ConsiderResponse> {
            unreachable!()
        }

        async fn explain(&self, _: Request<ExplainRequest>) -> Answered<ExplainResponse> {
            unreachable!()
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_prover_that_is_three_times_as_quick_gets_three_times_the_work() {
        let pool = Arc::new(Pool::new(vec![
            Member::new("10", Unused),
            Member::new("30", Unused),
        ]));
        let mut callers = tokio::task::JoinSet::new();
        let prove = |member: Arc<Member>, _| async move {
            tokio::time::sleep(Duration::from_millis(member.name.parse().unwrap())).await;
            Ok(Response::new(member.name == "10"))
        };
        for pool in vec![pool; 4] {
            callers.spawn(async move {
                let mut quick = 0;
                for _ in 0..100 {
                    quick += u32::from(pool.ask(Duration::from_secs(1), (), prove).await.unwrap());
                }
                quick
            });
        }
        let quick: u32 = callers.join_all().await.into_iter().sum();
        assert!((280..320).contains(&quick), "{quick} of 400");
    }
}
