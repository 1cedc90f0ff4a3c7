//! From an entry in a client's file to a server in the directory.

use zkmcp_directory::{
    OperatorError,
    config::{Config, ServerConfig},
    entries::Launch,
    files::{self, Readers},
    init, layout,
    offer::{self, Offer},
    upstream::{self, Address},
    words::counted,
};
use zkmcp_facts::{HOST, Shown};
use zkmcp_gate::Mode;
use zkmcp_gateway::Target;

use crate::frontend::Frontend;

/// How a server is reached.
#[derive(Clone)]
pub enum Way {
    /// With no words, only a client's entry says what they are.
    Command(Vec<String>),
    Remote(Address),
}

impl Way {
    pub fn configured(own: &ServerConfig) -> Self {
        match Address::configured(own) {
            Some(address) => Self::Remote(address),
            None => Self::Command(own.command.clone()),
        }
    }

    /// Reaches a server as `zkmcp wrap` does when the client starts it.
    pub fn offer(
        &self,
        config: &Config,
        server: &str,
        launch: &Launch,
    ) -> Result<Offer, OperatorError> {
        let target = match self {
            Self::Command(words) => {
                Target::Command(upstream::as_client(config, server, words, launch)?)
            }
            Self::Remote(address) => Target::Remote(upstream::remote(
                config,
                server,
                address,
                &launch.variables()?,
            )?),
        };
        offer::offer(server, target)
    }

    /// As [`Self::offer`], for a new server, whose address may yet change.
    pub(crate) fn first_offer(
        &mut self,
        config: &Config,
        server: &str,
        launch: &Launch,
        frontend: &Frontend,
    ) -> Result<Offer, OperatorError> {
        match self {
            Self::Command(_) => self.offer(config, server, launch),
            Self::Remote(address) => offer::offer_following(
                config,
                server,
                address,
                &launch.variables()?,
                frontend.narrator,
            ),
        }
    }

    fn table(&self) -> toml::Table {
        let mut table = toml::Table::new();
        match self {
            Self::Command(words) if words.is_empty() => {}
            Self::Command(words) => _ = table.insert("command".into(), words.clone().into()),
            Self::Remote(Address {
                url,
                query,
                headers,
                optional_headers,
            }) => {
                table.insert("url".into(), url.as_str().into());
                if let Some(query) = query {
                    table.insert("query".into(), query.as_str().into());
                }
                for (key, headers) in [("headers", headers), ("optional_headers", optional_headers)]
                {
                    if !headers.is_empty() {
                        table.insert(key.into(), headers.clone().into());
                    }
                }
            }
        }
        table
    }
}

pub(crate) struct Newcomer {
    pub(crate) name: String,
    /// For `zkmcp.toml`.
    pub(crate) way: Way,
    /// We know all that its client would start it with.
    pub(crate) from_client: bool,
    pub(crate) offer: Result<Offer, OperatorError>,
}

impl Newcomer {
    pub(crate) fn table(&self) -> toml::Table {
        let mut table = self.way.table();
        if self.from_client {
            table.insert("from_client".into(), true.into());
        }
        table
    }
}

/// What the directory gains.
pub(crate) struct Additions {
    pub(crate) servers: Vec<Newcomer>,
    pub(crate) adds_host: bool,
}

/// The mode that new servers get: not `strict` unless an administrator requires it, since their policy
/// permits nothing yet.
pub(crate) fn first_mode(config: &Config) -> Mode {
    config.mode_given(config.usual_mode().min(Mode::Warn))
}

/// Whether nobody has set a mode or relies on one, so that the line at the top can be the only one.
fn is_new(config: &Config) -> bool {
    !config.path().exists() && !config.directory.file(layout::CARD).exists()
}

/// Adds servers with drafted facts, and whatever else a card needs.
pub(crate) fn enrol(
    config: &Config,
    additions: &Additions,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let directory = &config.directory;
    let _lock = directory.lock()?;
    let needs_own_mode = !is_new(config) && config.usual_mode() == Mode::Strict;
    if is_new(config) {
        files::write(
            &config.path(),
            init::config_head(Mode::Warn),
            Readers::Owner,
        )?;
    }
    if additions.adds_host {
        if needs_own_mode && !config.servers.contains_key(HOST) {
            let table = toml::Table::from_iter([("mode".into(), "warn".into())]);
            init::add_table(directory, HOST, &table, frontend.narrator)?;
        }
        init::add_host(directory, frontend.starter, frontend.narrator)?;
    }
    for newcomer @ Newcomer { name, offer, .. } in &additions.servers {
        let mut table = toml::Table::new();
        if needs_own_mode {
            table.insert("mode".into(), "warn".into());
        }
        table.extend(newcomer.table());
        init::add_table(directory, name, &table, frontend.narrator)?;
        match offer {
            Ok(offer) => {
                frontend.say(format_args!(
                    "`{name}` has {}.",
                    counted(offer.tools.len(), "tool")
                ));
                init::add_drafts(
                    directory,
                    name,
                    offer,
                    frontend.ready_made,
                    frontend.narrator,
                )?;
            }
            Err(failure) => frontend.say(format_args!(
                "`{name}` has no facts yet: {:.500}. `zkmcp init --server {name} -- COMMAND` \
                 drafts them.",
                Shown(failure.message())
            )),
        }
    }
    init::complete(config, frontend.narrator)
}
