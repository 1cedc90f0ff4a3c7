//! `zkmcp doctor`.

mod card;
mod clients;
mod findings;
mod gateways;
mod hooks;
mod managed;
mod servers;
mod state;
mod team;
mod witnesses;

use findings::{DoctorFindings, Level};
use hooks::Hooks;
use zkmcp_clients::ReadWords;
use zkmcp_directory::{
    Directory,
    config::Config,
    entries::WrapRecord,
    layout::{CARD, CLIENTS, CONFIG},
};

use super::{
    exit::{Exit, answer},
    flags::Format,
};
use crate::terminal::output::say_json;

pub(crate) fn run(directory: &Directory, format: Format, read_words: ReadWords) -> Exit {
    let mut findings = DoctorFindings::default();
    let config = Config::load_here(directory);
    if let Some(config) = findings.require("configuration", config, "mend that file") {
        examine(&mut findings, &config, read_words);
    }
    let is_ok = findings.count(Level::Fault) == 0;
    if format.json {
        say_json(&serde_json::json!({ "ok": is_ok, "findings": findings.all }))?;
    } else {
        findings.say();
    }
    answer(is_ok)
}

fn examine(findings: &mut DoctorFindings, config: &Config, read_words: ReadWords) {
    let record = WrapRecord::read(&config.directory);
    let record = findings.require("clients", record, "restore that file, or remove it");
    let record = record.unwrap_or_default();
    managed::check(findings, config, &record);
    for path in config.project_files() {
        findings.ok("project", format_args!("{} applies", path.display()));
    }
    match &config.joined {
        Some(joined) => {
            card::modes(findings, config);
            clients::check(findings, config, &record, false, read_words);
            let hooks = hooks::check(findings, &record);
            team::check(findings, config, joined, hooks);
        }
        // Until it has joined, this directory decides nothing, so nothing else in it matters.
        None if config.check_gate().is_err() => {}
        None => examine_own_gate(findings, config, &record, read_words),
    }
}

fn examine_own_gate(
    findings: &mut DoctorFindings,
    config: &Config,
    record: &WrapRecord,
    read_words: ReadWords,
) {
    // Someone who only uses a team's gateway needs no directory.
    let is_made = [CARD, CONFIG, CLIENTS]
        .iter()
        .any(|name| config.directory.file(name).exists());
    let has_card = is_made && card::check(findings, config).is_some();
    clients::check(findings, config, record, has_card, read_words);
    if hooks::check(findings, record) == Hooks::Installed {
        hooks::host(findings, config);
    }
    if !is_made && !findings.gateways.found_any() {
        card::check(findings, config);
    }
    if has_card {
        servers::check(findings, config);
        state::check(findings, config);
        witnesses::check(findings, config);
    }
}
