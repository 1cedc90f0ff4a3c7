//! Long work in short steps, which gives way to calls.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use rayon::{ThreadPool, ThreadPoolBuilder};
use thread_priority::ThreadPriority;

/// More would finish sooner, and take more memory.
const IDLE_THREADS: usize = 2;

/// Whether proofs are being made side by side.
#[derive(Default)]
pub(crate) struct Load {
    proving: AtomicUsize,
    overlapped: AtomicBool,
}

impl Load {
    pub(crate) fn count<T>(&self, prove: impl FnOnce() -> T) -> T {
        if self.proving.fetch_add(1, Relaxed) > 0 {
            self.overlapped.store(true, Relaxed);
        }
        let proof = prove();
        self.proving.fetch_sub(1, Relaxed);
        proof
    }
}

pub(crate) enum Pace {
    /// Somebody waits for the work.
    Now,
    Background {
        idle: ThreadPool,
        load: Arc<Load>,
    },
}

impl Pace {
    pub(crate) fn background(load: Arc<Load>) -> Option<Self> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(IDLE_THREADS)
            .thread_name(|_| "prover-idle".into())
            .start_handler(|_| give_way());
        let idle = pool.build().ok()?;
        Some(Self::Background { idle, load })
    }

    /// While proofs overlap, the processor may never be idle, and work that makes them cheaper is
    /// needed most. So then a step takes its turn among them.
    pub(crate) fn step<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match self {
            Self::Background { idle, load } if !load.overlapped.swap(false, Relaxed) => {
                idle.install(work)
            }
            _ => work(),
        }
    }
}

/// A thread that may not lower its priority still does the work.
fn give_way() {
    #[cfg(target_os = "linux")]
    {
        use thread_priority::{NormalThreadSchedulePolicy::Idle, ThreadSchedulePolicy::Normal};
        let this = thread_priority::thread_native_id();
        _ = thread_priority::set_thread_priority_and_policy(
            this,
            ThreadPriority::Min,
            Normal(Idle),
        );
    }
    #[cfg(not(target_os = "linux"))]
    {
        _ = ThreadPriority::Min.set_for_current();
    }
}
