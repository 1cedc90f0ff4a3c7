//! `zkmcp policy check`: the facts against what the servers really offer.

use std::path::Path;

use zkmcp_directory::{
    Directory, Remark,
    config::Config,
    offer::{self, Offer, OfferedTool},
    policy::sources::Sources,
    schema::{SchemaPlace, pointer},
    upstream,
    words::counted,
};
use zkmcp_facts::{Action, Fact, Method, Normalizer, Shown, Type, suggestion};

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
            let mut lint = Lint { file: &sources.facts.path, remarks: valid.warnings };
            for server in normalizer.servers() {
                if config.servers.get(server).is_some_and(|own| !own.is_reachable()) {
                    lint.remark(false, server, "it has no `command` or `url`, so it is not checked".into());
                    continue;
                }
                match upstream::target(config, server, Vec::new())
                    .and_then(|target| offer::offer(server, target))
                {
                    Ok(offer) => lint.server(normalizer, server, &offer),
                    Err(failure) => {
                        lint.remark(true, server, format!("it cannot be checked: {}", failure.message()))
                    }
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
    fn remark(&mut self, error: bool, about: &str, message: String) {
        self.remarks.push(Remark::new(error, self.file, Shown(&format!("{about}: {message}"))));
    }

    fn server(&mut self, normalizer: &Normalizer, server: &str, offer: &Offer) {
        let tools: Vec<_> = offer.tools.iter().map(|tool| &*tool.name).collect();
        for (method, offered) in [
            (Method::CallTool, tools),
            (Method::GetPrompt, offer.prompts.iter().map(String::as_str).collect()),
        ] {
            let declared: Vec<_> = normalizer
                .actions()
                .iter()
                .filter(|action| action.server == server && action.method == method)
                .collect();
            for action in
                declared.iter().filter(|action| action.name != "*" && !offered.contains(&&*action.name))
            {
                self.remark(
                    true,
                    &action.key(),
                    format!(
                        "the server does not offer it{}",
                        suggestion(&action.name, offered.iter().copied())
                    ),
                );
            }
            let undeclared = offered
                .iter()
                .copied()
                .filter(|name| declared.iter().all(|action| action.name != *name && action.name != "*"));
            if let names @ [_, ..] = undeclared.collect::<Vec<_>>().as_slice() {
                self.remark(
                    false,
                    server,
                    format!(
                        "{} not declared, and so denied: {}",
                        if method == Method::CallTool { "tools" } else { "prompts" },
                        names.join(", ")
                    ),
                );
            }
        }
        for action in normalizer
            .actions()
            .iter()
            .filter(|action| action.server == server && action.method == Method::CallTool)
        {
            let Some(tool) = offer.tools.iter().find(|tool| tool.name == action.name) else { continue };
            let schema = tool.input_schema.clone();
            for (name, fact) in &action.facts {
                fact.pointers()
                    .iter()
                    .for_each(|keys| self.pointer(action, (name, fact), keys, SchemaPlace::root(&schema)));
            }
            self.undeclared(action, &SchemaPlace::root(&schema), &[]);
        }
        for tool in &offer.tools {
            if let Some(action) = normalizer.action(server, Method::CallTool, &tool.name) {
                self.unjudged(action, tool);
            }
        }
    }

    /// A tool that takes arguments, of which the policy sees none.
    fn unjudged(&mut self, action: &Action, tool: &OfferedTool) {
        let names: Vec<_> = SchemaPlace::root(&tool.input_schema).properties().into_keys().collect();
        if action.facts.values().any(|fact| !fact.pointers().is_empty()) {
            return;
        }
        let free = match names.as_slice() {
            [] => return,
            [only] => format!("its only argument, `{only}`, is free"),
            several => format!("all its arguments are free (`{}`)", several.join("`, `")),
        };
        let advice = "so a permit allows whatever it is asked to do; add a fact, ask for approval, \
                      or limit the server's own rights";
        self.remark(false, &format!("{}/{}", action.server, tool.name), format!("{free}, {advice}"));
    }

    fn pointer(&mut self, action: &Action, (name, fact): (&str, &Fact), keys: &[String], root: SchemaPlace) {
        let about = format!("{}: fact `{name}`", action.key());
        let reached = keys.iter().try_fold(root, |place, key| {
            let mut properties = place.properties();
            properties.remove(key.as_str()).ok_or_else(|| suggestion(key, properties.into_keys()))
        });
        let types = match reached {
            Ok(place) => place.types(),
            Err(hint) => {
                return self.remark(
                    true,
                    &about,
                    format!("`{}` is not in the tool's input schema{hint}", pointer(keys)),
                );
            }
        };
        let taken: &[&str] = match fact.kind() {
            Type::Count => return,
            Type::Integer => &["integer", "number"],
            Type::Decimal => &["integer", "number", "string"],
            Type::Boolean => &["boolean"],
            _ => &["string"],
        };
        if !types.is_empty() && !types.iter().any(|offered| taken.contains(offered)) {
            self.remark(
                true,
                &about,
                format!(
                    "the tool takes {} at `{}`, and the fact takes {}",
                    types.join(" or "),
                    pointer(keys),
                    taken.join(" or ")
                ),
            );
        }
    }

    /// Arguments that no fact reaches and `free` does not name.
    fn undeclared(&mut self, action: &Action, place: &SchemaPlace, at: &[String]) {
        for (name, inner) in place.properties() {
            let keys = [at, &[name.to_owned()]].concat();
            let reached_inside = action
                .facts
                .values()
                .flat_map(Fact::pointers)
                .any(|from| from.len() > keys.len() && from.starts_with(&keys));
            match (action.declares(&keys), action.is_closed_at(at), place.requires(name)) {
                (true, ..) if reached_inside => self.undeclared(action, &inner, &keys),
                (false, true, true) => self.remark(
                    true,
                    &action.key(),
                    format!(
                        "`{}` is required, and neither a fact nor free, so every call is refused",
                        pointer(&keys)
                    ),
                ),
                (false, true, false) => self.remark(
                    false,
                    &action.key(),
                    format!("`{}` is neither a fact nor free, so a call with it is refused", pointer(&keys)),
                ),
                (false, false, _) if !at.is_empty() => {
                    self.remark(false, &action.key(), format!("`{}` passes unchecked; name its harmless neighbours in `free` to refuse the rest", pointer(&keys)));
                }
                _ => {}
            }
        }
    }
}
