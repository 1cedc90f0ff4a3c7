//! Holding a token against one call.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use biscuit_auth::{
    Algorithm, Authorizer, AuthorizerBuilder, AuthorizerLimits, Biscuit, PublicKey,
    builder::{Binary, Op, fact, string},
    error::{self, FailedCheck, Logic},
};
use jiff::Timestamp;
use zkmcp_facts::{Call, Digest, EffectKind, Shown};
use zkmcp_receipt::Code;

use super::{
    file::Delegations,
    scope::needs,
    token::{DelegationToken, date, fingerprint},
};
use crate::{lock, refusal::Failure, watch::Watched};

/// The file of delegations, as it is at each call.
pub(crate) struct Delegator(Mutex<Known>);

struct Known {
    file: Watched,
    /// Or why they cannot be read.
    delegations: Result<Option<Arc<Delegations>>, String>,
}

impl Delegator {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self(Mutex::new(Known {
            file: Watched::new(path),
            delegations: Err(String::new()),
        }))
    }

    /// The token's fingerprint, if it lets this agent make this call now.
    pub(crate) fn check(
        &self,
        token: &DelegationToken,
        agent: &str,
        call: &Call,
        effects: &BTreeSet<EffectKind>,
        now: Timestamp,
    ) -> Result<Digest, Failure> {
        let delegations = self
            .current()?
            .ok_or_else(|| no_root_key("there is no file of delegations"))?;
        let root = PublicKey::from_bytes(&delegations.root_key.0, Algorithm::Ed25519)
            .map_err(|_| invalid("the root key is damaged"))?;
        let biscuit = token
            .unverified()
            .map_err(|why| invalid(&why))?
            .verify(root)
            .map_err(|_| invalid("it does not lead back to the root key"))?;
        let ids: Vec<_> = biscuit
            .revocation_identifiers()
            .iter()
            .map(|id| fingerprint(id))
            .collect();
        if ids.iter().any(|id| delegations.revoked.contains(id)) {
            return Err(Failure::new(
                Code::RevokedDelegation,
                "its delegation token has been revoked",
            ));
        }
        for scopes in needs(call, effects) {
            let mut authorizer = authorizer(&biscuit, agent, &call.server, &scopes, now)
                .map_err(|_| invalid("its blocks cannot be read"))?;
            if !has_only_simple_checks(&biscuit) {
                return Err(invalid("a block may only add simple checks"));
            }
            match authorizer.authorize() {
                Ok(_) => {}
                Err(error::Token::FailedLogic(Logic::Unauthorized { checks, .. })) => {
                    return Err(refusal(&checks));
                }
                Err(_) => return Err(invalid("its checks cannot be evaluated")),
            }
        }
        ids.last()
            .copied()
            .ok_or_else(|| invalid("it has no block"))
    }

    /// For a call that needs no token: the id of the standing grant that covers it, if
    /// its agent has one.
    pub(crate) fn check_standing(
        &self,
        agent: &str,
        call: &Call,
        effects: &BTreeSet<EffectKind>,
        now: Timestamp,
    ) -> Result<Option<Digest>, Failure> {
        let delegations = match self.current() {
            Ok(delegations) => delegations,
            // A damaged file must not stop those who have never had a use for it.
            Err(_) if effects.is_empty() => None,
            Err(failure) => return Err(failure),
        };
        let Some(grant) = delegations
            .as_ref()
            .and_then(|file| file.standing(agent, now))
        else {
            return Ok(None);
        };
        let has_one =
            |scopes: &Vec<String>| scopes.iter().any(|scope| grant.scopes.contains(scope));
        let has_server = grant.servers.is_empty() || grant.servers.contains(&call.server);
        if has_server && needs(call, effects).iter().all(has_one) {
            return Ok(Some(grant.id));
        }
        let told = format!(
            "until {} this agent is confined to {:.300}",
            grant.expires,
            Shown(&grant.scopes.join(", "))
        );
        Err(Failure::new(Code::OutOfScope, told))
    }

    /// A file that cannot be read accepts no token: it may have been meant to revoke one.
    fn current(&self) -> Result<Option<Arc<Delegations>>, Failure> {
        let mut known = lock(&self.0);
        if known.file.changed() {
            known.delegations = read(known.file.path());
        }
        known.delegations.clone().map_err(no_root_key)
    }
}

fn read(path: &Path) -> Result<Option<Arc<Delegations>>, String> {
    let file = Delegations::read(path).map_err(|error| error.to_string())?;
    Ok(file.map(Arc::new))
}

fn no_root_key(why: impl ToString) -> Failure {
    let told = "this gateway has no root key to check a delegation token with";
    Failure::new(Code::InvalidDelegation, told).logging(why)
}

fn invalid(why: &str) -> Failure {
    Failure::new(
        Code::InvalidDelegation,
        format!("its delegation token is not valid: {why}"),
    )
}

/// The token's checks, with our facts about the call.
fn authorizer(
    biscuit: &Biscuit,
    agent: &str,
    server: &str,
    scopes: &[String],
    now: Timestamp,
) -> Result<Authorizer, error::Token> {
    let limits = AuthorizerLimits {
        max_time: Duration::from_secs(10),
        ..Default::default()
    };
    let mut builder = AuthorizerBuilder::new().set_limits(limits);
    for scope in scopes {
        builder = builder.fact(fact("covered_by", &[string(scope)]))?;
    }
    builder
        .fact(fact("time", &[date(now)]))?
        .fact(fact("caller", &[string(agent)]))?
        .fact(fact("server", &[string(server)]))?
        .policy("allow if true")?
        .build(biscuit)
}

/// A holder writes the later blocks, and Datalog with rules, joins or closures can run for ever.
fn has_only_simple_checks(biscuit: &Biscuit) -> bool {
    let Ok((facts, rules, checks, _)) = biscuit.authorizer().map(|authorizer| authorizer.dump())
    else {
        return false;
    };
    let is_simple = |op: &Op| {
        !matches!(
            op,
            Op::Closure(..) | Op::Binary(Binary::Regex | Binary::Add | Binary::Ffi(_))
        )
    };
    let mut queries = checks.iter().flat_map(|check| &check.queries);
    facts.is_empty()
        && rules.is_empty()
        && queries.all(|query| {
            query.body.len() <= 2
                && query
                    .expressions
                    .iter()
                    .flat_map(|expression| &expression.ops)
                    .all(is_simple)
        })
}

/// Only a token that is this agent's, and has not expired, is told what it covers.
fn refusal(failed: &[FailedCheck]) -> Failure {
    let about = |fact: &str| {
        let start = format!("check if {fact}");
        failed.iter().find_map(|check| match check {
            FailedCheck::Block(check) if check.rule.starts_with(&start) => {
                Some(check.rule.as_str())
            }
            _ => None,
        })
    };
    if about("time(").is_some() {
        return Failure::new(Code::ExpiredDelegation, "its delegation token has expired");
    }
    if about("caller(").is_some() {
        return Failure::new(
            Code::InvalidDelegation,
            "its delegation token is another agent's",
        );
    }
    let covered =
        about("covered_by(").and_then(|rule| Some(rule.split_once('{')?.1.split_once('}')?.0));
    let only = covered
        .map(|scopes| format!(", only {:.300}", Shown(scopes)))
        .unwrap_or_default();
    Failure::new(
        Code::OutOfScope,
        format!("its delegation token does not cover it{only}"),
    )
}
