//! A command's text as a tree.
//!
//! The grammar is that of `brush-parser`, but the text is cut into words here. In its version 0.4
//! the tokenizer recurses without a bound, never ends on `<<'' `, and takes a substitution that
//! follows `<<EOF` on the same line for plain words. Its parser of words takes exponential time.
//! So it is given only tokens whose nesting is known, with a placeholder for each word.

mod grammar;
mod here_documents;
mod lexer;
mod tokens;
mod tree;
mod words;

pub(super) use tree::{
    Access, Connective, Node, Operation, Piece, Redirection, Simple, Word, is_name,
};

use super::limits::{Limited, MOST_BYTES};
use crate::TooLarge;
use lexer::{Fault, Lexer};

pub(super) struct Script {
    pub(super) body: Node,
    /// It has syntax that another `sh` would read in another way.
    pub(super) needs_bash: bool,
}

/// `depth` is how deep the text itself is nested, as it is in `bash -c`.
pub(super) fn parse(text: &str, depth: usize) -> Limited<Script> {
    if text.len() > MOST_BYTES {
        return Err(TooLarge(format!(
            "the command is longer than {MOST_BYTES} bytes"
        )));
    }
    let mut lexer = Lexer::new(text, depth);
    let body = match lexer.script() {
        // One client would cut the text there, and another would drop the character.
        Ok(body) if text.contains('\0') => Node::Sequence(vec![body, Node::Unparsed]),
        Ok(body) => body,
        Err(Fault::Syntax) => Node::Unparsed,
        Err(Fault::Limit(limit)) => return Err(limit),
    };
    Ok(Script {
        body,
        needs_bash: lexer.needs_bash,
    })
}
