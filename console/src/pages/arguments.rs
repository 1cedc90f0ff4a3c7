//! A call's arguments, whole. Each text is in a box of its own, so that none can pass for another argument.

use maud::{Markup, html};
use zkmcp_facts::{Call, Json, Normalizer};

use super::text;

/// What is nested deeper is written as JSON, since a narrow screen has no room to indent it.
const DEEPEST: usize = 5;

/// The arguments that the policy reads come first, so that others cannot push them out of sight.
pub(super) fn arguments(call: &Call, normalizer: &Normalizer) -> Markup {
    let Ok(Json::Object(mut all)) = Json::parse(call.arguments.get()) else {
        return html! { div.text { (text::lines(call.arguments.get())) } };
    };
    if all.is_empty() {
        return html! { p.quiet { "It has no arguments." } };
    }
    let action = normalizer.action(&call.server, call.method, &call.name);
    let judged: Vec<_> = action
        .iter()
        .flat_map(|action| action.judged_arguments())
        .filter_map(|keys| keys.first())
        .collect();
    all.sort_by_key(|(name, _)| !judged.contains(&name));
    members(&all, 0)
}

/// The start of the first few, on one line.
pub(super) fn glimpse(call: &Call) -> Markup {
    const MOST: usize = 4;
    let arguments = Json::parse(call.arguments.get()).unwrap_or(Json::Null);
    let all = arguments.members();
    let on_one_line = |json: &Json| match json {
        Json::String(string) => format!("“{}”", string.replace(['\r', '\n'], " ")),
        other => other.canonical(),
    };
    html! {
        @for (place, (name, member)) in all.iter().take(MOST).enumerate() {
            @if place > 0 { ", " }
            (text::cut(name, 40)) " = " (text::cut(&on_one_line(member), 60))
        }
        @if all.len() > MOST { ", and " (all.len() - MOST) " more" }
    }
}

fn members(all: &[(String, Json)], depth: usize) -> Markup {
    html! {
        dl.members {
            @for (name, member) in all {
                dt { (text::inline(name)) }
                dd { (value(member, depth + 1)) }
            }
        }
    }
}

fn value(json: &Json, depth: usize) -> Markup {
    match json {
        Json::String(string) => html! { div.text { (text::lines(string)) } },
        Json::Object(all) if !all.is_empty() && depth < DEEPEST => members(all, depth),
        Json::Array(items) if !items.is_empty() && depth < DEEPEST => html! {
            ul.items { @for item in items { li { (value(item, depth + 1)) } } }
        },
        other => html! { code { (text::inline(&other.canonical())) } },
    }
}
