//! The files that a script of `sed` names.

use std::{iter::Peekable, str::Chars};

use super::Named;

struct Script<'a>(Peekable<Chars<'a>>);

/// `None` if the script runs a command, or is not understood.
pub(super) fn files(script: &str, named: &mut Vec<Named>) -> Option<()> {
    let mut script = Script(script.chars().peekable());
    let mut runs_command = false;
    loop {
        script.take_while(|it| it.is_whitespace() || it.is_ascii_digit() || ";,$~+!".contains(it));
        let Some(command) = script.0.next() else {
            return (!runs_command).then_some(());
        };
        match command {
            '/' | '\\' => {
                let delimiter = if command == '/' {
                    '/'
                } else {
                    script.0.next()?
                };
                script.regular_expression(delimiter)?;
                script.take_while(|it| "IM ".contains(it));
            }
            's' => {
                let delimiter = script.0.next()?;
                script.regular_expression(delimiter)?;
                script.until(delimiter)?;
                // The flag `w` is then read as the command.
                let flags =
                    script.take_while(|it| it.is_ascii_digit() || "gpiImMe \t".contains(it));
                runs_command |= flags.contains('e');
            }
            'y' => {
                let delimiter = script.0.next()?;
                script.until(delimiter)?;
                script.until(delimiter)?;
            }
            'r' | 'R' => named.push(Named::Read(script.line())),
            'w' | 'W' => named.push(Named::Written(script.line())),
            // The text ends with the line, or else with the script.
            'a' | 'i' | 'c' => drop(script.until('\n')),
            '#' => drop(script.line()),
            'e' => {
                runs_command = true;
                script.line();
            }
            ':' | 'b' | 't' | 'T' => {
                script.take_while(|it| it == ' ' || it == '\t');
                script.take_while(|it| !it.is_whitespace() && !";}#".contains(it));
                if script.0.peek() == Some(&'#') {
                    return None;
                }
            }
            _ if "{}=dDFgGhHlnNpPqQxz".contains(command) => {}
            _ => return None,
        }
    }
}

impl Script<'_> {
    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.0.next_if(|it| wanted(*it))).collect()
    }

    fn line(&mut self) -> String {
        self.take_while(|it| it == ' ' || it == '\t');
        self.take_while(|it| it != '\n')
    }

    fn until(&mut self, delimiter: char) -> Option<()> {
        loop {
            match self.0.next()? {
                next if next == delimiter => return Some(()),
                '\\' => self.0.next().map(drop)?,
                _ => {}
            }
        }
    }

    fn regular_expression(&mut self, delimiter: char) -> Option<()> {
        loop {
            match self.0.next()? {
                next if next == delimiter => return Some(()),
                '\\' => self.0.next().map(drop)?,
                '[' => self.bracket()?,
                _ => {}
            }
        }
    }

    /// In `[…]`, the delimiter and the backslash are plain.
    fn bracket(&mut self) -> Option<()> {
        self.0.next_if_eq(&'^');
        self.0.next_if_eq(&']');
        loop {
            match self.0.next()? {
                ']' => return Some(()),
                '[' if self.0.next_if_eq(&':').is_some() => {
                    self.take_while(|it| it.is_ascii_alphabetic());
                    self.0.next_if_eq(&':')?;
                    self.0.next_if_eq(&']')?;
                }
                '[' if matches!(self.0.peek(), Some('.' | '=')) => return None,
                _ => {}
            }
        }
    }
}
