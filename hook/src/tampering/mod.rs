//! Calls that would turn zkMCP off, or look into it. They are refused in every mode and under every policy.
//!
//! Only a direct attempt can be seen here. A program that the policy lets run can do all of these things.

mod commands;
mod files;
mod mentions;
mod ours;
mod processes;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub(crate) use ours::Ours;
use zkmcp_effects::{
    Effect,
    shell::{Programs, is_listed},
};

use crate::{deeds::Deeds, paths::Bases};

/// What a call comes to for zkMCP itself.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Finding {
    /// What it would do, for the model.
    Barred(String),
    /// It may open a way round zkMCP, so it has an `unknown` effect with this reason.
    Doubtful(String),
}

/// What these write is a link or a permission, which bears on all that is below its path.
const REROUTERS: [&str; 6] = ["chattr", "chgrp", "chmod", "chown", "ln", "setfacl"];

/// `unread` is the text that the call's `unknown` effects are about.
pub(crate) fn findings(
    ours: &Ours,
    programs: &Programs,
    deeds: &Deeds,
    effects: &BTreeSet<Effect>,
    unread: &str,
) -> BTreeSet<Finding> {
    let bases = Bases {
        directory: deeds.directory.clone(),
        home: ours.home.clone(),
    };
    let reroutes = effects.iter().any(|effect| {
        matches!(effect, Effect::Run { program, .. } if REROUTERS.contains(&&*commands::bare_name(program)))
    });
    let mut found = BTreeSet::new();
    for effect in effects {
        match effect {
            Effect::Read(place) => found.extend(files::reading(ours, place)),
            Effect::Write(place) => {
                found.extend(files::writing(ours, place, deeds));
                if reroutes {
                    found.extend(files::rerouting(ours, place, deeds));
                }
            }
            Effect::Run { program, arguments } => {
                found.extend(commands::running(ours, &bases, program, arguments));
                if !is_listed(programs, program) {
                    found.extend(files::handed_over(ours, &bases, arguments, deeds));
                }
            }
            Effect::Unknown { .. } | Effect::Fetch { .. } | Effect::Sql { .. } => {}
        }
    }
    if effects
        .iter()
        .any(|effect| matches!(effect, Effect::Unknown { .. }))
    {
        found.extend(mentions::in_unknown(ours, &bases, unread));
    }
    found
}
