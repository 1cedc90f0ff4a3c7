//! The actions `Effect::Action::"…"`, and the facts that each has.

use std::collections::BTreeMap;

use super::kind::EffectKind;
use crate::{
    action::Action,
    fact::Fact,
    spec::{Depth, FactSpec, HOST, SpecError},
    types::{effect, host, string, url},
};

/// The names that no server may have where effects are used. The first is their namespace in Cedar,
/// and the second stands for a client's own tools.
pub const RESERVED_SERVERS: [&str; 2] = ["Effect", HOST];

/// One of each kind, for each server that has a tool with effects. With `has_host`, the server `host` is ours.
pub(crate) fn for_servers_of(
    declared: &[Action],
    has_host: bool,
) -> Result<Vec<Action>, SpecError> {
    let mut servers: Vec<_> = declared
        .iter()
        .filter(|action| action.has_effects())
        .map(|action| action.server.as_str())
        .collect();
    servers.dedup();
    if !servers.is_empty()
        && let Some(taken) = declared
            .iter()
            .filter(|action| !has_host || action.server != HOST)
            .find(|action| RESERVED_SERVERS.contains(&action.server.as_str()))
    {
        let message = "this name is reserved where a tool has `effects`; rename the server";
        return Err(SpecError::new(message).under(&["servers", &taken.server]));
    }
    let mut actions = Vec::new();
    for server in servers {
        for kind in EffectKind::ALL {
            actions.push(Action::of_effect(server, kind, facts_of(kind)?));
        }
    }
    Ok(actions)
}

/// The depths leave a check room for an agent's groups, for usages and for disclosed patterns.
fn facts_of(kind: EffectKind) -> Result<BTreeMap<String, Fact>, SpecError> {
    let text = FactSpec::of_type(&string::TYPE);
    let cut = |spec, depths| FactSpec {
        depth: Some(Depth::Each(depths)),
        ..spec
    };
    let cut_at = |separator: &str, depths| FactSpec {
        separators: Some(separator.into()),
        ..cut(text.clone(), depths)
    };
    let specs = match kind {
        EffectKind::Read | EffectKind::Write => vec![("path", FactSpec::of_type(&effect::PATH))],
        EffectKind::Run => vec![
            ("program", cut_at("/", [4, 1])),
            ("command", cut_at(" ", [8, 2])),
        ],
        EffectKind::Fetch => vec![
            ("url", cut(FactSpec::of_type(&url::TYPE), [7, 1])),
            ("host", cut(FactSpec::of_type(&host::OF_EFFECT), [3, 4])),
        ],
        EffectKind::Sql => vec![
            ("verb", FactSpec::of_type(&effect::VERB)),
            ("table", cut_at(".", [2, 1])),
        ],
        EffectKind::Unknown => vec![("reason", text.clone())],
    };
    specs
        .into_iter()
        .map(|(name, spec)| Ok((name.to_owned(), Fact::new(spec)?)))
        .collect()
}
