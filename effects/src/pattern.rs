//! One name of a glob, as `bash` matches it. A backslash makes the next character plain.
//!
//! The `glob` crate has other rules: it knows no `[^a]`, no `[[:digit:]]` and no backslash.

pub(crate) struct NamePattern(Vec<Part>);

enum Part {
    Plain(char),
    AnyCharacter,
    AnyText,
    Set { negated: bool, members: Vec<Member> },
}

enum Member {
    Range(char, char),
    Class(fn(char) -> bool),
}

/// These bound the time that a pattern can take. No file's name is as long.
const MOST_BYTES: usize = 1024;
const MOST_BRACKETS: usize = 64;

/// The pattern that matches this text alone.
pub(crate) fn escape(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        if "\\*?[]!^-:".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

impl NamePattern {
    /// `None` if the pattern is too long, or if what it matches depends on the locale.
    pub(crate) fn new(pattern: &str) -> Option<Self> {
        if pattern.len() > MOST_BYTES || pattern.matches('[').count() > MOST_BRACKETS {
            return None;
        }
        let mut parts = Vec::new();
        let mut rest = pattern.chars();
        while let Some(character) = rest.next() {
            parts.push(match character {
                '\\' => Part::Plain(rest.next().unwrap_or('\\')),
                '?' => Part::AnyCharacter,
                '*' => Part::AnyText,
                '[' if ["[.", "[="].iter().any(|it| rest.as_str().contains(it)) => return None,
                '[' => match set(rest.as_str()) {
                    Some((part, after)) => {
                        rest = after.chars();
                        part
                    }
                    None if rest.as_str().contains("[:") => return None,
                    None => Part::Plain('['),
                },
                _ => Part::Plain(character),
            });
        }
        Some(Self(parts))
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Plain(_)))
    }

    /// The one name that it matches, if it has no wildcard.
    pub(crate) fn plain(&self) -> Option<String> {
        let plain = |part: &Part| match part {
            Part::Plain(character) => Some(*character),
            _ => None,
        };
        self.0.iter().map(plain).collect()
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        if name.starts_with('.') && !matches!(self.0.first(), Some(Part::Plain('.'))) {
            return false;
        }
        let mut parts = self.0.iter();
        let mut rest = name.chars();
        // Only the last star need ever take more, so the time is not exponential.
        let mut last_star = None;
        loop {
            match parts.next() {
                Some(Part::AnyText) => last_star = Some((parts.clone(), rest.clone())),
                Some(part) if rest.next().is_some_and(|next| part.takes(next)) => {}
                None if rest.as_str().is_empty() => return true,
                _ => {
                    let Some((after_star, untaken)) = &mut last_star else {
                        return false;
                    };
                    if untaken.next().is_none() {
                        return false;
                    }
                    parts = after_star.clone();
                    rest = untaken.clone();
                }
            }
        }
    }
}

impl Part {
    fn takes(&self, character: char) -> bool {
        match self {
            Self::Plain(plain) => *plain == character,
            Self::AnyCharacter | Self::AnyText => true,
            Self::Set { negated, members } => {
                let holds = |member: &Member| match member {
                    Member::Range(first, last) => (*first..=*last).contains(&character),
                    Member::Class(holds) => holds(character),
                };
                members.iter().any(holds) != *negated
            }
        }
    }
}

/// The set that follows a `[`, and the text after its `]`.
fn set(text: &str) -> Option<(Part, &str)> {
    let negated = text.starts_with(['!', '^']);
    let mut rest = text.strip_prefix(['!', '^']).unwrap_or(text);
    let mut members = Vec::new();
    loop {
        if let Some(after) = rest.strip_prefix(']')
            && !members.is_empty()
        {
            return Some((Part::Set { negated, members }, after));
        }
        if let Some(after) = rest.strip_prefix("[:") {
            let (name, after) = after.split_once(":]")?;
            members.push(Member::Class(class(name)?));
            rest = after;
            continue;
        }
        let first = take_character(&mut rest)?;
        let mut last = first;
        if let Some(after) = rest.strip_prefix('-')
            && !after.starts_with(']')
        {
            rest = after;
            last = take_character(&mut rest)?;
        }
        members.push(Member::Range(first, last));
    }
}

fn take_character(text: &mut &str) -> Option<char> {
    let mut rest = text.strip_prefix('\\').unwrap_or(text).chars();
    let character = rest.next();
    *text = rest.as_str();
    character
}

fn class(name: &str) -> Option<fn(char) -> bool> {
    Some(match name {
        "alnum" => char::is_alphanumeric,
        "alpha" => char::is_alphabetic,
        "digit" => |character| character.is_ascii_digit(),
        "lower" => char::is_lowercase,
        "punct" => |character| character.is_ascii_punctuation(),
        "space" => char::is_whitespace,
        "upper" => char::is_uppercase,
        "xdigit" => |character| character.is_ascii_hexdigit(),
        _ => return None,
    })
}
