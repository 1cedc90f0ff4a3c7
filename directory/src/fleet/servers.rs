//! Which servers a joined laptop starts, and how.

use std::{ffi::OsString, time::Duration};

use url::{Position, Url};
use zkmcp_facts::{Shown, SignedServer};
use zkmcp_gateway::Target;

use crate::{
    config::Config,
    error::{At, OperatorError},
    runtime::block_on,
    upstream::{self, Address, Variables},
};

/// A client gives its servers little time to start, so after this the stored card decides.
const PATIENCE: Duration = Duration::from_secs(2);

/// As [`upstream::target`], if the latest card that can be had lets this server run in this way.
pub fn target(
    config: &Config,
    name: &str,
    mut given: Vec<OsString>,
) -> Result<Target, OperatorError> {
    let gate = super::open(config)?;
    match block_on(async { Ok(tokio::time::timeout(PATIENCE, gate.refresh()).await) })? {
        Ok(Ok(_)) => {}
        Ok(Err(failure)) => tracing::warn!("{}", OperatorError::from(failure)),
        Err(_) => tracing::warn!(
            "the team's gate has not answered in {PATIENCE:?}, so the stored card is used"
        ),
    }
    let active = gate.enrolled().active.clone();
    if let Some(barred) = active.bar_on_laptops(name) {
        return Err(OperatorError::No(format!(
            "{}; its owner can add the server",
            barred.told
        )));
    }
    if !given.is_empty()
        && config
            .servers
            .get(name)
            .is_some_and(|own| own.url.is_some())
    {
        return Err(format!(
            "[servers.{name}] has a `url`, so it takes no command after `--`"
        ))
        .at(&config.path());
    }
    let signed = active
        .normalizer
        .signed_server(name)
        .cloned()
        .unwrap_or_default();
    let is_described = !given.is_empty()
        || config
            .servers
            .get(name)
            .is_some_and(|own| own.is_reachable());
    if !is_described {
        if let Some(url) = &signed.url {
            let url = zkmcp_gate::safe_url(url)
                .map_err(|why| format!("the signed url of `{name}`: {why}"));
            let address = Address::bare(url.map_err(OperatorError::Wrong)?);
            return upstream::remote(config, name, &address, &Variables::new()).map(Target::Remote);
        }
        if signed
            .command
            .iter()
            .all(|word| word != SignedServer::ANY_WORD)
        {
            given = signed.command.iter().map(OsString::from).collect();
        }
    }
    let target = upstream::target(config, name, given)?;
    if is_as_signed(&signed, &target) {
        return Ok(target);
    }
    let way = signed.url.unwrap_or_else(|| signed.command.join(" "));
    Err(OperatorError::No(format!(
        "the team's policy lets `{name}` run only as `{:.500}`",
        Shown(&way)
    )))
}

fn is_as_signed(signed: &SignedServer, target: &Target) -> bool {
    match (&signed.url, target) {
        (None, _) if signed.command.is_empty() => true,
        (None, Target::Command(started)) => {
            let fits = |(signed, word): (&String, &OsString)| {
                signed == SignedServer::ANY_WORD || word == signed.as_str()
            };
            signed.command.len() == started.command.len()
                && signed.command.iter().zip(&started.command).all(fits)
        }
        // A query may hold each user's own key.
        (Some(url), Target::Remote(remote)) => Url::parse(url)
            .is_ok_and(|url| url[..Position::AfterPath] == remote.url[..Position::AfterPath]),
        _ => false,
    }
}
