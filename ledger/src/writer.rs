//! The gateway's handle on the ledger. One thread writes, and whatever waits while it syncs shares
//! its next sync.

use std::{
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tokio::sync::oneshot;
use zkmcp_receipt::{Answer, Decision, Digest, SecretKey};

use crate::{
    InForce, Inquiry, LedgerError, Location, Marks, Note, Record, Recorded, ServerPins, Sighting, Standing,
    Status, Taint, Task, Withheld,
    mark::Mark,
    sql::Sql,
    taint,
    transaction::{Transaction, head},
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
    Answer(Timestamp, Digest, Answer),
}

/// Its queue has no bound of its own: each job belongs to a call in flight, and those are bounded.
#[derive(Clone)]
pub struct Ledger {
    jobs: mpsc::Sender<Job>,
    /// A read waits for no sync.
    reading: Arc<Mutex<Sql>>,
}

impl Ledger {
    pub fn open(location: &Location, key: SecretKey) -> Result<Self, LedgerError> {
        let connection = location.open()?;
        if let Some(file) = connection.file() {
            file.keep_reserve();
        }
        // A ledger from before there were marks gets its first here.
        let last = Mark::at(&connection, head(&connection)?.frontier.size().cast_signed() - 1)?;
        if let Some(last) = last {
            location.marks.advance(last);
        }
        let writer = Writer { connection, key, marks: location.marks.clone(), last, answers: Vec::new() };
        let (sender, jobs) = mpsc::channel();
        thread::Builder::new().name("ledger".into()).spawn(move || writer.run(&jobs))?;
        Ok(Self { jobs: sender, reading: Arc::new(Mutex::new(location.open()?)) })
    }

    /// Returns once the decision is on disk. It fails if its card or its premises no longer hold.
    pub async fn record(&self, record: Record) -> Result<Recorded, LedgerError> {
        self.ask(|open| open.record(record)).await
    }

    /// Puts `offered` in force unless its serial is not the highest, and returns the card in force.
    pub async fn offer_card(&self, offered: Option<InForce>) -> Result<InForce, LedgerError> {
        self.ask(move |open| open.offer_card(offered.as_ref())).await
    }

    /// Notes what came of a call. If the disk is full, it is written once there is room.
    pub fn answer(&self, nullifier: Digest, answer: Answer) {
        _ = self.jobs.send(Job::Answer(Timestamp::now(), nullifier, answer));
    }

    /// Returns once every answer noted so far is on disk.
    pub async fn flush(&self) -> Result<(), LedgerError> {
        self.ask(|_| Ok(())).await
    }

    /// Finds out whether a call could be recorded now, by committing a write that changes nothing.
    pub async fn probe(&self) -> Result<(), LedgerError> {
        // A disk that is nearly full fails the probe alone, and not the calls that share its transaction.
        let room = self.ask(|open| {
            open.probe()?;
            let room = open.sql.file().map_or(Ok(()), |file| file.require_room());
            Ok(room.map_err(|error| error.at(open.sql.name())))
        });
        room.await?
    }

    pub async fn keep_task(&self, task: Task, nullifier: Digest, untrusted: bool) -> Result<(), LedgerError> {
        self.ask(move |open| task.keep(&open.sql, nullifier, untrusted)).await
    }

    /// This blocks while it reads.
    pub fn standing(&self, inquiry: &Inquiry) -> Result<Standing, LedgerError> {
        let sql = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let at = |error: LedgerError| error.at(sql.name());
        // While the ledger stays locked, no proof is made that could not be recorded.
        if sql.was_locked_out() {
            sql.write().map_err(at)?;
        }
        inquiry.answer(&sql).map_err(at)
    }

    /// Returns once the taint is on disk. One that was set within the last minute is left as it is.
    pub async fn taint(&self, agent: String, new: Taint) -> Result<(), LedgerError> {
        self.ask(move |open| {
            let is_fresh = |old: &Taint| old.holder == new.holder && old.active > new.active - 60;
            if taint::of(&open.sql, &agent)?.iter().any(is_fresh) {
                Ok(())
            } else {
                taint::set(&open.sql, &agent, &new)
            }
        })
        .await
    }

    /// False if the agent was not tainted.
    pub async fn reset_taint(&self, agent: String, time: Timestamp) -> Result<bool, LedgerError> {
        self.ask(move |open| open.reset_taint(&agent, time)).await
    }

    /// The decision on the call that started a task, and whether its result is untrusted.
    pub async fn find_task(&self, task: Task) -> Result<Option<(Box<Decision>, bool)>, LedgerError> {
        self.ask(move |open| task.find(&open.sql)).await
    }

    /// It is written whether or not the caller waits for that.
    pub fn note(&self, note: Note) -> impl Future<Output = Result<(), LedgerError>> + use<> {
        self.ask(move |open| open.note(&note))
    }

    /// Pins a page of tools if this is the first sight of its server, and says how each stands.
    pub async fn sight(&self, page: Sighting) -> Result<(Vec<Status>, Vec<Note>), LedgerError> {
        self.ask(move |open| open.sight(&page)).await
    }

    /// It is refused if `shown` is not the id of what waits.
    pub async fn accept_pins(
        &self,
        server: String,
        shown: Option<String>,
        forced: Vec<String>,
    ) -> Result<ServerPins, LedgerError> {
        self.ask(move |open| open.accept_pins(&server, shown.as_deref(), &forced)).await
    }

    pub async fn withhold(&self, withheld: Withheld, content: String) -> Result<(), LedgerError> {
        self.ask(move |open| open.withhold(withheld, &content)).await
    }

    pub(crate) fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Transaction) -> Result<T, LedgerError> + Send + 'static,
    ) -> Asked<T> {
        let (reply, result) = oneshot::channel();
        _ = self.jobs.send(Job::Awaited(Box::new(move |transaction| settle(step(transaction, work), reply))));
        let stopped = |_| Err(LedgerError::Unavailable("the ledger's writer has stopped".into()));
        Box::pin(async move { result.await.unwrap_or_else(stopped) })
    }
}

struct Writer {
    connection: Sql,
    key: SecretKey,
    marks: Marks,
    /// The last entry that this writer knows to be on disk.
    last: Option<Mark>,
    /// Not yet on disk. It cannot grow for long: while writes fail, no call is let through.
    answers: Vec<(Timestamp, Digest, Answer)>,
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
        let more = std::iter::from_fn(|| (begun.elapsed() < LONGEST_BATCH).then(|| jobs.try_recv().ok())?);
        for (time, nullifier, answer) in &self.answers {
            _ = step(&mut transaction, |open| open.answer(*time, *nullifier, *answer));
        }
        let mut waiting: Vec<Settle> = Vec::new();
        for job in std::iter::once(first).chain(more).take(MAX_BATCH) {
            match job {
                Job::Awaited(work) => waiting.push(work(&mut transaction)),
                Job::Answer(time, nullifier, answer) => {
                    self.answers.push((time, nullifier, answer));
                    _ = step(&mut transaction, |open| open.answer(time, nullifier, answer));
                }
            }
        }
        let committed = transaction.and_then(Transaction::commit);
        let outcome = self.conclude(committed);
        for settle in waiting {
            settle(outcome.clone());
        }
    }

    /// The marks move on before any caller hears of the commit, so no call is forwarded that they do not cover.
    fn conclude(&mut self, committed: Result<Option<Mark>, LedgerError>) -> Result<(), LedgerError> {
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
