//! The Cedar schema that `facts.toml` implies.

use cedar_policy::Schema;
use serde_json::{Map, Value, json};
use zkmcp_facts::{Action, CedarType};

use crate::{problem::Problem, vocabulary::Vocabulary};

pub(crate) const EFFECTS: &str = "Effect";

/// The entity type of an action.
pub(crate) fn action_type(action: &Action) -> String {
    match action.effect {
        Some(_) => format!("{EFFECTS}::Action"),
        None => format!("{}::Action", namespace(&action.server)),
    }
}

fn namespace(server: &str) -> String {
    server.replace('-', "_")
}

pub(crate) fn schema(vocabulary: &Vocabulary) -> Result<Schema, Problem> {
    let classes = vocabulary.actions.iter().flat_map(|action| &action.classes);
    let classes: Map<_, _> = classes.map(|class| (class.clone(), json!({}))).collect();
    let entity_types =
        json!({ "Agent": { "memberOfTypes": ["Group"] }, "Group": {}, "Server": {} });
    let mut namespaces = Map::new();
    namespaces.insert(
        String::new(),
        json!({ "entityTypes": entity_types, "actions": {} }),
    );
    namespaces.insert(
        "Class".into(),
        json!({ "entityTypes": {}, "actions": classes }),
    );
    for server in vocabulary.servers() {
        let own = vocabulary
            .actions
            .iter()
            .filter(|action| namespace(&action.server) == namespace(server));
        let actions: Map<_, _> = own
            .map(|action| (action.id(), declaration(vocabulary, action)))
            .collect();
        namespaces.insert(
            namespace(server),
            json!({ "entityTypes": {}, "actions": actions }),
        );
    }
    if !vocabulary.effect_actions.is_empty() {
        // Every server's effects are the same actions to Cedar, with another resource.
        let actions: Map<_, _> = vocabulary
            .effect_actions
            .iter()
            .map(|action| (action.id(), declaration(vocabulary, action)))
            .collect();
        namespaces.insert(
            EFFECTS.into(),
            json!({ "entityTypes": {}, "actions": actions }),
        );
    }
    Schema::from_json_value(namespaces.into())
        .map_err(|error| Problem::new(format!("facts.toml gives no Cedar schema: {error}"), None))
}

fn declaration(vocabulary: &Vocabulary, action: &Action) -> Value {
    let input = action.facts.iter().map(|(name, fact)| {
        (
            name.as_str(),
            attribute(fact.cedar_type(), !fact.is_optional()),
        )
    });
    let usage = vocabulary.usages.iter().map(|usage| {
        let kind = if usage.decimal {
            CedarType::Decimal
        } else {
            CedarType::Long
        };
        (usage.name.as_str(), attribute(kind, true))
    });
    let approved_by = vocabulary
        .approver_groups
        .iter()
        .map(|group| (group.as_str(), attribute(CedarType::Long, true)));
    let mut context = vec![
        ("input", record(input)),
        ("approvals", attribute(CedarType::Long, true)),
        ("approved_by", record(approved_by)),
        ("usage", record(usage)),
        ("prompted", attribute(CedarType::Boolean, true)),
        ("tainted", attribute(CedarType::Boolean, true)),
    ];
    if vocabulary.has_time {
        let fields =
            ["hour", "weekday", "unix"].map(|name| (name, attribute(CedarType::Long, true)));
        context.push(("time", record(fields)));
    }
    let classes: Vec<_> = action
        .classes
        .iter()
        .map(|class| json!({ "id": class, "type": "Class::Action" }))
        .collect();
    json!({
        "memberOf": classes,
        "appliesTo": {
            "principalTypes": ["Agent"],
            "resourceTypes": ["Server"],
            "context": record(context),
        },
    })
}

fn record<'a>(attributes: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let attributes: Map<_, _> = attributes
        .into_iter()
        .map(|(name, kind)| (name.to_owned(), kind))
        .collect();
    json!({ "type": "Record", "attributes": attributes })
}

fn attribute(kind: CedarType, required: bool) -> Value {
    match kind {
        CedarType::String => json!({ "type": "String", "required": required }),
        CedarType::Long => json!({ "type": "Long", "required": required }),
        CedarType::Decimal => {
            json!({ "type": "Extension", "name": "decimal", "required": required })
        }
        CedarType::Boolean => json!({ "type": "Boolean", "required": required }),
    }
}
