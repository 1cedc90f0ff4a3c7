//! The draft, as Cedar. Recorded text stands only in string literals and in comments of one line.

use std::{cmp::Reverse, collections::BTreeSet, fmt};

use zkmcp_facts::{Action, EffectKind, Pattern, Value, format_decimal};

use super::{
    doubts::Doubts,
    generalize::{Test, Tests, Way},
    sensitive::exceptions,
};
use crate::schema::action_type;

/// A rule keeps the ways that most calls took.
const MOST_WAYS: usize = 100;

/// A longer text will not come again, and would hide the rest of its rule.
const LONGEST_TEXT: usize = 500;

/// Of the calls that raise one doubt, so many different ones are listed.
const MOST_LISTED: usize = 20;

pub struct Draft {
    /// All that the learner was shown.
    pub calls: u32,
    /// The present policy allows these, and the draft is only for what it lacks.
    pub allowed_already: u32,
    permits: usize,
    /// Each has a comment, and a permit unless all of its values were left out.
    paragraphs: Vec<String>,
    doubts: Doubts,
}

impl Draft {
    pub(super) fn new(calls: u32, allowed_already: u32, doubts: Doubts) -> Self {
        Self {
            calls,
            allowed_already,
            permits: 0,
            paragraphs: Vec::new(),
            doubts,
        }
    }

    pub fn rules(&self) -> usize {
        self.permits
    }

    /// How many calls are left for a person to decide.
    pub fn doubted(&self) -> u32 {
        self.doubts.calls()
    }

    pub(super) fn add_rule(
        &mut self,
        agent: Option<&str>,
        action: &Action,
        mut ways: Vec<Way>,
        minds_taint: bool,
    ) {
        let all = calls_in(&ways);
        ways.retain(|way| !way.tests.values().any(is_too_long));
        ways.sort_by_key(|way| Reverse(way.calls.len()));
        ways.truncate(MOST_WAYS);
        ways.sort_by(|one, other| one.tests.cmp(&other.tests));
        let covered = calls_in(&ways);

        let mut lines = vec![format!("// Covers {}.", calls(covered))];
        if covered < all {
            lines.push(format!(
                "// It leaves out {} of {} with rare or very long values; see `zkmcp policy replay`.",
                calls(all - covered),
                quoted(&action.key())
            ));
        }
        if !ways.is_empty() {
            lines.extend(permit(agent, action, &ways, minds_taint));
            self.permits += 1;
        }
        self.paragraphs.push(lines.join("\n"));
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "// Learned from {}. Read each rule before you use it.\n\
             // None asks for approval, so take out what should still need a person.",
            calls(self.calls as usize)
        )?;
        for paragraph in &self.paragraphs {
            write!(f, "\n\n{paragraph}")?;
        }
        if self.doubted() > 0 {
            write!(
                f,
                "\n\n// For you to decide: no rule is learned from these."
            )?;
        }
        for (doubt, doubted) in &self.doubts.0 {
            let count = calls(doubted.calls as usize);
            write!(f, "\n//\n// {} ({count}):", doubt.heading())?;
            let mut described = Vec::from_iter(&doubted.described);
            described.sort_by_key(|(_, count)| Reverse(**count));
            described.truncate(MOST_LISTED);
            for (description, count) in &described {
                write!(f, "\n//   {count} x {description}")?;
            }
            let listed: u32 = described.iter().map(|(_, count)| **count).sum();
            if listed < doubted.calls {
                write!(f, "\n//   and {} more", doubted.calls - listed)?;
            }
        }
        Ok(())
    }
}

fn calls(count: usize) -> String {
    format!("{count} call{}", if count == 1 { "" } else { "s" })
}

fn calls_in(ways: &[Way]) -> usize {
    BTreeSet::from_iter(ways.iter().flat_map(|way| &way.calls)).len()
}

fn is_too_long(test: &Test) -> bool {
    matches!(test, Test::Is(Value::Text(text)) if text.len() > LONGEST_TEXT)
}

