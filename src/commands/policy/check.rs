//! `zkmcp policy check`: the facts against what the servers really offer.

use std::{collections::BTreeSet, path::Path};

use zkmcp_directory::{
    Directory, Gravity, Remark,
    config::Config,
    init::suggested_effects,
    offer::{self, Offer, OfferedTool},
    policy::sources::Sources,
    schema::{SchemaPlace, pointer},
    upstream,
    words::counted,
};
use zkmcp_facts::{Action, Method, Normalizer, Shown, suggestion};

use super::rejection::reject;
use crate::{
    commands::{
        exit::{Exit, answer},
        flags::Format,
    },
    terminal::output::{say, say_json},
};

pub(super) fn run(directory: &Directory, config: &Config, format: Format) -> Exit {
    let sources = Sources::read(directory)?;
    sources
        .compile(config, |valid| {
            let normalizer = &valid.compiled.normalizer;
            let mut lint = Lint {
                file: &sources.facts.path,
                remarks: valid.warnings,
            };
            // A client's own tools have no server to list them.
            let is_built_in =
                |server: &&str| *server == zkmcp_facts::HOST && normalizer.host().is_some();
            for server in normalizer.servers().filter(|server| !is_built_in(server)) {
                if config
                    .servers
                    .get(server)
                    .is_some_and(|own| !own.is_reachable())
                {
                    lint.remark(
                        Gravity::Warning,
                        server,
                        "it has no `command` or `url`, so it is not checked".into(),
                    );
                    continue;
                }
                match upstream::target(config, server, Vec::new())
                    .and_then(|target| offer::offer(server, target))
                {
                    Ok(offer) => lint.server(normalizer, server, &offer),
                    Err(failure) => lint.remark(
                        Gravity::Error,
                        server,
                        format!("it cannot be checked: {}", failure.message()),
                    ),
                }
            }
            let errors = lint.remarks.iter().filter(|remark| remark.error).count();
            if format.json {
                say_json(&serde_json::json!({ "ok": errors == 0, "remarks": lint.remarks }))?;
            } else {
                lint.remarks.iter().for_each(say);
                say(format_args!(
                    "{}, {}",
                    counted(errors, "error"),
                    counted(lint.remarks.len() - errors, "warning")
                ));
            }
            answer(errors == 0)
        })
        .unwrap_or_else(|remarks| reject(&remarks, format))
}

struct Lint<'a> {
    file: &'a Path,
    remarks: Vec<Remark>,
}

