//! Brace expansion: `a{b,c}` and `{1..9}`.

use std::rc::Rc;

use super::{
    argument::Doubt,
    limits::{Limited, MOST_NESTING, Work, too_deep},
};

/// A part of a word that is being expanded.
#[derive(Clone)]
pub(super) enum Unit {
    Bare(char),
    /// From a variable without quotes. It can still be a wildcard, or part words.
    Expanded(char),
    Quoted(Rc<str>),
    /// From here on the word is in doubt.
    Open(Doubt),
    Pipe,
}

impl Unit {
    pub(super) fn is(&self, wanted: char) -> bool {
        matches!(self, Self::Bare(character) if *character == wanted)
    }
}

type Words = Vec<Vec<Unit>>;

pub(super) fn expand(word: &[Unit], work: &mut Work, depth: usize) -> Limited<Words> {
    if depth > MOST_NESTING {
        return Err(too_deep());
    }
    let mut words = vec![Vec::new()];
    let mut rest = word;
    while let Some(group) = first_group(rest, work)? {
        let mut choices = Vec::new();
        match group.choices.as_slice() {
            [only] => choices = sequence(only, work)?,
            several => {
                for choice in several {
                    choices.extend(expand(choice, work, depth + 1)?);
                }
            }
        }
        let mut longer = Vec::new();
        for start in &words {
            for choice in &choices {
                work.add(start.len() + group.before.len() + choice.len())?;
                longer.push([start, group.before, choice].concat());
            }
        }
        words = longer;
        rest = group.after;
    }
    for word in &mut words {
        work.add(rest.len())?;
        word.extend_from_slice(rest);
    }
    Ok(words)
}

struct Group<'a> {
    before: &'a [Unit],
    choices: Vec<&'a [Unit]>,
    after: &'a [Unit],
}

/// As in `bash`, a `}` closes a group only after a comma or `..`, so `{a}b,c}` is one.
fn first_group<'a>(word: &'a [Unit], work: &mut Work) -> Limited<Option<Group<'a>>> {
    let is = |index: usize, wanted| word.get(index).is_some_and(|unit| unit.is(wanted));
    let part = |start, end| word.get(start..end).unwrap_or_default();
    for open in 0..word.len() {
        if !is(open, '{') || open == 0 && is(1, '}') {
            continue;
        }
        let mut choices = Vec::new();
        let mut start = open + 1;
        let mut level = 0_usize;
        let mut has_dots = false;
        for index in open + 1..word.len() {
            if is(index, '{') {
                level += 1;
            } else if level > 0 {
                level -= usize::from(is(index, '}'));
            } else if is(index, ',') {
                choices.push(part(start, index));
                start = index + 1;
            } else if is(index, '.') && is(index + 1, '.') && !is(index + 2, '}') {
                has_dots = true;
            } else if is(index, '}') && (has_dots || !choices.is_empty()) {
                choices.push(part(start, index));
                return Ok(Some(Group {
                    before: part(0, open),
                    choices,
                    after: part(index + 1, word.len()),
                }));
            }
        }
        work.add(word.len() - open)?;
    }
    Ok(None)
}

/// The words of `first..last` or `first..last..step`.
fn sequence(inside: &[Unit], work: &mut Work) -> Limited<Words> {
    let bare = |unit: &Unit| match unit {
        Unit::Bare(character) => Some(*character),
        _ => None,
    };
    let text: String = inside
        .iter()
        .map(bare)
        .collect::<Option<_>>()
        .unwrap_or_default();
    let Some(range) = Range::new(&text) else {
        // Shells and their versions disagree on the rest, such as `{Z..a}` and `{a..{b,c}}`.
        let mut word = vec![Unit::Open(Doubt::new("an unusual brace").splitting(true))];
        word.push(Unit::Bare('{'));
        word.extend_from_slice(inside);
        word.push(Unit::Bare('}'));
        return Ok(vec![word]);
    };
    let mut words = Vec::new();
    for distance in (0..=range.first.abs_diff(range.last)).step_by(range.step) {
        let direction = (i64::from(range.last) - i64::from(range.first)).signum();
        let number = i64::from(range.first) + direction * i64::from(distance);
        let text = match range.form {
            Form::Letter => char::from(number as u8).to_string(),
            Form::Number { width } => format!("{number:0width$}"),
        };
        work.add(text.len())?;
        words.push(text.chars().map(Unit::Bare).collect());
    }
    Ok(words)
}

struct Range {
    first: i32,
    last: i32,
    step: usize,
    form: Form,
}

enum Form {
    Letter,
    Number { width: usize },
}

impl Range {
    fn new(text: &str) -> Option<Self> {
        if text.contains('+') || text.len() > 40 {
            return None;
        }
        let (first, rest) = text.split_once("..")?;
        let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
        let step = step.parse::<i32>().ok()?.unsigned_abs().max(1) as usize;
        if let ([first], [last]) = (first.as_bytes(), last.as_bytes())
            && (first.is_ascii_lowercase() && last.is_ascii_lowercase()
                || first.is_ascii_uppercase() && last.is_ascii_uppercase())
        {
            return Some(Self {
                first: (*first).into(),
                last: (*last).into(),
                step,
                form: Form::Letter,
            });
        }
        let is_padded = [first, last].iter().any(|end| {
            let digits = end.trim_start_matches('-');
            digits.len() > 1 && digits.starts_with('0')
        });
        let width = if is_padded {
            first.len().max(last.len())
        } else {
            0
        };
        Some(Self {
            first: first.parse().ok()?,
            last: last.parse().ok()?,
            step,
            form: Form::Number { width },
        })
    }
}
