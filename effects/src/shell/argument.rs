//! A word as a program gets it, and how much of it is known.

use std::rc::Rc;

use crate::Walk;

#[derive(Clone)]
pub(super) struct Argument {
    /// A part that is not known stands here as it was written.
    pub(super) text: String,
    pub(super) origin: Origin,
}

#[derive(Clone)]
pub(super) enum Origin {
    Written,
    /// A glob found it, so it exists.
    Matched,
    /// The pipe of `<(…)`.
    Pipe,
    /// The `{}` of `find -exec`.
    Found(Rc<Found>),
    Open(Doubt),
}

pub(super) struct Found {
    /// Absolute.
    pub(super) roots: Vec<String>,
    pub(super) walk: Walk,
}

#[derive(Clone, Copy)]
pub(super) struct Doubt {
    /// What decides the word, such as "a variable".
    pub(super) cause: &'static str,
    /// How many bytes at its start are known.
    pub(super) known_bytes: usize,
    /// It may become several words, or none.
    pub(super) splits: bool,
    /// The text is what the word will most likely be, so its effects are given too.
    pub(super) is_likely: bool,
}

impl Doubt {
    /// Of one word, of which nothing is known.
    pub(super) fn new(cause: &'static str) -> Self {
        Self {
            cause,
            known_bytes: 0,
            splits: false,
            is_likely: false,
        }
    }

    pub(super) fn decides_words_of(self, program: &str) -> String {
        format!("{} decides the words of {program}", self.cause)
    }

    pub(super) fn splitting(self, splits: bool) -> Self {
        Self { splits, ..self }
    }
}

impl Argument {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            origin: Origin::Written,
        }
    }

    pub(super) fn open(text: impl Into<String>, doubt: Doubt) -> Self {
        Self {
            text: text.into(),
            origin: Origin::Open(doubt),
        }
    }

    pub(super) fn doubt(&self) -> Option<Doubt> {
        match self.origin {
            Origin::Written | Origin::Matched | Origin::Pipe => None,
            Origin::Found(_) => Some(Doubt::new("what find finds")),
            Origin::Open(doubt) => Some(doubt),
        }
    }

    pub(super) fn known(&self) -> Option<&str> {
        self.doubt().is_none().then_some(&self.text)
    }

    /// As much of its start as is known.
    pub(super) fn known_start(&self) -> &str {
        match self.doubt() {
            Some(doubt) => self.text.get(..doubt.known_bytes).unwrap_or_default(),
            None => &self.text,
        }
    }

    pub(super) fn splits(&self) -> bool {
        self.doubt().is_some_and(|doubt| doubt.splits)
    }

    /// What follows its first `bytes` bytes, as the value does in `--file=value`.
    pub(super) fn after(&self, bytes: usize) -> Self {
        let text = self.text.get(bytes..).unwrap_or_default();
        match self.doubt() {
            Some(mut doubt) => {
                doubt.known_bytes = doubt.known_bytes.saturating_sub(bytes);
                Self::open(text, doubt)
            }
            None => Self::new(text),
        }
    }

    /// The word, once a wrapper has put something in the place of `placeholder`.
    pub(super) fn replacing(&self, placeholder: &str, cause: &'static str) -> Self {
        let Some(known_bytes) = self.text.find(placeholder) else {
            return self.clone();
        };
        let doubt = Doubt {
            known_bytes: known_bytes.min(self.known_start().len()),
            ..Doubt::new(cause).splitting(self.splits())
        };
        Self::open(&self.text, doubt)
    }
}
