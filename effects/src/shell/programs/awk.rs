//! The files that a program of `awk` names.

use super::Named;

/// These run commands, or change which files are read.
const UNSAFE_WORDS: [&str; 5] = ["system", "ARGV", "ARGC", "SYMTAB", "extension"];
/// After one of these, a slash begins a regular expression.
const KEYWORDS: [&str; 8] = [
    "print", "printf", "return", "else", "do", "case", "in", "exit",
];

#[derive(PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(&'a str),
    RegularExpression,
    Symbol(char),
    Or,
}

/// `None` if the program runs a command or computes a file's name, or is not understood.
pub(super) fn files(program: &str, named: &mut Vec<Named>) -> Option<()> {
    let Some(tokens) = tokens(program) else {
        return is_plainly_harmless(program).then_some(());
    };
    let mut is_understood = true;
    // How many parentheses are open, in a statement that prints.
    let mut printing: Option<usize> = None;
    let mut gets_line = false;
    let mut rest = tokens.as_slice();
    while let Some((token, after)) = rest.split_first() {
        rest = after;
        match token {
            Token::Word("print" | "printf") => printing = Some(0),
            Token::Word("getline") => gets_line = true,
            Token::Word(word) => is_understood &= !UNSAFE_WORDS.contains(word),
            Token::Symbol('|' | '@') => is_understood = false,
            Token::Symbol('(') => printing = printing.map(|open| open + 1),
            Token::Symbol(')') => printing = printing.map(|open| open.saturating_sub(1)),
            Token::Symbol(';' | '}' | '\n') => {
                printing = None;
                gets_line = false;
            }
            Token::Symbol('>') if printing == Some(0) => {
                rest = rest.strip_prefix(&[Token::Symbol('>')]).unwrap_or(rest);
                let file = plain_file(rest);
                is_understood &= file.is_some();
                named.extend(file.map(Named::Written));
            }
            Token::Symbol('<') if gets_line => {
                let file = plain_file(rest);
                is_understood &= file.is_some();
                named.extend(file.map(Named::Read));
            }
            _ => {}
        }
    }
    is_understood.then_some(())
}

/// A name in quotes with nothing joined to it. To gawk, `/inet/…` is the network.
fn plain_file(tokens: &[Token]) -> Option<String> {
    match tokens {
        [Token::Text(name), Token::Symbol(';' | '}' | '\n' | ')'), ..]
            if !name.contains('\\') && !name.starts_with("/inet") =>
        {
            Some((*name).into())
        }
        _ => None,
    }
}

/// Whether it is harmless wherever its strings and regular expressions may end.
fn is_plainly_harmless(program: &str) -> bool {
    let redirects = program
        .split_once("print")
        .is_some_and(|(_, rest)| rest.contains('>'));
    let is_unsafe = UNSAFE_WORDS
        .iter()
        .chain(&["getline", "\\\n"])
        .any(|it| program.contains(it));
    !redirects && !is_unsafe && !program.replace("||", "").contains(['|', '@'])
}

/// `None` where versions of awk may disagree on what is a regular expression.
fn tokens(mut rest: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    loop {
        let mut characters = rest.chars();
        let Some(first) = characters.next() else {
            return Some(tokens);
        };
        let mut after = characters.as_str();
        match first {
            ' ' | '\t' | '\r' => {}
            '\\' => return None,
            '#' => after = after.trim_start_matches(|it| it != '\n'),
            // A statement goes on after a line that ends in an operator.
            '\n' if !ends_value(tokens.last()) => {}
            '|' if after.starts_with('|') => {
                after = after.get(1..)?;
                tokens.push(Token::Or);
            }
            '"' => tokens.push(Token::Text(delimited(&mut after, '"')?)),
            '/' if begins_regular_expression(&tokens)? => {
                let expression = delimited(&mut after, '/')?;
                if has_open_bracket(expression) {
                    return None;
                }
                tokens.push(Token::RegularExpression);
            }
            _ if is_in_word(first) => {
                after = rest.trim_start_matches(is_in_word);
                let word = rest.get(..rest.len() - after.len())?;
                // `1system("…")` is a number and then a call.
                if first.is_ascii_digit()
                    && word.contains(|it: char| !it.is_ascii_digit() && it != 'e')
                {
                    return None;
                }
                tokens.push(Token::Word(word));
            }
            _ => tokens.push(Token::Symbol(first)),
        }
        rest = after;
    }
}

fn ends_value(token: Option<&Token>) -> bool {
    !matches!(token, None | Some(Token::Or))
        && !matches!(token, Some(Token::Symbol(it)) if !")]".contains(*it))
}

fn begins_regular_expression(before: &[Token]) -> Option<bool> {
    match before.last() {
        Some(Token::Word("length" | "getline") | Token::Symbol(')' | '+' | '-' | '.' | '$')) => {
            None
        }
        Some(Token::Word(word)) if KEYWORDS.contains(word) => None,
        last => Some(!ends_value(last)),
    }
}

/// Whether the slash that seems to end the expression may be inside `[…]`.
fn has_open_bracket(expression: &str) -> bool {
    let unclosed = expression.matches('[').count() > expression.matches(']').count();
    let last = expression.rsplit_once('[').map(|(_, last)| last);
    unclosed
        || last.is_some_and(|last| !last.contains(']'))
        || ["[]", "[^]", "\\]"]
            .iter()
            .any(|it| expression.contains(it))
}

/// Takes the text up to `end`, and `end` itself.
fn delimited<'a>(text: &mut &'a str, end: char) -> Option<&'a str> {
    let mut characters = text.char_indices();
    loop {
        match characters.next()? {
            (_, '\\') => characters.next().map(drop)?,
            (index, character) if character == end => {
                let inside = text.get(..index)?;
                *text = characters.as_str();
                return Some(inside);
            }
            _ => {}
        }
    }
}
