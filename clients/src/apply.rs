//! Writing what was planned: all of it, or none.

use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    entries::{Made, Touched, WrapRecord, digest},
    files, init, layout, ledger,
};
use zkmcp_receipt::Notice;

use crate::{
    frontend::Frontend,
    kind::EntryKind,
    plan::Plan,
    servers::{self, Newcomer},
    undo::Undo,
};

const UNDONE: &str =
    "Nothing was wrapped: the client's files, the settings and the policy are as they were.";

pub(crate) fn apply_or_undo(
    config: &Config,
    newcomers: &[Newcomer],
    plans: &[Plan],
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let directory = &config.directory;
    // Compiling takes the directory's own lock, and another run's changes must not be undone with ours.
    let _turn = files::lock(&directory.file("keys/.clients.lock"))?;
    let card = || std::fs::read(directory.file(layout::CARD)).ok();
    let old_card = card();
    let mut undo = Undo::default();
    for name in [
        layout::CONFIG,
        layout::FACTS,
        layout::POLICY,
        layout::TESTS,
        layout::CLIENTS,
    ] {
        undo.keep(directory.file(name))?;
    }
    if old_card.is_none() {
        undo.keep(directory.file(layout::CARD))?;
    }
    let Err(failure) = apply(config, newcomers, plans, &mut undo, frontend) else {
        return Ok(());
    };
    let mut undone = undo.restore();
    // A running gateway may have taken up the new card, and takes no older one after it.
    if undone.is_ok() && card() != old_card {
        undone = (frontend.compile)(directory);
    }
    let outcome = match undone {
        Ok(()) => UNDONE.into(),
        Err(also) => format!(
            "What had been written could not all be undone: {}",
            also.message()
        ),
    };
    Err(match failure {
        OperatorError::No(why) => OperatorError::No(format!("{why}\n{outcome}")),
        OperatorError::Wrong(why) => OperatorError::Wrong(format!("{why}\n{outcome}")),
    })
}

/// The card comes before a client can start us, and the ledger last, since it cannot be undone.
fn apply(
    config: &Config,
    newcomers: &[Newcomer],
    plans: &[Plan],
    undo: &mut Undo,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let directory = &config.directory;
    if !newcomers.is_empty() || !directory.file(layout::CARD).exists() {
        let edited = directory.newer_sources();
        servers::enrol(config, newcomers, frontend)?;
        match edited.first() {
            None => (frontend.compile)(directory)?,
            Some(source) => frontend.say(format_args!(
                "{} has changes of yours, so running `zkmcp policy compile` is left to you.",
                source.display()
            )),
        }
    }
    for plan in plans {
        write(directory, plan, undo, frontend)?;
    }
    let config = Config::load(directory)?;
    for Newcomer { name, offer, .. } in newcomers {
        if let Ok(offer) = offer {
            init::pin(&config, name, offer, frontend.narrator)?;
        }
    }
    for Plan { file, steps } in plans {
        for step in steps {
            ledger::note(
                &config,
                Notice::ClientWrapped,
                &step.made.server,
                file.title(),
            )?;
        }
    }
    Ok(())
}

fn write(
    directory: &Directory,
    plan: &Plan,
    undo: &mut Undo,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let new = plan.text()?;
    let Plan { file, steps } = plan;
    let _lock = directory.lock()?;
    let mut record = WrapRecord::read(directory)?;
    let backup = file.back_up(directory)?;
    undo.made(directory.file(&backup));
    let is_wrapped = |made: &Made| {
        file.entries
            .iter()
            .any(|entry| entry.at == made.at && matches!(entry.kind, Ok(EntryKind::Wrapped(_))))
    };
    let mut pristine = Some(backup.clone());
    let mut entries = Vec::new();
    if let Some(earlier) = record.take(&file.path) {
        if earlier.digest == digest(&file.text) {
            pristine = earlier.pristine;
            entries = earlier.entries;
        } else if earlier.entries.iter().any(is_wrapped) {
            // Someone else has changed the file since, so no backup differs by our changes alone.
            pristine = None;
            entries = earlier.entries;
        }
    }
    entries.retain(|made| steps.iter().all(|step| step.made.at != made.at));
    entries.extend(steps.iter().map(|step| step.made.clone()));
    // The record goes first: a remote entry cannot be unwrapped without it.
    record.files.push(Touched {
        client: file.client,
        path: file.path.clone(),
        link: Some(file.place.clone()).filter(|place| *place != file.path),
        digest: digest(&new),
        pristine,
        entries,
    });
    record.save(directory)?;
    if new != file.text {
        file.replace(&new, &directory.file(backup), frontend)?;
        undo.replaced(file.path.clone(), &file.text);
    }
    Ok(())
}
