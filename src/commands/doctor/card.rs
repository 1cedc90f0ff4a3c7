//! The card, the prover that has it, and the modes of the directory's files.

use zkmcp_directory::{
    OperatorError,
    config::Config,
    files::read_card,
    held::{Holdings, Lifetime},
    layout, setup,
};
use zkmcp_receipt::Card;

use super::findings::{DoctorFindings, Level};
use crate::commands::runtime::block_on;

/// Returns the card, if there is one to go on with.
pub(super) fn check(findings: &mut DoctorFindings, config: &Config) -> Option<Card> {
    let directory = &config.directory;
    let card = directory
        .existing(layout::CARD)
        .and_then(|path| read_card(&path));
    let remedy = "`zkmcp wrap-config`, `zkmcp init` or `zkmcp policy compile` makes one";
    let card = findings.require("card", card, remedy)?;
    match directory.newer_sources().first() {
        Some(source) => {
            let message = format_args!("it is stale: {} was saved after it", source.display());
            findings.add(Level::Fault, "card", message, "zkmcp policy compile");
        }
        None => findings.ok(
            "card",
            format_args!("serial {} is newer than its sources", card.serial()),
        ),
    }
    modes(findings, config);
    provers(findings, config, &card);
    Some(card)
}

fn provers(findings: &mut DoctorFindings, config: &Config, card: &Card) {
    let mut prover = |about: &str, answer, remedy| {
        if findings.require(about, answer, remedy).is_some() {
            findings.ok(about, "it has this card's rules and keys");
        }
    };
    for url in &config.prover.url.0 {
        let check = async {
            setup::remote_provers(config, std::slice::from_ref(url))?
                .check(card)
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
        let check = Holdings::open(&config.directory, config.state_dir(), Lifetime::ManyCalls)
            .and_then(|held| held.warm_up().map_err(OperatorError::Wrong));
        prover(
            "prover",
            check,
            "restore that file, or run `zkmcp policy compile`",
        );
    }
}

/// No other user may change anything, or read what is not public.
#[cfg(unix)]
pub(super) fn modes(findings: &mut DoctorFindings, config: &Config) {
    use std::os::unix::fs::PermissionsExt;

    use zkmcp_directory::layout::{
        APPROVERS, BIN, CARD, CARDS, DELEGATIONS, FACTS, FLOOR, JOINED, NORMALIZERS, VERIFYING_KEY,
    };

    let public = [
        APPROVERS,
        BIN,
        CARD,
        CARDS,
        DELEGATIONS,
        FACTS,
        FLOOR,
        JOINED,
        NORMALIZERS,
        VERIFYING_KEY,
    ]
    .map(|name| config.directory.file(name));
    let mut left = vec![config.directory.path().to_owned(), config.state_dir()];
    let before = findings.all.len();
    left.retain(|path| {
        path == config.directory.path() || !path.starts_with(config.directory.path())
    });
    while let Some(path) = left.pop() {
        let Ok(about) = path.metadata() else { continue };
        let is_ours = |file: &std::fs::DirEntry| file.file_name() != ".git";
        if !path.is_symlink() {
            left.extend(
                path.read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter(is_ours)
                    .map(|file| file.path()),
            );
        }
        let is_key_material = path.extension().is_some_and(|extension| extension == "bin")
            || path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"proving-"));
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

#[cfg(not(unix))]
pub(super) fn modes(_: &mut DoctorFindings, _: &Config) {}
