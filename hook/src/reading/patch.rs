//! The patches of `apply_patch`, which Codex and VS Code share.

use crate::rewrite::Rewrite;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step<'a> {
    Add {
        path: &'a str,
        text: String,
    },
    Update {
        path: &'a str,
        hunks: Vec<Rewrite>,
    },
    /// The file of the update before it.
    Move {
        to: &'a str,
    },
    Delete {
        path: &'a str,
    },
}

/// Codex trims a line before it looks for a heading, so whatever could be one is taken for one.
fn heading(line: &str) -> Option<Step<'_>> {
    let (verb, path) = line.trim().strip_prefix("***")?.split_once(':')?;
    let path = path.trim();
    match verb.trim() {
        "Add File" => Some(Step::Add {
            path,
            text: String::new(),
        }),
        "Update File" => Some(Step::Update {
            path,
            hunks: Vec::new(),
        }),
        "Move to" => Some(Step::Move { to: path }),
        "Delete File" => Some(Step::Delete { path }),
        _ => None,
    }
}

pub(super) fn steps(patch: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for line in patch.lines() {
        if let Some(step) = heading(line) {
            // It may also be a line of the file before it, which then goes on.
            if line.starts_with(char::is_whitespace)
                && let Some(Step::Update { hunks, .. }) = steps.last_mut()
            {
                hunks.push(Rewrite::Untold);
            }
            steps.push(step);
            continue;
        }
        match steps.last_mut() {
            _ if line.starts_with("***") => {}
            Some(Step::Add { text, .. }) => {
                if let Some(added) = line.strip_prefix('+') {
                    text.extend([added, "\n"]);
                }
            }
            Some(Step::Update { hunks, .. }) => add_line(hunks, line),
            _ => {}
        }
    }
    steps
}

fn add_line(hunks: &mut Vec<Rewrite>, line: &str) {
    let starts_hunk = line.starts_with("@@");
    if starts_hunk || hunks.is_empty() {
        hunks.push(Rewrite::Replace {
            old: String::new(),
            new: String::new(),
            everywhere: false,
        });
    }
    let Some(Rewrite::Replace { old, new, .. }) = hunks.last_mut().filter(|_| !starts_hunk) else {
        return;
    };
    let (mark, text) = line.split_at_checked(1).unwrap_or((" ", line));
    if mark != "+" {
        old.extend([text, "\n"]);
    }
    if mark != "-" {
        new.extend([text, "\n"]);
    }
}
