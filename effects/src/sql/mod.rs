//! What SQL statements do to which tables.
//!
//! `lexer` cuts a text into statements where the database would, `parser` has `sqlparser` make a
//! tree of each, and `walk` finds the effects in it.

mod changes;
mod database;
mod definitions;
mod fields;
mod findings;
mod lexer;
mod limits;
mod parser;
mod phrases;
mod scope;
mod statements;
mod vocabulary;
mod walk;

use std::{collections::BTreeSet, thread};

pub use database::{Database, Dialect};
use findings::Findings;

use crate::{Effect, TooLarge};

impl Database<'_> {
    /// The effects of all the statements in a text. There is always at least one.
    pub fn read(&self, statements: &str) -> Result<BTreeSet<Effect>, TooLarge> {
        limits::check_text(statements)?;
        // A tree is built, copied and dropped by recursion, so it never meets the caller's stack.
        thread::scope(|scope| {
            let reader = thread::Builder::new()
                .stack_size(limits::STACK_BYTES)
                .spawn_scoped(scope, || read_each(self, statements));
            match reader.map(|reader| reader.join()) {
                Ok(Ok(effects)) => effects,
                _ => Ok([Effect::unknown("the reader of SQL failed")].into()),
            }
        })
    }
}

fn read_each(database: &Database, text: &str) -> Result<BTreeSet<Effect>, TooLarge> {
    let script = lexer::split(database.dialect, text)?;
    let mut findings = Findings::new(database);
    if let Some(reason) = script.doubt {
        findings.unknown(reason);
    } else if script.statements.is_empty() {
        findings.unknown("there is no statement");
    }
    let parser = parser::Metered::new(database.dialect);
    for mut tokens in script.statements {
        limits::check_statement(&tokens)?;
        phrases::simplify(database.dialect, &mut tokens);
        if phrases::read(&tokens, &mut findings) {
            continue;
        }
        let keyword = phrases::first_keyword(&tokens);
        match parser.parse(tokens)? {
            Some(statement) => walk::read(&statement, keyword, &mut findings),
            None => phrases::unread(keyword, "it does not parse", &mut findings),
        }
    }
    Ok(findings.into_effects())
}
