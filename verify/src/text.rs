//! A report as text. Every line is escaped on its way out, so that no file can steer a terminal.

use std::fmt::Display;

use zkmcp_facts::Shown;

use super::{
    answer::{Answer, Detail},
    report::Report,
};

#[derive(Default)]
struct Lines(Vec<String>);

pub(super) fn text(report: &Report) -> String {
    let mut lines = Lines::default();
    lines.add(0, report.headline());
    for sentence in report.overview() {
        lines.add(0, sentence);
    }
    lines.list("What is wrong", report.faults.listed());
    if report.faults.unlisted() > 0 {
        lines.add(2, format_args!("- and {} more", report.faults.unlisted()));
    }
    lines.list("Warnings", &report.warnings);
    lines.heading("Questions");
    for (answer, number) in report.answers.iter().zip(1..) {
        lines.answer(number, answer);
    }
    lines.list("What this does not show", &report.limits());
    for section in report.sections() {
        lines.heading(section.heading);
        lines.details(section.details);
    }
    for call in &report.opened {
        lines.heading(format_args!("Opened {}", call.opened.nullifier));
        lines.add(2, call.title());
        lines.details(&call.details());
    }
    lines.0.join("\n")
}

impl Lines {
    fn add(&mut self, indent: usize, line: impl Display) {
        let line = line.to_string();
        self.0.push(format!("{:indent$}{}", "", Shown(&line)));
    }

    fn heading(&mut self, heading: impl Display) {
        self.add(0, "");
        self.add(0, format_args!("{heading}:"));
    }

    fn list(&mut self, heading: &str, items: &[String]) {
        if !items.is_empty() {
            self.heading(heading);
        }
        for item in items {
            self.add(2, format_args!("- {item}"));
        }
    }

    fn answer(&mut self, number: u32, answer: &Answer) {
        let question = answer.topic.question();
        let reply = answer.reply.as_str();
        self.add(2, format_args!("{number}. {question} {reply}."));
        for sentence in answer.says.iter().chain(&answer.ask_for) {
            self.add(5, sentence);
        }
    }

    fn details(&mut self, details: &[Detail]) {
        for detail in details {
            match detail {
                Detail::Labelled { label, value } => self.add(2, format_args!("{label}: {value}")),
                Detail::Count {
                    depth,
                    label,
                    count,
                } => self.add(2 + 2 * depth, format_args!("{count} {label}")),
                Detail::Listing { title, text } => {
                    self.add(2, format_args!("{title}:"));
                    for line in text.lines() {
                        self.add(4, line.replace('\t', "    "));
                    }
                }
            }
        }
    }
}
