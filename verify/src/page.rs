//! A report as one HTML page, with no script and nothing to fetch. `maud` escapes all text.

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use zkmcp_facts::Shown;

use super::{
    answer::{Answer, Detail, Reply, Topic},
    chart::chart,
    glossary::TERMS,
    opened::OpenedCall,
    report::{Report, Verdict},
    words::moment,
};

const STYLE: &str = include_str!("page.css");

pub(super) fn page(report: &Report) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "zkMCP: " (report.headline()) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                p.byline {
                    b { "Audit report" }
                    span { "Checked offline by zkMCP " (env!("CARGO_PKG_VERSION")) " at " (moment(Timestamp::now())) }
                }
                main {
                    (verdict(report))
                    h2 { "Questions" }
                    ol.questions { @for answer in &report.answers { (question(answer)) } }
                    (limits(&report.limits()))
                    (all_details(report))
                    @if !report.opened.is_empty() { h2 { "Opened calls" } }
                    @for call in &report.opened { (opened(call)) }
                }
                footer {
                    h2 { "Words in this report" }
                    dl.terms { @for (term, meaning) in TERMS { div { dt { (term) } dd { (meaning) } } } }
                }
            }
        }
    };
    page.into_string()
}

fn verdict(report: &Report) -> Markup {
    let class = match report.verdict() {
        Verdict::Valid => "valid",
        Verdict::ValidWithWarnings => "warned",
        Verdict::Invalid => "invalid",
    };
    let faults = &report.faults;
    html! {
        header.verdict.(class) {
            h1 { (report.headline()) }
            @for sentence in report.overview() { p { (prose(&sentence)) } }
            @if !faults.is_empty() {
                div.faults {
                    h2 { "What is wrong" }
                    ul {
                        @for fault in faults.listed() { li { (prose(fault)) } }
                        @if faults.unlisted() > 0 { li { "and " (faults.unlisted()) " more" } }
                    }
                }
            }
            @if !report.warnings.is_empty() {
                div.warnings {
                    h2 { "Warnings" }
                    ul { @for warning in &report.warnings { li { (prose(warning)) } } }
                }
            }
        }
    }
}

fn question(answer: &Answer) -> Markup {
    let class = match answer.reply {
        Reply::Yes => "yes",
        Reply::No => "no",
        Reply::NotChecked => "unchecked",
    };
    html! {
        li.(class) {
            h3 { (answer.topic.question()) }
            strong.reply { (answer.reply.as_str()) }
            p { (prose(&answer.says.join(" "))) }
            @if let Some(request) = &answer.ask_for { p.ask { (prose(request)) } }
        }
    }
}

fn limits(limits: &[String]) -> Markup {
    html! {
        @if !limits.is_empty() {
            h2 { "What this does not show" }
            ul.limits { @for limit in limits { li { (prose(limit)) } } }
        }
    }
}

fn all_details(report: &Report) -> Markup {
    html! {
        h2 { "Details" }
        @for section in report.sections() {
            div.details {
                h3 { (section.heading) }
                (details(section.details, prose))
            }
            @if section.topic == Some(Topic::Ledger) {
                (chart(&report.findings).unwrap_or_default())
            }
        }
    }
}

fn details(details: &[Detail], show: fn(&str) -> Markup) -> Markup {
    html! {
        dl {
            @for detail in details {
                @match detail {
                    Detail::Labelled { label, value } => {
                        div.labelled { dt { (plain(label)) } dd { (show(value)) } }
                    }
                    Detail::Count { depth, label, count } => {
                        div.count.(format!("depth{depth}")) { dt { (plain(label)) } dd { (count) } }
                    }
                    Detail::Listing { title, text } => {
                        div.listing {
                            dt { (plain(title)) }
                            dd { pre { @for line in text.lines() { span { (plain(&line.replace('\t', "    "))) "\n" } } } }
                        }
                    }
                }
            }
        }
    }
}

fn opened(call: &OpenedCall) -> Markup {
    let id = Detail::labelled("id", call.opened.nullifier);
    let mut lines = call.details();
    lines.push(id);
    html! {
        section class=(call.outcome.as_str()) {
            h3 { (plain(&call.title())) }
            (details(&lines, plain))
        }
    }
}

/// Text as it is, but for what is invisible or turns the direction of writing.
fn plain(text: &str) -> Markup {
    html! { (Shown(text).to_string()) }
}

/// A sentence, with what stands in backticks, and each long id, set as code.
fn prose(sentence: &str) -> Markup {
    if sentence.matches('`').count() % 2 == 1 {
        return plain(sentence);
    }
    html! {
        @for (piece, is_code) in sentence.split('`').zip([false, true].into_iter().cycle()) {
            @if is_code {
                code { (plain(piece)) }
            } @else {
                @for word in piece.split_inclusive(' ') {
                    @let id = word.trim_end_matches([' ', ',', '.', ':', ';', ')']);
                    @if id.starts_with("0x") {
                        code.id { (plain(id)) } (word.trim_start_matches(id))
                    } @else {
                        (plain(word))
                    }
                }
            }
        }
    }
}
