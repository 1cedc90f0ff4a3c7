//! The commands that the shell carries out itself. Those that only test or change its state are
//! no `run`. `echo`, `printf`, `pwd` and `kill` are rows of the table, like programs.

use super::{
    argument::Argument,
    limits::Limited,
    programs::Input,
    reader::{Reader, quoted},
    state::{Outcome, State},
    table::SAFE_SETTINGS,
};

const COUNTING: [&str; 5] = ["break", "continue", "exit", "return", "shift"];
const WITHOUT_EFFECT: [&str; 11] = [
    ":", "true", "false", "shift", "type", "umask", "ulimit", "times", "help", "disown", "unalias",
];
/// These change how later commands are read, or run commands in ways of their own.
const NOT_FOLLOWED: [&str; 20] = [
    "alias",
    "bg",
    "bind",
    "caller",
    "compgen",
    "complete",
    "compopt",
    "coproc",
    "enable",
    "fc",
    "fg",
    "getopts",
    "hash",
    "history",
    "let",
    "mapfile",
    "readarray",
    "select",
    "setopt",
    "shopt",
];

fn is_option(word: &Argument) -> bool {
    word.known()
        .is_some_and(|text| text.len() > 1 && text.starts_with(['-', '+']))
}

impl Reader<'_> {
    pub(super) fn builtin_or_program(
        &mut self,
        words: &[Argument],
        mut state: State,
        input: Input,
    ) -> Limited<Outcome> {
        let Some((first, rest)) = words.split_first() else {
            return Ok(Outcome::either(state));
        };
        let name = first.known().unwrap_or_default();
        // These give up the line if they have too many words.
        if COUNTING.contains(&name) && (rest.len() > 1 || rest.iter().any(Argument::splits)) {
            self.abandoned.add(state.clone());
        }
        match name {
            "cd" | "pushd" | "popd" => return Ok(self.change_directory(name, rest, state)),
            "command" | "builtin" => {
                return self.nested(|reader| reader.command(rest, state, input));
            }
            "eval" => return self.eval(rest, state),
            "exit"
                if rest.len() <= 1
                    && !rest.iter().any(|it| it.known().is_none() || is_option(it)) =>
            {
                return Ok(Outcome::default());
            }
            "exit" => {}
            "dirs" => state.location.stack.clear(),
            "break" | "continue" | "return" => self.escaped.add(state.clone()),
            "exec" => {
                let rest = self.after_options(name, rest, "cl");
                self.program(rest, &state, input)?;
            }
            "source" | "." => {
                self.unknown("source runs the commands of a file");
                self.read_named(rest.iter().take(1), &state);
            }
            "trap" => self.trap(rest, &state)?,
            "test" | "[" => self.test(rest),
            "set" => self.set(rest),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                self.declaration(name, rest, &mut state);
            }
            "unset" => {
                for word in self.after_options(name, rest, "fv") {
                    self.overwrite(word, &mut state);
                    state.forget_function(&word.text);
                }
            }
            "read" => self.read_line(rest, &mut state),
            "wait" | "jobs" => {
                for job in self.after_options(name, rest, "lnr") {
                    if job.text != "$!" {
                        self.text(job, &format!("an option of {name}"));
                    }
                }
            }
            "printf" if rest.first().is_some_and(may_name_variable) => {
                self.takes_value_for_code();
                self.program(words, &state, input)?;
            }
            _ if WITHOUT_EFFECT.contains(&name) => {}
            _ if NOT_FOLLOWED.contains(&name) => {
                self.unknown(format!("the builtin {name} is not followed"));
            }
            _ => self.program(words, &state, input)?,
        }
        Ok(Outcome::either(state))
    }

    /// The words after the options, which are unknown unless they are among `letters`.
    pub(super) fn after_options<'w>(
        &mut self,
        name: &str,
        mut words: &'w [Argument],
        letters: &str,
    ) -> &'w [Argument] {
        while let Some((option, rest)) = words.split_first().filter(|(it, _)| is_option(it)) {
            words = rest;
            if option.text == "--" {
                break;
            }
            if !option.text.chars().skip(1).all(|it| letters.contains(it)) {
                self.unknown(format!(
                    "the option {} of {name} is not known",
                    quoted(&option.text)
                ));
            }
        }
        words
    }

    fn command(&mut self, words: &[Argument], state: State, input: Input) -> Limited<Outcome> {
        if matches!(words.first().and_then(Argument::known), Some("-v" | "-V")) {
            return Ok(Outcome::either(state));
        }
        let words = self.after_options("command", words, "p");
        self.builtin_or_program(words, state, input)
    }

    /// It is unknown, but what its text plainly does is given too.
    fn eval(&mut self, words: &[Argument], state: State) -> Limited<Outcome> {
        self.unknown("eval runs a text as commands");
        let mut outcome = Outcome::either(state.clone());
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        outcome.add(&self.nested(|reader| reader.script(&texts.join(" "), state))?);
        Ok(outcome)
    }

    fn trap(&mut self, words: &[Argument], state: &State) -> Limited {
        let Some(action) = self.after_options("trap", words, "lp").first() else {
            return Ok(());
        };
        if !matches!(action.known(), Some("" | "-")) {
            self.unknown("trap runs commands at a time that is not known");
            if let Some(text) = action.known() {
                self.nested(|reader| reader.script(text, state.clone()))?;
            }
        }
        Ok(())
    }

    fn set(&mut self, words: &[Argument]) {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some(text) = self.text(word, "an option of set") else {
                return;
            };
            if text == "--" || !is_option(word) {
                return;
            }
            for letter in text.chars().skip(1) {
                let is_safe = match letter {
                    'o' => words
                        .next()
                        .is_none_or(|it| SAFE_SETTINGS.contains(&it.text.as_str())),
                    _ => "euvxCE".contains(letter),
                };
                if !is_safe {
                    self.unknown("set changes how commands are read");
                }
            }
        }
    }

    fn declaration(&mut self, name: &str, words: &[Argument], state: &mut State) {
        let makes_read_only = name == "readonly"
            || words
                .iter()
                .any(|it| is_option(it) && it.text.contains('r'));
        for word in self.after_options(name, words, "gprx") {
            self.declare(word, state);
            if makes_read_only {
                let variable = word.text.split(['=', '+']).next().unwrap_or_default();
                self.special_variables.insert(variable.into());
            }
        }
    }

    fn read_line(&mut self, mut words: &[Argument], state: &mut State) {
        while let Some((option, rest)) = words.split_first().filter(|(it, _)| is_option(it)) {
            words = rest;
            match option.text.trim_start_matches(['-', 'r', 's']) {
                "" => {}
                "d" | "n" | "N" | "p" | "t" | "u" if !rest.iter().take(1).any(Argument::splits) => {
                    words = rest.get(1..).unwrap_or_default();
                }
                _ => self.unknown(format!(
                    "the option {} of read is not known",
                    quoted(&option.text)
                )),
            }
        }
        state.set("REPLY", None);
        for name in words {
            self.overwrite(name, state);
        }
    }
}

/// `printf -v name` assigns, and so does the format `%n`.
fn may_name_variable(format: &Argument) -> bool {
    let counts = format.text.split('%').skip(1).any(|conversion| {
        let letter = conversion.trim_start_matches(|it| "#'-+ .*0123456789hjlLtz".contains(it));
        letter.starts_with('n')
    });
    counts
        || format
            .known()
            .is_none_or(|text| text.starts_with("-v") || text == "--")
}
