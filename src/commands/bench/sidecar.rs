//! `serve` with a thousand agents, in front of a server that does as little as it can.

use std::time::Instant;

use axum::{Router, http::StatusCode, routing::post};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use zkmcp_directory::OperatorError;

use super::{
    agent::Agent,
    crowd::{Crowd, IN_FLIGHT, Listening},
    figures::{
        Figures,
        Goal::{AtLeast, AtMost},
    },
    peer::answer,
    proofs::Proofs,
    samples::{median, memory},
};
use crate::{
    commands::{
        exit::Exit,
        runtime::{bind, block_on},
        scratch::Scratch,
    },
    terminal::output::{note, progress},
};

const AGENTS: usize = 1000;
/// The gateway and the prover alone take turns in this many rounds.
const ROUNDS: usize = 20;

pub(crate) fn serve_http() -> Exit {
    let respond =
        async |body: String| match serde_json::from_str(&body).ok().as_ref().and_then(answer) {
            Some(answer) => (
                StatusCode::OK,
                [("content-type", "application/json")],
                answer.to_string(),
            ),
            None => (
                StatusCode::ACCEPTED,
                [("content-type", "text/plain")],
                String::new(),
            ),
        };
    block_on(async {
        let listener = bind("127.0.0.1:0", None).await?;
        note(format_args!("listening on {}", listener.url()));
        listener
            .serve(
                Router::new().route("/", post(respond)),
                CancellationToken::new(),
            )
            .await;
        Ok(0)
    })
}

/// The median time of one agent's calls, and the time that `serve` took to start.
pub(super) fn one_agent(
    scratch: &Scratch,
    token: &str,
    calls: usize,
) -> Result<[f64; 2], OperatorError> {
    let began = Instant::now();
    let gateway = Listening::start(&mut scratch.command(&["serve", "--listen", "127.0.0.1:0"])?)?;
    let started = began.elapsed().as_secs_f64();
    let url = format!("{}/mcp/files", gateway.url);
    block_on(async {
        let client = zkmcp_gate::http_client(&url.parse().map_err(OperatorError::wrong)?, None)
            .map_err(OperatorError::Wrong)?;
        let (agent, _stream) = Agent::connect(&client, &url, token).await?;
        let mut times = Vec::new();
        for n in 0..calls {
            times.push(agent.write(n).await?);
        }
        Ok([median(&times), started])
    })
}

async fn added_to_a_listing(agents: &[Agent], direct: &Agent) -> Result<f64, OperatorError> {
    let mut through = Vec::new();
    let mut without = Vec::new();
    for (id, agent) in agents.iter().cycle().take(5 * agents.len()).enumerate() {
        through.push(agent.ask(id, "tools/list", json!({}), "result").await?);
        without.push(direct.ask(id, "tools/list", json!({}), "result").await?);
    }
    Ok(median(&through) - median(&without))
}

/// What was measured in each round.
struct Rounds {
    calls: usize,
    rates: Vec<f64>,
    own_rates: Vec<f64>,
    memories: Vec<f64>,
    last_memory: f64,
}

impl Rounds {
    fn add_to(self, figures: &mut Figures, added: f64) {
        let Self {
            calls,
            rates,
            own_rates,
            memories,
            last_memory: last,
        } = self;
        let shares: Vec<_> = rates
            .iter()
            .zip(&own_rates)
            .map(|(ours, own)| 100.0 * ours / own)
            .collect();
        let early = memories.get(ROUNDS / 10 - 1).copied().unwrap_or(f64::NAN);
        figures.add(
            "rate",
            "calls a second, against the prover's own rate",
            median(&shares),
            "%",
            Some(AtLeast(85.0)),
        );
        figures.add(
            "addedMs",
            "added to a message that needs no proof",
            added,
            "ms",
            Some(AtMost(1.0)),
        );
        figures.add(
            "memoryGrowth",
            format!("private memory after {calls} calls, against after a tenth of them"),
            last / early,
            "x",
            Some(AtMost(1.1)),
        );
        figures.add(
            "callsPerSecond",
            format!("calls, with {IN_FLIGHT} in flight"),
            median(&rates),
            "a sec",
            None,
        );
        figures.add(
            "proofsPerSecond",
            "proofs, with nothing else running",
            median(&own_rates),
            "a sec",
            None,
        );
        figures.add("memory", "private memory at the end", last, "MB", None);
    }
}

pub(super) fn measure(
    scratch: &Scratch,
    calls: usize,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let in_round = calls / divisor / ROUNDS;
    let proofs = Proofs::new(scratch.directory()?)?;
    let engine = proofs.engine(zkmcp_directory::keys::kernel()?)?;
    block_on(async {
        let crowd = Crowd::gather(scratch, AGENTS / divisor).await?;
        let private = || memory(crowd.gateway.child.id(), "RssAnon:").unwrap_or(f64::NAN);
        let direct = Agent::connect(&crowd.client, &crowd.server.url, "none")
            .await?
            .0;
        let added = added_to_a_listing(&crowd.agents, &direct).await?;
        let bar = progress("Calling", Some(ROUNDS as u64));
        let mut rates = Vec::new();
        let mut own_rates = Vec::new();
        let mut memories = Vec::new();
        for _ in 0..ROUNDS {
            own_rates.push(proofs.rate(
                &engine,
                rayon::current_num_threads(),
                (in_round / 10).max(20),
            )?);
            rates.push(crowd.rate(in_round).await?);
            memories.push(private());
            bar.inc(1);
        }
        let rounds = Rounds {
            calls: in_round * ROUNDS,
            rates,
            own_rates,
            memories,
            last_memory: private(),
        };
        figures.add(
            "agents",
            "agents with a session and an open stream",
            crowd.streams.len() as f64,
            "",
            Some(AtLeast(crowd.agents.len() as f64)),
        );
        rounds.add_to(figures, added);
        super::fairness::measure(&crowd.agents, divisor, figures).await
    })
}
