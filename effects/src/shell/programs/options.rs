//! Parts a program's words into options, their values and operands.

use std::collections::BTreeMap;

use crate::shell::{
    argument::{Argument, Origin},
    reader::quoted,
    table::{Options, Program, Role, Syntax},
};

/// Of the options in one word, as in `-la`.
pub(super) const MOST_LETTERS: usize = 32;

pub(super) enum Item {
    Flag(String),
    Value(String, Role, Argument),
    Operand(Argument),
    /// `--`.
    EndOfOptions,
}

/// How an option takes its value.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    Nothing,
    Value(Role),
    Attached(Role),
    Pair(Role),
}

/// What the row says of an option.
pub(super) fn takes(row: &Program, option: &str) -> Option<Takes> {
    let is_flag = || {
        option == "--help"
            || row.flags.has(option)
            || row.when.iter().any(|it| it.given.has(option))
    };
    (role_of(&row.values, option).map(Takes::Value))
        .or_else(|| role_of(&row.attached, option).map(Takes::Attached))
        .or_else(|| role_of(&row.pairs, option).map(Takes::Pair))
        .or_else(|| is_flag().then_some(Takes::Nothing))
}

pub(super) fn role_of(roles: &BTreeMap<Role, Options>, option: &str) -> Option<Role> {
    let (role, _) = roles.iter().find(|(_, options)| options.has(option))?;
    Some(*role)
}

pub(super) fn unknown_option(option: &str, program: &str) -> String {
    format!("the option {} of {program} is not known", quoted(option))
}

pub(super) struct Scan<'r, 'w> {
    program: &'r str,
    /// The row, after those whose options it shares.
    rows: &'r [&'r Program],
    /// One word may hold several options, as `-la` does.
    joins_options: bool,
    /// The words that have not been read.
    pub(super) rest: &'w [Argument],
    pub(super) items: Vec<Item>,
    /// The reasons why the words are not fully known.
    pub(super) doubts: Vec<String>,
}

impl<'r, 'w> Scan<'r, 'w> {
    pub(super) fn new(program: &'r str, rows: &'r [&'r Program], words: &'w [Argument]) -> Self {
        Self {
            program,
            rows,
            joins_options: true,
            rest: words,
            items: Vec::new(),
            doubts: Vec::new(),
        }
    }

    pub(super) fn all(mut self, syntax: Syntax) -> Self {
        match syntax {
            Syntax::NoOptions | Syntax::Find => {}
            Syntax::Assignments => self.assignments(),
            Syntax::OptionsFirst => self.options(),
            Syntax::WholeOptions => {
                self.joins_options = false;
                self.options();
            }
            Syntax::Mixed | Syntax::Tar => {
                if syntax == Syntax::Tar {
                    self.dashless_options();
                }
                self.options();
                while !self.has_ended()
                    && let Some(operand) = self.next()
                {
                    self.items.push(Item::Operand(operand.clone()));
                    self.options();
                }
            }
        }
        self.items
            .extend(self.rest.iter().cloned().map(Item::Operand));
        self.rest = &[];
        self
    }

    /// Reads up to the next operand.
    pub(super) fn options(&mut self) {
        while !self.has_ended()
            && let Some(word) = self.rest.first()
        {
            let text = word.known_start();
            // The paths that find finds begin with its roots, and none of those is an option.
            if let Some(doubt) = word.doubt()
                && !matches!(word.origin, Origin::Found(_))
                && (doubt.splits
                    || text.is_empty()
                    || text.starts_with('-') && !self.has_known_option(text))
            {
                self.doubts.push(doubt.decides_words_of(self.program));
            }
            let is_option = word.text.len() > 1
                && (word.text.starts_with('-')
                    || word.text.starts_with('+') && self.takes(&word.text).is_some());
            if !is_option {
                return;
            }
            self.next();
            self.option(word);
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self.items.last(), Some(Item::EndOfOptions))
    }

    /// Whether this start of a word holds all of an option, so that only its value is in doubt.
    fn has_known_option(&self, start: &str) -> bool {
        match start.starts_with("--") {
            true => start.contains('='),
            false => matches!(
                start.get(..2).and_then(|it| self.takes(it)),
                Some(Takes::Value(_))
            ),
        }
    }

    fn takes(&self, option: &str) -> Option<Takes> {
        self.rows.iter().rev().find_map(|row| takes(row, option))
    }

    fn next(&mut self) -> Option<&'w Argument> {
        let (word, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(word)
    }

    fn option(&mut self, word: &Argument) {
        let text = word.text.as_str();
        if text == "--" {
            return self.items.push(Item::EndOfOptions);
        }
        let name = text.split_once('=').map_or(text, |(name, _)| name);
        let is_number = text.bytes().skip(1).all(|it| it.is_ascii_digit());
        if is_number && self.takes(text).is_none() && self.takes("-NUM").is_some() {
            return self.items.push(Item::Flag("-NUM".into()));
        }
        let is_whole = !self.joins_options || text.starts_with("--") || text.starts_with('+');
        if is_whole || name.len() > 2 && self.takes(name).is_some() {
            let value = (name != text).then(|| word.after(name.len() + 1));
            return self.named(name, value);
        }
        for (index, letter) in text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let end = index + letter.len_utf8();
            if matches!(
                self.takes(&name),
                Some(Takes::Value(_) | Takes::Attached(_))
            ) {
                return self.named(&name, (end < text.len()).then(|| word.after(end)));
            }
            if self.takes(&name).is_none() || index > MOST_LETTERS {
                return self.doubts.push(unknown_option(
                    if index == 1 { text } else { &name },
                    self.program,
                ));
            }
            self.named(&name, None);
        }
    }

    fn named(&mut self, name: &str, attached: Option<Argument>) {
        let (role, value) = match self.takes(name) {
            None => return self.doubts.push(unknown_option(name, self.program)),
            Some(Takes::Nothing) => (Role::Text, None),
            Some(Takes::Attached(role)) => (role, attached),
            Some(Takes::Value(role)) => (role, attached.or_else(|| self.value())),
            Some(Takes::Pair(role)) => (role, self.value().and_then(|_| self.value())),
        };
        self.items.push(match value {
            Some(value) => Item::Value(name.into(), role, value),
            None => Item::Flag(name.into()),
        });
        if role == Role::Module {
            self.items.push(Item::EndOfOptions);
        }
    }

    fn value(&mut self) -> Option<Argument> {
        let word = self.next()?;
        if let Some(doubt) = word.doubt().filter(|doubt| doubt.splits) {
            self.doubts.push(doubt.decides_words_of(self.program));
        }
        Some(word.clone())
    }

    /// In `tar cfC a b`, the values follow in the order of the letters.
    fn dashless_options(&mut self) {
        let letters = self.rest.first().and_then(Argument::known);
        if let Some(letters) = letters.filter(|it| !it.starts_with('-')) {
            self.next();
            if letters.len() > MOST_LETTERS {
                return self.doubts.push(unknown_option(letters, self.program));
            }
            for letter in letters.chars() {
                self.named(&format!("-{letter}"), None);
            }
        }
    }

    fn assignments(&mut self) {
        while let Some(word) = self.value() {
            match word.known_start().split_once('=') {
                Some((name, _)) => {
                    self.named(&format!("{name}="), Some(word.after(name.len() + 1)))
                }
                None => self.doubts.push(unknown_option(&word.text, self.program)),
            }
        }
    }
}
