//! Drafts of facts, a policy and tests, for a person to edit. Nothing in them permits anything, and
//! nothing is taken from a server's own hints about its tools.

use std::fmt::Write;

use serde_json::Value;
use zkmcp_facts::{Action, Method, Normalizer, Shown, Type};

use super::ready::Ready;
use crate::{
    schema::{Place, pointer},
    upstream::Offer,
};

pub(super) const POLICY_HEAD: &str = "\
// The private policy, in Cedar. A call is allowed if some permit holds and no forbid does.
// Nothing is permitted yet: uncomment and edit what you need, then run `zkmcp policy compile`.
//
//   principal == Agent::\"NAME\"    the --agent of `zkmcp wrap`, or \"default\"
//   context.input.FACT            a fact from facts.toml; an optional one needs `context.input has FACT &&`
//   ==  <  <=  [..].contains(..)  like \"/a/*\"  like \"*@a.example\"  &&  ||  !  if
";

/// The atoms that a draft gives one tool's facts. The rest are left for groups, time and patterns.
const ATOMS: usize = 36;

/// How far into an argument the draft looks for a path, an address or a URL.
const DEPTH: usize = 3;

struct Argument<'a> {
    keys: Vec<String>,
    place: Place<'a>,
    required: bool,
    kind: Option<&'static str>,
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn is_plain(name: &str) -> bool {
    Shown(name).to_string() == name && name.len() <= 256
}

pub(super) fn facts(server: &str, offer: &Offer, ready: &Ready) -> String {
    let mut text = format!("\n[servers.{server}]\n{}", ready.settings);
    let mut seen = std::collections::BTreeSet::new();
    for tool in offer.tools.iter().filter(|tool| seen.insert(&tool.name)) {
        if !is_plain(&tool.name)
            || ["*", "resources/read"].contains(&&*tool.name)
            || tool.name.starts_with("prompts/")
        {
            _ = writeln!(text, "\n# Left out, and so denied, because of its name: {:.80}", Shown(&tool.name));
            continue;
        }
        let guess = || {
            let above = if ready.tables.is_empty() { "" } else { "# A guess from its schema.\n" };
            (above.into(), tool_facts(&arguments(&Place::root(&tool.input_schema), &[], true, &mut 2000)))
        };
        let (above, table) = ready.tables.get(&tool.name).cloned().unwrap_or_else(guess);
        _ = write!(text, "\n{above}[servers.{server}.tools.{}]\n{table}", quoted(&tool.name));
    }
    for prompt in offer
        .prompts
        .iter()
        .filter(|prompt| is_plain(prompt) && *prompt != "*")
        .collect::<std::collections::BTreeSet<_>>()
    {
        _ = writeln!(text, "\n[servers.{server}.prompts.{}]", quoted(prompt));
    }
    text
}

/// The arguments at a place. One that holds a target deeper down is taken apart, while `room` lasts.
fn arguments<'a>(place: &Place<'a>, at: &[String], required: bool, room: &mut usize) -> Vec<Argument<'a>> {
    let mut found = Vec::new();
    for (name, inner) in place.properties().into_iter().filter(|(name, _)| is_plain(name) && *name != "*") {
        let (keys, required) = ([at, &[name.to_owned()]].concat(), required && place.requires(name));
        *room = room.saturating_sub(1);
        let deeper = if keys.len() < DEPTH && *room > 0 {
            arguments(&inner, &keys, required, room)
        } else {
            Vec::new()
        };
        if deeper.iter().any(|argument| argument.kind.is_some_and(is_target)) {
            found.extend(deeper);
        } else {
            found.push(Argument { kind: guess(name, &inner), keys, place: inner, required });
        }
    }
    found
}

fn is_target(kind: &str) -> bool {
    matches!(kind, "path" | "email" | "url")
}

/// A fact's type, from the argument's schema and the last word of its name. `None` leaves it free.
fn guess(name: &str, place: &Place) -> Option<&'static str> {
    let start = name
        .rfind(|c: char| c.is_ascii_uppercase())
        .filter(|_| name.contains(|c: char| c.is_ascii_lowercase()))
        .unwrap_or(0);
    let word = name.get(start..)?.rsplit(['_', '-', '.']).next()?.to_ascii_lowercase();
    let is =
        |words: &str| words.split(' ').any(|known| known == word || Some(known) == word.strip_suffix('s'));
    let (format, listed) = (place.keyword("format").and_then(Value::as_str), place.keyword("enum").is_some());
    match place.types().as_slice() {
        ["string"] if !listed && (format == Some("email") || is("to cc bcc email recipient")) => {
            Some("email")
        }
        ["string"] if !listed && (format == Some("uri") || is("url uri")) => Some("url"),
        ["string"] if !listed && is("path filepath dir directory folder source destination") => Some("path"),
        _ if place.in_array => None,
        ["string"]
            if !is(
                "content text body message subject description memo note comment title data pattern query prompt",
            ) =>
        {
            Some("string")
        }
        ["integer"] => Some("integer"),
        ["number"] if is("amount price cost total") => Some("decimal"),
        ["boolean"] => Some("boolean"),
        _ => None,
    }
}

