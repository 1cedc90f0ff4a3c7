//! Facts that were written for well-known servers, and telling whether a server is one of them.

use std::collections::BTreeMap;

use toml_edit::{DocumentMut, Item, Value};
use zkmcp_facts::{Action, Method, Normalizer};

use crate::{
    offer::{Offer, OfferedTool},
    schema::SchemaPlace,
};

pub struct ReadyMade<'a> {
    /// Of the server in its files.
    pub name: &'static str,
    pub title: &'static str,
    pub facts: &'a str,
    pub policy: &'a str,
}

/// Whether a new server is described with effects.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    EffectsFirst,
    /// For a directory from before effects: where there is a choice, it gets what it always got.
    FactsFirst,
    /// A server has a name that effects reserve.
    OnlyFacts,
}

#[derive(Default)]
pub(super) struct Ready {
    pub(super) title: &'static str,
    /// What is in the server's own table.
    pub(super) settings: String,
    /// For each tool that fits: the comment above its table, and what is in the table.
    pub(super) tables: BTreeMap<String, (String, String)>,
    /// As comments.
    pub(super) policy: String,
}

/// A name proves nothing. The facts must read arguments that the tool has, and leave none of them out.
fn fits(action: &Action, tool: &OfferedTool) -> bool {
    let root = SchemaPlace::root(&tool.input_schema);
    let is_there = |keys: &Vec<String>| {
        keys.iter()
            .try_fold(root.clone(), |place, key| {
                place.properties().remove(key.as_str())
            })
            .is_some()
    };
    let is_covered = |name: &&str| {
        action.declares(&[(*name).into()]) || action.is_closed_at(&[]) && !root.requires(name)
    };
    let reads_none = action.facts.is_empty() && !action.has_effects();
    action.judged_arguments().all(is_there)
        && (reads_none || root.properties().keys().all(is_covered))
}

pub(super) fn recognize(
    server: &str,
    offer: &Offer,
    ready_made: &[ReadyMade],
    style: Style,
) -> Option<Ready> {
    let parsed = |example: &ReadyMade| Normalizer::from_toml(example.facts).ok();
    let has_effects = |facts: &Normalizer| facts.actions().iter().any(Action::has_effects);
    let mut examples: Vec<_> = ready_made
        .iter()
        .filter_map(|example| Some((example, parsed(example)?)))
        .filter(|(_, facts)| style != Style::OnlyFacts || !has_effects(facts))
        .collect();
    examples.sort_by_key(|(_, facts)| has_effects(facts) != (style == Style::EffectsFirst));
    examples.into_iter().find_map(|(example, normalizer)| {
        let is_known = |tool: &&OfferedTool| {
            normalizer
                .action(example.name, Method::CallTool, &tool.name)
                .is_some_and(|action| fits(action, tool))
        };
        let known: Vec<_> = offer.tools.iter().filter(is_known).collect();
        let declared = normalizer
            .actions()
            .iter()
            .filter(|action| action.method == Method::CallTool)
            .count();
        let is_most = 2 * known.len() > offer.tools.len().max(declared);
        if is_most || known.len() >= 5 {
            example.under(server, &known)
        } else {
            None
        }
    })
}

impl ReadyMade<'_> {
    /// Classes span servers, so each gets this server's name: no permit that is already there covers it.
    fn under(&self, server: &str, tools: &[&OfferedTool]) -> Option<Ready> {
        let mut document = self.facts.parse::<DocumentMut>().ok()?;
        let namespace = server.replace('-', "_");
        let own = document
            .get_mut("servers")?
            .get_mut(self.name)?
            .as_table_mut()?;
        let settings = own.to_string();
        let all = own.get_mut("tools")?;
        let mut tables = BTreeMap::new();
        for OfferedTool { name, .. } in tools {
            let table = all.get_mut(name)?.as_table_mut()?;
            if let Some(classes) = table.get_mut("classes").and_then(Item::as_array_mut) {
                *classes = classes
                    .iter()
                    .filter_map(Value::as_str)
                    .map(|class| format!("{namespace:.40}_{class}"))
                    .collect();
            }
            // The first table's comment is the file's own, and ends in a blank line.
            let above = table
                .decor()
                .prefix()
                .and_then(|prefix| prefix.as_str())
                .unwrap_or_default();
            let above = above.rsplit("\n\n").next().unwrap_or_default().trim_start();
            tables.insert(name.clone(), (above.into(), table.to_string()));
        }
        let policy = (self.policy)
            .replace(
                "Class::Action::\"",
                &format!("Class::Action::\"{namespace:.40}_"),
            )
            .replace(
                &format!("{}::Action", self.name),
                &format!("{namespace}::Action"),
            )
            .replace(
                &format!("Server::\"{}\"", self.name),
                &format!("Server::\"{server}\""),
            );
        let commented = policy
            .lines()
            .map(|line| format!("// {line}").trim_end().to_owned() + "\n")
            .collect();
        Some(Ready {
            title: self.title,
            settings,
            tables,
            policy: commented,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ready_made_server_keeps_its_own_settings_under_another_name() {
        let offers_completions = |name| {
            let path = format!(
                "{}/../examples/{name}/facts.toml",
                env!("CARGO_MANIFEST_DIR")
            );
            let facts = std::fs::read_to_string(path).unwrap();
            let ready = ReadyMade {
                name,
                title: "",
                facts: &facts,
                policy: "",
            }
            .under("mine", &[])
            .unwrap();
            let renamed =
                Normalizer::from_toml(&format!("[servers.mine]\n{}", ready.settings)).unwrap();
            renamed.offers_completions("mine")
        };
        for name in ["files", "git", "fetch", "memory"] {
            assert!(offers_completions(name), "{name}");
        }
        assert!(!offers_completions("github"));
    }
}
