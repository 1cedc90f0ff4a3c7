//! Holding a token against one call.

use std::{path::PathBuf, sync::Mutex, time::Duration};

use biscuit_auth::{
    Algorithm, AuthorizerBuilder, AuthorizerLimits, Biscuit, PublicKey,
    builder::{Binary, Op, fact, string},
    error::{self, FailedCheck, Logic},
};
use jiff::Timestamp;
use zkmcp_facts::{Call, Digest, Method, Shown};
use zkmcp_receipt::Code;

use super::{DelegationToken, Delegations, MAX_DEPTH, date, fingerprints};
use crate::{lock, refusal::Failure, watch::Watched};

impl Delegations {
    /// The token's fingerprint, if it lets this agent make this call now.
    fn check(
        &self,
        token: &DelegationToken,
        agent: &str,
        call: &Call,
        now: Timestamp,
    ) -> Result<Digest, Failure> {
        let invalid = |why: &str| {
            Failure::new(Code::InvalidDelegation, format!("its delegation token is not valid: {why}"))
        };
        let root = PublicKey::from_bytes(&self.root_key.0, Algorithm::Ed25519)
            .map_err(|_| invalid("the root key is damaged"))?;
        let biscuit = token
            .unverified()
            .map_err(|why| invalid(&why))?
            .verify(root)
            .map_err(|_| invalid("it does not lead back to the root key"))?;
        let ids: Vec<_> = fingerprints(biscuit.revocation_identifiers()).collect();
        if ids.iter().any(|id| self.revoked.contains(id)) {
            return Err(Failure::new(Code::RevokedDelegation, "its delegation token has been revoked"));
        }
        let name = match call.method {
            Method::CallTool => call.name.clone(),
            Method::GetPrompt => format!("prompts/{}", call.name),
            Method::ReadResource => "resources/read".into(),
        };
        let starts = name.match_indices('.').take(MAX_DEPTH).filter_map(|(dot, _)| name.get(..dot));
        let scopes = ["*", &name].into_iter().chain(starts).map(|scope| fact("covered_by", &[string(scope)]));
        let ours: Vec<_> = scopes
            .chain([
                fact("time", &[date(now)]),
                fact("caller", &[string(agent)]),
                fact("server", &[string(&call.server)]),
            ])
            .collect();
        let limits = AuthorizerLimits { max_time: Duration::from_secs(10), ..AuthorizerLimits::default() };
        let builder =
            ours.into_iter().try_fold(AuthorizerBuilder::new().set_limits(limits), AuthorizerBuilder::fact);
        let built = builder.and_then(|builder| builder.policy("allow if true")?.build(&biscuit));
        let mut authorizer = built.map_err(|_| invalid("its blocks cannot be read"))?;
        if !has_only_simple_checks(&biscuit) {
            return Err(invalid("a block may only add simple checks"));
        }
        match authorizer.authorize() {
            Ok(_) => ids.last().copied().ok_or_else(|| invalid("it has no block")),
            Err(error::Token::FailedLogic(Logic::Unauthorized { checks, .. })) => Err(refusal(&checks)),
            Err(_) => Err(invalid("its checks cannot be evaluated")),
        }
    }
}

/// A holder writes the later blocks, and Datalog with rules, joins or closures can run for ever.
fn has_only_simple_checks(biscuit: &Biscuit) -> bool {
    let Ok((facts, rules, checks, _)) = biscuit.authorizer().map(|authorizer| authorizer.dump()) else {
        return false;
    };
    let is_simple =
        |op: &Op| !matches!(op, Op::Closure(..) | Op::Binary(Binary::Regex | Binary::Add | Binary::Ffi(_)));
    let mut queries = checks.iter().flat_map(|check| &check.queries);
    facts.is_empty()
        && rules.is_empty()
        && queries.all(|query| {
            query.body.len() <= 2
                && query.expressions.iter().flat_map(|expression| &expression.ops).all(is_simple)
        })
}

/// Only a token that is this agent's, and has not expired, is told what it covers.
fn refusal(failed: &[FailedCheck]) -> Failure {
    let rules = || {
        failed.iter().filter_map(|check| {
            if let FailedCheck::Block(check) = check { Some(check.rule.as_str()) } else { None }
        })
    };
    let about = |fact: &str| {
        rules().find(|rule| rule.strip_prefix("check if ").is_some_and(|rule| rule.starts_with(fact)))
    };
    if about("time(").is_some() {
        return Failure::new(Code::ExpiredDelegation, "its delegation token has expired");
    }
    if about("caller(").is_some() {
        return Failure::new(Code::InvalidDelegation, "its delegation token is another agent's");
    }
    let covered = about("covered_by(").and_then(|rule| Some(rule.split_once('{')?.1.split_once('}')?.0));
    let only = covered.map(|scopes| format!(", only {:.300}", Shown(scopes))).unwrap_or_default();
    Failure::new(Code::OutOfScope, format!("its delegation token does not cover it{only}"))
}

/// The file of delegations, as it is at each call.
pub(crate) struct Delegator(Mutex<(Watched, Result<std::sync::Arc<Delegations>, String>)>);

impl Delegator {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self(Mutex::new((Watched::new(path), Err(String::new()))))
    }

    /// A file that cannot be read accepts no token: it may have been meant to revoke one.
    pub(crate) fn check(
        &self,
        token: &DelegationToken,
        agent: &str,
        call: &Call,
        now: Timestamp,
    ) -> Result<Digest, Failure> {
        let known = {
            let (file, known) = &mut *lock(&self.0);
            if file.changed() {
                let read = Delegations::read(file.path()).map_err(|error| error.to_string());
                *known = read.and_then(|read| {
                    read.map(Into::into).ok_or_else(|| format!("there is no {}", file.path().display()))
                });
            }
            known.clone()
        };
        let unusable = |why| {
            Failure::new(
                Code::InvalidDelegation,
                "this gateway has no root key to check a delegation token with",
            )
            .logging(why)
        };
        known.map_err(unusable)?.check(token, agent, call, now)
    }
}
