//! One decision, whole: its call, its effects, its rule and its receipt.

use maud::{Markup, html};
use zkmcp_directory::policy::{Grounds, judge::CheckJudgement};
use zkmcp_facts::Effects;
use zkmcp_ledger::WholeDecision;
use zkmcp_receipt::{Answer, Opening};

use super::{call, decisions::badge, frame::Frame, text, times};

pub(crate) struct Opened {
    pub(crate) decision: WholeDecision,
    pub(crate) grounds: Grounds,
    /// Its call is in the queue now.
    pub(crate) is_waiting: bool,
}

pub(crate) fn page(frame: &Frame, opened: &Opened) -> Markup {
    let WholeDecision {
        listed, opening, ..
    } = &opened.decision;
    let effects = opening
        .as_ref()
        .and_then(|opening| opening.context.effects.as_ref());
    let content = html! {
        div.narrow {
            h1 { "Decision " (badge(listed.outcome)) }
            @if opened.is_waiting {
                p.lead {
                    a href=(frame.link(format_args!("calls/{}", listed.nullifier))) { "This call is still in the queue." }
                }
            }
            (section("call", "Call", the_call(frame, opening.as_ref())))
            @if let Some(effects) = effects { (section("effects", "Effects", each_effect(effects))) }
            (section("rule", "Rule", rule(&opened.grounds)))
            (section("record", "Record", record(&opened.decision)))
            (section("receipt", "Receipt", receipt(frame, &opened.decision)))
        }
    };
    frame.page("decision", "Decision", content)
}

fn section(id: &str, title: &str, content: Markup) -> Markup {
    html! { section id=(id) { h2 { (title) } div.panel.spaced { (content) } } }
}

fn the_call(frame: &Frame, opening: Option<&Opening>) -> Markup {
    html! {
        @if let Some(Opening { call, context, .. }) = opening {
            p { (call::headline(&context.agent, "asked", call)) }
            (call::whole(frame, call))
        } @else {
            p.quiet { "It has been pruned from the ledger." }
        }
    }
}

fn each_effect(effects: &Effects) -> Markup {
    html! {
        dl.members {
            @for effect in &effects.judged {
                dt { (effect.kind.as_str()) }
                dd {
                    @if let Some(folder) = &effect.folder {
                        p { "What is in " code { (text::cut(&folder.prefix, 1000)) } ", such as:" }
                    }
                    @for (name, value) in &effect.input {
                        p { span.quiet { (name) } " " code { (text::cut(value, 1000)) } }
                    }
                }
            }
        }
    }
}

fn rule(grounds: &Grounds) -> Markup {
    html! {
        p { (text::sentence(&grounds.summary)) }
        @for reason in grounds.rules.iter().filter_map(|rule| rule.reason.as_ref()) {
            p.quiet { "“" (text::inline(reason)) "”" }
        }
        @if !grounds.checks.is_empty() {
            details open[grounds.checks.len() <= 3] {
                summary { "The facts that the policy saw" }
                @for each in &grounds.checks { (check(each, grounds.checks.len() > 1)) }
            }
        }
    }
}

fn check(check: &CheckJudgement, is_one_of_several: bool) -> Markup {
    html! {
        div.check {
            @if is_one_of_several { p.alarm[!check.allowed] { (text::sentence(&check.reason)) } }
            @if check.facts.is_empty() { p.quiet { "This call has no facts." } }
            dl.members {
                @for (name, value) in &check.facts {
                    dt { (name) }
                    dd { code { (text::cut(&value.to_string(), 1000)) } }
                }
            }
        }
    }
}

fn record(decision: &WholeDecision) -> Markup {
    let listed = &decision.listed;
    let standing = decision.opening.as_ref().and_then(|opening| {
        let normalizer = opening.normalizer.open(&decision.card).ok()?;
        Some(normalizer.standing(&opening.context))
    });
    let answer = listed.answer.map(|answer| match answer {
        Answer::Result => "The server answered with a result.",
        Answer::Error => "The server answered with an error.",
        Answer::Lost => "No answer came.",
        Answer::Withheld => "An answer came, and was kept from the agent.",
        Answer::Cancelled => "The call was cancelled.",
    });
    html! {
        dl.members {
            dt { "time" } dd { (times::with_year(listed.time)) }
            dt { "id" } dd { code { (listed.nullifier) } }
            dt { "card" } dd { (listed.card_serial) }
            @if let Some(code) = listed.code { dt { "code" } dd { code { (code) } } }
            @if let Some(answer) = answer { dt { "answer" } dd { (answer) } }
            @for (name, value) in standing.iter().flatten() { dt { (name) } dd { code { (value) } } }
        }
    }
}

fn receipt(frame: &Frame, decision: &WholeDecision) -> Markup {
    let receipt = decision.receipt.as_ref();
    let Some(json) = receipt.and_then(|receipt| serde_json::to_string_pretty(receipt).ok()) else {
        return html! { p.quiet { "There is none. Only a call that was proved and allowed has a receipt." } };
    };
    let id = decision.listed.nullifier;
    html! {
        p {
            a href=(frame.link(format_args!("decisions/{id}/receipt.json"))) download { "Download it" }
            ", and check it with " code { "zkmcp verify --card card.json receipt.json" } "."
        }
        details { summary { "Show it" } pre { (json) } }
    }
}
