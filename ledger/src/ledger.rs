//! All that a gateway can ask of the ledger. The work is in each table's module.

use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use zkmcp_receipt::{Answer, Digest, Passkey, SecretKey, Warrant};

use crate::{
    cards::{self, InForce},
    decisions::{self, Answered},
    error::LedgerError,
    ids::IdRange,
    invitations::{self, Invited, PendingPasskey},
    laptops::{self, LaptopVisit},
    location::Location,
    notices::{self, Note},
    pins::{self, ServerPins, Sighted, Sighting},
    progress::{self, QueueProgress},
    quarantine::{self, Withheld},
    queue::{self, AgentCall, Waiting},
    record::{DecisionRecord, Recorded},
    requests::{Earlier, Report, Request},
    settled::{self, Settled},
    sql::Sql,
    standing::{Inquiry, Standing},
    taint::{self, Taint},
    tasks::{Task, TaskOrigin},
    tickets::{self, Position},
    unsettled,
    usage::Meter,
    writer::Jobs,
};

#[derive(Clone)]
pub struct Ledger {
    jobs: Jobs,
    /// A read waits for no sync.
    reading: Arc<Mutex<Sql>>,
}

impl Ledger {
    pub fn open(location: &Location, key: SecretKey) -> Result<Self, LedgerError> {
        let jobs = Jobs::start(location, key)?;
        Ok(Self {
            jobs,
            reading: Arc::new(Mutex::new(location.open()?)),
        })
    }

    /// Returns once the decision is on disk. It fails if its card or its premises no longer hold.
    pub async fn record(&self, record: DecisionRecord) -> Result<Recorded, LedgerError> {
        self.jobs.ask(|open| decisions::record(open, record)).await
    }

    /// As [`Self::record`], for a laptop. If its request has been recorded before, this is a replay.
    pub async fn record_request(
        &self,
        request: Request,
        record: DecisionRecord,
        told: String,
    ) -> Result<Recorded, LedgerError> {
        self.jobs
            .ask(move |open| request.record(open, record, &told))
            .await
    }

    /// `None` if this request is new. This blocks while it reads.
    pub fn earlier(&self, request: &Request) -> Result<Option<Earlier>, LedgerError> {
        self.read(|sql| request.earlier(sql))
    }

