//! How large a text may be.

use sqlparser::{keywords::Keyword, tokenizer::Token};

use crate::TooLarge;

const TEXT_BYTES: usize = 1 << 20;
const TOKENS: usize = 200_000;
pub(super) const NAME_BYTES: usize = 1024;
const BRACKETS: usize = 100;
/// Each may put a level on the tree, as in `a OR b OR c`.
const OPERATORS: usize = 10_000;
/// The parser recurses for each, with large frames that it does not count.
const JOINS: usize = 1000;
/// Levels of the parser's own recursion. A bracket takes up to three.
pub(super) const LEVELS: usize = 4 * BRACKETS;
/// Enough for a tree at all of these limits, in a debug build. Only what is touched takes memory.
pub(super) const STACK_BYTES: usize = 512 << 20;

fn check(count: usize, limit: usize, what: &str) -> Result<(), TooLarge> {
    if count > limit {
        return Err(TooLarge(format!("the SQL has more than {limit} {what}")));
    }
    Ok(())
}

pub(super) fn check_text(text: &str) -> Result<(), TooLarge> {
    check(text.len(), TEXT_BYTES, "bytes")
}

pub(super) fn check_tokens(count: usize) -> Result<(), TooLarge> {
    check(count, TOKENS, "tokens")
}

pub(super) fn check_statement(tokens: &[Token]) -> Result<(), TooLarge> {
    let mut depth = 0_usize;
    let mut operators = 0;
    let mut joins = 0;
    for token in tokens {
        match token {
            Token::LParen => depth += 1,
            Token::LBracket => {
                depth += 1;
                operators += 1;
            }
            Token::RParen | Token::RBracket => depth = depth.saturating_sub(1),
            Token::Word(word) => {
                check(word.value.len(), NAME_BYTES, "bytes in a name")?;
                match word.keyword {
                    Keyword::NoKeyword
                    | Keyword::NULL
                    | Keyword::TRUE
                    | Keyword::FALSE
                    | Keyword::DEFAULT => {}
                    Keyword::JOIN | Keyword::STRAIGHT_JOIN => joins += 1,
                    _ => operators += 1,
                }
            }
            Token::Comma
            | Token::Number(..)
            | Token::Placeholder(_)
            | Token::SingleQuotedString(_)
            | Token::DoubleQuotedString(_) => {}
            _ => operators += 1,
        }
        check(depth, BRACKETS, "levels of brackets")?;
    }
    check(joins, JOINS, "joins in a statement")?;
    check(
        operators,
        OPERATORS,
        "keywords and operators in a statement",
    )
}
