//! From a directory to a gateway, for `wrap`, `serve` and programs that embed one.

use std::sync::Arc;

use zkmcp_facts::HOST;
use zkmcp_gate::{
    AnyGate, Caller, Clock, Desk, FleetOffice, Gate, GateParts, Holder, Mode, OfficeRules,
    ProverLink, Terms,
};
use zkmcp_gateway::{Services, Settings, Vault};
use zkmcp_prover::Service;

use crate::{
    config::Config,
    error::{At, OperatorError},
    fleet,
    held::{Holdings, Lifetime},
    layout::{self, Directory},
    vault::VaultStore,
};

/// A lone agent may have a quarter of it, which is as much as one connection has in flight.
pub const ONE_CLIENTS_QUEUE: usize = 4000;

pub fn settings(
    config: &Config,
    server: &str,
    mode: Option<Mode>,
) -> Result<Arc<Settings>, OperatorError> {
    let own = config.servers.get(server);
    let strictness = config.strictness_in(server, mode);
    let guarded = own.is_some_and(|own| own.guarded);
    let sends_receipt = own.and_then(|own| own.send_receipt).unwrap_or(true);
    if guarded && !sends_receipt {
        let why = format!(
            "[servers.{server}]: a guard needs each call's receipt, so remove `send_receipt = false`"
        );
        return Err(why).at(&config.path());
    }
    Ok(Arc::new(Settings {
        server: server.into(),
        terms: Arc::new(Terms {
            mode: strictness.mode,
            disk: config.disk(server)?,
            untrusted: strictness.untrusted,
        }),
        guarded,
        sends_receipt,
        decisions_tool: config.decisions_tool,
        hide_tools: strictness.hide_tools,
        defences: strictness.defences(),
        refusals_as_errors: config.refusals_as_errors,
    }))
}

/// On a joined laptop the agent is whoever its token says, and not `agent`.
pub fn caller(config: &Config, agent: &str) -> Caller {
    let own = config.agents.get(agent);
    let configured = Caller {
        agent: agent.into(),
        groups: config.groups(agent),
        needs_delegation: own.is_some_and(|own| own.needs_delegation),
        trusted_clients: own
            .map(|own| own.trusted_clients.clone())
            .unwrap_or_default(),
        ..Caller::default()
    };
    if config.joined.is_some() {
        return fleet::caller(config, &configured);
    }
    configured
}

/// Each agent that has a table in the settings.
pub fn callers(config: &Config) -> Vec<Caller> {
    let agents = config.agents.keys();
    agents.map(|agent| caller(config, agent)).collect()
}

/// One whose client started this process, so that its taint can end with that client.
pub fn local_caller(config: &Config, agent: &str) -> Caller {
    Caller {
        holder: Holder::of_client(),
        ..caller(config, agent)
    }
}

/// Opens the gate, with what else these servers share. `callers` are held against the card's groups.
pub async fn services(
    directory: &Directory,
    config: &Config,
    servers: &[Arc<Settings>],
    callers: &[Caller],
    max_queue: usize,
) -> Result<Arc<Services>, OperatorError> {
    let proves = servers.is_empty()
        || servers
            .iter()
            .any(|server| server.terms.mode.needs_the_policy());
    let proving = if proves {
        Proving::Soon
    } else {
        Proving::PerhapsNever
    };

    let names: Vec<_> = servers
        .iter()
        .map(|settings| settings.server.as_str())
        .collect();
    let gate = gate(config, proving, max_queue, &names, callers).await?;
    let store = VaultStore(directory.clone());
    let vault = Vault::new(store.path(), move || {
        store.secrets().map_err(|failure| failure.message().into())
    });
    Ok(Arc::new(Services::new(
        gate,
        vault,
        config.approvals.prompt_timeout(),
    )))
}

/// Whether the prover's tables are loaded at once, or by the first call that needs them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proving {
    Soon,
    /// At once, by a process that ends after one call.
    Once,
    PerhapsNever,
}

/// The team's if the directory has joined one, and else its own, whose card is held against `servers` and `callers`.
pub async fn gate(
    config: &Config,
    proving: Proving,
    max_queue: usize,
    servers: &[&str],
    callers: &[Caller],
) -> Result<AnyGate, OperatorError> {
    config.check_gate()?;
    if config.joined.is_some() {
        return Ok(AnyGate::Team(fleet::open(config)?.into()));
    }
    let gate = own_gate(config, proving, max_queue).await?;
    gate.check(servers, callers)
        .await
        .map_err(OperatorError::wrong)?;
    Ok(AnyGate::Own(gate.into()))
}

/// Where joined laptops ask this gate. `None` if the settings do not offer it.
pub fn office(config: &Config, gate: &AnyGate) -> Option<FleetOffice> {
    let AnyGate::Own(gate) = gate else {
        return None;
    };
    let mut rules = OfficeRules {
        hides_tools: config.strictness(HOST).hide_tools,
        tells_decisions: config.decisions_tool,
        ..OfficeRules::default()
    };
    for (name, own) in &config.servers {
        if config.strictness(name).untrusted {
            rules.untrusted_servers.insert(name.clone());
        }
        if own.guarded {
            rules.guarded_servers.insert(name.clone());
        }
    }
    config
        .serve
        .offers_gate()
        .then(|| FleetOffice::new(gate.clone(), rules))
}

async fn own_gate(
    config: &Config,
    proving: Proving,
    max_queue: usize,
) -> Result<Gate, OperatorError> {
    let directory = &config.directory;
    let parts = GateParts {
        cards: directory.card_files()?,
        approvals: config
            .approvals
            .settings(config.console_url())
            .at(&config.path())?,
        key: directory.secret_key(layout::GATEWAY_KEY)?,
        prover: prover_link(directory, config, proving)?,
        ledger: config.ledger()?,
        delegations: directory.file(layout::DELEGATIONS),
        max_queue,
        clock: Clock::system(),
    };
    Gate::open(parts).await.map_err(OperatorError::wrong)
}

fn prover_link(
    directory: &Directory,
    config: &Config,
    proving: Proving,
) -> Result<ProverLink, OperatorError> {
    if !config.prover.url.0.is_empty() {
        return remote_provers(config, &config.prover.url.0);
    }
    let lifetime = match proving {
        Proving::Once => Lifetime::OneCall,
        Proving::Soon | Proving::PerhapsNever => Lifetime::ManyCalls,
    };
    let held = Holdings::open(directory, config.state_dir(), lifetime)?;
    let link = ProverLink::local(
        Service::new(held.clone()).into_server(),
        config.prover_timeout(),
    );
    let warming_up = link.warming_up();
    let warm_up = move || {
        let _warming_up = warming_up;
        held.warm_up()
            .unwrap_or_else(|why| tracing::warn!("the prover is not ready: {why}"));
    };
    if proving != Proving::PerhapsNever {
        std::thread::Builder::new().spawn(warm_up)?;
    }
    Ok(link)
}

pub fn remote_provers(config: &Config, urls: &[String]) -> Result<ProverLink, OperatorError> {
    let authority = config.pem(config.prover.ca_file.as_ref())?;
    let token = config.prover_token()?;
    ProverLink::remote(urls, authority.as_deref(), &token, config.prover_timeout())
        .map_err(OperatorError::wrong)
}

pub async fn open_desk(directory: &Directory, config: &Config) -> Result<Desk, OperatorError> {
    let files = directory.card_files()?;
    let key = directory.secret_key(layout::GATEWAY_KEY)?;
    Desk::open(config.ledger()?, files, key, Clock::system())
        .await
        .map_err(OperatorError::wrong)
}
