//! Has `brush-parser` find the structure of a line, and puts the words back into it.

use std::{mem, rc::Rc, sync::Arc};

use brush_parser::{ParserOptions, SourcePosition, SourceSpan, Token, ast};

use super::tree::{Access, Connective, Node, Piece, Redirection, Simple, Word};

/// A line, with the further lines that its constructs span. The token of a word is `%` and its
/// index in `words`.
#[derive(Default)]
pub(super) struct Line {
    tokens: Vec<Token>,
    words: Vec<Word>,
}

/// All spans touch. So the grammar takes any number before a redirection for its descriptor, and
/// it is shown no other numbers.
fn span() -> SourceSpan {
    let position = Arc::new(SourcePosition::default());
    SourceSpan {
        start: position.clone(),
        end: position,
    }
}

impl Line {
    pub(super) fn operator(&mut self, text: &str) {
        self.tokens.push(Token::Operator(text.into(), span()));
    }

    pub(super) fn keyword(&mut self, text: &str) {
        self.tokens.push(Token::Word(text.into(), span()));
    }

    pub(super) fn replace_keyword(&mut self, text: &str) {
        self.tokens.pop();
        self.keyword(text);
    }

    pub(super) fn descriptor(&mut self, number: ast::IoFd) {
        self.keyword(&number.to_string());
    }

    pub(super) fn word(&mut self, word: Word) {
        self.keyword(&format!("%{}", self.words.len()));
        self.words.push(word);
    }

    /// Keeps a place for a body, which the grammar expects between two tags.
    pub(super) fn here_document(&mut self) -> usize {
        let place = self.words.len();
        self.keyword("%");
        self.word(Word::new());
        self.keyword("%");
        place
    }

    pub(super) fn fill(&mut self, place: usize, body: Word) {
        if let Some(word) = self.words.get_mut(place) {
            *word = body;
        }
    }

    pub(super) fn ends_with(&self, texts: &[&str]) -> bool {
        let last = self.tokens.iter().rev().take(texts.len());
        last.map(Token::to_str).eq(texts.iter().rev().copied())
    }

    /// Whether a command or a function's body must still come.
    pub(super) fn goes_on(&self) -> bool {
        let names_function = self.tokens.iter().rev().nth(1).map(Token::to_str) == Some("function");
        let operators = ["&&", "||", "|", "|&", "\n"];
        names_function
            || self.ends_with(&["(", ")"])
            || operators.iter().any(|it| self.ends_with(&[it]))
    }

    pub(super) fn parse(mut self) -> Option<Node> {
        let program = brush_parser::parse_tokens(&self.tokens, &ParserOptions::default()).ok()?;
        let lists = program.complete_commands.iter();
        sequence(lists.map(|list| self.list(list)))
    }

    fn take(&mut self, word: &ast::Word) -> Option<Word> {
        let index: usize = word.value.strip_prefix('%')?.parse().ok()?;
        self.words.get_mut(index).map(mem::take)
    }

    fn take_all(&mut self, words: &[ast::Word]) -> Option<Vec<Word>> {
        words.iter().map(|word| self.take(word)).collect()
    }

    fn list(&mut self, list: &ast::CompoundList) -> Option<Node> {
        sequence(list.0.iter().map(|item| {
            let chain = self.chain(&item.0)?;
            Some(match item.1 {
                ast::SeparatorOperator::Async => Node::Background(chain.into()),
                ast::SeparatorOperator::Sequence => chain,
            })
        }))
    }

