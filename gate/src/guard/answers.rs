//! The thread that logs what came of a guard's calls, so that no answer waits for the file on its way back.

use std::{
    io,
    sync::{Arc, Mutex, mpsc},
    thread,
};

use tokio::sync::oneshot;
use zkmcp_ledger::{GuardAnswer, GuardState};

use crate::lock;

/// A transaction takes no more than this, so that calls get their turn.
const MAX_BATCH: usize = 256;

enum Job {
    Answer(GuardAnswer),
    Flush(oneshot::Sender<()>),
}

/// The way to the thread. It needs no bound: each answer has had a slower write before it.
pub(super) struct Answers(mpsc::Sender<Job>);

impl Answers {
    pub(super) fn start(state: Arc<Mutex<GuardState>>) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel();
        thread::Builder::new()
            .name("guard's log".into())
            .spawn(move || write_all(&state, &jobs))?;
        Ok(Self(sender))
    }

    pub(super) fn note(&self, answer: GuardAnswer) {
        _ = self.0.send(Job::Answer(answer));
    }

    pub(super) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        _ = self.0.send(Job::Flush(done));
        _ = flushed.await;
    }
}

fn write_all(state: &Mutex<GuardState>, jobs: &mpsc::Receiver<Job>) {
    while let Ok(first) = jobs.recv() {
        let mut answers = Vec::new();
        let mut waiting = Vec::new();
        for job in std::iter::once(first)
            .chain(jobs.try_iter())
            .take(MAX_BATCH)
        {
            match job {
                Job::Answer(answer) => answers.push(answer),
                Job::Flush(done) => waiting.push(done),
            }
        }
        if !answers.is_empty()
            && let Err(error) = lock(state).answer(&answers)
        {
            let count = answers.len();
            tracing::warn!("the guard's log will not say what came of {count} calls: {error}");
        }
        for done in waiting {
            _ = done.send(());
        }
    }
}
