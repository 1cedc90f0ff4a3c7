//! The vault, the ledger, and what waits in it for a person.

use zkmcp_directory::{
    OperatorError, config::Config, layout, ledger, vault::VaultStore, words::counted,
};
use zkmcp_gateway::Pinning;
use zkmcp_ledger::{ServerPins, Withheld};

use super::findings::{DoctorFindings, Level};
use crate::commands::runtime::block_on;

#[derive(Default)]
struct ForAPerson {
    pins: Vec<ServerPins>,
    withheld: Vec<Withheld>,
}

pub(super) fn check(findings: &mut DoctorFindings, config: &Config) {
    vault(findings, config);
    let read = probe_ledger(findings, config).and_then(|()| read_ledger(config));
    let remedy = "do as that says, or check its disk or its database";
    let Some(found) = findings.require("ledger", read, remedy) else {
        return;
    };
    for server in &found.pins {
        pins(findings, config, server);
    }
    quarantine(findings, &found.withheld);
}

fn vault(findings: &mut DoctorFindings, config: &Config) {
    let secrets = VaultStore(config.directory.clone()).secrets();
    for secret in findings
        .require("vault", secrets, "restore that file")
        .unwrap_or_default()
    {
        let remedy = format_args!(
            "unlock the keyring, or `zkmcp vault set {}` again",
            secret.name
        );
        findings.require(
            format_args!("secret {}", secret.name),
            secret.value.map(drop).map_err(OperatorError::Wrong),
            remedy,
        );
    }
}

/// It is tried as a gateway would use it: opened, held against its marks, and written to. The errors that a
/// person can act on name their own remedy.
fn probe_ledger(findings: &mut DoctorFindings, config: &Config) -> Result<(), OperatorError> {
    let location = config.ledger()?;
    if !location.exists() {
        return Ok(());
    }
    let writer = ledger::writer(config)?;
    block_on(async { Ok(writer.probe().await?) })?;
    findings.ok(
        "ledger",
        "it takes writes, and has all that it is known to have had",
    );
    if location.server.is_none()
        && !location
            .marks
            .0
            .contains(&config.directory.file(layout::LEDGER_MARK))
    {
        findings.add(
            Level::Warning,
            "ledger",
            "the directory is read-only, so the loss of all of `state_dir` would go unnoticed",
            "keep `state_dir` on a volume that lasts, or the ledger in PostgreSQL",
        );
    }
    Ok(())
}

fn read_ledger(config: &Config) -> Result<ForAPerson, OperatorError> {
    let Some(reader) = ledger::reader(config)? else {
        return Ok(ForAPerson::default());
    };
    Ok(ForAPerson {
        pins: reader.pins()?,
        withheld: reader.quarantine()?,
    })
}

fn pins(findings: &mut DoctorFindings, config: &Config, pins: &ServerPins) {
    let about = format!("pins of {}", pins.server);
    let accepting = format!(
        "read `zkmcp pins`, then `zkmcp pins accept {}`",
        pins.server
    );
    let level = if config.strictness(&pins.server).pins == Pinning::Off {
        Level::Warning
    } else {
        Level::Fault
    };
    match pins.changes.iter().filter(|change| !change.left).count() {
        0 if pins.version == pins.pinned_version => findings.ok(
            about,
            format_args!("{} pinned", counted(pins.pinned_tools, "tool")),
        ),
        0 => findings.add(
            Level::Warning,
            about,
            format_args!("it has a new version, {}", pins.version),
            accepting,
        ),
        waiting => findings.add(
            level,
            about,
            format_args!("{} new, changed or suspect", counted(waiting, "tool")),
            accepting,
        ),
    }
}

fn quarantine(findings: &mut DoctorFindings, withheld: &[Withheld]) {
    match withheld.iter().filter(|withheld| !withheld.seen).count() {
        0 => findings.ok("quarantine", "nothing in it is unread"),
        unread => findings.add(
            Level::Warning,
            "quarantine",
            format_args!("{} withheld and unread", counted(unread, "result")),
            "`zkmcp quarantine list`, then `zkmcp quarantine show ID`",
        ),
    }
}
