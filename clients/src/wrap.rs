//! Putting zkMCP in front of a client's servers. [`wrap`] has the way from top to bottom.

use std::{collections::BTreeSet, path::Path};

use zkmcp_directory::{
    At, Directory, OperatorError,
    config::{Config, mode_name},
    entries::WrapRecord,
    init, layout, ledger,
    words::counted,
};
use zkmcp_facts::Shown;
use zkmcp_gate::Mode;

use crate::{
    apply::apply_or_undo,
    file::ClientFile,
    frontend::Frontend,
    plan::{Plan, Planner, Step},
    request::{Consent, WrapRequest},
    servers::{self, Newcomer, Way},
};

pub fn wrap(
    directory: &Directory,
    request: &WrapRequest,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let config = Config::load(directory)?;
    let record = WrapRecord::read(directory)?;
    let mut planner = Planner::new(&config, &record, request, frontend)?;
    let files = ClientFile::all(request.client, request.file.as_deref(), frontend.read_words)?;
    planner.check_shared(&files)?;
    let mut plans = Vec::new();
    for file in &files {
        let steps = file
            .entries
            .iter()
            .filter_map(|entry| planner.step(file, entry))
            .collect();
        let plan = Plan { file, steps };
        file.show(&plan.text()?, frontend);
        if !plan.steps.is_empty() {
            plans.push(plan);
        }
    }
    if plans.is_empty() {
        return Ok(());
    }
    announce(&config, &plans, frontend);
    if request.consent == Consent::DryRun {
        return Ok(());
    }
    let new = plans
        .iter()
        .flat_map(|plan| &plan.steps)
        .filter(|step| step.way.is_some())
        .count();
    let question = format!(
        "Start {} once, to read the tools, and write this?",
        counted(new, "new server")
    );
    frontend.confirm(request.consent, &question)?;

    if new > 0 {
        init::check_keys(directory).map_err(unwritten)?;
    }
    check_places(&config, &plans).map_err(unwritten)?;
    let newcomers = meet(&config, &mut plans, frontend);
    if !plans.is_empty() {
        apply_or_undo(&config, &newcomers, &plans, frontend)?;
        advise(&Config::load(directory)?, &newcomers, frontend);
    }
    Ok(())
}

fn unwritten(failure: OperatorError) -> OperatorError {
    OperatorError::Wrong(format!("{}\nNothing was written.", failure.message()))
}

/// Says how well each entry will be guarded, before a person agrees.
fn announce(config: &Config, plans: &[Plan], frontend: &Frontend) {
    let mode = mode_name(servers::first_mode(config));
    let strict = config
        .servers
        .keys()
        .filter(|name| config.strictness(name).mode == Mode::Strict);
    let strict: Vec<_> = strict.map(String::as_str).collect();
    for Step { entry, made, way } in plans.iter().flat_map(|plan| &plan.steps) {
        let name = format!("{:.200}", Shown(entry.name()));
        let server = &made.server;
        if config.servers.contains_key(server) {
            let mode = mode_name(config.strictness(server).mode);
            frontend.say(format_args!(
                "`{name}` has the policy and the pins of `{server}`, in {mode} mode."
            ));
        } else if way.is_some() {
            frontend.say(format_args!(
                "`{server}` is added as a new server, in {mode} mode: a call that the policy \
                 denies still goes through."
            ));
            if !strict.is_empty() {
                frontend.say(format_args!(
                    "  It is NOT strict, and no other server's policy covers it. To give it one, \
                     run this with --as \"{name}=SERVER\". In strict mode are: {:.300}.",
                    strict.join(", ")
                ));
            }
        }
    }
}

/// Finds the failures that can be found before anything is started or written.
fn check_places(config: &Config, plans: &[Plan]) -> Result<(), OperatorError> {
    for Plan { file, .. } in plans {
        if file.place.to_str().is_none() || file.path.to_str().is_none() {
            return Err("its path is not UTF-8").at(&file.path);
        }
        let folder = file.path.parent().unwrap_or(Path::new("."));
        tempfile::tempfile_in(folder)
            .map_err(|error| format!("it cannot be replaced: {error}"))
            .at(&file.path)?;
    }
    ledger::reader(config)?;
    Ok(())
}

/// Starts each new server once. A remote one that cannot be reached is taken out of the plans.
fn meet(config: &Config, plans: &mut Vec<Plan>, frontend: &Frontend) -> Vec<Newcomer> {
    let mut newcomers = Vec::new();
    let mut unreachable = Vec::new();
    for Plan { file, steps } in plans.iter() {
        for Step { entry, made, way } in steps {
            let Some(mut way) = way.clone() else { continue };
            let launch = file.launch(&made.at, &made.wrapped);
            let offer = if entry.is_disabled() {
                Err(OperatorError::wrong(
                    "it is turned off, so it was not started",
                ))
            } else {
                way.first_offer(config, &made.server, &launch, frontend)
            };
            match (&mut way, &offer) {
                // The client may reach it by a login or a transport of its own, which wrapping would break.
                (Way::Remote(_), Err(failure)) => {
                    let why = format!("{failure}. `zkmcp init --url` can guard it");
                    file.leaves(entry, &why, frontend);
                    unreachable.push(made.server.clone());
                    continue;
                }
                (Way::Command(words), _)
                    if words.iter().any(|word| file.client.has_variables(word)) =>
                {
                    words.clear()
                }
                _ => {}
            }
            let from_client = !entry.is_disabled() && launch.check_variables().is_ok();
            newcomers.push(Newcomer {
                name: made.server.clone(),
                way,
                from_client,
                offer,
            });
        }
    }
    plans.retain_mut(|plan| {
        plan.steps
            .retain(|step| !unreachable.contains(&step.made.server));
        !plan.steps.is_empty()
    });
    newcomers
}

fn advise(config: &Config, newcomers: &[Newcomer], frontend: &Frontend) {
    frontend.say("\nRestart the client, and run `zkmcp doctor`.");
    if newcomers.is_empty() {
        return;
    }
    let lines: BTreeSet<_> = newcomers
        .iter()
        .map(|newcomer| config.way_to_strict(&newcomer.name))
        .collect();
    frontend.say(format_args!(
        "New servers are in {} mode: a call that the policy does not allow is recorded, and \
         still goes through.\n\
         To get to strict:\n  \
         1. Work as usual, and read the drafted facts in {}.\n  \
         2. Say what is allowed in {}, until `zkmcp policy replay` lists only what you mean \
         to refuse.\n  \
         3. Run `zkmcp policy compile`.\n  \
         4. Set {}, and restart the client.",
        mode_name(servers::first_mode(config)),
        config.directory.file(layout::FACTS).display(),
        config.directory.file(layout::POLICY).display(),
        Vec::from_iter(lines).join(",\n     and ")
    ));
}
