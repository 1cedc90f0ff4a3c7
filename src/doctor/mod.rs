//! `zkmcp doctor`.

mod clients;
mod directory;
mod gateways;

use std::fmt::Display;

use serde::Serialize;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    init,
    layout::{CARD, CLIENTS, CONFIG},
    offer::{self, Offer},
    upstream,
    words::counted,
};
use zkmcp_facts::Shown;

use crate::{
    commands::{
        exit::{Exit, answer},
        flags::Format,
    },
    terminal::output::{say, say_json},
};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Level {
    Ok,
    Warning,
    Fault,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    about: String,
    message: String,
    remedy: Option<String>,
}

#[derive(Default)]
struct Findings {
    all: Vec<Finding>,
    /// The servers that have been tried.
    tried: Vec<String>,
    gateways: gateways::Gateways,
}

impl Findings {
    fn add(&mut self, level: Level, about: impl Display, message: impl Display, remedy: impl Display) {
        let remedy = (level != Level::Ok).then(|| remedy.to_string());
        self.all.push(Finding { level, about: about.to_string(), message: message.to_string(), remedy });
    }

    fn ok(&mut self, about: impl Display, message: impl Display) {
        self.add(Level::Ok, about, message, "");
    }

    /// A fault, if it failed.
    fn require<T>(
        &mut self,
        about: impl Display,
        result: Result<T, OperatorError>,
        remedy: impl Display,
    ) -> Option<T> {
        result.inspect_err(|failure| self.add(Level::Fault, about, failure.message(), remedy)).ok()
    }

    /// What it lists is held against the pins, as a gateway would hold it.
    fn server(&mut self, config: &Config, name: &str, offer: Result<Offer, OperatorError>) {
        self.tried.push(name.into());
        let about = format!("server {name}");
        if let Some(offer) =
            self.require(&about, offer, "run its command yourself, or check its URL and login")
        {
            self.ok(&about, format_args!("it answers, with {}", counted(offer.tools.len(), "tool")));
            self.require(about, init::sight(config, name, &offer), "check the ledger, and the gateway's key");
        }
    }
}

pub(crate) fn run(directory: &Directory, format: Format) -> Exit {
    let mut findings = Findings::default();
    if let Some(config) = findings.require("configuration", Config::load_here(directory), "mend that file") {
        // Someone who only uses a team's gateway needs no directory.
        let is_made = [CARD, CONFIG, CLIENTS].iter().any(|name| directory.file(name).exists());
        let has_card = is_made && directory::card(&mut findings, &config);
        clients::check(&mut findings, &config, has_card);
        if !is_made && !findings.gateways.found_any() {
            directory::card(&mut findings, &config);
        }
        if has_card {
            servers(&mut findings, &config);
            directory::state(&mut findings, &config);
        }
    }
    let count = |level| findings.all.iter().filter(|finding| finding.level == level).count();
    let faults = count(Level::Fault);
    if format.json {
        say_json(&serde_json::json!({ "ok": faults == 0, "findings": findings.all }))?;
    } else {
        for Finding { level, about, message, remedy } in &findings.all {
            let level = match level {
                Level::Ok => "ok",
                Level::Warning => "warning",
                Level::Fault => "FAULT",
            };
            let lines: Vec<_> = message.lines().map(|line| format!("{:.1000}", Shown(line))).collect();
            say(format_args!("{level:8} {}: {}", Shown(about), lines.join("\n         ")));
            remedy.iter().for_each(|remedy| say(format_args!("         remedy: {}", Shown(remedy))));
        }
        say(format_args!("\n{}, {}", counted(faults, "fault"), counted(count(Level::Warning), "warning")));
    }
    answer(faults == 0)
}

fn servers(findings: &mut Findings, config: &Config) {
    for (name, own) in &config.servers {
        if own.is_reachable() && !findings.tried.contains(name) {
            let offer =
                upstream::target(config, name, Vec::new()).and_then(|target| offer::offer(name, target));
            findings.server(config, name, offer);
        }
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
}