fn tool_facts(arguments: &[Argument]) -> String {
    // All of a tool's paths make one fact, so that one rule covers each of them; so do its addresses.
    let of_kind =
        |kind| (kind, arguments.iter().filter(|argument| argument.kind == Some(kind)).collect::<Vec<_>>());
    let targets = ["path", "email", "url"].map(of_kind).into_iter().filter(|(_, same)| !same.is_empty());
    let others = arguments
        .iter()
        .filter_map(|argument| Some((argument.kind.filter(|kind| !is_target(kind))?, vec![argument])));
    let (mut text, mut names, mut atoms) = (String::new(), Vec::new(), 0);
    let mut free: Vec<_> = arguments.iter().filter(|argument| argument.kind.is_none()).collect();
    for (kind, sources) in targets.chain(others) {
        let name = fact_name(
            if is_target(kind) {
                kind.into()
            } else {
                sources.iter().flat_map(|source| source.keys.clone()).collect::<Vec<_>>().join("_")
            },
            &names,
        );
        let optional = !sources.iter().any(|source| source.required);
        atoms += usize::from(optional) + if is_target(kind) { 11 } else { 1 + usize::from(kind == "string") };
        if atoms > ATOMS {
            free.extend(sources);
            continue;
        }
        let from: Vec<_> = sources.iter().map(|source| quoted(&pointer(&source.keys))).collect();
        let default =
            sources.iter().find_map(|source| source.place.keyword("default")).filter(|default| match kind {
                "string" => default.as_str().is_some_and(is_plain),
                "integer" => default.is_i64(),
                _ => kind == "boolean" && default.is_boolean(),
            });
        let options = [
            default
                .map(|default| format!(", default = {default}"))
                .or(optional.then(|| ", optional = true".into())),
            (kind == "path" && sources.len() > 1).then(|| ", subtree = true".into()),
            // Three of these fit a check only with fewer cuts.
            (is_target(kind)
                && arguments
                    .iter()
                    .filter_map(|argument| argument.kind)
                    .any(|other| is_target(other) && other != kind))
            .then(|| ", depth = [6, 3]".into()),
        ];
        _ = writeln!(
            text,
            "facts.{name} = {{ type = \"{kind}\", from = [{}]{} }}",
            from.join(", "),
            options.into_iter().flatten().collect::<String>()
        );
        atoms += if is_target(kind) && names.is_empty() { 2 } else { 0 };
        names.push(name);
    }
    if !names.is_empty() && !free.is_empty() {
        let spelling = |argument: &&Argument| match argument.keys.as_slice() {
            [top] if !top.starts_with('/') => quoted(top),
            keys => quoted(&pointer(keys)),
        };
        _ = writeln!(text, "free = [{}]", free.iter().map(spelling).collect::<Vec<_>>().join(", "));
    }
    text
}

/// An identifier like `wanted` that is not among those `taken`.
fn fact_name(wanted: String, taken: &[String]) -> String {
    let plain: String =
        wanted.chars().take(50).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let usable = |name: &String| zkmcp_facts::check_server_name(name).is_ok() && !taken.contains(name);
    let numbered = (1..).map(|number| format!("arg{number}_{plain}"));
    std::iter::once(plain.clone()).chain(numbered).find(usable).unwrap_or(plain)
}

fn declared<'a>(server: &'a str, normalizer: &'a Normalizer) -> impl Iterator<Item = &'a Action> {
    normalizer.actions().iter().filter(move |action| action.server == server)
}

pub(super) fn policy(server: &str, normalizer: &Normalizer, ready: &Ready) -> String {
    if !ready.policy.is_empty() {
        return format!("\n// An example for {}:\n//\n{}", ready.title, ready.policy);
    }
    let mut text = String::new();
    for action in declared(server, normalizer).filter(|action| is_plain(&action.name)) {
        let test = action.facts.iter().filter(|(_, fact)| !fact.is_optional()).find_map(|(name, fact)| {
            let comparison = match fact.kind() {
                Type::Path => "like \"/home/me/project/*\"",
                Type::Email => "like \"*@example.com\"",
                Type::Url => "like \"https://example.com/*\"",
                Type::String => "== \"VALUE\"",
                Type::Integer => "<= 100",
                _ => return None,
            };
            Some(format!("\n// when {{ context.input.{name} {comparison} }}"))
        });
        let action = format!("{}::Action::{}", server.replace('-', "_"), quoted(&action.id()));
        _ = writeln!(
            text,
            "\n// permit (principal, action == {action}, resource){};",
            test.unwrap_or_default()
        );
    }
    text
}

pub(super) fn tests(server: &str, normalizer: &Normalizer) -> String {
    let tool = declared(server, normalizer)
        .find(|action| action.method == Method::CallTool && is_plain(&action.name));
    let tool = quoted(tool.map_or("TOOL", |action| &action.name));
    format!(
        "\n# [[test]]\n# name = \"what this shows\"\n# server = \"{server}\"\n# tool = {tool}\n# arguments = {{}}\n# expect = \"deny\"\n"
    )
}
