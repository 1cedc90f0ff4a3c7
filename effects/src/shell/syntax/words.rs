//! The pieces of a word: quotes, variables and substitutions.

use super::{
    lexer::{Fault, Lexed, Lexer},
    tree::{Operation, Piece, Word, is_name},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Double,
    HereDocument,
}

const ENDS_WORD: &str = " \t\n;&|()<>";
const SPECIAL_PARAMETERS: &str = "@*#?-$!0123456789";

fn push_bare(word: &mut Word, character: char) {
    match word.last_mut() {
        Some(Piece::Bare(text)) => text.push(character),
        _ => word.push(Piece::Bare(character.into())),
    }
}

fn push_quoted(word: &mut Word, more: &str) {
    match word.last_mut() {
        Some(Piece::Quoted(text)) => text.push_str(more),
        _ => word.push(Piece::Quoted(more.into())),
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn awaits_array(word: &Word) -> bool {
    let [Piece::Bare(text)] = word.as_slice() else {
        return false;
    };
    text.strip_suffix('=')
        .is_some_and(|name| is_name(name.trim_end_matches('+')))
}

impl Lexer<'_> {
    /// Reads one word, which is never empty.
    pub(super) fn word(&mut self) -> Lexed<Word> {
        self.count_token()?;
        let mut word = Word::new();
        while let Some(next) = self.peek() {
            if next == '(' && awaits_array(&word) {
                word.push(self.nested(Self::array)?);
            } else if ENDS_WORD.contains(next) && !self.sees_process() {
                break;
            } else {
                self.piece(&mut word, Quoting::None)?;
            }
        }
        if word.is_empty() {
            return Err(Fault::Syntax);
        }
        Ok(word)
    }

    pub(super) fn sees_process(&mut self) -> bool {
        self.sees("<(") || self.sees(">(")
    }

    /// Reads a character, or all that it opens.
    fn piece(&mut self, word: &mut Word, around: Quoting) -> Lexed {
        if self.sees_process() {
            self.needs_bash = true;
            self.take();
            self.eat("(");
            word.push(Piece::Process(self.nested(Self::substitution)?));
            return Ok(());
        }
        if self.sees("$") {
            return self.dollar(word, around);
        }
        if self.sees("`") {
            return self.backquotes(word, around);
        }
        match self.take().ok_or(Fault::Syntax)? {
            '\\' => push_quoted(word, &self.take().unwrap_or('\\').to_string()),
            '"' => self.quoted(word, Quoting::Double)?,
            '\'' => {
                let (text, rest) = self.rest.split_once('\'').ok_or(Fault::Syntax)?;
                // In `"${a:-'…'}"`, whether these quotes count depends on the operator.
                if around != Quoting::None && text.contains(['$', '`', '}', '"', '\\']) {
                    return Err(Fault::Syntax);
                }
                self.rest = rest;
                push_quoted(word, text);
            }
            character => push_bare(word, character),
        }
        Ok(())
    }

    /// Reads to the closing `"`, or to the end of a here-document.
    pub(super) fn quoted(&mut self, word: &mut Word, quoting: Quoting) -> Lexed {
        let in_quotes = quoting == Quoting::Double;
        push_quoted(word, "");
        loop {
            match self.peek() {
                None if in_quotes => return Err(Fault::Syntax),
                None => return Ok(()),
                Some('$') => self.dollar(word, quoting)?,
                Some('`') => self.backquotes(word, quoting)?,
                Some('"') if in_quotes => {
                    self.take();
                    return Ok(());
                }
                Some(_) => {
                    let character = self.unescaped(quoting).ok_or(Fault::Syntax)?;
                    push_quoted(word, character.encode_utf8(&mut [0; 4]));
                }
            }
        }
    }

    /// Takes a character where a backslash escapes only a few.
    fn unescaped(&mut self, quoting: Quoting) -> Option<char> {
        let character = self.take()?;
        let escapes = self.rest.starts_with(['$', '`', '\\'])
            || quoting == Quoting::Double && self.rest.starts_with('"');
        if character == '\\' && escapes {
            return self.take();
        }
        Some(character)
    }

    fn backquotes(&mut self, word: &mut Word, quoting: Quoting) -> Lexed {
        self.count_token()?;
        let start = self.rest;
        self.take();
        let mut text = String::new();
        while !self.eat("`") {
            text.push(self.unescaped(quoting).ok_or(Fault::Syntax)?);
        }
        word.push(Piece::Substitution {
            body: self.within(&text, |inner| inner.script())?,
            quoted: quoting != Quoting::None,
            source: self.since(start),
        });
        Ok(())
    }

    fn dollar(&mut self, word: &mut Word, quoting: Quoting) -> Lexed {
        let start = self.rest;
        let quoted = quoting != Quoting::None;
        self.take();
        let piece = if self.eat("((") {
            Piece::Arithmetic {
                expression: self.nested(Self::arithmetic)?,
                source: self.since(start),
            }
        } else if self.eat("(") {
            Piece::Substitution {
                body: self.nested(Self::substitution)?,
                quoted,
                source: self.since(start),
            }
        } else if self.eat("{") {
            let (name, operation) = self.nested(|lexer| lexer.braced_parameter(quoting))?;
            Piece::Parameter {
                name,
                operation,
                quoted,
                source: self.since(start),
            }
        } else if let Some(name) = self.parameter_name() {
            Piece::Parameter {
                name,
                operation: Operation::Value,
                quoted,
                source: self.since(start),
            }
        } else {
            return self.dollar_without_expansion(word, quoting);
        };
        word.push(piece);
        self.count_token()
    }

    fn dollar_without_expansion(&mut self, word: &mut Word, quoting: Quoting) -> Lexed {
        if self.sees("[") {
            return Err(Fault::Syntax);
        } else if quoting != Quoting::None {
            push_quoted(word, "$");
        } else if self.eat("'") {
            self.needs_bash = true;
            push_quoted(word, &self.ansi_c_text().ok_or(Fault::Syntax)?);
        } else if self.eat("\"") {
            self.needs_bash = true;
            self.quoted(word, Quoting::Double)?;
        } else {
            push_bare(word, '$');
        }
        Ok(())
    }

    fn parameter_name(&mut self) -> Option<String> {
        if SPECIAL_PARAMETERS.contains(self.peek()?) {
            return self.take().map(String::from);
        }
        Some(self.take_while(is_in_name)).filter(|name| !name.is_empty())
    }

    /// Reads what follows `${`.
    fn braced_parameter(&mut self, quoting: Quoting) -> Lexed<(String, Operation)> {
        let is_length = !self.sees("#}") && self.eat("#");
        let is_indirect = !self.sees("!}") && self.eat("!");
        // The shell finds the end of `${$(…)}` in another way than it reads the name.
        if self.sees("$") && !self.sees("$}") {
            return Err(Fault::Syntax);
        }
        let mut name = self.parameter_name().ok_or(Fault::Syntax)?;
        name += &self.take_while(|it| it.is_ascii_digit());
        let mut is_element = false;
        if self.eat("[@]") || self.eat("[*]") {
            name = "@".into();
        } else if self.eat("[") {
            self.take_while(|it| it.is_ascii_digit());
            is_element = true;
        }
        let has_computed_index = is_element && !self.eat("]");

        let operation = if is_indirect || has_computed_index {
            Operation::Evaluate
        } else if is_length && self.eat("}") {
            return Ok((name, Operation::Length));
        } else if !is_element && self.eat("}") {
            return Ok((name, Operation::Value));
        } else if self.eat(":=") || self.eat("=") {
            Operation::Assign
        } else if self.eat(":-") || self.eat(":+") || self.eat(":?") {
            Operation::With
        } else if self.eat(":") {
            Operation::Substring
        } else if self.peek().is_some_and(|it| "-+?#%/^,}".contains(it)) {
            Operation::With
        } else {
            Operation::Evaluate
        };
        let mut operand = Word::new();
        while !self.eat("}") {
            if quoting != Quoting::None && self.sees("$'") {
                return Err(Fault::Syntax);
            }
            self.piece(&mut operand, quoting)?;
        }
        Ok((name, operation(operand)))
    }

    /// Reads what follows `((`. The shell would go back and take `((a) | b)` for subshells.
    pub(super) fn arithmetic(&mut self) -> Lexed<Word> {
        let mut expression = Word::new();
        let mut open = 0_usize;
        loop {
            match self.peek().ok_or(Fault::Syntax)? {
                ')' if open == 0 => {
                    return self.eat("))").then_some(expression).ok_or(Fault::Syntax);
                }
                ')' => open -= 1,
                '(' => open += 1,
                '\'' | '\\' => return Err(Fault::Syntax),
                '$' | '`' | '"' => {
                    self.piece(&mut expression, Quoting::Double)?;
                    continue;
                }
                _ => {}
            }
            push_bare(&mut expression, self.take().ok_or(Fault::Syntax)?);
        }
    }

    fn array(&mut self) -> Lexed<Piece> {
        self.needs_bash = true;
        self.take();
        let mut elements = Vec::new();
        loop {
            self.skip_blanks();
            self.skip_comment();
            if self.eat(")") {
                return Ok(Piece::Array(elements));
            } else if !self.eat("\n") {
                elements.push(self.word()?);
            }
        }
    }

    /// Reads what follows `[[`. Only its words can have effects.
    pub(super) fn condition(&mut self) -> Lexed<Piece> {
        let mut words = Vec::new();
        let mut open = 0_usize;
        loop {
            let follows_blank = !self.take_while(|it| " \t\n".contains(it)).is_empty();
            if self.eat("(") {
                open += 1;
            } else if self.eat(")") {
                open = open.checked_sub(1).ok_or(Fault::Syntax)?;
            } else if self.sees("#") {
                // It begins a comment, unless it is in a regular expression.
                return Err(Fault::Syntax);
            } else if self.sees_process() || !["&&", "|", "<", ">"].iter().any(|it| self.eat(it)) {
                let word = self.word()?;
                if matches!(word.as_slice(), [Piece::Bare(text)] if text == "]]") {
                    let is_end = follows_blank && open == 0;
                    return is_end
                        .then_some(Piece::Condition(words))
                        .ok_or(Fault::Syntax);
                }
                words.push(word);
            }
        }
    }

    /// Reads what follows `$'`. `None` if it does not end, or is not UTF-8.
    fn ansi_c_text(&mut self) -> Option<String> {
        let mut bytes = Vec::new();
        loop {
            match self.take()? {
                '\'' => break,
                '\\' => self.ansi_c_escape(&mut bytes)?,
                character => bytes.extend(character.to_string().bytes()),
            }
        }
        // The shell drops what follows a zero byte, up to the closing quote.
        let text = bytes.split(|byte| *byte == 0).next()?;
        String::from_utf8(text.to_vec()).ok()
    }

    fn ansi_c_escape(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        if let Some(code) = self.digits(8, 3) {
            bytes.push(code as u8);
            return Some(());
        }
        let character = match self.take()? {
            'x' => {
                bytes.push(self.digits(16, 2)? as u8);
                return Some(());
            }
            'u' => char::from_u32(self.digits(16, 4)?)?,
            'U' => char::from_u32(self.digits(16, 8)?)?,
            'a' => '\x07',
            'b' => '\x08',
            'c' => return None,
            'e' | 'E' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            character @ ('\\' | '\'' | '"' | '?') => character,
            character => {
                bytes.push(b'\\');
                character
            }
        };
        bytes.extend(character.to_string().bytes());
        Some(())
    }

    fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let characters = self.rest.chars().take(most);
        let count = characters.take_while(|it| it.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at_checked(count)?;
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok()
    }
}