impl Lint<'_> {
    fn remark(&mut self, gravity: Gravity, about: &str, message: String) {
        self.remarks.push(Remark::new(
            gravity,
            self.file,
            Shown(&format!("{about}: {message}")),
        ));
    }

    fn server(&mut self, normalizer: &Normalizer, server: &str, offer: &Offer) {
        let tools: Vec<_> = offer.tools.iter().map(|tool| &*tool.name).collect();
        let prompts: Vec<_> = offer.prompts.iter().map(String::as_str).collect();
        self.names(normalizer, server, Method::CallTool, &tools);
        self.names(normalizer, server, Method::GetPrompt, &prompts);
        for action in declared(normalizer, server, Method::CallTool) {
            let Some(tool) = offer.tools.iter().find(|tool| tool.name == action.name) else {
                continue;
            };
            let root = SchemaPlace::root(&tool.input_schema);
            for (name, fact) in &action.facts {
                for keys in fact.pointers() {
                    let reader = format!("fact `{name}`");
                    self.pointer(action, &reader, fact.json_types(), keys, root.clone());
                }
            }
            for keys in action.effect_arguments().collect::<BTreeSet<_>>() {
                self.pointer(action, "effect", &["string"], keys, root.clone());
            }
            self.undeclared(action, &root, &[]);
        }
        for tool in &offer.tools {
            if let Some(action) = normalizer.action(server, Method::CallTool, &tool.name) {
                self.unjudged(action, offer, tool);
            }
        }
    }

    /// What is declared and not offered, and what is offered and not declared.
    fn names(&mut self, normalizer: &Normalizer, server: &str, method: Method, offered: &[&str]) {
        let declared = declared(normalizer, server, method);
        for action in &declared {
            if action.name != "*" && !offered.contains(&&*action.name) {
                let hint = suggestion(&action.name, offered.iter().copied());
                self.remark(
                    Gravity::Error,
                    &action.key(),
                    format!("the server does not offer it{hint}"),
                );
            }
        }
        let mut undeclared = offered.to_vec();
        undeclared.retain(|name| {
            declared
                .iter()
                .all(|action| action.name != *name && action.name != "*")
        });
        if !undeclared.is_empty() {
            let kind = if method == Method::CallTool {
                "tools"
            } else {
                "prompts"
            };
            let names = undeclared.join(", ");
            self.remark(
                Gravity::Warning,
                server,
                format!("{kind} not declared, and so denied: {names}"),
            );
        }
    }

    /// A tool that takes arguments, of which the policy sees none.
    fn unjudged(&mut self, action: &Action, offer: &Offer, tool: &OfferedTool) {
        let names: Vec<_> = SchemaPlace::root(&tool.input_schema)
            .properties()
            .into_keys()
            .collect();
        if action.judged_arguments().next().is_some() {
            return;
        }
        let free = match names.as_slice() {
            [] => return,
            [only] => format!("its only argument, `{only}`, is free"),
            several => format!("all its arguments are free (`{}`)", several.join("`, `")),
        };
        let advice = match suggested_effects(&action.server, offer, tool) {
            Some(effects) => format!("to judge what it does, add {effects}"),
            None => "add a fact or an effect, ask for approval, or limit the server's own rights"
                .to_owned(),
        };
        self.remark(
            Gravity::Warning,
            &format!("{}/{}", action.server, tool.name),
            format!("{free}, so a permit allows whatever it is asked to do; {advice}"),
        );
    }

    /// `reader` is the fact or the effect that has the pointer, and `taken` the JSON types that it takes.
    fn pointer(
        &mut self,
        action: &Action,
        reader: &str,
        taken: &[&str],
        keys: &[String],
        root: SchemaPlace,
    ) {
        let about = format!("{}: {reader}", action.key());
        let reached = keys.iter().try_fold(root, |place, key| {
            let mut properties = place.properties();
            properties
                .remove(key.as_str())
                .ok_or_else(|| suggestion(key, properties.into_keys()))
        });
        let types = match reached {
            Ok(place) => place.types(),
            Err(hint) => {
                return self.remark(
                    Gravity::Error,
                    &about,
                    format!(
                        "`{}` is not in the tool's input schema{hint}",
                        pointer(keys)
                    ),
                );
            }
        };
        let kind = reader.split(' ').next().unwrap_or(reader);
        if !taken.is_empty()
            && !types.is_empty()
            && !types.iter().any(|offered| taken.contains(offered))
        {
            self.remark(
                Gravity::Error,
                &about,
                format!(
                    "the tool takes {} at `{}`, and the {kind} takes {}",
                    types.join(" or "),
                    pointer(keys),
                    taken.join(" or ")
                ),
            );
        }
    }

    /// Arguments that no fact or effect reaches and `free` does not name.
    fn undeclared(&mut self, action: &Action, place: &SchemaPlace, at: &[String]) {
        for (name, inner) in place.properties() {
            let keys = [at, &[name.to_owned()]].concat();
            let reached_inside = action
                .judged_arguments()
                .any(|from| from.len() > keys.len() && from.starts_with(&keys));
            if action.declares(&keys) {
                if reached_inside {
                    self.undeclared(action, &inner, &keys);
                }
                continue;
            }
            let (gravity, finding) = match (action.is_closed_at(at), place.requires(name)) {
                (true, true) => (
                    Gravity::Error,
                    "is required, and neither a fact nor free, so every call is refused",
                ),
                (true, false) => (
                    Gravity::Warning,
                    "is neither a fact nor free, so a call with it is refused",
                ),
                (false, _) if at.is_empty() => continue,
                (false, _) => (
                    Gravity::Warning,
                    "passes unchecked; name its harmless neighbours in `free` to refuse the rest",
                ),
            };
            self.remark(
                gravity,
                &action.key(),
                format!("`{}` {finding}", pointer(&keys)),
            );
        }
    }
}

fn declared<'a>(normalizer: &'a Normalizer, server: &str, method: Method) -> Vec<&'a Action> {
    let all = normalizer.actions().iter();
    all.filter(|action| action.server == server && action.method == method)
        .collect()
}