    fn chain(&mut self, chain: &ast::AndOrList) -> Option<Node> {
        let first = self.pipeline(&chain.first)?;
        let mut rest = Vec::new();
        for next in &chain.additional {
            rest.push(match next {
                ast::AndOr::And(pipeline) => (Connective::And, self.pipeline(pipeline)?),
                ast::AndOr::Or(pipeline) => (Connective::Or, self.pipeline(pipeline)?),
            });
        }
        Some(match rest.is_empty() {
            true => first,
            false => Node::Chain(first.into(), rest),
        })
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Option<Node> {
        let mut commands = Vec::new();
        for command in &pipeline.seq {
            commands.push(self.command(command)?);
        }
        let node = match commands.len() {
            1 => commands.pop()?,
            _ => Node::Pipeline(commands),
        };
        Some(match pipeline.bang {
            true => Node::Not(node.into()),
            false => node,
        })
    }

    fn command(&mut self, command: &ast::Command) -> Option<Node> {
        match command {
            ast::Command::Simple(simple) => self.simple(simple).map(Node::Simple),
            ast::Command::Compound(body, redirections) => self.redirected(body, redirections),
            ast::Command::Function(function) => {
                let name = self.take(&function.fname)?;
                let [Piece::Bare(name)] = name.as_slice() else {
                    return None;
                };
                Some(Node::Function {
                    name: name.clone(),
                    body: Rc::new(self.redirected(&function.body.0, &function.body.1)?),
                })
            }
            ast::Command::ExtendedTest(..) => None,
        }
    }

    fn simple(&mut self, command: &ast::SimpleCommand) -> Option<Simple> {
        let mut simple = Simple::default();
        if let Some(name) = &command.word_or_name {
            simple.words.push(self.take(name)?);
        }
        let before = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let after = command.suffix.iter().flat_map(|suffix| &suffix.0);
        for item in before.chain(after) {
            match item {
                ast::CommandPrefixOrSuffixItem::Word(word) => simple.words.push(self.take(word)?),
                ast::CommandPrefixOrSuffixItem::IoRedirect(redirect) => {
                    simple.redirections.push(self.redirection(redirect)?);
                }
                _ => return None,
            }
        }
        Some(simple)
    }

    fn redirected(
        &mut self,
        body: &ast::CompoundCommand,
        redirects: &Option<ast::RedirectList>,
    ) -> Option<Node> {
        let body = self.compound(body)?;
        let Some(redirects) = redirects else {
            return Some(body);
        };
        let redirections = redirects.0.iter().map(|it| self.redirection(it));
        Some(Node::Redirected(
            body.into(),
            redirections.collect::<Option<_>>()?,
        ))
    }

    fn compound(&mut self, command: &ast::CompoundCommand) -> Option<Node> {
        use ast::CompoundCommand as Compound;
        Some(match command {
            Compound::BraceGroup(group) => self.list(&group.list)?,
            Compound::Subshell(subshell) => Node::Subshell(self.list(&subshell.list)?.into()),
            Compound::ForClause(clause) => Node::For {
                name: clause.variable_name.clone(),
                values: match &clause.values {
                    Some(values) => Some(self.take_all(values)?),
                    None => None,
                },
                body: self.list(&clause.body.list)?.into(),
            },
            Compound::WhileClause(clause) => Node::While {
                condition: self.list(&clause.0)?.into(),
                body: self.list(&clause.1.list)?.into(),
            },
            Compound::UntilClause(clause) => Node::While {
                condition: Node::Not(self.list(&clause.0)?.into()).into(),
                body: self.list(&clause.1.list)?.into(),
            },
            Compound::IfClause(clause) => self.branches(clause)?,
            Compound::CaseClause(clause) => self.case(clause)?,
            Compound::Arithmetic(_) | Compound::ArithmeticForClause(_) | Compound::Coprocess(_) => {
                return None;
            }
        })
    }

    fn branches(&mut self, clause: &ast::IfClauseCommand) -> Option<Node> {
        let condition = self.list(&clause.condition)?;
        let mut branches = vec![(Some(condition), self.list(&clause.then)?)];
        for branch in clause.elses.iter().flatten() {
            let condition = match &branch.condition {
                Some(condition) => Some(self.list(condition)?),
                None => None,
            };
            branches.push((condition, self.list(&branch.body)?));
        }
        Some(Node::If(branches))
    }

    fn case(&mut self, clause: &ast::CaseClauseCommand) -> Option<Node> {
        let mut words = vec![self.take(&clause.value)?];
        let mut bodies = Vec::new();
        let mut falls_through = false;
        for arm in &clause.cases {
            words.extend(self.take_all(&arm.patterns)?);
            falls_through |= !matches!(arm.post_action, ast::CaseItemPostAction::ExitCase);
            if let Some(body) = &arm.cmd {
                bodies.push(self.list(body)?);
            }
        }
        Some(Node::Case {
            words,
            bodies,
            falls_through,
        })
    }

    fn redirection(&mut self, redirect: &ast::IoRedirect) -> Option<Redirection> {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target};
        let (descriptor, access, target) = match redirect {
            ast::IoRedirect::OutputAndError(word, _) => (1, Access::Write, self.take(word)?),
            ast::IoRedirect::HereString(number, word) => {
                (number.unwrap_or(0), Access::Text, self.take(word)?)
            }
            ast::IoRedirect::HereDocument(number, here) => {
                (number.unwrap_or(0), Access::Text, self.take(&here.doc)?)
            }
            ast::IoRedirect::File(number, kind, target) => {
                let (usual, access) = match kind {
                    Kind::Read => (0, Access::Read),
                    Kind::ReadAndWrite => (0, Access::ReadAndWrite),
                    Kind::Write | Kind::Append | Kind::Clobber => (1, Access::Write),
                    Kind::DuplicateInput => (0, Access::Duplicate),
                    Kind::DuplicateOutput => (1, Access::Duplicate),
                };
                let target = match target {
                    Target::Filename(word) | Target::Duplicate(word) => self.take(word)?,
                    Target::Fd(number) => vec![Piece::Bare(number.to_string())],
                    Target::ProcessSubstitution(..) => return None,
                };
                (number.unwrap_or(usual), access, target)
            }
        };
        Some(Redirection {
            descriptor,
            access,
            target,
        })
    }
}

fn sequence(nodes: impl Iterator<Item = Option<Node>>) -> Option<Node> {
    let mut nodes: Vec<Node> = nodes.collect::<Option<_>>()?;
    match nodes.len() {
        1 => nodes.pop(),
        _ => Some(Node::Sequence(nodes)),
    }
}