fn permit(agent: Option<&str>, action: &Action, ways: &[Way], minds_taint: bool) -> Vec<String> {
    let mut lines = Vec::new();
    let mut in_folders = BTreeSet::new();
    let mut has_pattern = false;
    for (name, test) in ways.iter().flat_map(|way| &way.tests) {
        has_pattern |= !matches!(test, Test::Absent | Test::Is(_) | Test::Between(..));
        if matches!(test, Test::InFolder(_)) {
            in_folders.insert(name);
        }
    }
    let id = format!("learned: {} on {}", action.id(), action.server);
    lines.push(format!("@id({})", quoted(&id)));
    if !in_folders.is_empty() || has_pattern && has_few_cuts(action) {
        lines.push("@disclose".into());
    }
    let principal = match agent {
        Some(agent) => format!("principal == Agent::{}", quoted(agent)),
        None => "principal".into(),
    };
    lines.push(format!(
        "permit ({principal}, action == {}::{}, resource == Server::{})",
        action_type(action),
        quoted(&action.id()),
        quoted(&action.server)
    ));
    if !action.facts.is_empty() {
        let each: Vec<_> = ways.iter().map(|way| all_of(action, &way.tests)).collect();
        lines.push(format!("when {{\n    {}\n}}", each.join(" ||\n    ")));
    }
    if minds_taint && can_send(action) {
        lines.push("unless { context.tainted }".into());
    }
    for name in in_folders {
        lines.push(unless_sensitive(action, name));
    }
    if let Some(last) = lines.last_mut() {
        last.push(';');
    }
    lines
}

/// A site's prefix has three slashes, and stays private only if its fact is cut that often.
fn has_few_cuts(action: &Action) -> bool {
    let mut facts = action.facts.values();
    facts.any(|fact| fact.type_name() == "url" && fact.cuts.prefixes < 3)
}

/// Whether it could carry data out. All that was learned was done without taint, so this stays so.
fn can_send(action: &Action) -> bool {
    action.effect.is_none_or(|kind| kind == EffectKind::Fetch)
}

fn unless_sensitive(action: &Action, name: &str) -> String {
    let value = attribute(name);
    let like = |pattern: &Pattern| format!("{value} like {pattern}");
    let tests: Vec<_> = exceptions(action).iter().map(like).collect();
    let rows: Vec<_> = tests.chunks(2).map(|row| row.join(" || ")).collect();
    let any = rows.join(" ||\n    ");
    if is_optional(action, name) {
        format!("unless {{ {} && (\n    {any}\n) }}", has(name))
    } else {
        format!("unless {{\n    {any}\n}}")
    }
}

fn all_of(action: &Action, tests: &Tests) -> String {
    let mut clauses = Vec::new();
    for (name, test) in tests {
        if is_optional(action, name) && *test != Test::Absent {
            clauses.push(has(name));
        }
        clauses.push(clause(name, test));
    }
    match clauses.as_slice() {
        [only] => only.clone(),
        several => format!("({})", several.join(" && ")),
    }
}

fn clause(name: &str, test: &Test) -> String {
    let value = attribute(name);
    let starts_with = |start: &str| Pattern(vec![start.into(), String::new()]);
    match test {
        Test::Absent => format!("!({})", has(name)),
        Test::Is(wanted) => format!("{value} == {}", literal(wanted)),
        Test::InFolder(prefix) | Test::AtSite(prefix) => {
            format!("{value} like {}", starts_with(prefix))
        }
        Test::Stem(stem) => format!(
            "({value} == {} || {value} like {})",
            quoted(stem),
            starts_with(&format!("{stem} "))
        ),
        Test::Between(low @ Value::Decimal(_), high) => format!(
            "({value}.greaterThanOrEqual({}) && {value}.lessThanOrEqual({}))",
            literal(low),
            literal(high)
        ),
        Test::Between(low, high) => format!("({value} >= {low} && {value} <= {high})"),
    }
}

fn is_optional(action: &Action, name: &str) -> bool {
    action
        .facts
        .get(name)
        .is_some_and(|fact| fact.is_optional())
}

fn attribute(name: &str) -> String {
    format!("context.input.{name}")
}

fn has(name: &str) -> String {
    format!("context.input has {name}")
}

fn literal(value: &Value) -> String {
    match value {
        Value::Text(text) => quoted(text),
        Value::Decimal(number) => format!("decimal(\"{}\")", format_decimal(*number)),
        Value::Long(_) | Value::Bool(_) => value.to_string(),
    }
}

/// Cedar's strings have Rust's escapes.
fn quoted(text: &str) -> String {
    format!("{text:?}")
}
