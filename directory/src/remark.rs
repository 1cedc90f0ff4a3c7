//! Errors and warnings that point into a file.

use std::{
    fmt::{self, Display},
    io::{self, IsTerminal},
    ops::Range,
    path::Path,
};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report,
    Severity,
};
use zkmcp_facts::Shown;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gravity {
    Error,
    Warning,
}

/// A message about a place in a file that a person wrote.
#[derive(serde::Serialize)]
pub struct Remark {
    pub error: bool,
    file: String,
    line: Option<usize>,
    message: String,
    help: Option<String>,
    #[serde(skip)]
    excerpt: Option<(String, Range<usize>)>,
}

impl Remark {
    pub fn new(gravity: Gravity, file: &Path, message: impl Display) -> Self {
        Self {
            error: gravity == Gravity::Error,
            file: file.display().to_string(),
            line: None,
            message: message.to_string(),
            help: None,
            excerpt: None,
        }
    }

    pub fn help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }

    pub fn pointing(self, source: &str, span: Option<Range<usize>>) -> Self {
        const LONGEST_EXCERPT: usize = 2000;
        let Some((before, span)) = span.and_then(|span| Some((source.get(..span.start)?, span)))
        else {
            return self;
        };
        let whole_lines = source
            .get(span.end..)
            .and_then(|after| after.lines().next())
            .unwrap_or_default()
            .len()
            + span.len()
            + before.rsplit('\n').next().unwrap_or_default().len();
        let excerpt = (whole_lines <= LONGEST_EXCERPT).then(|| (source.to_owned(), span));
        Self {
            line: Some(1 + before.matches('\n').count()),
            excerpt,
            ..self
        }
    }
}

impl Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, severity) = if self.error {
            ("error", Severity::Error)
        } else {
            ("warning", Severity::Warning)
        };
        let line = self
            .line
            .map(|line| format!(", line {line}"))
            .unwrap_or_default();
        let message: Vec<_> = self
            .message
            .lines()
            .map(|line| format!("{:.500}", Shown(line)))
            .collect();
        let headline = format!("{kind} in {}{line}: {}", self.file, message.join("\n"));
        let Some((source, span)) = &self.excerpt else {
            f.write_str(&headline)?;
            if let Some(help) = &self.help {
                write!(f, "\n  help: {help}")?;
            }
            return Ok(());
        };
        let diagnostic = MietteDiagnostic {
            help: self.help.clone(),
            ..MietteDiagnostic::new(headline)
        };
        let diagnostic = diagnostic
            .with_severity(severity)
            .with_label(LabeledSpan::underline(span.clone()));
        let theme = if io::stderr().is_terminal() {
            GraphicalTheme::default()
        } else {
            GraphicalTheme::unicode_nocolor()
        };
        let report =
            Report::new(diagnostic).with_source_code(NamedSource::new(&self.file, source.clone()));
        GraphicalReportHandler::new_themed(theme)
            .with_wrap_lines(false)
            .with_context_lines(0)
            .render_report(f, report.as_ref())
    }
}
