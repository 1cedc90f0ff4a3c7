//! The texts that some tests leave possible.

use std::collections::BTreeSet;

use zkmcp_facts::Pattern;

/// What examples are made of. Each type of fact takes some of them.
const LEADS: [&str; 5] = ["", "/", "$WORKSPACE/", "someone@", "https://example.com/"];
const FILLERS: [&str; 6] = ["example", "example.com", "example.com/", "other", "x/y", ""];
const MOST_SHAPES: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Texts {
    /// If there is such a list, it has only texts that pass the other tests.
    among: Option<BTreeSet<String>>,
    not_among: BTreeSet<String>,
    /// Some pattern of each set matches.
    like: Vec<Vec<Pattern>>,
    unlike: Vec<Pattern>,
}

impl Texts {
    pub(crate) fn among(&self) -> Option<&BTreeSet<String>> {
        self.among.as_ref()
    }

    pub(super) fn size(&self) -> usize {
        let patterns = self.unlike.len() + self.like.iter().map(Vec::len).sum::<usize>();
        self.among.as_ref().map_or(0, BTreeSet::len) + self.not_among.len() + patterns * patterns
    }

    pub(super) fn narrow_to_values(&mut self, values: &[String], holds: bool) {
        if holds {
            let admitted = values.iter().filter(|value| self.admits(value));
            self.among = Some(admitted.cloned().collect());
        } else if let Some(among) = &mut self.among {
            for value in values {
                among.remove(value);
            }
        } else {
            self.not_among.extend(values.iter().cloned());
        }
    }

    pub(super) fn narrow_to_patterns(&mut self, patterns: Vec<Pattern>, holds: bool) {
        match &mut self.among {
            Some(among) => among.retain(|text| matches_any(&patterns, text) == holds),
            None if holds => self.like.push(patterns),
            None => self.unlike.extend(patterns),
        }
    }

    pub(crate) fn admits(&self, text: &str) -> bool {
        if let Some(among) = &self.among {
            return among.contains(text);
        }
        !self.not_among.contains(text)
            && self.like.iter().all(|set| matches_any(set, text))
            && !matches_any(&self.unlike, text)
    }

    /// True only if no text is left.
    pub(super) fn is_empty(&self) -> bool {
        if let Some(among) = &self.among {
            return among.is_empty();
        }
        let is_ruled_out = |pattern: &Pattern| {
            let is_apart = |set: &Vec<Pattern>| set.iter().all(|other| are_apart(pattern, other));
            self.unlike.iter().any(|wide| is_within(pattern, wide))
                || self.like.iter().any(is_apart)
        };
        self.like.iter().any(|set| set.iter().all(is_ruled_out))
    }

    /// One that is left and that `is_valid` takes, if it can make one.
    pub(crate) fn example(&self, is_valid: impl Fn(&str) -> bool) -> Option<String> {
        if let Some(among) = &self.among {
            return among.iter().find(|text| is_valid(text)).cloned();
        }
        let mut shapes = vec![Pattern(vec![String::new(); 2])];
        for set in &self.like {
            let with_each = |shape| set.iter().filter_map(move |next| both(shape, next));
            let longer = shapes.iter().flat_map(with_each);
            shapes = longer.take(MOST_SHAPES).collect();
        }
        for shape in shapes {
            for filler in FILLERS {
                let texts = LEADS.map(|lead| format!("{lead}{}", shape.0.join(filler)));
                let is_good = |text: &String| self.admits(text) && is_valid(text);
                if let Some(text) = texts.into_iter().find(is_good) {
                    return Some(text);
                }
            }
        }
        None
    }
}

fn matches_any(patterns: &[Pattern], text: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(text))
}

/// Whether `wide` matches every text that `narrow` does. It does if it matches `narrow` itself with,
/// for each wildcard, a letter that only a wildcard of its own can take.
pub(crate) fn is_within(narrow: &Pattern, wide: &Pattern) -> bool {
    const STAND_IN: &str = "\u{10ffff}";
    !wide.0.iter().any(|piece| piece.contains(STAND_IN)) && wide.matches(&narrow.0.join(STAND_IN))
}

/// True only if no text matches both.
fn are_apart(one: &Pattern, other: &Pattern) -> bool {
    let starts = one.0.first().zip(other.0.first());
    let ends = one.0.last().zip(other.0.last());
    starts.is_some_and(|(a, b)| !a.starts_with(b.as_str()) && !b.starts_with(a.as_str()))
        || ends.is_some_and(|(a, b)| !a.ends_with(b.as_str()) && !b.ends_with(a.as_str()))
}

/// A pattern that matches only texts which match both.
fn both(one: &Pattern, other: &Pattern) -> Option<Pattern> {
    let [start, middle @ .., end] = one.0.as_slice() else {
        return None;
    };
    let [other_start, other_middle @ .., other_end] = other.0.as_slice() else {
        return None;
    };
    if are_apart(one, other) {
        return None;
    }
    let longer = |a: &String, b: &String| std::cmp::max_by_key(a, b, |text| text.len()).clone();
    let mut pieces = vec![longer(start, other_start)];
    pieces.extend(middle.iter().chain(other_middle).cloned());
    pieces.push(longer(end, other_end));
    Some(Pattern(pieces))
}
