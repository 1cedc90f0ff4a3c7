//! From an example's facts to a call that has them.
//!
//! Facts are not independent: a host is that of the URL, a count is that of a list, and a usage has
//! the call's own amount in it. So several calls are tried, and each is normalized like a real one.

use serde_json::{Value as Json, json, value::to_raw_value};
use zkmcp_facts::{Action, Call, EffectKind, Method, Value};

use super::{
    Breach, Comparison,
    example::{Example, Input},
};
use crate::claim::may_have;

/// The longest list that is made up to reach a count.
const MOST_ITEMS: i64 = 200;

/// How one fact's value is written where the others may share its argument.
#[derive(Clone, Copy)]
enum Spelling {
    Plain,
    HostOfAUrl,
    Repeated(usize),
}

impl Comparison<'_> {
    pub(super) fn as_a_call(&self, example: &Example) -> Option<Breach> {
        let mut spellings = vec![Spelling::Plain, Spelling::HostOfAUrl];
        for (name, value) in &example.input {
            if let Value::Long(count @ 2..=MOST_ITEMS) = value
                && example.is_about(name)
            {
                spellings.push(Spelling::Repeated(*count as usize));
            }
        }
        let mut calls = vec![call(example, None)];
        for spelling in spellings {
            let each = example.input.keys();
            calls.extend(each.map(|fact| call(example, Some((fact, spelling)))));
        }
        let mut calls = calls.into_iter().flatten();
        calls.find_map(|call| self.breach_by_call(example, call))
    }

    fn breach_by_call(&self, example: &Example, call: Call) -> Option<Breach> {
        let reading = self.normalizer.read(&call).ok()??;
        let mut context = example.context.clone();
        for usage in self.normalizer.usages() {
            let amount = context.usage.entry(usage.name.clone()).or_default();
            *amount = reading.adds(usage).max(*amount);
        }
        let breach = self.breach_by(example, &reading.checks(&context).ok()?)?;
        let call = Some(call);
        Some(Breach { call, ..breach })
    }

    pub(super) fn as_an_effect(&self, example: &Example, kind: EffectKind) -> Option<Breach> {
        // A tool's own check might refuse every call that has this effect.
        let tools = self.tools_of(example.action);
        let mut tools = tools.filter(|tool| !tool.has_own_check());
        let can_have_it = |tool| kind == EffectKind::Unknown || may_have(tool, kind);
        let tool = tools.find(|tool| example.tools.contains(&tool.key()) && can_have_it(tool))?;
        let mut inputs = consistent(&example.input, kind).into_iter();
        inputs.find_map(|input| self.as_facts(example, tool, &input))
    }

    /// Only a call makes a check, so that of reading a resource is made and then changed.
    pub(super) fn as_facts(
        &self,
        example: &Example,
        called: &Action,
        input: &Input,
    ) -> Option<Breach> {
        let call = Call {
            server: example.action.server.clone(),
            method: Method::ReadResource,
            name: "https://example.com/".into(),
            arguments: to_raw_value(&json!({})).ok()?,
        };
        let reading = self.normalizer.read(&call).ok()??;
        let mut facts = reading.checks(&example.context).ok()?.pop()?;
        facts.action = example.action;
        facts.called = called;
        facts.input.clone_from(input);
        self.breach_by(example, &[facts])
    }
}

/// `last` is written after the other facts, over whatever they put in its argument.
fn call(example: &Example, last: Option<(&str, Spelling)>) -> Option<Call> {
    let action = example.action;
    let mut name = action.name.clone();
    let mut arguments = json!({});
    let plain = example.input.keys().map(|fact| (*fact, Spelling::Plain));
    for (key, spelling) in plain.chain(last) {
        let fact = action.facts.get(key)?;
        let value = example.input.get(key)?;
        let Some(keys) = fact.pointers().first() else {
            if let Value::Text(called) = value {
                name.clone_from(called);
            }
            continue;
        };
        let place = keys.iter().try_fold(&mut arguments, |object, key| {
            Some(object.as_object_mut()?.entry(key).or_insert(json!({})))
        })?;
        let is_vacant = *place == json!({});
        *place = match (value, spelling) {
            // A `matches` or a `count` says something of an argument, and is not its value.
            (Value::Bool(_), _) if fact.json_types() == ["string"] && !is_vacant => continue,
            (Value::Bool(_), _) if fact.json_types() == ["string"] => json!("example"),
            (Value::Long(_), _) if fact.json_types().is_empty() && !is_vacant => continue,
            (Value::Long(count @ 0..=MOST_ITEMS), _) if fact.json_types().is_empty() => {
                json!(vec!["example"; *count as usize])
            }
            (Value::Text(host), Spelling::HostOfAUrl) => json!(format!("https://{host}/")),
            (Value::Text(text), Spelling::Repeated(count)) => {
                Json::from_iter((0..count).map(|number| format!("n{number}{text}")))
            }
            (Value::Decimal(_), _) => value.to_string().parse().ok()?,
            _ => json!(value),
        };
    }
    Some(Call {
        server: action.server.clone(),
        method: action.method,
        name,
        arguments: to_raw_value(&arguments).ok()?,
    })
}

/// Inputs like this one, in which a command is that of its program, and a URL that of its host.
fn consistent<'a>(input: &Input<'a>, kind: EffectKind) -> Vec<Input<'a>> {
    let text = |name: &str| match input.get(name) {
        Some(Value::Text(text)) => text.as_str(),
        _ => "",
    };
    let with = |name: &'static str, text: &str| {
        let mut changed = input.clone();
        changed.insert(name, Value::Text(text.into()));
        changed
    };
    match kind {
        EffectKind::Run => {
            let first_word = text("command").split(' ').next().unwrap_or_default();
            vec![
                with("program", first_word),
                with("command", text("program")),
            ]
        }
        EffectKind::Fetch => {
            let host = text("url").split('/').nth(2).unwrap_or_default();
            let url = format!("https://{}/", text("host"));
            vec![with("host", host), with("url", &url)]
        }
        _ => vec![input.clone()],
    }
}
