//! Facts that were written for well-known servers, and telling whether a server is one of them.

use std::collections::BTreeMap;

use toml_edit::{DocumentMut, Item, Value};
use zkmcp_facts::{Action, Method, Normalizer};

use crate::{
    schema::Place,
    upstream::{Offer, Tool},
};

macro_rules! example {
    ($name:literal, $title:literal) => {
        Example {
            name: $name,
            title: $title,
            facts: include_str!(concat!("../../examples/", $name, "/facts.toml")),
            policy: include_str!(concat!("../../examples/", $name, "/policy.cedar")),
        }
    };
}

struct Example {
    /// Of its folder, and of the server in its files.
    name: &'static str,
    title: &'static str,
    facts: &'static str,
    policy: &'static str,
}

const EXAMPLES: [Example; 5] = [
    example!("files", "the official filesystem server"),
    example!("git", "the official git server"),
    example!("fetch", "the official fetch server"),
    example!("memory", "the official memory server"),
    example!("github", "GitHub's server"),
];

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
fn fits(action: &Action, tool: &Tool) -> bool {
    let root = Place::root(&tool.input_schema);
    let is_there = |keys: &Vec<String>| {
        keys.iter().try_fold(root.clone(), |place, key| place.properties().remove(key.as_str())).is_some()
    };
    let is_covered =
        |name: &&str| action.declares(&[(*name).into()]) || action.is_closed_at(&[]) && !root.requires(name);
    action.facts.values().flat_map(|fact| fact.pointers()).all(is_there)
        && (action.facts.is_empty() || root.properties().keys().all(is_covered))
}

pub(super) fn recognize(server: &str, offer: &Offer) -> Option<Ready> {
    EXAMPLES.iter().find_map(|example| {
        let normalizer = Normalizer::from_toml(example.facts).ok()?;
        let is_known = |tool: &&Tool| {
            normalizer
                .action(example.name, Method::CallTool, &tool.name)
                .is_some_and(|action| fits(action, tool))
        };
        let known: Vec<_> = offer.tools.iter().filter(is_known).collect();
        let declared = normalizer.actions().iter().filter(|action| action.method == Method::CallTool).count();
        let is_most = 2 * known.len() > offer.tools.len().max(declared);
        (is_most || known.len() >= 5).then(|| example.under(server, &known))?
    })
}

impl Example {
    /// Classes span servers, so each gets this server's name: no permit that is already there covers it.
    fn under(&self, server: &str, tools: &[&Tool]) -> Option<Ready> {
        let mut document = self.facts.parse::<DocumentMut>().ok()?;
        let namespace = server.replace('-', "_");
        let own = document.get_mut("servers")?.get_mut(self.name)?.as_table_mut()?;
        let settings = own.to_string();
        let all = own.get_mut("tools")?;
        let mut tables = BTreeMap::new();
        for Tool { name, .. } in tools {
            let table = all.get_mut(name)?.as_table_mut()?;
            if let Some(classes) = table.get_mut("classes").and_then(Item::as_array_mut) {
                *classes = classes
                    .iter()
                    .filter_map(Value::as_str)
                    .map(|class| format!("{namespace:.40}_{class}"))
                    .collect();
            }
            // The first table's comment is the file's own, and ends in a blank line.
            let above = table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
            let above = above.rsplit("\n\n").next().unwrap_or_default().trim_start();
            tables.insert(name.clone(), (above.into(), table.to_string()));
        }
        let policy = (self.policy)
            .replace("Class::Action::\"", &format!("Class::Action::\"{namespace:.40}_"))
            .replace(&format!("{}::Action", self.name), &format!("{namespace}::Action"))
            .replace(&format!("Server::\"{}\"", self.name), &format!("Server::\"{server}\""));
        let commented =
            policy.lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect();
        Some(Ready { title: self.title, settings, tables, policy: commented })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ready_made_server_keeps_its_own_settings_under_another_name() {
        let is_offered = |example: &Example| {
            let ready = example.under("mine", &[]).unwrap();
            Normalizer::from_toml(&format!("[servers.mine]\n{}", ready.settings))
                .unwrap()
                .offers_completions("mine")
        };
        let silent: Vec<_> =
            EXAMPLES.iter().filter(|example| !is_offered(example)).map(|example| example.name).collect();
        assert_eq!(silent, ["github"]);
    }
}
