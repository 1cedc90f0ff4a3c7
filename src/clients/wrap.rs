//! `zkmcp wrap-config`.

use std::{collections::BTreeSet, path::Path};

use zkmcp_directory::{
    At, Directory, OperatorError,
    config::{Config, mode_name},
    entries::{Made, Touched, WrapRecord, digest},
    files, init, layout, ledger,
    words::counted,
};
use zkmcp_facts::Shown;
use zkmcp_gate::Mode;
use zkmcp_receipt::Notice;

use super::{
    File, Kind, Way, is_agreed,
    plan::{Planner, Step},
    servers::{self, Newcomer},
    undo::Undo,
};
use crate::{
    cli::WrapConfig,
    commands::{exit::Exit, policy},
    terminal::output::{Terminal, say},
};

/// All that is to change in one file.
struct Plan<'a> {
    file: &'a File,
    steps: Vec<Step<'a>>,
}

impl Plan<'_> {
    fn text(&self) -> Result<String, OperatorError> {
        self.file.with(self.steps.iter().map(|step| (&step.made.at, &step.made.wrapped)))
    }
}

pub(crate) fn wrap(directory: &Directory, arguments: &WrapConfig) -> Exit {
    let config = Config::load(directory)?;
    let record = WrapRecord::read(directory)?;
    let mut planner = Planner::new(&config, &record, arguments)?;
    let files = File::all(arguments.client, &arguments.files)?;
    planner.check_shared(&files)?;
    let mut plans = Vec::new();
    for file in &files {
        let steps = file.entries.iter().filter_map(|entry| planner.step(file, entry)).collect();
        let plan = Plan { file, steps };
        file.show(&plan.text()?);
        if !plan.steps.is_empty() {
            plans.push(plan);
        }
    }
    if plans.is_empty() {
        return Ok(0);
    }
    announce(&config, &plans);
    let new = plans.iter().flat_map(|plan| &plan.steps).filter(|step| step.way.is_some()).count();
    let question = format!("Start {} once, to read the tools, and write this?", counted(new, "new server"));
    if !is_agreed(&arguments.files, &question)? {
        return Ok(0);
    }

    if new > 0 {
        init::check_keys(directory).map_err(unwritten)?;
    }
    check_places(&config, &plans).map_err(unwritten)?;
    let newcomers = meet(&config, &mut plans);
    if !plans.is_empty() {
        apply_or_undo(&config, &newcomers, plans)?;
        advise(&Config::load(directory)?, &newcomers);
    }
    Ok(0)
}

fn unwritten(failure: OperatorError) -> OperatorError {
    OperatorError::Wrong(format!("{}\nNothing was written.", failure.message()))
}

/// Says how well each entry will be guarded, before a person agrees.
fn announce(config: &Config, plans: &[Plan]) {
    let mode = mode_name(servers::first_mode(config));
    let strict = config.servers.keys().filter(|name| config.strictness(name).mode == Mode::Strict);
    let strict: Vec<_> = strict.map(String::as_str).collect();
    for Step { entry, made, way } in plans.iter().flat_map(|plan| &plan.steps) {
        let name = format!("{:.200}", Shown(entry.name()));
        let server = &made.server;
        if config.servers.contains_key(server) {
            let mode = mode_name(config.strictness(server).mode);
            say(format_args!("`{name}` has the policy and the pins of `{server}`, in {mode} mode."));
        } else if way.is_some() {
            say(format_args!(
                "`{server}` is added as a new server, in {mode} mode: a call that the policy denies still goes through."
            ));
            if !strict.is_empty() {
                say(format_args!(
                    "  It is NOT strict, and no other server's policy covers it. To give it one, run this with \
                     --as \"{name}=SERVER\". In strict mode are: {:.300}.",
                    strict.join(", ")
                ));
            }
        }
    }
}

/// Finds the failures that can be found before anything is started or written.
fn check_places(config: &Config, plans: &[Plan]) -> Result<(), OperatorError> {
    for Plan { file, .. } in plans {
        file.place.to_str().and(file.path.to_str()).ok_or("its path is not UTF-8").at(&file.path)?;
        let folder = file.path.parent().unwrap_or(Path::new("."));
        tempfile::tempfile_in(folder)
            .map_err(|error| format!("it cannot be replaced: {error}"))
            .at(&file.path)?;
    }
    ledger::reader(config).map(drop)
}

/// Starts each new server once. A remote one that cannot be reached is taken out of the plans.
fn meet(config: &Config, plans: &mut Vec<Plan>) -> Vec<Newcomer> {
    let mut newcomers = Vec::new();
    let mut unreachable = Vec::new();
    for Plan { file, steps } in plans.iter() {
        for Step { entry, made, way } in steps {
            let Some(mut way) = way.clone() else { continue };
            let launch = file.launch(&made.at, &made.wrapped);
            let offer = if entry.is_disabled() {
                Err(OperatorError::wrong("it is turned off, so it was not started"))
            } else {
                way.first_offer(config, &made.server, &launch)
            };
            match (&mut way, &offer) {
                // The client may reach it by a login or a transport of its own, which wrapping would break.
                (Way::Remote(_), Err(failure)) => {
                    file.leaves(entry, &format!("{}. `zkmcp init --url` can guard it", failure.message()));
                    unreachable.push(made.server.clone());
                    continue;
                }
                (Way::Command(words), _) if words.iter().any(|word| file.client.has_variables(word)) => {
                    words.clear()
                }
                _ => {}
            }
            let from_client = !entry.is_disabled() && launch.check_variables().is_ok();
            newcomers.push(Newcomer { name: made.server.clone(), way, from_client, offer });
        }
    }
    plans.retain_mut(|plan| {
        plan.steps.retain(|step| !unreachable.contains(&step.made.server));
        !plan.steps.is_empty()
    });
    newcomers
}

