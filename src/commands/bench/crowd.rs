//! Agents that call the real `serve`, in front of an HTTP server that does as little as it can.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use reqwest::{Client, Response};
use tokio::task::JoinSet;
use zeroize::Zeroizing;
use zkmcp_directory::{
    Directory, OperatorError,
    files::{self, Readers},
    layout,
};
use zkmcp_gate::http_client;
use zkmcp_gateway::Bearers;

use super::agent::Agent;
use crate::commands::{runtime::bind, scratch::Scratch};

pub(super) const IN_FLIGHT: usize = 64;

/// A process that says where it listens. It is killed when this is dropped.
pub(super) struct Listening {
    pub(super) child: Child,
    pub(super) url: String,
}

impl Listening {
    pub(super) fn start(command: &mut Command) -> Result<Self, OperatorError> {
        let child = command
            .env("ZKMCP_LOG", "info")
            .env("ZKMCP_LOG_FORMAT", "text")
            .stderr(Stdio::piped())
            .spawn()?;
        let mut service = Self {
            child,
            url: String::new(),
        };
        let mut log = BufReader::new(
            service
                .child
                .stderr
                .take()
                .ok_or_else(|| OperatorError::wrong("the child has no log"))?,
        );
        let url = (&mut log)
            .lines()
            .map_while(Result::ok)
            .find_map(|line| Some(line.split_once("listening on ")?.1.to_owned()));
        service.url = url.ok_or_else(|| OperatorError::wrong("a service did not start"))?;
        std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
        Ok(service)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub(super) struct Crowd {
    pub(super) agents: Arc<Vec<Agent>>,
    /// The agents' streams that `serve` keeps open.
    pub(super) streams: Vec<Response>,
    pub(super) client: Client,
    pub(super) gateway: Listening,
    pub(super) server: Listening,
    next_call: Arc<AtomicUsize>,
}

impl Crowd {
    pub(super) async fn gather(scratch: &Scratch, count: usize) -> Result<Self, OperatorError> {
        let directory = scratch.directory()?;
        let tokens = add_agents(&directory, count)?;
        let server = Listening::start(&mut scratch.command(&["bench-server", "--http"])?)?;
        let config = format!(
            "[servers.files]\nurl = \"{}\"\nresolve_links = true\n",
            server.url
        );
        files::write(&directory.file(layout::CONFIG), config, Readers::Owner)?;
        let gateway =
            Listening::start(&mut scratch.command(&["serve", "--listen", "127.0.0.1:0"])?)?;
        let url = format!("{}/mcp/files", gateway.url);
        // Binding raises this process's limit on open files too.
        drop(bind("127.0.0.1:0", None).await?);
        let client = http_client(&url.parse().map_err(OperatorError::wrong)?, None)
            .map_err(OperatorError::Wrong)?;
        let mut agents = Vec::new();
        let mut streams = Vec::new();
        for token in &tokens {
            let (agent, stream) = Agent::connect(&client, &url, token).await?;
            agents.push(agent);
            streams.extend(stream.status().is_success().then_some(stream));
        }
        Ok(Self {
            agents: Arc::new(agents),
            streams,
            client,
            gateway,
            server,
            next_call: Arc::default(),
        })
    }

    /// Calls a second, with the agents taking turns.
    pub(super) async fn rate(&self, count: usize) -> Result<f64, OperatorError> {
        let start = Instant::now();
        let end = self.next_call.load(Relaxed) + count;
        let mut workers = JoinSet::new();
        for _ in 0..IN_FLIGHT {
            let agents = self.agents.clone();
            let next = self.next_call.clone();
            workers.spawn(async move {
                while let Ok(n) =
                    next.fetch_update(Relaxed, Relaxed, |n| (n < end).then_some(n + 1))
                    && let Some(agent) = agents.get(n % agents.len())
                {
                    agent.write(n).await?;
                }
                Ok(())
            });
        }
        workers
            .join_all()
            .await
            .into_iter()
            .collect::<Result<(), OperatorError>>()?;
        Ok(count as f64 / start.elapsed().as_secs_f64())
    }
}

/// Returns their tokens.
pub(super) fn add_agents(
    directory: &Directory,
    count: usize,
) -> Result<Vec<Zeroizing<String>>, OperatorError> {
    let path = directory.file(layout::BEARERS);
    let mut bearers = Bearers::read(&path).map_err(OperatorError::wrong)?;
    let tokens = (0..count)
        .map(|n| bearers.add(&format!("agent-{n}")))
        .collect::<Result<Vec<_>, _>>()
        .map_err(OperatorError::wrong)?;
    files::write(
        &path,
        serde_json::to_string(&bearers).map_err(OperatorError::wrong)?,
        Readers::Owner,
    )?;
    Ok(tokens)
}
