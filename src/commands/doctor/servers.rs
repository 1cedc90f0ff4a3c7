//! Whether each server answers, and how strictly it is guarded.

use zkmcp_directory::{
    OperatorError,
    config::Config,
    init,
    offer::{self, Offer},
    upstream,
    words::counted,
};

use super::findings::{DoctorFindings, Level};

pub(super) fn check(findings: &mut DoctorFindings, config: &Config) {
    for (name, own) in &config.servers {
        if own.is_reachable() && !findings.tried.contains(name) {
            let offer = upstream::target(config, name, Vec::new())
                .and_then(|target| offer::offer(name, target));
            tried(findings, config, name, offer);
        }
        mode(findings, config, name);
    }
}

pub(super) fn mode(findings: &mut DoctorFindings, config: &Config, name: &str) {
    let about = format!("server {name}");
    if let Some(laxity) = config.laxity(name) {
        let remedy = format_args!("when the policy fits, set {}", config.way_to_strict(name));
        findings.add(Level::Warning, &about, format_args!("it {laxity}"), remedy);
    }
    if let Some(overriding) = config.overriding(name) {
        let remedy = format_args!("unless that is meant, remove the `mode` under [servers.{name}]");
        findings.add(Level::Warning, &about, overriding, remedy);
    }
}

/// What it lists is held against the pins, as a gateway would hold it.
pub(super) fn tried(
    findings: &mut DoctorFindings,
    config: &Config,
    name: &str,
    offer: Result<Offer, OperatorError>,
) {
    findings.tried.push(name.into());
    let about = format!("server {name}");
    if let Some(offer) = findings.require(
        &about,
        offer,
        "run its command yourself, or check its URL and login",
    ) {
        findings.ok(
            &about,
            format_args!("it answers, with {}", counted(offer.tools.len(), "tool")),
        );
        findings.require(
            about,
            init::sight(config, name, &offer),
            "check the ledger, and the gateway's key",
        );
    }
}
