//! Assignments, and the places where the shell takes a variable's value for code.
//!
//! Arithmetic is one: after `x='a[$(rm y)]'`, `$((x))` runs `rm`.

use super::{
    argument::Argument,
    limits::Limited,
    reader::{Reader, quoted},
    state::{State, Value},
    syntax::{Operation, Piece, Word, is_name},
    table,
};

const COMPARISONS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
const NUMBERS: [&str; 7] = ["?", "#", "$", "!", "RANDOM", "SECONDS", "LINENO"];

/// The variable that a word assigns to, if it is written as an assignment.
pub(super) fn assigned_name(word: &[Piece]) -> Option<&str> {
    let Some(Piece::Bare(text)) = word.first() else {
        return None;
    };
    let (name, _) = text.split_once('=')?;
    Some(name.strip_suffix('+').unwrap_or(name)).filter(|name| is_name(name))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_number(name: &str, state: &State) -> bool {
    match state.variable(name) {
        Some(Value::Number) => true,
        Some(Value::Exact(text)) => is_digits(text),
        _ => NUMBERS.contains(&name),
    }
}

impl Reader<'_> {
    pub(super) fn check_assignment(&mut self, name: &str) {
        if !is_name(name) {
            self.unknown("it assigns to something other than a plain variable");
        } else if table::steers_programs(name) {
            self.unknown(format!(
                "it sets {}, which changes what programs do",
                quoted(name)
            ));
        }
    }

    /// A command gives the variable a value that is not known.
    pub(super) fn overwrite(&mut self, name: &Argument, state: &mut State) {
        if let Some(name) = self.text(name, "which variable is set") {
            self.check_assignment(name);
            state.set(name, None);
        }
    }

    /// Reads `name=value`, and gives the value as far as it is known.
    pub(super) fn assignment(
        &mut self,
        name: &str,
        word: &[Piece],
        state: &mut State,
    ) -> Limited<Option<Value>> {
        self.check_assignment(name);
        if word.iter().any(|piece| matches!(piece, Piece::Array(_))) {
            self.special_variables.insert(name.into());
        }
        if self.special_variables.contains(name) {
            self.abandoned.add(state.clone());
        }
        let value = self.expand_whole(word, state)?.after(name.len());
        let Some(text) = value.text.strip_prefix('=') else {
            return Ok(None);
        };
        Ok(match (word, value.doubt()) {
            _ if self.special_variables.contains(name) => None,
            ([Piece::Bare(start), Piece::Arithmetic { .. }], _) if start.ends_with('=') => {
                (start.len() == name.len() + 1).then_some(Value::Number)
            }
            (_, None) if is_digits(text) => Some(Value::Number),
            (_, Some(doubt)) if !doubt.is_likely => None,
            _ => Some(Value::Likely(text.into())),
        })
    }

    pub(super) fn array(&mut self, elements: &[Word], state: &mut State) -> Limited {
        for element in elements {
            if matches!(element.first(), Some(Piece::Bare(text)) if text.starts_with('[')) {
                self.takes_value_for_code();
            }
            self.expand(element, state)?;
        }
        Ok(())
    }

    pub(super) fn takes_value_for_code(&mut self) {
        self.unknown("the shell may take a value for code");
    }

    /// Reads what `${name…}` does beside giving a value.
    pub(super) fn operate(
        &mut self,
        name: &str,
        operation: &Operation,
        state: &mut State,
    ) -> Limited {
        let operand = match operation {
            Operation::Value | Operation::Length => return Ok(()),
            Operation::Substring(range) => return self.calculate(range, state),
            Operation::With(operand) => operand,
            Operation::Assign(operand) => {
                self.overwrite(&Argument::new(name), state);
                operand
            }
            Operation::Evaluate(operand) => {
                self.takes_value_for_code();
                operand
            }
        };
        self.abandoned.add(state.clone());
        // The operand may never be expanded, so what it assigns is not sure.
        let mut expanded = state.clone();
        self.expand_whole(operand, &mut expanded)?;
        state.keep_shared(&expanded);
        Ok(())
    }

    pub(super) fn calculate(&mut self, expression: &[Piece], state: &mut State) -> Limited {
        self.abandoned.add(state.clone());
        let mut text = String::new();
        for piece in expression {
            match piece {
                Piece::Bare(more) | Piece::Quoted(more) => text += more,
                // It is no name, so a name that it would lengthen is not taken for a number.
                Piece::Arithmetic { .. }
                | Piece::Parameter {
                    operation: Operation::Length,
                    ..
                } => {
                    text += "0\0";
                }
                Piece::Parameter {
                    name,
                    operation: Operation::Value,
                    ..
                } if is_number(name, state) => {
                    text += "0\0";
                }
                _ => self.takes_value_for_code(),
            }
        }
        self.expand_whole(expression, state)?;
        if text.contains(['$', '`', '[']) {
            self.takes_value_for_code();
        }
        let is_in_term = |it: char| it.is_ascii_alphanumeric() || "_#\0".contains(it);
        // Only an assignment of a constant at the very start is sure to be made.
        if let Some((name, rest)) = text.split_once('=')
            && is_name(name.trim())
            && rest
                .split(';')
                .next()
                .is_some_and(|it| is_digits(it.trim()))
            && !self.special_variables.contains(name.trim())
        {
            self.check_assignment(name.trim());
            state.set(name.trim(), Some(Value::Number));
        }
        let assigns = text.contains('=') || text.contains("++") || text.contains("--");
        for term in text.split(|it| !is_in_term(it)) {
            if term.is_empty() || term.starts_with(|it: char| it.is_ascii_digit()) {
                continue;
            }
            if !is_number(term, state) {
                self.takes_value_for_code();
            } else if assigns && state.variable(term).is_some() {
                state.set(term, Some(Value::Number));
            }
        }
        Ok(())
    }

    /// Reads `[[ … ]]`.
    pub(super) fn condition(&mut self, words: &[Word], state: &mut State) -> Limited {
        let is_among = |index: Option<usize>, operators: &[&str]| {
            let word = index.and_then(|index| words.get(index)).map(Vec::as_slice);
            matches!(word, Some([Piece::Bare(text)]) if operators.contains(&text.as_str()))
        };
        for (index, word) in words.iter().enumerate() {
            let before = index.checked_sub(1);
            // `&&` may pass over the word, so what it assigns is not sure.
            let mut expanded = state.clone();
            if is_among(before, &COMPARISONS) || is_among(Some(index + 1), &COMPARISONS) {
                self.calculate(word, &mut expanded)?;
            } else {
                let word = self.expand_whole(word, &mut expanded)?;
                if is_among(before, &["-v"]) && !word.known().is_some_and(is_name) {
                    self.takes_value_for_code();
                }
            }
            state.keep_shared(&expanded);
        }
        Ok(())
    }

    /// Reads `test` or `[`, whose `-v` evaluates the index of an array.
    pub(super) fn test(&mut self, words: &[Argument]) {
        let names_element = |pair: &[Argument]| {
            matches!(pair, [operator, operand]
                if operator.known().is_none_or(|it| it == "-v")
                    && operand.known().is_none_or(|it| it.contains('[')))
        };
        if words.iter().any(Argument::splits) || words.windows(2).any(names_element) {
            self.takes_value_for_code();
        }
    }
}
