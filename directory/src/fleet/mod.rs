//! A directory that has joined a team: it has the team's card, and asks the team's gate.

mod join;
mod login;
mod servers;
mod store;
mod tokens;

use std::sync::Arc;

pub use join::{Credential, Joining, check_may_join, join};
pub use login::{GateLogin, needs_login};
pub use servers::target;
pub use tokens::LOGIN;
use zkmcp_gate::{Caller, GateLine, LineParts, TeamGate, Tokens, gate_client};

pub use crate::joined::{Joined, endpoint};
use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{MAX_SMALL_FILE, read_optional},
    layout,
};
use store::Store;

/// With the card that is stored, so it needs no network.
pub fn open(config: &Config) -> Result<TeamGate, OperatorError> {
    let Some(joined) = &config.joined else {
        return Err("it has joined no team; `zkmcp join` does that").at(config.directory.path());
    };
    let authority = read_optional(
        &config.directory.file(layout::GATE_AUTHORITY),
        MAX_SMALL_FILE,
    )?;
    let line = line(config, joined, authority.as_deref(), None)?;
    Ok(TeamGate::open(
        line,
        Arc::new(Store::new(config, joined.owner)),
        joined.owner,
    )?)
}

/// `given` takes the place of the directory's token or login.
fn line(
    config: &Config,
    joined: &Joined,
    authority: Option<&str>,
    given: Option<Arc<dyn Tokens>>,
) -> Result<GateLine, OperatorError> {
    let endpoint = endpoint(&joined.url);
    let tokens = match given {
        Some(tokens) => tokens,
        None => tokens::stored(config, &endpoint, authority)?,
    };
    Ok(GateLine::new(LineParts {
        client: gate_client(&endpoint, authority).map_err(OperatorError::Wrong)?,
        endpoint,
        tokens,
        laptop: joined.id,
        timeout: config.gate_timeout(),
    }))
}

/// The agent as the gate last described it. The laptop's own settings can only ask for a delegation too.
pub(crate) fn caller(config: &Config, configured: &Caller) -> Caller {
    // If this cannot be read, the gate cannot be opened either, and that says why.
    let membership = store::membership(&config.directory).unwrap_or_default();
    let under_its_name = config.agents.get(&membership.agent);
    Caller {
        needs_delegation: configured.needs_delegation
            || under_its_name.is_some_and(|own| own.needs_delegation),
        agent: membership.agent,
        trusted_clients: membership.trusted_clients,
        ..Caller::default()
    }
}

/// How many outcomes and notices have yet to reach the gate.
pub fn deferred(config: &Config) -> usize {
    let Some(joined) = &config.joined else {
        return 0;
    };
    Store::new(config, joined.owner).deferred().len()
}