    /// Returns once it is on disk. A repeat changes nothing.
    pub async fn report(&self, request: Request, report: Report) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| request.report(open, report))
            .await
    }

    pub async fn see_laptop(&self, visit: LaptopVisit) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| laptops::see(&open.sql, &visit))
            .await
    }

    /// Puts `offered` in force unless its serial is not the highest, and returns the card in force.
    pub async fn offer_card(&self, offered: Option<InForce>) -> Result<InForce, LedgerError> {
        let in_force = self.jobs.ask(move |open| {
            if let Some(offered) = &offered {
                cards::offer(open, offered)?;
            }
            cards::in_force(&open.sql)?
                .ok_or_else(|| LedgerError::Refused("the ledger has no card".into()))
        });
        in_force.await
    }

    /// Notes what came of a call. If the disk is full, it is written once there is room.
    pub fn answer(&self, nullifier: Digest, answer: Answer) {
        self.jobs.answer(Answered {
            time: Timestamp::now(),
            nullifier,
            answer,
        });
    }

    /// Returns once every answer noted so far is on disk.
    pub async fn flush(&self) -> Result<(), LedgerError> {
        self.jobs.ask(|_| Ok(())).await
    }

    /// Finds out whether a call could be recorded now, by committing a write that changes nothing.
    pub async fn probe(&self) -> Result<(), LedgerError> {
        // A disk that is nearly full fails the probe alone, and not the calls that share its transaction.
        let room = self.jobs.ask(|open| {
            open.probe()?;
            let room = open.sql.file().map_or(Ok(()), |file| file.require_room());
            Ok(room.map_err(|error| error.at(open.sql.name())))
        });
        room.await?
    }

    pub async fn keep_task(
        &self,
        task: Task,
        nullifier: Digest,
        untrusted: bool,
    ) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| task.keep(&open.sql, nullifier, untrusted))
            .await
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

    /// Of the waiting call with this id. This blocks while it reads.
    pub fn progress(&self, id: Digest) -> Result<QueueProgress, LedgerError> {
        let sql = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        progress::of(&sql, id).map_err(|error| error.at(sql.name()))
    }

    /// The latest call from that second on whose origin has this mark, if it was let through and has no
    /// outcome yet. This blocks while it reads.
    pub fn unsettled(
        &self,
        agent: &str,
        mark: Digest,
        since: i64,
    ) -> Result<Option<Digest>, LedgerError> {
        let sql = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        unsettled::find(&sql, agent, mark, since).map_err(|error| error.at(sql.name()))
    }

    /// This blocks while it reads, as do those that call it.
    fn read<T>(&self, read: impl FnOnce(&Sql) -> Result<T, LedgerError>) -> Result<T, LedgerError> {
        let sql = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        read(&sql).map_err(|error| error.at(sql.name()))
    }

    /// As [`Reader::waiting`](crate::Reader::waiting), with no connection of its own.
    pub fn waiting(
        &self,
        prefix: Option<&str>,
        now: Timestamp,
        visit: impl FnMut(Waiting) -> bool,
    ) -> Result<(), LedgerError> {
        let ids = prefix.map_or(Ok(IdRange::ALL), IdRange::starting_with)?;
        self.read(|sql| queue::waiting(sql, &ids, now.as_second(), visit))
    }

    /// That of the card in force.
    pub fn highest_serial(&self) -> Result<u64, LedgerError> {
        self.read(cards::highest_serial)
    }

    /// The id under which a call waits, or is refused.
    pub fn approval_id(&self, subject: AgentCall) -> Result<Option<Digest>, LedgerError> {
        self.read(|sql| queue::id_of(sql, subject))
    }

    pub fn is_spent(&self, warrant: &Warrant) -> Result<bool, LedgerError> {
        self.read(|sql| queue::is_any_spent(sql, std::slice::from_ref(warrant)))
    }

    /// What became of the call that waited under this id.
    pub fn settled(&self, approval: Digest) -> Result<Option<Settled>, LedgerError> {
        self.read(|sql| settled::find(sql, approval))
    }

    /// Keeps the digest of a new invitation's token. That person's unused invitations are void.
    pub async fn invite(
        &self,
        digest: Digest,
        person: String,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| invitations::add(&open.sql, digest, &person, now, until))
            .await
    }

    pub fn invitation(&self, digest: Digest) -> Result<Option<Invited>, LedgerError> {
        self.read(|sql| invitations::find(sql, digest))
    }

    /// Uses an invitation up, and says whether it could still be used.
    pub async fn enrol(
        &self,
        digest: Digest,
        passkey: Passkey,
        now: Timestamp,
    ) -> Result<bool, LedgerError> {
        self.jobs
            .ask(move |open| invitations::enrol(&open.sql, digest, &passkey, now))
            .await
    }

    pub fn pending_passkeys(&self, now: Timestamp) -> Result<Vec<PendingPasskey>, LedgerError> {
        self.read(|sql| invitations::pending(sql, now))
    }

    /// Ends a person's invitations and pending passkeys, or only one passkey, and says how many there were.
    pub async fn withdraw(
        &self,
        person: String,
        only: Option<Passkey>,
    ) -> Result<usize, LedgerError> {
        self.jobs
            .ask(move |open| invitations::withdraw(&open.sql, &person, only.as_ref()))
            .await
    }

    /// Returns once the taint is on disk. One that was set within the last minute is left as it is.
    pub async fn taint(&self, agent: String, new: Taint) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| taint::set(&open.sql, &agent, &new))
            .await
    }

    /// Says whether the agent was tainted.
    pub async fn reset_taint(&self, agent: String, time: Timestamp) -> Result<bool, LedgerError> {
        self.jobs
            .ask(move |open| taint::reset(open, agent, time))
            .await
    }

    pub async fn find_task(&self, task: Task) -> Result<Option<TaskOrigin>, LedgerError> {
        self.jobs.ask(move |open| task.find(&open.sql)).await
    }

    /// It is written whether or not the caller waits for that.
    pub fn note(&self, note: Note) -> impl Future<Output = Result<(), LedgerError>> + use<> {
        self.jobs.ask(move |open| notices::note(open, &note))
    }

    /// Pins a page of tools if this is the first sight of its server, and says how each stands.
    pub async fn sight(&self, page: Sighting) -> Result<Sighted, LedgerError> {
        self.jobs.ask(move |open| pins::sight(open, &page)).await
    }

    /// It is refused if `shown` is not the id of what waits.
    pub async fn accept_pins(
        &self,
        server: String,
        shown: Option<String>,
        forced: Vec<String>,
    ) -> Result<ServerPins, LedgerError> {
        self.jobs
            .ask(move |open| pins::accept(open, &server, shown.as_deref(), &forced))
            .await
    }

    pub async fn withhold(&self, withheld: Withheld, content: String) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| quarantine::withhold(open, withheld, &content))
            .await
    }

    /// From now on, the message that the quarantine has under this id passes from its server.
    pub async fn release(&self, id: String, time: Timestamp) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| quarantine::release(open, &id, time))
            .await
    }

    pub async fn revoke_release(&self, id: String, time: Timestamp) -> Result<(), LedgerError> {
        self.jobs
            .ask(move |open| quarantine::revoke_release(open, &id, time))
            .await
    }

    pub async fn is_released(&self, digest: Digest) -> Result<bool, LedgerError> {
        self.jobs
            .ask(move |open| quarantine::is_released(&open.sql, digest))
            .await
    }

    /// Takes or renews the ticket of the call `holder`. Its holder calls this at least once a second.
    pub async fn hold_ticket(
        &self,
        holder: Digest,
        meters: Vec<Meter>,
    ) -> Result<Position, LedgerError> {
        let position = self.jobs.ask(move |open| {
            let now = Timestamp::now().as_millisecond();
            tickets::hold(&open.sql, holder, &meters, now)
        });
        position.await
    }

    /// If this cannot be written, the ticket lapses.
    pub fn return_ticket(&self, holder: Digest) {
        drop(
            self.jobs
                .ask(move |open| tickets::give_back(&open.sql, holder)),
        );
    }
}
