//! A place in a command's text.

use crate::{
    TooLarge,
    shell::limits::{MOST_NESTING, MOST_TOKENS, too_deep},
};

pub(super) enum Fault {
    /// The text has a mistake, or syntax on which versions of `bash` disagree.
    Syntax,
    Limit(TooLarge),
}

pub(super) type Lexed<T = ()> = Result<T, Fault>;

pub(super) struct Lexer<'a> {
    pub(super) rest: &'a str,
    pub(super) depth: usize,
    pub(super) needs_bash: bool,
    tokens: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, depth: usize) -> Self {
        Self {
            rest: text,
            depth,
            needs_bash: false,
            tokens: 0,
        }
    }

    /// The next character. A backslash that ends a line is dropped, even inside an operator.
    pub(super) fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches("\\\n");
        self.rest.chars().next()
    }

    /// Takes the next character as it stands.
    pub(super) fn take(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let character = characters.next();
        self.rest = characters.as_str();
        character
    }

    /// Takes `text`, if it comes next.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.peek();
        let before = self.rest;
        let found = text
            .chars()
            .all(|wanted| self.peek() == Some(wanted) && self.take().is_some());
        if !found {
            self.rest = before;
        }
        found
    }

    pub(super) fn sees(&mut self, text: &str) -> bool {
        self.peek();
        let before = self.rest;
        let found = self.eat(text);
        self.rest = before;
        found
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        let mut text = String::new();
        while self.peek().is_some_and(&wanted) {
            text.extend(self.take());
        }
        text
    }

    pub(super) fn skip_blanks(&mut self) {
        self.take_while(|it| it == ' ' || it == '\t');
    }

    pub(super) fn skip_comment(&mut self) {
        if self.peek() == Some('#') {
            self.rest = self.rest.trim_start_matches(|it| it != '\n');
        }
    }

    /// What was taken since `rest` was `start`.
    pub(super) fn since(&self, start: &'a str) -> String {
        let taken = start.get(..start.len().saturating_sub(self.rest.len()));
        taken.unwrap_or_default().to_owned()
    }

    pub(super) fn count_token(&mut self) -> Lexed {
        self.tokens += 1;
        if self.tokens > MOST_TOKENS {
            return Err(Fault::Limit(TooLarge(format!(
                "the command has more than {MOST_TOKENS} words and operators"
            ))));
        }
        Ok(())
    }

    pub(super) fn descend(&mut self, levels: usize) -> Lexed {
        self.depth += levels;
        if self.depth > MOST_NESTING {
            return Err(Fault::Limit(too_deep()));
        }
        Ok(())
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Lexed<T>) -> Lexed<T> {
        let depth = self.depth;
        self.descend(1)?;
        let result = read(self);
        self.depth = depth;
        result
    }

    /// Reads a text that was cut out of this one, under the same limits.
    pub(super) fn within<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Lexer) -> Lexed<T>,
    ) -> Lexed<T> {
        let mut inner = Lexer {
            rest: text,
            ..*self
        };
        let result = inner.nested(|inner| read(inner));
        self.tokens = inner.tokens;
        self.needs_bash = inner.needs_bash;
        result
    }
}
