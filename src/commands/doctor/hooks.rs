//! Whether each client's own tools go through the hook.

use zkmcp_clients::{HookFault, HookSource, examine_hooks, unguarded};
use zkmcp_directory::{
    config::Config,
    entries::{ClientApp, WrapRecord},
    init,
};
use zkmcp_facts::HOST;

use super::{
    findings::{DoctorFindings, Level},
    servers,
};

/// Whether any client has a hook that asks this directory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hooks {
    None,
    Installed,
}

pub(super) fn check(findings: &mut DoctorFindings, record: &WrapRecord) -> Hooks {
    let mut hooks = Hooks::None;
    let here = std::env::current_dir().unwrap_or_default();
    for client in ClientApp::ALL {
        let about = format!("{client} hook");
        for hook in examine_hooks(client, record, &here) {
            if hook.source != HookSource::ByHand {
                hooks = Hooks::Installed;
            }
            let place = hook.place.display();
            match (hook.faults.is_empty(), hook.source) {
                (true, HookSource::Recorded | HookSource::Administrator) => {
                    findings.ok(&about, format_args!("it is installed in {place}"));
                }
                (true, HookSource::ByHand) => findings.add(
                    Level::Warning,
                    &about,
                    format_args!(
                        "the one in {place} is by hand or for another --dir, and is not checked"
                    ),
                    format_args!("zkmcp wrap-config --client {client} --hook"),
                ),
                (false, _) => {}
            }
            for HookFault { what, remedy } in hook.faults {
                findings.add(Level::Fault, &about, what, remedy);
            }
        }
        let is_in_use = client.places().iter().any(|place| place.exists())
            || record.files.iter().any(|file| file.client == client);
        if is_in_use && let Some(HookFault { what, remedy }) = unguarded(client, record, &here) {
            findings.add(Level::Remark, client, what, remedy);
        }
    }
    hooks
}

pub(super) fn host(findings: &mut DoctorFindings, config: &Config) {
    let has_host = init::has_host(&config.directory);
    match findings.require("hook", has_host, "mend that file") {
        Some(false) => findings.add(
            Level::Fault,
            "hook",
            "facts.toml has no [host], so the hook can judge no call",
            "`zkmcp wrap-config --client NAME --hook` adds it",
        ),
        // One with a table of its own is among the servers.
        Some(true) if !config.servers.contains_key(HOST) => servers::mode(findings, config, HOST),
        _ => {}
    }
}
