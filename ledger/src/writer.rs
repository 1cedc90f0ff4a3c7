//! The one thread that writes. Whatever waits while it syncs shares its next sync.

use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use tokio::sync::oneshot;
use zkmcp_receipt::SecretKey;

use crate::{
    decisions::{self, Answered},
    error::LedgerError,
    head,
    location::Location,
    mark::{Mark, MarkFiles},
    sql::Sql,
    transaction::Transaction,
};

/// A transaction takes no more jobs after this many or this long, so that other processes get their turn.
const MAX_BATCH: usize = 512;
const LONGEST_BATCH: Duration = Duration::from_millis(100);

type Reply<T> = oneshot::Sender<Result<T, LedgerError>>;

type Asked<T> = std::pin::Pin<Box<dyn Future<Output = Result<T, LedgerError>> + Send>>;

type Work = Box<dyn FnOnce(&mut Result<Transaction, LedgerError>) -> Settle + Send>;

enum Job {
    /// Work whose caller waits for the commit.
    Awaited(Work),
    Answer(Answered),
}

/// The way to the thread. It has no bound of its own: each job belongs to a call in flight, and
/// those are bounded.
#[derive(Clone)]
pub(crate) struct Jobs(mpsc::Sender<Job>);

impl Jobs {
    pub(crate) fn start(location: &Location, key: SecretKey) -> Result<Self, LedgerError> {
        let connection = location.open()?;
        if let Some(file) = connection.file() {
            file.keep_reserve();
        }
        // A ledger from before there were marks gets its first here.
        let last = Mark::at(&connection, head::size(&connection)? - 1)?;
        if let Some(last) = last {
            location.marks.advance(last);
        }
        let writer = Writer {
            connection,
            key,
            marks: location.marks.clone(),
            last,
            answers: Vec::new(),
        };
        let (sender, jobs) = mpsc::channel();
        thread::Builder::new()
            .name("ledger".into())
            .spawn(move || writer.run(&jobs))?;
        Ok(Self(sender))
    }

    pub(crate) fn answer(&self, answered: Answered) {
        _ = self.0.send(Job::Answer(answered));
    }

    /// The work is done whether or not the caller waits for it.
    pub(crate) fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Transaction) -> Result<T, LedgerError> + Send + 'static,
    ) -> Asked<T> {
        let (reply, result) = oneshot::channel();
        let job: Work = Box::new(move |transaction| settle(step(transaction, work), reply));
        _ = self.0.send(Job::Awaited(job));
        let stopped = |_| {
            Err(LedgerError::Unavailable(
                "the ledger's writer has stopped".into(),
            ))
        };
        Box::pin(async move { result.await.unwrap_or_else(stopped) })
    }
}

struct Writer {
    connection: Sql,
    key: SecretKey,
    marks: MarkFiles,
    /// The last entry that this writer knows to be on disk.
    last: Option<Mark>,
    /// Not yet on disk. It cannot grow for long: while writes fail, no call is let through.
    answers: Vec<Answered>,
}

/// Gives one job its result, or the error that undid the whole transaction.
type Settle = Box<dyn FnOnce(Result<(), LedgerError>)>;

impl Writer {
    fn run(mut self, jobs: &mpsc::Receiver<Job>) {
        while let Ok(first) = jobs.recv() {
            self.write(first, jobs);
        }
    }

    fn write(&mut self, first: Job, jobs: &mpsc::Receiver<Job>) {
        let mut known = self.marks.read();
        known.extend(self.last.filter(|last| !known.contains(last)));
        let mut transaction = Transaction::begin(&self.connection, &self.key, &known);
        let begun = Instant::now();
        for answered in &self.answers {
            _ = step(&mut transaction, |open| decisions::answer(open, *answered));
        }
        let mut waiting: Vec<Settle> = Vec::new();
        for job in std::iter::once(first)
            .chain(jobs.try_iter())
            .take(MAX_BATCH)
        {
            match job {
                Job::Awaited(work) => waiting.push(work(&mut transaction)),
                Job::Answer(answered) => {
                    self.answers.push(answered);
                    _ = step(&mut transaction, |open| decisions::answer(open, answered));
                }
            }
            if begun.elapsed() >= LONGEST_BATCH {
                break;
            }
        }
        let committed = transaction.and_then(Transaction::commit);
        let outcome = self.conclude(committed);
        for settle in waiting {
            settle(outcome.clone());
        }
    }

    /// The marks move on before any caller hears of the commit, so no call is forwarded that they do not cover.
    fn conclude(
        &mut self,
        committed: Result<Option<Mark>, LedgerError>,
    ) -> Result<(), LedgerError> {
        match committed {
            Ok(appended) => {
                if let Some(mark) = appended {
                    self.marks.advance(mark);
                    self.last = Some(mark);
                }
                self.answers.clear();
                Ok(())
            }
            Err(error) => {
                // A write-ahead log that cannot grow to the size at which SQLite empties it would stay full.
                if let (LedgerError::Full(_), Some(file)) = (&error, self.connection.file()) {
                    _ = file.checkpoint_if_it_fits();
                }
                Err(error.at(self.connection.name()))
            }
        }
    }
}

/// A refusal fails one job. Any other error rolls the transaction back, and so fails them all.
fn step<T>(
    transaction: &mut Result<Transaction, LedgerError>,
    job: impl FnOnce(&mut Transaction) -> Result<T, LedgerError>,
) -> Result<T, LedgerError> {
    let result = job(transaction.as_mut().map_err(|error| error.clone())?);
    if let Err(error) = &result
        && error.is_fault()
    {
        *transaction = Err(error.clone());
    }
    result
}

fn settle<T: 'static>(result: Result<T, LedgerError>, reply: Reply<T>) -> Settle {
    Box::new(move |committed| _ = reply.send(committed.and(result)))
}
