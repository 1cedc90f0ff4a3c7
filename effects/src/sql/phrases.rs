//! What is read from a statement's tokens, because `sqlparser` has no tree for it or a wrong one.

use sqlparser::{keywords::Keyword, tokenizer::Token};

use super::{
    database::{Dialect, Name},
    findings::{Findings, Verb},
};

fn keyword(token: &Token) -> Keyword {
    match token {
        Token::Word(word) => word.keyword,
        _ => Keyword::NoKeyword,
    }
}

pub(super) fn first_keyword(tokens: &[Token]) -> Keyword {
    tokens.first().map_or(Keyword::NoKeyword, keyword)
}

/// Rewrites a statement as one with the same effects that the parser knows.
pub(super) fn simplify(dialect: Dialect, tokens: &mut Vec<Token>) {
    match first_keyword(tokens) {
        Keyword::TABLE => {
            let select = Token::make_keyword("SELECT");
            tokens.splice(..1, [select, Token::Mul, Token::make_keyword("FROM")]);
        }
        Keyword::UPDATE | Keyword::DELETE if dialect == Dialect::Mysql => {
            drop_modifiers(tokens, &[Keyword::IGNORE, Keyword::LOW_PRIORITY]);
        }
        Keyword::VACUUM | Keyword::ANALYZE if dialect == Dialect::Postgres => {
            drop_modifiers(
                tokens,
                &[
                    Keyword::FULL,
                    Keyword::FREEZE,
                    Keyword::VERBOSE,
                    Keyword::ANALYZE,
                ],
            );
        }
        _ => {}
    }
    if dialect == Dialect::Mysql {
        drop_file_name(tokens);
    }
}

/// The parser would take the first of them for the table.
fn drop_modifiers(tokens: &mut Vec<Token>, modifiers: &[Keyword]) {
    let is_modifier = |token: &&Token| modifiers.contains(&keyword(token));
    let count = tokens.iter().skip(1).take_while(is_modifier).count();
    tokens.drain(1..=count);
}

/// `INTO OUTFILE 'name'` parses only before `FROM` and without the name. Then its tables are found.
fn drop_file_name(tokens: &mut Vec<Token>) {
    let is_into_file = |three: &[Token]| match three {
        [into, Token::Word(_), Token::SingleQuotedString(_)] => keyword(into) == Keyword::INTO,
        _ => false,
    };
    if first_keyword(tokens) == Keyword::SELECT
        && let Some(at) = tokens.windows(3).position(is_into_file)
    {
        let into_file: Vec<_> = tokens.drain(at..at + 3).take(2).collect();
        let from = tokens
            .iter()
            .position(|token| keyword(token) == Keyword::FROM);
        let at = from.unwrap_or(at).min(at);
        tokens.splice(at..at, into_file);
    }
}

/// Reads the statement if it needs no tree, and says whether it did.
pub(super) fn read(tokens: &[Token], findings: &mut Findings) -> bool {
    let is_sqlite = findings.dialect == Dialect::Sqlite;
    let has = |wanted| tokens.iter().any(|token| keyword(token) == wanted);
    match first_keyword(tokens) {
        Keyword::PRAGMA if is_sqlite => pragma(tokens, findings),
        // Without a bracket it holds no call and no subquery.
        Keyword::SHOW if !tokens.contains(&Token::LParen) => findings.without_table(Verb::Show),
        Keyword::VACUUM if has(Keyword::INTO) => findings.unknown(FILE),
        // In SQLite the name after these may be a schema's.
        Keyword::VACUUM if is_sqlite => findings.without_table(Verb::Vacuum),
        Keyword::ANALYZE if is_sqlite => findings.without_table(Verb::Analyze),
        Keyword::ATTACH | Keyword::DETACH => findings.unknown("it changes which files are open"),
        Keyword::DO | Keyword::EXECUTE => findings.unknown(CODE),
        _ => return false,
    }
    true
}

pub(super) const FILE: &str = "it opens a file or runs a program on the database's machine";
pub(super) const CODE: &str = "it stores or runs code";

fn pragma(tokens: &[Token], findings: &mut Findings) {
    let (schema, name) = match tokens {
        [_, Token::Word(schema), Token::Period, name, ..] => (Some(schema), Some(name)),
        _ => (None, tokens.get(1)),
    };
    let describes = |name: &str| findings.words.descriptions.contains(name);
    match name {
        Some(Token::Word(name)) if describes(&name.value.to_ascii_lowercase()) => {
            let catalog = Name {
                schema: schema.map(|schema| schema.value.to_ascii_lowercase()),
                own: "sqlite_master".to_owned(),
            };
            findings.named(Verb::Select, catalog);
        }
        _ => findings.unknown("a pragma may change the database"),
    }
}

/// A statement that is not understood is unknown. Its first word may still say what kind it is,
/// so that a rule against every `drop` holds even where a person may approve what is unknown.
pub(super) fn unread(first: Keyword, reason: &str, findings: &mut Findings) {
    findings.unknown(reason);
    findings.without_table(match first {
        Keyword::CREATE => Verb::Create,
        Keyword::ALTER => Verb::Alter,
        Keyword::DROP => Verb::Drop,
        Keyword::GRANT => Verb::Grant,
        Keyword::REVOKE => Verb::Revoke,
        _ => return,
    });
}
