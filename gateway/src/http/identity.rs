//! Who a request is from.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::Mutex,
};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use jiff::Timestamp;
use zkmcp_facts::Digest;
use zkmcp_gate::{Caller, SetupError, Watched, lock};
use zkmcp_proto::Token;

use super::{
    bearers::{Bearers, digest},
    issuer::{Issuer, Unadmitted},
    names::only,
};
use crate::wire::headers::CALLER;

pub struct Identity(Kind);

enum Kind {
    Agents {
        bearers: Mutex<Known>,
        issuer: Option<Box<Issuer>>,
        /// What the configuration says of each agent, and of any other.
        settings: Box<dyn Fn(&str) -> Caller + Send + Sync>,
    },
    /// A guard's client is a gateway, which says whose each request is.
    Gateway(Option<Digest>),
}

struct Known {
    file: Watched,
    agents: HashMap<Digest, String>,
}

/// What a request showed, so that a stream can end when that no longer holds.
#[derive(Clone, Copy)]
pub(super) enum Credential {
    Bearer(Digest),
    Until(Timestamp),
}

impl Known {
    /// A file that cannot be read admits nobody: it may have been meant to revoke someone.
    fn agent(&mut self, digest: Digest) -> Option<String> {
        if self.file.changed() {
            let bearers = Bearers::read(self.file.path())
                .inspect_err(|error| tracing::warn!("{error}; no bearer token is accepted"));
            self.agents = bearers
                .into_iter()
                .flat_map(|file| file.bearers)
                .map(|bearer| (bearer.digest, bearer.agent))
                .collect();
        }
        self.agents.get(&digest).cloned()
    }
}

fn bearer_in(header: &str) -> Option<&str> {
    header
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim())
}

impl Identity {
    pub fn agents(
        bearers: PathBuf,
        issuer: Option<Issuer>,
        settings: impl Fn(&str) -> Caller + Send + Sync + 'static,
    ) -> Result<Self, SetupError> {
        if Bearers::read(&bearers)?.bearers.is_empty() && issuer.is_none() {
            tracing::warn!("no agent can connect yet; `zkmcp agent add NAME` makes a token");
        }
        let bearers = Mutex::new(Known {
            file: Watched::new(bearers),
            agents: HashMap::new(),
        });
        Ok(Self(Kind::Agents {
            bearers,
            issuer: issuer.map(Box::new),
            settings: Box::new(settings),
        }))
    }

    /// Without a token, anyone who can connect may list; a call still needs its receipt.
    pub fn gateway(token: Option<&Token>) -> Self {
        Self(Kind::Gateway(token.map(|token| {
            digest(bearer_in(token.expose_header()).unwrap_or_default())
        })))
    }

    pub(super) fn issuer(&self) -> Option<&Issuer> {
        if let Kind::Agents { issuer, .. } = &self.0 {
            issuer.as_deref()
        } else {
            None
        }
    }

    /// `resources` are the audiences that a JWT may have, unless the issuer's settings name one.
    pub(super) async fn authenticate(
        &self,
        headers: &HeaderMap,
        resources: impl FnOnce() -> [String; 2],
    ) -> Result<(Caller, Credential), Unadmitted> {
        let token = only(headers, &AUTHORIZATION)
            .and_then(bearer_in)
            .ok_or("it has no bearer token");
        let (bearers, issuer, settings) = match &self.0 {
            Kind::Agents {
                bearers,
                issuer,
                settings,
            } => (bearers, issuer, settings),
            Kind::Gateway(Some(wanted)) if digest(token?) != *wanted => {
                return Err("its token is not this guard's".into());
            }
            Kind::Gateway(_) => {
                let agent = digest(
                    headers
                        .get(CALLER)
                        .and_then(|caller| caller.to_str().ok())
                        .unwrap_or_default(),
                )
                .to_string();
                return Ok((
                    Caller {
                        agent,
                        ..Caller::default()
                    },
                    Credential::Until(Timestamp::MAX),
                ));
            }
        };
        let token = token?;
        let digest = digest(token);
        let known = lock(bearers).agent(digest);
        let (agent, claimed_groups, credential) = match (known, issuer) {
            (Some(agent), _) => (agent, BTreeSet::new(), Credential::Bearer(digest)),
            (None, Some(issuer)) if token.contains('.') => {
                let claims = issuer.verify(token, &resources()).await?;
                (
                    claims.agent,
                    claims.groups,
                    Credential::Until(claims.expiry),
                )
            }
            _ => return Err("its token is unknown or revoked".into()),
        };
        Ok((
            Caller {
                claimed_groups,
                ..settings(&agent)
            },
            credential,
        ))
    }

    pub(super) fn holds(&self, credential: Credential) -> bool {
        match (credential, &self.0) {
            (Credential::Until(expiry), _) => Timestamp::now() < expiry,
            (Credential::Bearer(digest), Kind::Agents { bearers, .. }) => {
                lock(bearers).agent(digest).is_some()
            }
            (Credential::Bearer(_), Kind::Gateway(_)) => false,
        }
    }
}
