//! While a gateway runs, each witness is asked in each minute in which the log grew.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use tokio_util::task::TaskTracker;
use zkmcp_facts::Shown;
use zkmcp_gate::measure_witness;
use zkmcp_ledger::{LedgerError, Setback};

use super::submitter::Submitter;
use crate::{config::Config, error::OperatorError};

/// How often the ledger is looked at, and how soon a witness is asked again. They add up to a minute.
const LOOK_EVERY: Duration = Duration::from_secs(5);
const SPACING: SignedDuration = SignedDuration::from_secs(55);

/// The longest that a process stays, once its work is done, for its last entries to be cosigned.
const LAST_WAIT: Duration = Duration::from_secs(1);

/// A thread for each witness, so that one that hangs holds up no other. They end when this is dropped.
#[derive(Default)]
pub struct Witnessing {
    stops: Vec<mpsc::Sender<()>>,
    threads: TaskTracker,
}

impl Witnessing {
    /// The ledger must be open already.
    pub fn start(config: &Config) -> Result<Self, OperatorError> {
        let mut witnessing = Self::default();
        for submitter in Submitter::all(config)? {
            let (stop, stopped) = mpsc::channel();
            let running = witnessing.threads.token();
            let thread = std::thread::Builder::new().name("witness".into());
            thread.spawn(move || {
                attend(&submitter, &stopped);
                drop(running);
            })?;
            witnessing.stops.push(stop);
        }
        Ok(witnessing)
    }

    pub async fn finish(self) {
        drop(self.stops);
        self.threads.close();
        _ = tokio::time::timeout(LAST_WAIT, self.threads.wait()).await;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Usual,
    /// The process is about to end, and there may be no other for a long time.
    Last,
}

fn attend(submitter: &Submitter, stopped: &mpsc::Receiver<()>) {
    let mut logged = None;
    let mut go_round = |round| {
        let setback = ask_if_due(submitter, round)
            .unwrap_or_else(|error| Some(Setback::Trouble(error.to_string())));
        if setback != logged {
            log(submitter, setback.as_ref());
            logged = setback;
        }
    };
    go_round(Round::Usual);
    while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
        go_round(Round::Usual);
    }
    go_round(Round::Last);
}

/// Returns what is wrong with the witness, whichever process found that.
fn ask_if_due(submitter: &Submitter, round: Round) -> Result<Option<Setback>, LedgerError> {
    let mut state = submitter.state()?;
    let now = Timestamp::now();
    let spacing = if round == Round::Last && state.setback.is_none() {
        SignedDuration::ZERO
    } else {
        SPACING
    };
    // The turn is looked at first, since to take it needs the lock that calls need.
    let is_soon = |asked| now.duration_since(asked).abs() < spacing;
    let is_due = state.unwitnessed > 0 && !state.asked.is_some_and(is_soon);
    let key = &submitter.key;
    if is_due && submitter.ledger().take_turn_with(key, now, spacing)? {
        submitter.submit()?;
        state = submitter.state()?;
    }
    let is_alarmed = matches!(state.setback, Some(Setback::Alarm(_)));
    measure_witness(key.name(), state.unwitnessed, is_alarmed);
    Ok(state.setback)
}

fn log(submitter: &Submitter, setback: Option<&Setback>) {
    let name = Shown(submitter.key.name());
    match setback {
        Some(Setback::Alarm(why)) => tracing::error!("ALARM from the witness {name}: {why}"),
        Some(Setback::Trouble(why)) => tracing::warn!("the witness {name}: {why}"),
        None => tracing::info!("the witness {name} cosigns again"),
    }
}
