//! Whether what the managed settings require is met.

use zkmcp_clients::{HookFault, missing_hook};
use zkmcp_directory::{config::Config, entries::WrapRecord};

use super::findings::{DoctorFindings, Level};

const ABOUT: &str = "managed settings";

pub(super) fn check(findings: &mut DoctorFindings, config: &Config, record: &WrapRecord) {
    let Some(managed) = &config.managed else {
        return;
    };
    findings.ok(ABOUT, format_args!("{} applies", managed.path().display()));
    findings.require(ABOUT, config.check_gate(), "zkmcp join");
    let here = std::env::current_dir().unwrap_or_default();
    for client in &managed.hook.required {
        if let Some(HookFault { what, remedy }) = missing_hook(*client, record, &here) {
            let message =
                format_args!("they require the hook in {client}, and {what}, so no server starts");
            findings.add(Level::Fault, ABOUT, message, remedy);
        }
    }
}
