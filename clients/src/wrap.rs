//! Putting zkMCP in front of a client's servers and its own tools. [`wrap`] has the way from top to bottom.

use std::{collections::BTreeSet, path::Path};

use zkmcp_directory::{
    At, Directory, OperatorError,
    config::{Config, mode_name},
    entries::WrapRecord,
    init, layout, ledger,
    words::counted,
};
use zkmcp_facts::Shown;
use zkmcp_gate::{Active, Mode};

use crate::{
    apply::apply_or_undo,
    file::ClientFile,
    frontend::Frontend,
    hook::{
        administrators::AdministratorsHook,
        install::{self, HostTable},
    },
    joined,
    plan::{Plan, Planner, Step},
    program::Program,
    request::{Consent, WrapRequest},
    servers::{self, Additions, Newcomer, Way},
};

const RESTART: &str = "\nRestart the client, and run `zkmcp doctor`.";

pub fn wrap(
    directory: &Directory,
    request: &WrapRequest,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let config = Config::load(directory)?;
    config.check_gate()?;
    let record = WrapRecord::read(directory)?;
    let mut planner = Planner::new(&config, &record, request, frontend)?;
    let team = config
        .joined
        .is_some()
        .then(|| joined::team(&config, frontend))
        .transpose()?;
    if let Some(team) = &team {
        planner.share_with(team);
    }
    // A client with no file of servers still has tools of its own.
    let files = Files::find(request, &record, frontend)
        .inspect_err(|_| install::remark(request, &record, frontend))?;
    planner.check_shared(&files.of_servers)?;
    let host = request.hook.then(|| host_table(directory)).transpose()?;
    let mut plans = files.plans(&mut planner)?;
    for plan in &plans {
        plan.file.show(&plan.text()?, frontend);
    }
    plans.retain(|plan| !plan.is_empty());
    // Entries that need no change may run a copy of us that does.
    if plans.is_empty() && !record.files.is_empty() && request.consent != Consent::DryRun {
        Program::find(directory)?.put_in_place(directory, frontend.narrator)?;
    }
    if let Some(team) = &team {
        return wrap_for_team(&config, team, &plans, request, frontend);
    }
    let adds_host = host == Some(HostTable::ToBeAdded);
    if plans.is_empty() && !adds_host {
        return install::advise(&config, request, frontend);
    }
    announce(&config, &plans, frontend);
    if let Some(host) = host {
        install::announce(&config, host, frontend);
    }
    if request.consent == Consent::DryRun {
        install::remark(request, &record, frontend);
        return Ok(());
    }
    let steps = plans.iter().flat_map(|plan| &plan.steps);
    let new = steps.filter(|step| step.way.is_some()).count();
    frontend.confirm(request.consent, &question(new))?;

    if new > 0 || adds_host {
        init::check_keys(directory).map_err(unwritten)?;
    }
    check_places(&plans).map_err(unwritten)?;
    ledger::reader(&config).map_err(unwritten)?;
    let servers = meet(&config, &mut plans, frontend);
    let additions = Additions { servers, adds_host };
    if !plans.is_empty() || adds_host {
        apply_or_undo(&config, &additions, &plans, frontend)?;
        advise(&Config::load(directory)?, &additions.servers, frontend);
    }
    install::advise(&Config::load(directory)?, request, frontend)
}

fn wrap_for_team(
    config: &Config,
    team: &Active,
    plans: &[Plan],
    request: &WrapRequest,
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    joined::announce(config, team, plans, frontend);
    if !plans.is_empty() {
        if request.consent == Consent::DryRun {
            return Ok(());
        }
        frontend.confirm(request.consent, &question(0))?;
        check_places(plans).map_err(unwritten)?;
        let additions = Additions {
            servers: joined::newcomers(plans),
            adds_host: false,
        };
        apply_or_undo(config, &additions, plans, frontend)?;
        frontend.say(RESTART);
    }
    install::advise(config, request, frontend)
}

struct Files {
    of_servers: Vec<ClientFile>,
    /// It may be one of those too.
    for_hook: Option<ClientFile>,
}

