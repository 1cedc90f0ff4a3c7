//! Programs that start another command.

use std::mem;

use super::{Input, invocation::Invocation};
use crate::Effect;
use crate::shell::{
    argument::{Argument, Doubt},
    limits::Limited,
    reader::Reader,
    state::State,
    table::{self, Role, Trait},
};

impl Reader<'_> {
    pub(super) fn wrapped(&mut self, invocation: &Invocation, state: &State) -> Limited {
        let module: Vec<Argument> = invocation.in_role(Role::Module).cloned().collect();
        if let Some((name, words)) = module.split_first() {
            let name = self.text(name, "the program").unwrap_or_default();
            match table::row(self.programs, name) {
                Some(row) => {
                    self.nested(|reader| reader.listed(name, row, words, state, Input::Other))?;
                }
                None => self.unlisted(words, state),
            }
        }

        let mut state = state.clone();
        let mut command: Vec<Argument> = invocation.in_role(Role::Command).cloned().collect();
        for word in invocation.in_role(Role::Environment) {
            // Such a wrapper may give its command another `HOME`.
            state.home = None;
            match word.known_start().split_once('=') {
                Some((name, _)) if command.is_empty() && !word.splits() => {
                    self.check_assignment(name)
                }
                _ => command.push(word.clone()),
            }
        }
        let input = "the input of xargs";
        for placeholder in invocation.in_role(Role::Placeholder) {
            let placeholder = self.text(placeholder, "a command").unwrap_or_default();
            for word in &mut command {
                self.work.add(word.text.len())?;
                *word = word.replacing(placeholder, input);
            }
        }
        if invocation.has(Trait::AddsInput) {
            command.push(Argument::open("…", Doubt::new(input).splitting(true)));
        }
        // To a package runner, `@scope/name` is no path.
        if let Some((package, words)) = command.split_first()
            && invocation.has(Trait::Trusted)
            && package.known().is_some_and(|it| it.starts_with('@'))
        {
            self.unlisted(words, &state);
            let arguments = words.iter().map(|word| word.text.clone()).collect();
            let program = package.text.clone();
            self.add(Effect::Run { program, arguments });
            return Ok(());
        }
        self.program(&command, &state, Input::Other)
    }

    /// Reads the text of `bash -c`.
    pub(super) fn shell(
        &mut self,
        word: &Argument,
        invocation: &Invocation,
        state: &State,
    ) -> Limited {
        // Even if a part of the text is not known, the rest has its effects.
        let text = self.text(word, "a command").unwrap_or(&word.text);
        let step = self.disk.step;
        let functions = mem::take(&mut self.functions);
        let escaped = mem::take(&mut self.escaped);
        let was_in_other = mem::replace(&mut self.in_other_shell, !invocation.has(Trait::IsBash));
        self.nested(|reader| reader.script(text, state.for_child()))?;
        self.in_other_shell = was_in_other;
        self.escaped = escaped;
        self.functions = functions;
        self.disk.step = step;
        Ok(())
    }
}
