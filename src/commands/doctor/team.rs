//! A joined laptop: its gate, and what the team's card lets it run.

use zkmcp_directory::{
    OperatorError,
    config::{Config, mode_name},
    fleet::{self, Joined},
    offer,
    words::counted,
};
use zkmcp_facts::HOST;
use zkmcp_gate::{Active, Failure, Mode, TeamGate};
use zkmcp_receipt::Code;

use super::{
    findings::{DoctorFindings, Level},
    hooks::Hooks,
};
use crate::commands::runtime::block_on;

pub(super) fn check(findings: &mut DoctorFindings, config: &Config, joined: &Joined, hooks: Hooks) {
    let Some(gate) = findings.require("card", fleet::open(config), "zkmcp join") else {
        return;
    };
    ask(findings, &gate, joined);
    outbox(findings, config);
    let team = gate.enrolled().active.clone();
    for (name, own) in &config.servers {
        if own.is_reachable() {
            server(findings, config, name);
            mode(findings, config, &team, name);
        }
    }
    match (hooks, team.normalizer.host()) {
        (Hooks::None, _) => {}
        (Hooks::Installed, Some(_)) => mode(findings, config, &team, HOST),
        (Hooks::Installed, None) => findings.add(
            Level::Fault,
            "hook",
            "the team's facts have no [host], so the hook refuses each of a client's own tools",
            "ask the team's operator to run `zkmcp init --host`",
        ),
    }
}

fn ask(findings: &mut DoctorFindings, gate: &TeamGate, joined: &Joined) {
    let answer = block_on(async { Ok(gate.refresh().await) });
    match findings.require("gate", answer, "run this again") {
        None => {}
        Some(Ok(enrolled)) => findings.ok(
            "gate",
            format_args!(
                "{} admits this laptop as `{}`, under card {} of the owner {}",
                joined.url.origin().ascii_serialization(),
                enrolled.membership.agent,
                enrolled.active.card.serial(),
                joined.owner
            ),
        ),
        Some(Err(failure)) => {
            let remedy = remedy(&failure);
            findings.add(Level::Fault, "gate", OperatorError::from(failure), remedy);
        }
    }
}

fn remedy(failure: &Failure) -> &'static str {
    match failure.code {
        Code::TokenRefused => {
            "`zkmcp join` to log in, or `zkmcp join --token-file FILE` with a new token"
        }
        Code::GateUnavailable => {
            "check the network, and then ask the team's operator; no call runs until it answers"
        }
        _ => "tell the team's operator",
    }
}

fn outbox(findings: &mut DoctorFindings, config: &Config) {
    let waiting = fleet::deferred(config);
    if waiting > 0 {
        findings.add(
            Level::Warning,
            "gate",
            format_args!(
                "it has yet to get {} of this laptop's",
                counted(waiting, "report")
            ),
            "they are sent with the next call that reaches it",
        );
    }
}

/// It is started as `wrap` would start it, and so only if the team lets it run. Its pins are the gate's.
fn server(findings: &mut DoctorFindings, config: &Config, name: &str) {
    let about = format!("server {name}");
    let target = fleet::target(config, name, Vec::new());
    let Some(target) =
        findings.require(&about, target, "mend its entry, or ask the team's operator")
    else {
        return;
    };
    let remedy = "run its command yourself, or check its URL and login";
    if let Some(offer) = findings.require(&about, offer::offer(name, target), remedy) {
        let tools = counted(offer.tools.len(), "tool");
        findings.ok(&about, format_args!("it answers, with {tools}"));
    }
}

fn mode(findings: &mut DoctorFindings, config: &Config, team: &Active, name: &str) {
    let mode = config.strictness(name).mode.max(team.fleet_mode(name));
    if mode != Mode::Strict {
        findings.add(
            Level::Warning,
            format_args!("server {name}"),
            format_args!(
                "it is in {} mode, so a call that the team's policy denies goes through",
                mode_name(mode)
            ),
            format_args!(
                "the team's owner signs the mode; to be stricter here, set {}",
                config.way_to_strict(name)
            ),
        );
    }
}