impl Files {
    fn find(
        request: &WrapRequest,
        record: &WrapRecord,
        frontend: &Frontend,
    ) -> Result<Self, OperatorError> {
        let WrapRequest { client, file, .. } = request;
        let for_hook = match AdministratorsHook::find(*client, record) {
            _ if !request.hook => None,
            Some(installed) => {
                let place = installed.place();
                frontend.say(format_args!("{} has the hook already.", place.display()));
                None
            }
            None => Some(install::file(request, frontend)?),
        };
        let places = match file {
            Some(file) => vec![file.clone()],
            None => client.places(),
        };
        // A client needs no server to have a hook, but a file that was named for its servers must be there.
        let is_named = file.as_ref().is_some_and(|file| {
            client
                .hook_habits()
                .is_none_or(|habits| !habits.can_hold_hook(file))
        });
        let of_servers = if request.hook && !is_named {
            ClientFile::existing(*client, &places, frontend.read_words)?
        } else {
            ClientFile::some(*client, &places, frontend.read_words)?
        };
        Ok(Self {
            of_servers,
            for_hook,
        })
    }

    fn plans(&self, planner: &mut Planner) -> Result<Vec<Plan<'_>>, OperatorError> {
        let mut plans = Vec::new();
        for file in &self.of_servers {
            let entries = file.entries.iter();
            let steps = entries
                .filter_map(|entry| planner.step(file, entry))
                .collect();
            plans.push(Plan {
                file,
                steps,
                hook: None,
            });
        }
        if let Some(file) = &self.for_hook {
            let hook = planner.hook(install::habits(file.client)?, file)?;
            match plans.iter_mut().find(|plan| plan.file.path == file.path) {
                Some(plan) => plan.hook = hook,
                None => plans.push(Plan {
                    file,
                    steps: Vec::new(),
                    hook,
                }),
            }
        }
        Ok(plans)
    }
}

fn host_table(directory: &Directory) -> Result<HostTable, OperatorError> {
    if init::has_host(directory)? {
        Ok(HostTable::Present)
    } else {
        Ok(HostTable::ToBeAdded)
    }
}

fn question(new_servers: usize) -> String {
    match new_servers {
        0 => "Write this?".into(),
        count => format!(
            "Start {} once, to read the tools, and write this?",
            counted(count, "new server")
        ),
    }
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
        } else if way.is_some() && servers::first_mode(config) == Mode::Strict {
            frontend.say(format_args!(
                "`{server}` is added as a new server. The managed settings require strict mode, so its \
                 calls are refused until the policy allows them."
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
fn check_places(plans: &[Plan]) -> Result<(), OperatorError> {
    for Plan { file, .. } in plans {
        if file.place.to_str().is_none() || file.path.to_str().is_none() {
            return Err("its path is not UTF-8").at(&file.path);
        }
        let folder = file.path.ancestors().skip(1).find(|path| path.exists());
        tempfile::tempfile_in(folder.unwrap_or(Path::new(".")))
            .map_err(|error| format!("it cannot be replaced: {error}"))
            .at(&file.path)?;
    }
    Ok(())
}

/// Starts each new server once. A remote one that cannot be reached is taken out of the plans.
fn meet(config: &Config, plans: &mut Vec<Plan>, frontend: &Frontend) -> Vec<Newcomer> {
    let mut newcomers = Vec::new();
    let mut unreachable = Vec::new();
    for Plan { file, steps, .. } in plans.iter() {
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
        !plan.is_empty()
    });
    newcomers
}

fn advise(config: &Config, newcomers: &[Newcomer], frontend: &Frontend) {
    frontend.say(RESTART);
    if newcomers.is_empty() || servers::first_mode(config) == Mode::Strict {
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
         2. Have `zkmcp policy learn --missing` draft rules from that work. Edit them into {}, until \
         `zkmcp policy replay` lists only what you mean to refuse.\n  \
         3. Run `zkmcp policy compile`.\n  \
         4. Set {}, and restart the client.",
        mode_name(servers::first_mode(config)),
        config.directory.file(layout::FACTS).display(),
        config.directory.file(layout::POLICY).display(),
        Vec::from_iter(lines).join(",\n     and ")
    ));
}
