//! `cd`, `pushd` and `popd`.

use std::mem;

use super::{
    argument::Argument,
    paths,
    reader::Reader,
    state::{Directory, Outcome, State},
};

const MOST_PUSHED: usize = 16;

/// Where a change of directory may lead.
struct Arrival {
    directories: Vec<Directory>,
    may_fail: bool,
}

impl Arrival {
    fn unknown() -> Self {
        Self {
            directories: vec![Directory::Unknown],
            may_fail: true,
        }
    }
}

impl Reader<'_> {
    pub(super) fn change_directory(
        &mut self,
        name: &str,
        words: &[Argument],
        state: State,
    ) -> Outcome {
        if name != "cd" {
            self.needs_bash();
        }
        let mut moved = state.clone();
        let operands = match words {
            [first, rest @ ..] if name == "cd" && matches!(first.known(), Some("--" | "-L")) => {
                rest
            }
            _ => words,
        };
        let arrival = match (name, operands) {
            ("cd", []) => match &state.home {
                Some(home) => self.arrival(&Argument::new(&**home), &state),
                None => Arrival::unknown(),
            },
            ("cd", [word]) if word.known() == Some("-") => {
                self.back_to(&state.location.previous, &state)
            }
            ("cd", [option, word])
                if option.known() == Some("-P") && !word.text.starts_with('-') =>
            {
                Arrival {
                    directories: vec![self.entered(word, &state)],
                    may_fail: true,
                }
            }
            ("cd" | "pushd", [word]) if !word.text.starts_with(['-', '+']) => {
                if name == "pushd" {
                    moved.location.stack.push(state.location.current.clone());
                }
                self.arrival(word, &state)
            }
            ("popd", []) => self.back_to(&moved.location.stack.pop().unwrap_or_default(), &state),
            _ => {
                moved.location.stack.clear();
                Arrival::unknown()
            }
        };
        if moved.location.stack.len() > MOST_PUSHED {
            moved.location.stack.clear();
        }
        moved.location.previous = mem::take(&mut moved.location.current);
        let mut outcome = Outcome::default();
        for directory in arrival.directories {
            moved.location.current = directory;
            outcome.succeeded.add(moved.clone());
            // These print the directory, and fail after the change if they cannot.
            if name != "cd" || words.iter().any(|word| word.text == "-") {
                outcome.failed.add(moved.clone());
            }
        }
        if arrival.may_fail {
            outcome.failed.add(state);
        }
        outcome
    }

    /// The directory of a process that enters the path itself, as `git -C` does.
    pub(super) fn entered(&mut self, word: &Argument, state: &State) -> Directory {
        if word.known() == Some("") {
            return state.location.current.clone();
        }
        let Some(path) = self.path(word, state) else {
            return Directory::Unknown;
        };
        if state.directory() != Some(&path) {
            self.disk.note_use(&path);
        }
        Directory::Physical(path.into())
    }

    fn back_to(&mut self, directory: &Directory, state: &State) -> Arrival {
        match directory {
            Directory::Logical(path) => self.arrival(&Argument::new(&**path), state),
            _ => Arrival::unknown(),
        }
    }

    fn arrival(&mut self, word: &Argument, state: &State) -> Arrival {
        let entered = self.entered(word, state);
        let Some(path) = entered.path() else {
            return Arrival::unknown();
        };
        let goes_up = paths::goes_up(&word.text);
        if matches!(state.location.current, Directory::Physical(_)) && !word.text.starts_with('/') {
            return match goes_up {
                true => Arrival::unknown(),
                false => Arrival {
                    may_fail: !self.disk.can_enter(path),
                    directories: vec![entered],
                },
            };
        }
        let logical = paths::without_parents(path);
        let may_fail =
            !self.disk.can_enter(&logical) || !self.disk.can_enter(path) || word.known().is_none();
        let mut directories = vec![Directory::Logical(logical.into())];
        // If the path with `..` undone cannot be entered, `bash` tries it as it is written.
        if may_fail && goes_up {
            directories.push(entered);
        }
        Arrival {
            directories,
            may_fail,
        }
    }
}
