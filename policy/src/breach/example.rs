//! One value for each fact and each part of the context, from what a case leaves possible.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_facts::{Action, CedarType, Context, Fact, Facts, TOOL, Time, Value};

use crate::reasoning::{Assumed, Subject, Values};

/// They are tried before a made-up text, so that an example reads like a real call.
const USUAL: [(&str, &str); 7] = [
    ("agent", "default"),
    ("input.verb", "select"),
    ("input.verb", "insert"),
    ("input.verb", "update"),
    ("input.verb", "delete"),
    ("input.verb", "drop"),
    ("input.url", "https://example.com/"),
];

pub(super) type Input<'a> = BTreeMap<&'a str, Value>;

pub(super) struct Example<'a> {
    pub(super) action: &'a Action,
    pub(super) input: Input<'a>,
    pub(super) context: Context,
    /// The keys of the tools that it may be an effect of.
    pub(super) tools: BTreeSet<String>,
    /// The names of all that the case is about.
    names: BTreeSet<String>,
}

impl<'a> Example<'a> {
    pub(super) fn of(case: &Assumed<'a>) -> Option<Self> {
        let action = case.domain.action;
        let mut input = Input::new();
        for (name, fact) in &action.facts {
            let subject = Subject::Value(format!("input.{name}"));
            if !case.possible(&subject)?.may_be_absent {
                input.insert(name.as_str(), pick(case, &subject, Some(fact))?);
            }
        }
        let mut names = BTreeSet::new();
        let mut groups = BTreeSet::new();
        for subject in case.subjects() {
            match subject {
                Subject::Value(name) => _ = names.insert(name.clone()),
                Subject::Group(group) => {
                    if pick(case, subject, None)? == Value::Bool(true) {
                        groups.insert(group.clone());
                    }
                }
            }
        }
        let of_tool = case.possible(&Subject::Value(TOOL.into()));
        let tools = match of_tool.and_then(|tool| tool.values) {
            Some(Values::Texts(keys)) => keys.among().cloned(),
            _ => None,
        };
        Some(Self {
            action,
            input,
            context: context(case, groups)?,
            tools: tools.unwrap_or_default(),
            names,
        })
    }

    /// Whether the case says anything of this fact.
    pub(super) fn is_about(&self, fact: &str) -> bool {
        self.names.contains(&format!("input.{fact}"))
    }

    /// What the case is about in a check's context.
    pub(super) fn shown(&self, facts: &Facts) -> BTreeMap<String, Value> {
        let context = facts.context;
        let mut shown = BTreeMap::from([
            ("agent".into(), Value::Text(context.agent.clone())),
            ("approvals".into(), Value::Long(context.approvals.into())),
            ("tainted".into(), Value::Bool(context.tainted)),
            ("time.unix".into(), Value::Long(context.time.unix)),
            ("time.hour".into(), Value::Long(context.time.hour.into())),
            (
                "time.weekday".into(),
                Value::Long(context.time.weekday.into()),
            ),
        ]);
        shown.extend(
            context
                .prompted
                .then(|| ("prompted".to_owned(), Value::Bool(true))),
        );
        for (group, count) in facts.approved_by() {
            shown.insert(format!("approved_by.{group}"), Value::Long(count.into()));
        }
        for name in context.usage.keys() {
            shown.extend(
                facts
                    .usage(name)
                    .map(|usage| (format!("usage.{name}"), usage)),
            );
        }
        shown.retain(|name, _| self.names.contains(name));
        shown
    }
}

fn context(case: &Assumed, groups: BTreeSet<String>) -> Option<Context> {
    let value = |name: &str| pick(case, &Subject::Value(name.into()), None);
    let number = |name: &str| match value(name)? {
        Value::Long(number) => Some(number),
        _ => None,
    };
    let time = Time {
        unix: number("time.unix")?,
        hour: number("time.hour")?.try_into().ok()?,
        weekday: number("time.weekday")?.try_into().ok()?,
    };
    let Value::Text(agent) = value("agent")? else {
        return None;
    };
    let mut context = Context::new(&agent, groups, time);
    context.tainted = value("tainted")? == Value::Bool(true);
    context.prompted = value("prompted")? == Value::Bool(true);
    context.approvals = number("approvals")?.try_into().ok()?;
    let normalizer = case.domain.normalizer;
    for group in normalizer.approver_groups() {
        let count = number(&format!("approved_by.{group}"))?.try_into().ok()?;
        context.approved_by.insert(group.clone(), count);
        context.approvals = context.approvals.max(count);
    }
    for usage in normalizer.usages() {
        let amount = number(&format!("usage.{}", usage.name))?;
        context.usage.insert(usage.name.clone(), amount);
    }
    Some(context)
}

/// The plainest value that is left.
fn pick(case: &Assumed, subject: &Subject, fact: Option<&Fact>) -> Option<Value> {
    match case.possible(subject)?.values? {
        Values::Truths(truths) => truths.first().copied().map(Value::Bool),
        Values::Numbers(ranges) => {
            let nearest = ranges.iter().map(|&(low, high)| 0.clamp(low, high));
            let number = nearest.min_by_key(|number| (*number < 0, number.unsigned_abs()))?;
            Some(match fact.map(Fact::cedar_type) {
                Some(CedarType::Decimal) => Value::Decimal(number),
                _ => Value::Long(number),
            })
        }
        Values::Texts(texts) => {
            let is_valid = |text: &str| fact.is_none_or(|fact| fact.check_literal(text).is_ok());
            let mut usual = USUAL.into_iter();
            let usual = usual.find(|(name, text)| {
                *subject == Subject::Value((*name).into()) && texts.admits(text) && is_valid(text)
            });
            let usual = usual.map(|(_, text)| text.to_owned());
            usual.or_else(|| texts.example(is_valid)).map(Value::Text)
        }
    }
}