fn apply_or_undo(config: &Config, newcomers: &[Newcomer], plans: Vec<Plan>) -> Result<(), OperatorError> {
    let directory = &config.directory;
    // Compiling takes the directory's own lock, and another run's changes must not be undone with ours.
    let _turn = files::lock(&directory.file("keys/.clients.lock"))?;
    let card = || std::fs::read(directory.file(layout::CARD)).ok();
    let old_card = card();
    let mut undo = Undo::default();
    for name in [layout::CONFIG, layout::FACTS, layout::POLICY, layout::TESTS, layout::CLIENTS] {
        undo.keep(directory.file(name))?;
    }
    if old_card.is_none() {
        undo.keep(directory.file(layout::CARD))?;
    }
    let Err(failure) = apply(config, newcomers, plans, &mut undo) else { return Ok(()) };
    let mut undone = undo.restore();
    // A running gateway may have taken up the new card, and takes no older one after it.
    if undone.is_ok() && card() != old_card {
        undone = compile(directory);
    }
    let outcome = match undone {
        Ok(()) => {
            "Nothing was wrapped: the client's files, the settings and the policy are as they were.".into()
        }
        Err(also) => format!("What had been written could not all be undone: {}", also.message()),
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
    plans: Vec<Plan>,
    undo: &mut Undo,
) -> Result<(), OperatorError> {
    let directory = &config.directory;
    if !newcomers.is_empty() || !directory.file(layout::CARD).exists() {
        let edited = directory.newer_sources();
        servers::enrol(config, newcomers)?;
        match edited.first() {
            None => compile(directory)?,
            Some(source) => say(format_args!(
                "{} has changes of yours, so running `zkmcp policy compile` is left to you.",
                source.display()
            )),
        }
    }
    let mut notices = Vec::new();
    for plan in plans {
        let detail = format!("{}: {}", plan.file.client, plan.file.path.display());
        notices.extend(plan.steps.iter().map(|step| (step.made.server.clone(), detail.clone())));
        write(directory, plan, undo)?;
    }
    let config = Config::load(directory)?;
    for Newcomer { name, offer, .. } in newcomers {
        if let Ok(offer) = offer {
            init::pin(&config, name, offer, &Terminal)?;
        }
    }
    notices
        .into_iter()
        .try_for_each(|(server, detail)| ledger::note(&config, Notice::ClientWrapped, &server, detail))
}

fn compile(directory: &Directory) -> Result<(), OperatorError> {
    match policy::compile(directory)? {
        0 => Ok(()),
        _ => Err(OperatorError::No("the policy does not compile".into())),
    }
}

fn write(directory: &Directory, plan: Plan, undo: &mut Undo) -> Result<(), OperatorError> {
    let new = plan.text()?;
    let Plan { file, steps } = plan;
    let _lock = directory.lock()?;
    let mut record = WrapRecord::read(directory)?;
    let backup = file.back_up(directory)?;
    undo.made(directory.file(&backup));
    let is_wrapped = |made: &Made| {
        file.entries.iter().any(|entry| entry.at == made.at && matches!(entry.kind, Ok(Kind::Wrapped(_))))
    };
    let (pristine, mut entries) = match record.take(&file.path) {
        Some(earlier) if earlier.digest == digest(&file.text) => (earlier.pristine, earlier.entries),
        Some(earlier) if earlier.entries.iter().any(is_wrapped) => (None, earlier.entries),
        _ => (Some(backup.clone()), Vec::new()),
    };
    entries.retain(|made| steps.iter().all(|step| step.made.at != made.at));
    entries.extend(steps.into_iter().map(|step| step.made));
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
        file.replace(&new, &directory.file(backup))?;
        undo.replaced(file.path.clone(), &file.text);
    }
    Ok(())
}

fn advise(config: &Config, newcomers: &[Newcomer]) {
    say("\nRestart the client, and run `zkmcp doctor`.");
    if newcomers.is_empty() {
        return;
    }
    let lines: BTreeSet<_> = newcomers.iter().map(|newcomer| config.way_to_strict(&newcomer.name)).collect();
    say(format_args!(
        "New servers are in {} mode: a call that the policy does not allow is recorded, and still goes through.\n\
         To get to strict:\n  \
         1. Work as usual, and read the drafted facts in {}.\n  \
         2. Say what is allowed in {}, until `zkmcp policy replay` lists only what you mean to refuse.\n  \
         3. Run `zkmcp policy compile`.\n  \
         4. Set {}, and restart the client.",
        mode_name(servers::first_mode(config)),
        config.directory.file(layout::FACTS).display(),
        config.directory.file(layout::POLICY).display(),
        Vec::from_iter(lines).join(",\n     and ")
    ));
}
