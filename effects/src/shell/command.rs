//! A simple command: its assignments, its words and its redirections.

use super::{
    argument::{Argument, Origin},
    limits::Limited,
    programs::Input,
    reader::Reader,
    state::{Outcome, State, States, Value},
    syntax::{Access, Node, Piece, Redirection, Simple, Word, is_name},
    variables::assigned_name,
};
use crate::{Effect, Extent};

/// These take `name=value` as an assignment, and do not part it into words.
const DECLARATIONS: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

impl Reader<'_> {
    pub(super) fn simple(
        &mut self,
        simple: &Simple,
        states: &States,
        input: Input,
    ) -> Limited<Outcome> {
        let redirects_input = simple.redirections.iter().any(|it| it.descriptor == 0);
        let input = if redirects_input { Input::Other } else { input };
        let step = self.disk.next_step();
        let mut outcome = Outcome::default();
        for state in states.each() {
            self.disk.step = step;
            outcome.add(&self.simple_in(simple, state, input)?);
        }
        // If a redirection fails, the command is not run.
        if !simple.redirections.is_empty() {
            outcome.failed.add_all(states);
        }
        Ok(outcome)
    }

    fn simple_in(&mut self, simple: &Simple, mut state: State, input: Input) -> Limited<Outcome> {
        let names = simple.words.iter().map_while(|word| assigned_name(word));
        let names: Vec<&str> = names.collect();
        let words = simple.words.get(names.len()..).unwrap_or_default();
        let arguments = self.arguments(words, &mut state)?;
        // Without a program, the assignments come first, and the redirections see them.
        if !arguments.is_empty() {
            self.redirect(&simple.redirections, &mut state)?;
        }
        for (name, word) in names.iter().zip(&simple.words) {
            let mut assigned = state.clone();
            let value = self.assignment(name, word, &mut assigned)?;
            state.keep_shared(&assigned);
            state.set(name, value.filter(|_| arguments.is_empty()));
        }
        let Some(first) = arguments.first() else {
            self.redirect(&simple.redirections, &mut state)?;
            return Ok(Outcome::either(state));
        };
        let mut outcome = Outcome::default();
        if let Some(name) = first
            .known()
            .filter(|name| self.functions.contains_key(*name))
        {
            let step = self.disk.step;
            outcome = self.call(name, &state)?;
            self.disk.step = step;
            if state.has_function(name) {
                return Ok(outcome);
            }
        }
        outcome.add(&self.builtin_or_program(&arguments, state, input)?);
        Ok(outcome)
    }

    fn arguments(&mut self, words: &[Word], state: &mut State) -> Limited<Vec<Argument>> {
        let first = match words.first().and_then(|word| word.first()) {
            Some(Piece::Bare(text)) => text,
            _ => "",
        };
        if first.split_once('[').is_some_and(|(name, _)| is_name(name)) {
            self.takes_value_for_code();
        }
        let declares =
            DECLARATIONS.contains(&first) && words.first().is_some_and(|it| it.len() == 1);
        let mut arguments = Vec::new();
        for word in words {
            let has_braces = word
                .iter()
                .any(|it| matches!(it, Piece::Bare(text) if text.contains('{')));
            if let Some(name) = assigned_name(word).filter(|_| declares && !has_braces) {
                if word.iter().any(|piece| matches!(piece, Piece::Array(_))) {
                    self.special_variables.insert(name.into());
                }
                arguments.push(self.expand_whole(word, state)?);
            } else {
                arguments.extend(self.expand(word, state)?);
            }
        }
        Ok(arguments)
    }

    /// Reads a word of `export` or its like. It may be refused, so its value is only likely.
    pub(super) fn declare(&mut self, word: &Argument, state: &mut State) {
        let Some((name, _)) = word.known_start().split_once('=') else {
            return self.overwrite(word, state);
        };
        let value = word.after(name.len() + 1);
        let plain_name = name.strip_suffix('+').unwrap_or(name);
        self.overwrite(&Argument::new(plain_name), state);
        if word.splits() {
            self.text(word, "which variable is set");
        }
        // Given to an array, a value such as `'($(rm x))'` is expanded once more.
        let may_be_list = value.known().is_none_or(|text| text.starts_with('('));
        if self.special_variables.contains(plain_name) && may_be_list {
            self.takes_value_for_code();
        }
        if value.doubt().is_none_or(|doubt| doubt.is_likely) && name == plain_name {
            state.set(name, Some(Value::Likely(value.text.into())));
        }
    }

    pub(super) fn redirected(
        &mut self,
        body: &Node,
        redirections: &[Redirection],
        states: &States,
    ) -> Limited<Outcome> {
        let step = self.disk.next_step();
        let mut inside = States::default();
        for mut state in states.each() {
            self.disk.step = step;
            self.redirect(redirections, &mut state)?;
            inside.add(state);
        }
        let mut outcome = self.node(body, &inside)?;
        outcome.failed.add_all(&inside);
        Ok(outcome)
    }

    fn redirect(&mut self, redirections: &[Redirection], state: &mut State) -> Limited {
        // A program's redirections are expanded in its own process, where assignments are lost.
        let mut expanded = state.clone();
        for redirection in redirections {
            if redirection.access == Access::Text {
                self.expand_whole(&redirection.target, &mut expanded)?;
                continue;
            }
            for target in self.expand(&redirection.target, &mut expanded)? {
                // Only `bash` takes the target for a glob.
                if matches!(target.origin, Origin::Matched) {
                    self.needs_bash();
                }
                self.open(redirection, &target, state);
            }
        }
        state.keep_shared(&expanded);
        Ok(())
    }

    fn open(&mut self, redirection: &Redirection, target: &Argument, state: &State) {
        let is_input = redirection.descriptor == 0;
        let is_output = matches!(redirection.descriptor, 1 | 2);
        let mut access = redirection.access;
        if access == Access::Duplicate {
            let is_descriptor = |text: &str| text.chars().all(|it| it.is_ascii_digit());
            if let Some(source) = target.known().map(|it| it.strip_suffix('-').unwrap_or(it))
                && is_descriptor(source)
            {
                self.crosses_streams |= is_input || is_output && !matches!(source, "" | "1" | "2");
                return;
            }
            // `>&name` writes the file, whose name `bash` expands a second time.
            if target
                .text
                .contains(['$', '`', '~', '*', '?', '[', '{', '\\', '\'', '"', '('])
            {
                self.takes_value_for_code();
            }
            access = Access::Write;
        }
        self.crosses_streams |=
            access == Access::Read && is_output || access == Access::Write && is_input;
        for protocol in ["tcp", "udp"] {
            if let Some(address) = target.text.strip_prefix(&format!("/dev/{protocol}/")) {
                self.unknown("a redirection opens a network connection");
                if target.known().is_some() {
                    let url = format!("{protocol}://{}", address.replacen('/', ":", 1));
                    self.add(Effect::Fetch { url });
                }
                return;
            }
        }
        let Some(path) = self.path(target, state) else {
            return;
        };
        if access != Access::Write {
            self.read(path.clone(), Extent::Itself, state);
        }
        if access != Access::Read {
            self.disk.note_redirection(&path);
            self.output(path, state);
        }
    }
}
