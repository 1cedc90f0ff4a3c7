//! Drafts of facts, a policy and tests, for a person to edit. Nothing in them permits anything, and
//! nothing is taken from a server's own hints about its tools.

mod effects;
mod guess;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use serde_json::Value;
use zkmcp_facts::{Action, EffectKind, Method, Normalizer, Shown};

use super::ready::{Ready, Style};
use crate::offer::{Offer, OfferedTool};

pub(super) const POLICY_HEAD: &str = "\
// The private policy, in Cedar. A call is allowed if some permit holds and no forbid does.
// Nothing is permitted yet: uncomment and edit what you need, then run `zkmcp policy compile`.
//
//   principal == Agent::\"NAME\"    the --agent of `zkmcp wrap`, or \"default\"
//   context.input.FACT            a fact from facts.toml; an optional one needs `context.input has FACT &&`
//   Effect::Action::\"read\"        or write, run, fetch, sql, unknown: what a tool with `effects` does
//   ==  <  <=  [..].contains(..)  like \"/a/*\"  like \"*@a.example\"  &&  ||  !  if
";

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn is_plain(name: &str) -> bool {
    Shown(name).to_string() == name && name.len() <= 256
}

pub(super) fn facts(server: &str, offer: &Offer, ready: &Ready, style: Style) -> String {
    let dialect = effects::dialect_of(server, offer);
    let mut text = format!("\n[servers.{server}]\n{}", ready.settings);
    let mut seen = std::collections::BTreeSet::new();
    for tool in offer.tools.iter().filter(|tool| seen.insert(&tool.name)) {
        if !is_plain(&tool.name)
            || ["*", "resources/read"].contains(&&*tool.name)
            || tool.name.starts_with("prompts/")
        {
            _ = writeln!(
                text,
                "\n# Left out, and so denied, because of its name: {:.80}",
                Shown(&tool.name)
            );
            continue;
        }
        let guess = || {
            let above = if ready.tables.is_empty() {
                ""
            } else {
                "# A guess from its schema.\n"
            };
            let effects = match style {
                Style::OnlyFacts => effects::Guessed::default(),
                Style::FactsFirst | Style::EffectsFirst => effects::guess(tool, dialect),
            };
            (above.into(), guess::table(&tool.input_schema, &effects))
        };
        let (above, table) = ready.tables.get(&tool.name).cloned().unwrap_or_else(guess);
        _ = write!(
            text,
            "\n{above}[servers.{server}.tools.{}]\n{table}",
            quoted(&tool.name)
        );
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

/// The `effects` that a draft would give the tool, on one line.
pub fn suggested_effects(server: &str, offer: &Offer, tool: &OfferedTool) -> Option<String> {
    let text = effects::guess(tool, effects::dialect_of(server, offer)).text;
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let line = lines.map(str::trim).collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then_some(line)
}

fn declared<'a>(server: &'a str, normalizer: &'a Normalizer) -> impl Iterator<Item = &'a Action> {
    normalizer
        .actions()
        .iter()
        .filter(move |action| action.server == server)
}

pub(super) fn policy(server: &str, normalizer: &Normalizer, ready: &Ready) -> String {
    if !ready.policy.is_empty() {
        return format!("\n// An example for {}:\n//\n{}", ready.title, ready.policy);
    }
    let mut text = String::new();
    let checked = declared(server, normalizer).filter(|action| action.has_own_check());
    for action in checked.filter(|action| is_plain(&action.name)) {
        let tests = action.facts.iter().filter_map(|(name, fact)| {
            let comparison = fact.example()?;
            let has = if fact.is_optional() {
                format!("context.input has {name} && ")
            } else {
                String::new()
            };
            Some((
                fact.is_optional(),
                format!("\n// when {{ {has}context.input.{name} {comparison} }}"),
            ))
        });
        let test = tests
            .min_by_key(|(is_optional, _)| *is_optional)
            .map(|(_, test)| test);
        let action = format!(
            "{}::Action::{}",
            server.replace('-', "_"),
            quoted(&action.id())
        );
        _ = writeln!(
            text,
            "\n// permit (principal, action == {action}, resource){};",
            test.unwrap_or_default()
        );
    }
    text + &effect_permits(server, normalizer)
}

/// A modest permit for each kind of effect that the server's tools have.
fn effect_permits(server: &str, normalizer: &Normalizer) -> String {
    use EffectKind::{Read, Run, Sql, Unknown, Write};
    let has = |kind| declared(server, normalizer).any(|action| action.usually_has(kind));
    let permits = [
        (
            Run,
            has(Run),
            r#"["cat", "grep", "ls"].contains(context.input.program)"#,
        ),
        (
            Read,
            has(Run) || has(Read),
            r#"context.input.path like "$WORKSPACE/*""#,
        ),
        (
            Write,
            has(Run) || has(Write),
            r#"context.input.path like "$WORKSPACE/src/*""#,
        ),
        (Sql, has(Sql), r#"context.input.verb == "select""#),
        (Unknown, has(Unknown), "context.approvals >= 1"),
    ];
    let mut text = String::new();
    for (kind, _, test) in permits.into_iter().filter(|(_, is_wanted, _)| *is_wanted) {
        let action = format!("Effect::Action::\"{}\"", kind.as_str());
        _ = writeln!(
            text,
            "\n// permit (principal, action == {action}, resource == Server::\"{server}\")\n// when {{ {test} }};"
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
