//! Joined laptops and the real `serve`, on loopback.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use tokio::task::JoinSet;
use zeroize::Zeroizing;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    files,
    fleet::{self, Joining},
    layout, setup,
};
use zkmcp_facts::{Call, Method};
use zkmcp_gate::{Attempt, Caller, Decision, TeamGate, Terms, Unverified};
use zkmcp_ledger::WhichCall;
use zkmcp_receipt::{Answer, RECEIPT_KEY};

use super::{
    crowd::{Listening, add_agents},
    figures::{
        Figures,
        Goal::{AtLeast, AtMost},
    },
    peer::{Peer, WRAP, nth_write},
    proofs::Proofs,
    samples::{median, time},
};
use crate::commands::{runtime::block_on, scratch::Scratch};

const LAPTOPS: usize = 200;
/// Through each of the two wrappers.
const SINGLE_CALLS: usize = 1000;
/// The laptops and the prover alone take turns in this many rounds.
const ROUNDS: usize = 5;
const CALLS_IN_A_ROUND: usize = 1600;

/// What `wrap` does for a call, less MCP.
struct Laptop {
    gate: TeamGate,
    caller: Arc<Caller>,
    terms: Arc<Terms>,
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let directory = scratch.directory()?;
    let owner = files::read_card(&directory.file(layout::CARD))?.owner();
    let tokens = add_agents(&directory, LAPTOPS / divisor)?;
    let gateway = Listening::start(&mut scratch.command(&["serve", "--listen", "127.0.0.1:0"])?)?;
    let join = |(number, token): (usize, Zeroizing<String>)| {
        let directory = Directory::new(Some(scratch.file(&format!("laptop-{number}"))))?;
        let url = gateway.url.parse().map_err(OperatorError::wrong)?;
        fleet::join(
            &directory,
            Joining {
                url,
                owner,
                credential: fleet::Credential::Token(token),
                authority: None,
                changes_owner: false,
            },
        )?;
        Laptop::open(&directory).map(Arc::new)
    };
    let laptops = tokens.into_iter().enumerate().map(join);
    let laptops = laptops.collect::<Result<Vec<_>, _>>()?;
    one_laptop(scratch, SINGLE_CALLS / divisor, figures)?;

    let proofs = Proofs::new(directory)?;
    let engine = proofs.engine(zkmcp_directory::keys::kernel()?)?;
    let calls = CALLS_IN_A_ROUND / divisor;
    let mut rates = Vec::new();
    let mut shares = Vec::new();
    block_on(async {
        for _ in 0..ROUNDS {
            let own = proofs.rate(&engine, rayon::current_num_threads(), (calls / 5).max(20))?;
            let rate = rate(&laptops, calls).await?;
            rates.push(rate);
            shares.push(100.0 * rate / own);
        }
        Ok(())
    })?;
    let what = format!(
        "calls a second of {} laptops, against the prover's own rate",
        laptops.len()
    );
    figures.add("rate", what, median(&shares), "%", Some(AtLeast(85.0)));
    figures.add(
        "callsPerSecond",
        "calls, with one in flight from each laptop",
        median(&rates),
        "a sec",
        None,
    );
    Ok(())
}

/// The real `wrap` with a gate of its own, and on a joined directory, by turns.
fn one_laptop(scratch: &Scratch, calls: usize, figures: &mut Figures) -> Result<(), OperatorError> {
    let start = |directory: &str| {
        let mut wrap = scratch.command(&WRAP)?;
        wrap.args(["--dir", directory, "--"])
            .arg(std::env::current_exe()?)
            .arg("bench-server");
        Peer::start(wrap.env("ZKMCP_LOG", "warn"))
    };
    let mut local = start("zkmcp")?;
    let mut joined = start("laptop-0")?;
    let mut local_times = Vec::new();
    let mut joined_times = Vec::new();
    for _ in 0..calls {
        local_times.push(time(|| local.write("src", RECEIPT_KEY))?);
        joined_times.push(time(|| joined.write("src", RECEIPT_KEY))?);
    }
    let local_ms = median(&local_times);
    let joined_ms = median(&joined_times);
    let added = 100.0 * (joined_ms / local_ms - 1.0);
    figures.add(
        "added",
        "what a remote gate adds to a call",
        added,
        "%",
        Some(AtMost(25.0)),
    );
    figures.add(
        "localMs",
        "a call with a gate of its own",
        local_ms,
        "ms",
        None,
    );
    figures.add(
        "joinedMs",
        "a call on a joined laptop",
        joined_ms,
        "ms",
        None,
    );
    Ok(())
}

/// Calls a second, with their outcomes. A real laptop verifies on a processor of its own, so here every
/// receipt is verified after the clock has stopped.
async fn rate(laptops: &[Arc<Laptop>], calls: usize) -> Result<f64, OperatorError> {
    let start = Instant::now();
    let next = Arc::new(AtomicUsize::new(0));
    let mut working = JoinSet::new();
    for laptop in laptops {
        working.spawn(laptop.clone().work(next.clone(), calls));
    }
    let mut answers = Vec::new();
    for own in working.join_all().await {
        answers.extend(own?);
    }
    let rate = calls as f64 / start.elapsed().as_secs_f64();
    let is_proved = |answer: Unverified| matches!(answer.verify(), Decision::Permit(permit) if permit.receipt().is_some());
    if !answers.into_iter().all(is_proved) {
        return Err(OperatorError::No(
            "a laptop's call got no receipt that verifies".into(),
        ));
    }
    Ok(rate)
}

impl Laptop {
    fn open(directory: &Directory) -> Result<Self, OperatorError> {
        let config = Config::load(directory)?;
        Ok(Self {
            gate: fleet::open(&config)?,
            caller: setup::caller(&config, "default").into(),
            terms: setup::settings(&config, "files", None)?.terms.clone(),
        })
    }

    async fn work(
        self: Arc<Self>,
        next: Arc<AtomicUsize>,
        calls: usize,
    ) -> Result<Vec<Unverified>, OperatorError> {
        let mut answers = Vec::new();
        while let Ok(n) = next.fetch_update(Relaxed, Relaxed, |n| (n < calls).then_some(n + 1)) {
            let call = Call {
                server: "files".into(),
                method: Method::CallTool,
                name: "write_file".into(),
                arguments: serde_json::value::to_raw_value(&nth_write(n, "src"))
                    .map_err(OperatorError::wrong)?,
            };
            let answer = self
                .gate
                .apply(Attempt::new(call, self.caller.clone()), &self.terms)
                .await?;
            if let Some(decision) = answer.permitted_as() {
                self.gate
                    .settle(WhichCall::Decision(decision), Answer::Result);
            }
            answers.push(answer);
        }
        self.gate.flush().await;
        Ok(answers)
    }
}
