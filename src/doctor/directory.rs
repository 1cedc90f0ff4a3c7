//! The directory's own health: the card, file modes, the prover, the vault, and what waits for a person.

use zkmcp_directory::{
    OperatorError, config::Config, files::read_card, held::Holdings, layout, ledger, setup,
    vault::VaultStore, words::counted,
};
use zkmcp_gateway::Pinning;

use super::{Findings, Level};
use crate::runtime::block_on;

/// False if there is no card to go on with.
pub(super) fn card(findings: &mut Findings, config: &Config) -> bool {
    let directory = &config.directory;
    config
        .project_files()
        .for_each(|path| findings.ok("project", format_args!("{} applies", path.display())));
    let card = directory.existing(layout::CARD).and_then(|path| read_card(&path));
    let Some(card) = findings.require(
        "card",
        card,
        "`zkmcp wrap-config`, `zkmcp init` or `zkmcp policy compile` makes one",
    ) else {
        return false;
    };
    match directory.newer_sources().first() {
        Some(source) => {
            let message = format_args!("it is stale: {} was saved after it", source.display());
            findings.add(Level::Fault, "card", message, "zkmcp policy compile");
        }
        None => findings.ok("card", format_args!("serial {} is newer than its sources", card.serial())),
    }
    #[cfg(unix)]
    modes(findings, config);
    let mut prover = |about: &str, answer, remedy| {
        if findings.require(about, answer, remedy).is_some() {
            findings.ok(about, "it has this card's rules and keys");
        }
    };
    for url in &config.prover.url.0 {
        let check = async {
            setup::remote_provers(config, std::slice::from_ref(url))?
                .check(&card)
                .await
                .map_err(OperatorError::Wrong)
        };
        prover(
            &format!("prover {url}"),
            block_on(check),
            "start `zkmcp prover` there, with this card and this token",
        );
    }
    if config.prover.url.0.is_empty() {
        let check = Holdings::open(directory, config.state_dir())
            .and_then(|held| held.warm_up().map_err(OperatorError::Wrong));
        prover("prover", check, "restore that file, or run `zkmcp policy compile`");
    }
    true
}

/// No other user may change anything, or read what is not public.
#[cfg(unix)]
fn modes(findings: &mut Findings, config: &Config) {
    use std::os::unix::fs::PermissionsExt;

    use zkmcp_directory::layout::{
        APPROVERS, CARD, CARDS, DELEGATIONS, FACTS, FLOOR, NORMALIZERS, VERIFYING_KEY,
    };

    let public = [APPROVERS, CARD, CARDS, DELEGATIONS, FACTS, FLOOR, NORMALIZERS, VERIFYING_KEY]
        .map(|name| config.directory.file(name));
    let mut left = vec![config.directory.path().to_owned(), config.state_dir()];
    let before = findings.all.len();
    left.retain(|path| path == config.directory.path() || !path.starts_with(config.directory.path()));
    while let Some(path) = left.pop() {
        let Ok(about) = path.metadata() else { continue };
        let is_ours = |file: &std::fs::DirEntry| file.file_name() != ".git";
        if !path.is_symlink() {
            left.extend(
                path.read_dir().into_iter().flatten().flatten().filter(is_ours).map(|file| file.path()),
            );
        }
        let is_key_material = path.extension().is_some_and(|extension| extension == "bin")
            || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"proving-"));
        let is_public = about.is_dir()
            || about.len() == 0
            || is_key_material
            || public.iter().any(|public| path.starts_with(public));
        let mode = about.permissions().mode() & 0o777;
        let forbidden = if is_public { 0o002 } else { 0o077 };
        if mode & forbidden != 0 {
            let remedy = format_args!("chmod {:o} \"{}\"", mode & !forbidden, path.display());
            findings.add(
                Level::Fault,
                "file modes",
                format_args!("{} has mode {mode:o}", path.display()),
                remedy,
            );
        }
    }
    if findings.all.len() == before {
        findings.ok("file modes", "what is private is yours alone");
    }
}

/// It is tried as a gateway would use it: opened, held against its marks, and written to. The errors that a
/// person can act on name their own remedy.
fn probe_ledger(findings: &mut Findings, config: &Config) -> Result<(), OperatorError> {
    let location = config.ledger()?;
    if !location.exists() {
        return Ok(());
    }
    let writer = ledger::writer(config)?;
    block_on(async { Ok(writer.probe().await?) })?;
    findings.ok("ledger", "it takes writes, and has all that it is known to have had");
    if location.server.is_none() && !location.marks.0.contains(&config.directory.file(layout::LEDGER_MARK)) {
        findings.add(
            Level::Warning,
            "ledger",
            "the directory is read-only, so the loss of all of `state_dir` would go unnoticed",
            "keep `state_dir` on a volume that lasts, or the ledger in PostgreSQL",
        );
    }
    Ok(())
}

pub(super) fn state(findings: &mut Findings, config: &Config) {
    for secret in findings
        .require("vault", VaultStore(config.directory.clone()).secrets(), "restore that file")
        .into_iter()
        .flatten()
    {
        let remedy = format_args!("unlock the keyring, or `zkmcp vault set {}` again", secret.name);
        findings.require(
            format_args!("secret {}", secret.name),
            secret.value.map(drop).map_err(OperatorError::Wrong),
            remedy,
        );
    }
    let read = probe_ledger(findings, config).and_then(|()| ledger::reader(config)).and_then(|reader| {
        Ok(reader
            .map(|reader| Ok::<_, OperatorError>((reader.pins()?, reader.quarantine()?)))
            .transpose()?
            .unwrap_or_default())
    });
    let Some((pins, withheld)) =
        findings.require("ledger", read, "do as that says, or check its disk or its database")
    else {
        return;
    };
    for pins in pins {
        let about = format!("pins of {}", pins.server);
        let accepting = format!("read `zkmcp pins`, then `zkmcp pins accept {}`", pins.server);
        let level =
            if config.strictness(&pins.server).pins == Pinning::Off { Level::Warning } else { Level::Fault };
        match pins.changes.iter().filter(|change| !change.left).count() {
            0 if pins.version == pins.pinned_version => {
                findings.ok(about, format_args!("{} pinned", counted(pins.pinned_tools, "tool")))
            }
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
