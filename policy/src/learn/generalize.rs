//! From the checks of one action to the few ways in which it is used.
//!
//! Facts are widened together: checks that agree in their other texts share their folders, and those that agree in
//! their folders too share their bounds. So a large payment to one account allows none to another.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_facts::{Action, EffectKind, Facts, Value};

use super::{
    commands::{self, Reach},
    folders::Folders,
    numbers::round_range,
    sensitive::is_path,
};

/// One check, without its context.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Example {
    input: BTreeMap<String, Value>,
    /// The prefix of the paths, if it stands for many.
    folder: Option<String>,
}

/// The numbers of the calls that had each check.
pub(super) type Examples = BTreeMap<Example, Vec<u32>>;

impl Example {
    pub(super) fn of(facts: &Facts) -> Self {
        let input = facts.input.iter();
        Self {
            input: input
                .map(|(name, value)| ((*name).to_owned(), value.clone()))
                .collect(),
            folder: facts.folder.as_ref().map(|folder| folder.prefix.clone()),
        }
    }

    fn text(&self, name: &str) -> &str {
        match self.input.get(name) {
            Some(Value::Text(text)) => text,
            _ => "",
        }
    }

    fn number(&self, name: &str) -> Option<i64> {
        match self.input.get(name)? {
            Value::Long(number) | Value::Decimal(number) => Some(*number),
            Value::Text(_) | Value::Bool(_) => None,
        }
    }
}

/// What a rule asks of one fact.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Test {
    Absent,
    Is(Value),
    /// A path that starts with this.
    InFolder(String),
    /// A URL that starts with this.
    AtSite(String),
    /// A command that is these words, or starts with them.
    Stem(String),
    Between(Value, Value),
}

/// By the names of the facts. One that is left out may be anything.
pub(super) type Tests = BTreeMap<String, Test>;

/// One way to use an action, and the calls that did so.
pub(super) struct Way {
    pub(super) tests: Tests,
    pub(super) calls: BTreeSet<u32>,
}

type Group<'e> = Vec<(&'e Example, &'e Vec<u32>)>;

pub(super) fn ways(action: &Action, examples: &Examples) -> Vec<Way> {
    let mut by_texts: BTreeMap<Tests, Group> = BTreeMap::new();
    for (example, calls) in examples {
        let group = by_texts.entry(of_texts(action, example)).or_default();
        group.push((example, calls));
    }
    let mut ways = Vec::new();
    for (tests, group) in by_texts {
        for (mut tests, group) in by_paths(action, &tests, group) {
            add_numbers(action, &mut tests, &group);
            let calls = group.iter().flat_map(|(_, calls)| calls.iter().copied());
            ways.push(Way {
                tests,
                calls: calls.collect(),
            });
        }
    }
    ways
}

/// The tests of all facts but paths and numbers. Each depends on its own check alone.
fn of_texts(action: &Action, example: &Example) -> Tests {
    let only = |name: &str, test| Tests::from([(name.to_owned(), test)]);
    let is = |name: &str| only(name, Test::Is(Value::Text(example.text(name).into())));
    match action.effect {
        Some(EffectKind::Run) => {
            return match commands::reach(example.text("program"), example.text("command")) {
                Reach::Program => is("program"),
                Reach::Stem(stem) => only("command", Test::Stem(stem.into())),
                Reach::Exact => is("command"),
            };
        }
        Some(EffectKind::Fetch) => {
            if let Some(site) = site(example.text("url")) {
                return only("url", Test::AtSite(site.into()));
            }
        }
        _ => {}
    }
    let mut tests = Tests::new();
    for (name, fact) in &action.facts {
        let test = match example.input.get(name) {
            None => Test::Absent,
            Some(Value::Long(_) | Value::Decimal(_)) => continue,
            Some(_) if is_path(fact) => continue,
            Some(value) => match site(example.text(name)) {
                Some(site) if fact.type_name() == "url" => Test::AtSite(site.into()),
                _ => Test::Is(value.clone()),
            },
        };
        tests.insert(name.clone(), test);
    }
    tests
}

/// A web address up to its path. The scheme and the port are kept, since another port is another service.
fn site(url: &str) -> Option<&str> {
    let rest = url
        .strip_prefix("https://")
        .or_else(|| url.strip_prefix("http://"))?;
    let (_, path) = rest.split_once('/')?;
    url.strip_suffix(path)
}

fn by_paths<'e>(action: &Action, tests: &Tests, group: Group<'e>) -> BTreeMap<Tests, Group<'e>> {
    let mut folders = Vec::new();
    for (name, fact) in &action.facts {
        if is_path(fact) && !tests.contains_key(name) {
            folders.push((name, folders_of(name, &group)));
        }
    }
    let mut groups: BTreeMap<Tests, Group> = BTreeMap::new();
    for (example, calls) in group {
        let mut tests = tests.clone();
        for (name, folders) in &folders {
            let path = example.text(name);
            let test = match folders.around(path) {
                Some(prefix) => Test::InFolder(prefix.into()),
                None => Test::Is(Value::Text(path.into())),
            };
            tests.insert((*name).clone(), test);
        }
        groups.entry(tests).or_default().push((example, calls));
    }
    groups
}

fn folders_of(name: &str, group: &Group) -> Folders {
    let mut paths = BTreeSet::new();
    let mut whole = BTreeSet::new();
    for (example, _) in group {
        match &example.folder {
            Some(prefix) => whole.insert(prefix.as_str()),
            None => paths.insert(example.text(name)),
        };
    }
    Folders::of(&paths, &whole)
}

fn add_numbers(action: &Action, tests: &mut Tests, group: &Group) {
    for (name, fact) in &action.facts {
        let numbers = || group.iter().filter_map(|(example, _)| example.number(name));
        let Some((least, most)) = numbers().min().zip(numbers().max()) else {
            continue;
        };
        let value = match fact.cedar_type() {
            zkmcp_facts::CedarType::Decimal => Value::Decimal,
            _ => Value::Long,
        };
        let test = if least == most {
            Test::Is(value(least))
        } else {
            let range = round_range(least, most);
            Test::Between(value(*range.start()), value(*range.end()))
        };
        tests.insert(name.clone(), test);
    }
}
