//! As much of a command's structure as bears on its effects.

use std::rc::Rc;

pub(crate) enum Node {
    Simple(Simple),
    Redirected(Box<Node>, Vec<Redirection>),
    /// A whole text.
    Lines(Vec<Node>),
    Sequence(Vec<Node>),
    Chain(Box<Node>, Vec<(Connective, Node)>),
    Not(Box<Node>),
    Pipeline(Vec<Node>),
    Background(Box<Node>),
    Subshell(Box<Node>),
    /// Each condition with its body. The condition of `else` is `None`.
    If(Vec<(Option<Node>, Node)>),
    While {
        condition: Box<Node>,
        body: Box<Node>,
    },
    For {
        name: String,
        /// `None` stands for the shell's own arguments.
        values: Option<Vec<Word>>,
        body: Box<Node>,
    },
    Case {
        /// The subject and the patterns.
        words: Vec<Word>,
        bodies: Vec<Node>,
        falls_through: bool,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    /// Text that has a mistake, or that the shell may read in another way.
    Unparsed,
}

#[derive(Clone, Copy)]
pub(crate) enum Connective {
    And,
    Or,
}

#[derive(Default)]
pub(crate) struct Simple {
    /// The assignments, and then the program and its words.
    pub(crate) words: Vec<Word>,
    pub(crate) redirections: Vec<Redirection>,
}

pub(crate) struct Redirection {
    pub(crate) descriptor: i32,
    pub(crate) access: Access,
    pub(crate) target: Word,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    ReadAndWrite,
    Duplicate,
    /// A here-document or a here-string.
    Text,
}

pub(crate) type Word = Vec<Piece>;

pub(crate) enum Piece {
    /// Braces, `~` and wildcards have their meanings in it.
    Bare(String),
    Quoted(String),
    Parameter {
        name: String,
        operation: Operation,
        quoted: bool,
        source: String,
    },
    Substitution {
        body: Node,
        quoted: bool,
        source: String,
    },
    /// `<(…)` or `>(…)`.
    Process(Node),
    /// `$((…))`.
    Arithmetic {
        expression: Word,
        source: String,
    },
    /// The `(…)` of `name=(…)`.
    Array(Vec<Word>),
    /// The command `((…))`.
    Calculation(Word),
    /// The command `[[ … ]]`.
    Condition(Vec<Word>),
}

/// What `${…}` does with its variable.
pub(crate) enum Operation {
    Value,
    Length,
    /// A default, a pattern or a replacement.
    With(Word),
    Assign(Word),
    Substring(Word),
    /// It takes a value for code, as `${!name}`, `${name@P}` and `${name[index]}` do.
    Evaluate(Word),
}

/// Whether a variable can have this name.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
}
