//! Writing what was planned: all of it, or none.

use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    entries::{Made, Touched, WrapRecord, digest},
    init, layout, ledger,
};
use zkmcp_facts::HOST;
use zkmcp_receipt::Notice;

use crate::{
    frontend::Frontend,
    joined,
    kind::EntryKind,
    plan::Plan,
    program::Program,
    servers::{self, Additions, Newcomer},
    undo::Undo,
};

const UNDONE: &str =
    "Nothing was wrapped: the client's files, the settings and the policy are as they were.";

pub(crate) fn apply_or_undo(
    config: &Config,
    additions: &Additions,
    plans: &[Plan],
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let directory = &config.directory;
    // Compiling takes the directory's own lock, and another run's changes must not be undone with ours.
    let _turn = directory.lock_named(".clients.lock")?;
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
    let Err(failure) = apply(config, additions, plans, &mut undo, frontend) else {
        return Ok(());
    };
    let mut undone = undo.restore();
    // A running gateway may have taken up the new card, and takes no older one after it.
    if undone.is_ok() && config.joined.is_none() && card() != old_card {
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
    additions: &Additions,
    plans: &[Plan],
    undo: &mut Undo,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let directory = &config.directory;
    let newcomers = &additions.servers;
    if config.joined.is_some() {
        joined::enrol(config, newcomers, frontend)?;
    } else if !newcomers.is_empty() || additions.adds_host || !directory.file(layout::CARD).exists()
    {
        let edited = directory.newer_sources();
        servers::enrol(config, additions, frontend)?;
        match edited.first() {
            None => (frontend.compile)(directory)?,
            Some(source) => frontend.say(format_args!(
                "{} has changes of yours, so running `zkmcp policy compile` is left to you.",
                source.display()
            )),
        }
        if additions.adds_host && !edited.is_empty() {
            frontend.say("Until then, the hook refuses every call.");
        }
    }
    Program::find(directory)?.put_in_place(directory, frontend.narrator)?;
    for plan in plans {
        write(directory, plan, undo, frontend)?;
    }
    let config = Config::load(directory)?;
    for Newcomer { name, offer, .. } in newcomers {
        if let Ok(offer) = offer {
            init::pin(&config, name, offer, frontend.narrator)?;
        }
    }
    for Plan { file, steps, hook } in plans {
        let servers = steps.iter().map(|step| step.made.server.as_str());
        for server in servers.chain(hook.as_ref().map(|_| HOST)) {
            ledger::note(&config, Notice::ClientWrapped, server, file.title())?;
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
    let Plan { file, steps, hook } = plan;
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
    let mut hook = hook.as_ref().map(|step| step.made.clone());
    if let Some(earlier) = record.take(&file.path) {
        if earlier.digest == digest(&file.text) {
            pristine = earlier.pristine;
            entries = earlier.entries;
        } else if earlier.entries.iter().any(is_wrapped) || earlier.hook.is_some() {
            // Someone else has changed the file since, so no backup differs by our changes alone.
            pristine = None;
            entries = earlier.entries;
        }
        hook = hook.or(earlier.hook);
    }
    let created = hook.as_ref().and_then(|hook| hook.created.clone());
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
        hook,
    });
    record.save(directory)?;
    if let Some(topmost) = created.filter(|_| !file.path.exists()) {
        file.create(&new, frontend)?;
        undo.made_from(file.path.clone(), topmost);
    } else if new != file.text {
        file.replace(&new, &directory.file(backup), frontend)?;
        undo.replaced(file.path.clone(), &file.text);
    }
    Ok(())
}
