//! Cuts a text into statements and tokens, by the rules of the database's own lexer.
//!
//! The lexer of `sqlparser` ends some strings and comments elsewhere than a database does, and what
//! it takes for a string may then be a statement. So it is given nothing but single operators.

use std::mem;

use sqlparser::{
    dialect::PostgreSqlDialect,
    tokenizer::{Token, Tokenizer},
};

use super::{database::Dialect, limits};
use crate::TooLarge;

pub(super) struct Script {
    /// None is empty, and none holds a comment or a semicolon.
    pub(super) statements: Vec<Vec<Token>>,
    /// Why some of the text is not among them.
    pub(super) doubt: Option<Doubt>,
}

type Doubt = &'static str;

const UNCLOSED: Doubt = "a quote or a comment is not closed";
const STRANGE: Doubt = "it holds a word or a character that databases read in different ways";

pub(super) fn split(dialect: Dialect, text: &str) -> Result<Script, TooLarge> {
    // A driver may end the text at a NUL, or send all of it.
    let (text, doubt) = match text.split_once('\0') {
        Some((before, _)) => (before, Some("it holds a NUL")),
        None => (text, None),
    };
    let mut lexer = Lexer {
        dialect,
        rest: text.trim_start_matches('\u{feff}'),
        doubt,
    };
    let mut statements = Vec::new();
    let mut tokens = Vec::new();
    for count in 1.. {
        match lexer.next() {
            Ok(Token::EOF) => break,
            Ok(Token::SemiColon) => statements.push(mem::take(&mut tokens)),
            Ok(token) => tokens.push(token),
            Err(doubt) => {
                lexer.doubt = Some(doubt);
                tokens.clear();
                break;
            }
        }
        limits::check_tokens(count)?;
    }
    statements.push(tokens);
    statements.retain(|tokens| !tokens.is_empty());
    Ok(Script {
        statements,
        doubt: lexer.doubt,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Backslash {
    Escapes,
    IsText,
}

struct Lexer<'a> {
    dialect: Dialect,
    rest: &'a str,
    doubt: Option<Doubt>,
}

fn starts_word(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_' || !c.is_ascii()
}

fn continues_word(c: char) -> bool {
    starts_word(c) || c.is_ascii_digit() || c == '$'
}

fn is_space(c: char) -> bool {
    c.is_ascii_whitespace() || c == '\x0b'
}

impl<'a> Lexer<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn take_char(&mut self) -> Result<char, Doubt> {
        let next = self.rest.chars().next().ok_or(UNCLOSED)?;
        self.take(next.len_utf8());
        Ok(next)
    }

    /// Takes the text before `end`, and goes past `end`.
    fn take_until(&mut self, end: &str) -> Result<&'a str, Doubt> {
        let (taken, rest) = self.rest.split_once(end).ok_or(UNCLOSED)?;
        self.rest = rest;
        Ok(taken)
    }

    fn next(&mut self) -> Result<Token, Doubt> {
        use Dialect::{Mysql, Postgres, Sqlite};
        self.skip_blanks()?;
        let mut ahead = self.rest.chars();
        let Some(first) = ahead.next() else {
            return Ok(Token::EOF);
        };
        let digit_follows = ahead.next().is_some_and(|c| c.is_ascii_digit());
        match (first, self.dialect) {
            ('\'', Mysql) => self.string(Backslash::Escapes),
            ('\'', _) => self.string(Backslash::IsText),
            ('"', Mysql) => {
                let text = self.quoted(Backslash::Escapes)?;
                Ok(Token::DoubleQuotedString(abridged(text)))
            }
            ('"', _) | ('`', Sqlite | Mysql) => {
                let name = self.quoted(Backslash::IsText)?;
                Ok(Token::make_word(&name, Some(first)))
            }
            ('[', Sqlite) => {
                self.take(1);
                Ok(Token::make_word(self.take_until("]")?, Some('[')))
            }
            ('$', Postgres) if digit_follows => self.parameter(),
            ('$', Postgres) => self.dollar_string(),
            ('$' | '@' | ':' | '?', Sqlite) | ('?', Mysql) => self.parameter(),
            ('@', Mysql) => {
                let signs = self.take_while(|c| c == '@');
                let name = self.take_while(|c| continues_word(c) || c == '.');
                Ok(Token::make_word(&format!("{signs}{name}"), None))
            }
            ('0'..='9', _) => self.number(),
            ('.', _) if digit_follows => self.number(),
            _ if starts_word(first) => self.word(),
            _ => self.punctuation(),
        }
    }

    fn skip_blanks(&mut self) -> Result<(), Doubt> {
        loop {
            self.take_while(is_space);
            if self.at_line_comment() {
                self.skip_line();
            } else if self.eat("/*") {
                self.skip_block_comment()?;
            } else if !(self.dialect == Dialect::Sqlite && self.eat("\u{feff}")) {
                return Ok(());
            }
        }
    }

    fn at_line_comment(&self) -> bool {
        match (self.rest.strip_prefix("--"), self.dialect) {
            // To MySQL, `1--x` is a subtraction.
            (Some(after), Dialect::Mysql) => {
                after.is_empty() || after.starts_with(|c: char| c == ' ' || c.is_ascii_control())
            }
            (Some(_), _) => true,
            (None, dialect) => dialect == Dialect::Mysql && self.rest.starts_with('#'),
        }
    }

    fn skip_line(&mut self) {
        let return_ends_it = self.dialect == Dialect::Postgres;
        self.take_while(|c| c != '\n' && !(return_ends_it && c == '\r'));
    }

    fn skip_block_comment(&mut self) -> Result<(), Doubt> {
        match self.dialect {
            Dialect::Postgres => {
                let mut depth = 1;
                while depth > 0 {
                    if self.eat("/*") {
                        depth += 1;
                    } else if self.eat("*/") {
                        depth -= 1;
                    } else {
                        self.take_char()?;
                    }
                }
            }
            Dialect::Sqlite => self.rest = self.rest.split_once("*/").unwrap_or_default().1,
            Dialect::Mysql => {
                // What runs depends on the server's version, and a hint can change a setting.
                if self.rest.starts_with(['!', '+']) || self.rest.starts_with("M!") {
                    self.doubt = Some("MySQL runs what is in this kind of comment");
                }
                self.take_until("*/")?;
            }
        }
        Ok(())
    }

    /// The text between the next character and its twin, in which a doubled one stands for itself.
    fn quoted(&mut self, backslash: Backslash) -> Result<String, Doubt> {
        let quote = self.take_char()?;
        let mut text = String::new();
        loop {
            let next = self.take_char()?;
            if next == quote && !self.rest.starts_with(quote) {
                return Ok(text);
            }
            if next == quote || (next == '\\' && backslash == Backslash::Escapes) {
                text.push(self.take_char()?);
            } else {
                text.push(next);
            }
        }
    }

    fn string(&mut self, backslash: Backslash) -> Result<Token, Doubt> {
        let mut text = self.quoted(backslash)?;
        while self.dialect == Dialect::Postgres && self.string_goes_on() {
            text += &self.quoted(backslash)?;
        }
        Ok(Token::SingleQuotedString(abridged(text)))
    }

    /// PostgreSQL joins a string to one on a later line, and an `E` before the first holds for both.
    fn string_goes_on(&mut self) -> bool {
        let mut is_later_line = false;
        loop {
            is_later_line |= self.take_while(is_space).contains(['\n', '\r']);
            if !self.at_line_comment() {
                return is_later_line && self.rest.starts_with('\'');
            }
            self.skip_line();
        }
    }

    fn dollar_string(&mut self) -> Result<Token, Doubt> {
        self.take(1);
        let tag = self.take_while(|c| continues_word(c) && c != '$');
        if !self.eat("$") || tag.len() > limits::NAME_BYTES {
            return Err(STRANGE);
        }
        let text = self.take_until(&format!("${tag}$"))?;
        Ok(Token::SingleQuotedString(abridged(text.to_owned())))
    }

    fn parameter(&mut self) -> Result<Token, Doubt> {
        let sign = self.take_char()?;
        let name = self.take_while(continues_word);
        let is_plain = if self.dialect == Dialect::Sqlite && sign != '?' {
            // SQLite takes `$a(';)` and `$a::b` for one variable each, as Tcl does.
            !name.is_empty() && !self.rest.starts_with(['(', ':'])
        } else {
            name.bytes().all(|byte| byte.is_ascii_digit())
        };
        is_plain
            .then(|| Token::Placeholder("?".to_owned()))
            .ok_or(STRANGE)
    }

    /// No effect depends on a number's value, so each is given as 1.
    fn number(&mut self) -> Result<Token, Doubt> {
        let has_separators = self.dialect != Dialect::Mysql;
        let is_digit = |c: char| c.is_ascii_digit() || (has_separators && c == '_');
        if self.eat("0x") {
            if self.take_while(|c| c.is_ascii_hexdigit()).is_empty() {
                return Err(STRANGE);
            }
        } else {
            self.take_while(is_digit);
            if self.eat(".") {
                self.take_while(is_digit);
            }
            if self.eat("e") || self.eat("E") {
                let _has_sign = self.eat("+") || self.eat("-");
                if self.take_while(|c| c.is_ascii_digit()).is_empty() {
                    return Err(STRANGE);
                }
            }
        }
        // `1from` is a name, an error, or a number and a keyword, by the database and its version.
        if self.rest.starts_with(continues_word) {
            return Err(STRANGE);
        }
        Ok(Token::Number("1".to_owned(), false))
    }

    fn word(&mut self) -> Result<Token, Doubt> {
        use Dialect::{Mysql, Postgres, Sqlite};
        let word = self.take_while(continues_word);
        let quote_follows = self.rest.starts_with('\'');
        match (word, self.dialect) {
            ("e" | "E", Postgres) | ("n" | "N", Mysql) if quote_follows => {
                self.string(Backslash::Escapes)
            }
            ("n" | "N", Postgres) if quote_follows => self.string(Backslash::IsText),
            ("x" | "X", Sqlite) | ("x" | "X" | "b" | "B", Postgres | Mysql) if quote_follows => {
                self.take(1);
                let digits = self.take_until("'")?;
                if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    return Err(STRANGE);
                }
                Ok(Token::Number("1".to_owned(), false))
            }
            ("u" | "U", Postgres) if self.rest.starts_with("&\"") => {
                Err("a name is written with Unicode escapes")
            }
            ("u" | "U", Postgres) if self.rest.starts_with("&'") => {
                self.take(1);
                self.string(Backslash::IsText)
            }
            _ => Ok(Token::make_word(word, None)),
        }
    }

    fn punctuation(&mut self) -> Result<Token, Doubt> {
        if self.dialect == Dialect::Postgres && self.rest.starts_with(POSTGRES_OPERATOR) {
            return self.postgres_operator();
        }
        let signs = [
            ("(", Token::LParen),
            (")", Token::RParen),
            (",", Token::Comma),
            (";", Token::SemiColon),
            (".", Token::Period),
            ("[", Token::LBracket),
            ("]", Token::RBracket),
            ("::", Token::DoubleColon),
            (":=", Token::Assignment),
            (":", Token::Colon),
            ("<=>", Token::Spaceship),
            ("<=", Token::LtEq),
            ("<>", Token::Neq),
            ("<<", Token::ShiftLeft),
            ("<", Token::Lt),
            (">=", Token::GtEq),
            (">>", Token::ShiftRight),
            (">", Token::Gt),
            ("==", Token::DoubleEq),
            ("=", Token::Eq),
            ("!=", Token::Neq),
            ("->>", Token::LongArrow),
            ("->", Token::Arrow),
            ("-", Token::Minus),
            ("+", Token::Plus),
            ("*", Token::Mul),
            ("/", Token::Div),
            ("%", Token::Mod),
            ("||", Token::StringConcat),
            ("|", Token::Pipe),
            ("&&", Token::Overlap),
            ("&", Token::Ampersand),
            ("^", Token::Caret),
            ("~", Token::Tilde),
        ];
        let sign = signs.into_iter().find(|(text, _)| self.eat(text));
        sign.map(|(_, token)| token).ok_or(STRANGE)
    }

    /// The rules are those of "Operators", under "Lexical Structure" in PostgreSQL's manual.
    fn postgres_operator(&mut self) -> Result<Token, Doubt> {
        const LONGEST: usize = 63;
        let mut after = self.rest;
        while !after.starts_with("--")
            && !after.starts_with("/*")
            && let Some(shorter) = after.strip_prefix(POSTGRES_OPERATOR)
        {
            after = shorter;
        }
        let (run, _) = self.rest.split_at(self.rest.len() - after.len());
        if run.len() > LONGEST {
            return Err(STRANGE);
        }
        let may_end_in_sign = run.contains(['~', '!', '@', '#', '%', '^', '&', '|', '`', '?']);
        let operator = if may_end_in_sign {
            self.take(run.len())
        } else {
            self.take(run.trim_end_matches(['+', '-']).len().max(1))
        };
        let tokens = Tokenizer::new(&PostgreSqlDialect {}, operator).tokenize();
        Ok(match tokens.as_deref() {
            Ok([token]) => token.clone(),
            _ => Token::CustomBinaryOperator(operator.to_owned()),
        })
    }
}

const POSTGRES_OPERATOR: [char; 17] = [
    '+', '-', '*', '/', '<', '>', '=', '~', '!', '@', '#', '%', '^', '&', '|', '`', '?',
];

/// The parser copies a token whenever it looks at one. A string matters only where it stands for a
/// name, and what is left of a long one is still too long for that.
fn abridged(mut text: String) -> String {
    text.truncate(text.ceil_char_boundary(limits::NAME_BYTES + 1));
    text
}
