//! Wrapping on a joined laptop. The facts, the policy and the modes are the team's, so only the client's files
//! and the servers' tables are written.

use std::sync::Arc;

use zkmcp_directory::{
    OperatorError,
    config::{Config, mode_name},
    files::{self, Readers},
    fleet, init,
    runtime::block_on,
};
use zkmcp_facts::{HOST, Shown};
use zkmcp_gate::Active;

use crate::{
    frontend::Frontend,
    plan::{Plan, Step},
    servers::{Newcomer, Way},
};

const SETTINGS_HEAD: &str = "\
# Keep this file secret: a server's command or URL may hold a key.
# This laptop has joined a team. A `mode` here can only tighten the one that the team's owner has signed.
";

/// The team's latest card if the gate answers, and else the stored one.
pub(crate) fn team(config: &Config, frontend: &Frontend) -> Result<Arc<Active>, OperatorError> {
    let gate = fleet::open(config)?;
    if let Err(failure) = block_on(async { Ok(gate.refresh().await?) }) {
        (frontend.warn)(failure.message());
    }
    Ok(gate.enrolled().active.clone())
}

/// Says how each entry and the hook will be guarded, before a person agrees.
pub(crate) fn announce(config: &Config, team: &Active, plans: &[Plan], frontend: &Frontend) {
    let mode =
        |server: &str| mode_name(config.strictness(server).mode.max(team.fleet_mode(server)));
    for Step { entry, made, .. } in plans.iter().flat_map(|plan| &plan.steps) {
        let server = &made.server;
        match team.bar_on_laptops(server) {
            None => frontend.say(format_args!("`{server}` has the team's policy, in {} mode.", mode(server))),
            Some(barred) => frontend.say(format_args!(
                "`{server}` will NOT start: {}. If the team has another name for it, run this with --client and \
                 --as \"{:.200}=SERVER\".",
                barred.told,
                Shown(entry.name())
            )),
        }
    }
    if plans.iter().all(|plan| plan.hook.is_none()) {
        return;
    }
    if team.normalizer.host().is_some() {
        frontend.say(format_args!(
            "The client's own tools have the team's policy, in {} mode.",
            mode(HOST)
        ));
    } else {
        frontend.say("The team's facts have no [host], so the hook refuses ALL of the client's own tools until the owner runs `zkmcp init --host`.");
    }
}

/// The servers that have no table yet. None is started, since the team may not let it run.
pub(crate) fn newcomers(plans: &[Plan]) -> Vec<Newcomer> {
    let mut newcomers = Vec::new();
    for Plan { file, steps, .. } in plans {
        for Step { entry, made, way } in steps {
            let Some(mut way) = way.clone() else { continue };
            if let Way::Command(words) = &mut way
                && words.iter().any(|word| file.client.has_variables(word))
            {
                words.clear();
            }
            let launch = file.launch(&made.at, &made.wrapped);
            newcomers.push(Newcomer {
                name: made.server.clone(),
                way,
                from_client: !entry.is_disabled() && launch.check_variables().is_ok(),
                offer: Err(OperatorError::wrong("it was not started")),
            });
        }
    }
    newcomers
}

pub(crate) fn enrol(
    config: &Config,
    newcomers: &[Newcomer],
    frontend: &Frontend,
) -> Result<(), OperatorError> {
    let _lock = config.directory.lock()?;
    for newcomer in newcomers {
        if !config.path().exists() {
            files::write(&config.path(), SETTINGS_HEAD, Readers::Owner)?;
        }
        init::add_table(
            &config.directory,
            &newcomer.name,
            &newcomer.table(),
            frontend.narrator,
        )?;
    }
    Ok(())
}
