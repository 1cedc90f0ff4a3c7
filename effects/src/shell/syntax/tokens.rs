//! Cuts a text into the tokens of the grammar, a line at a time, and counts their nesting.

use std::mem;

use super::{
    grammar::Line,
    here_documents::HereDocument,
    lexer::{Fault, Lexed, Lexer},
    tree::{Node, Piece, Word, is_name},
};

/// The longer come first.
const OPERATORS: [&str; 22] = [
    ";;&", "<<<", "&>>", "&&", "||", ";;", ";&", "|&", "&>", "<<", ">>", "<&", ">&", "<>", ">|",
    ";", "&", "|", "(", ")", "<", ">",
];
const BASH_OPERATORS: [&str; 6] = [";;&", "<<<", "&>>", ";&", "|&", "&>"];

/// The grammar reads the last arm of a `case` twice, so each one nested doubles its time.
const LEVELS_OF_CASE: usize = 6;

/// A word is a keyword only in some places.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expected {
    #[default]
    Command,
    Argument,
    FunctionName,
    LoopName,
    LoopIn,
    CaseSubject,
    CaseIn,
    FirstPattern,
    Pattern,
}

#[derive(Default)]
struct Progress {
    line: Line,
    expected: Expected,
    /// What will close each construct that is open.
    closers: Vec<&'static str>,
    /// Each with the place in `line` that is kept for its body.
    here_documents: Vec<(usize, HereDocument)>,
    in_substitution: bool,
    follows_here_document: bool,
    lines: Vec<Node>,
}

impl Progress {
    fn end_line(&mut self) -> Lexed {
        let line = mem::take(&mut self.line);
        self.lines.push(line.parse().ok_or(Fault::Syntax)?);
        Ok(())
    }

    fn is_in_pattern(&self) -> bool {
        matches!(self.expected, Expected::FirstPattern | Expected::Pattern)
    }
}

fn levels(closer: &str) -> usize {
    if closer == "esac" { LEVELS_OF_CASE } else { 1 }
}

impl Lexer<'_> {
    /// Reads all the text. The shell runs the lines before a mistake, so those are kept.
    pub(super) fn script(&mut self) -> Lexed<Node> {
        let mut progress = Progress::default();
        match self.tokens(&mut progress) {
            Err(Fault::Syntax) => progress.lines.push(Node::Unparsed),
            result => result?,
        }
        Ok(Node::Lines(progress.lines))
    }

    /// Reads what follows `$(`.
    pub(super) fn substitution(&mut self) -> Lexed<Node> {
        let mut progress = Progress {
            in_substitution: true,
            ..Progress::default()
        };
        self.tokens(&mut progress)?;
        Ok(Node::Lines(progress.lines))
    }

    fn tokens(&mut self, progress: &mut Progress) -> Lexed {
        loop {
            self.skip_blanks();
            self.skip_comment();
            if self.peek().is_none() {
                if progress.in_substitution {
                    return Err(Fault::Syntax);
                }
                return progress.end_line();
            }
            if progress.in_substitution && progress.closers.is_empty() && self.eat(")") {
                if !progress.here_documents.is_empty() {
                    return Err(Fault::Syntax);
                }
                return progress.end_line();
            }
            if self.eat("\n") {
                self.newline(progress)?;
            } else if matches!(progress.expected, Expected::Command | Expected::LoopName)
                && self.eat("((")
            {
                self.calculation(progress)?;
            } else if !self.sees_process()
                && let Some(operator) = OPERATORS.into_iter().find(|it| self.eat(it))
            {
                self.operator(operator, progress)?;
            } else {
                let word = self.word()?;
                self.place_word(word, progress)?;
            }
        }
    }

    fn newline(&mut self, progress: &mut Progress) -> Lexed {
        self.count_token()?;
        for (place, here) in mem::take(&mut progress.here_documents) {
            let body = self.here_body(&here, progress.in_substitution)?;
            progress.line.fill(place, body);
            progress.follows_here_document = true;
        }
        if progress.expected == Expected::Argument {
            progress.expected = Expected::Command;
        }
        if progress.closers.is_empty() && !progress.line.goes_on() {
            return progress.end_line();
        }
        progress.line.operator("\n");
        Ok(())
    }

    /// `((…))` is a command, and `for ((…))` has the effects of `while ((…))`.
    fn calculation(&mut self, progress: &mut Progress) -> Lexed {
        self.needs_bash = true;
        let word = vec![Piece::Calculation(self.nested(Self::arithmetic)?)];
        if progress.expected == Expected::Command {
            progress.line.word(word);
            progress.expected = Expected::Argument;
            return self.count_token();
        }
        progress.line.replace_keyword("while");
        progress.line.word(word);
        progress.line.operator(";");
        self.skip_blanks();
        self.eat(";");
        progress.expected = Expected::Command;
        self.count_token()
    }

    fn operator(&mut self, operator: &'static str, progress: &mut Progress) -> Lexed {
        self.count_token()?;
        self.needs_bash |= BASH_OPERATORS.contains(&operator);
        // The grammar would take `( (a) )` for arithmetic, and `< (a)` for a substitution.
        if operator == "(" && progress.line.ends_with(&["("]) {
            progress.line.operator("\n");
        }
        if operator == "(" && (progress.line.ends_with(&["<"]) || progress.line.ends_with(&[">"])) {
            return Err(Fault::Syntax);
        }
        progress.line.operator(operator);
        progress.expected = match operator {
            "(" | "|" if progress.is_in_pattern() => Expected::Pattern,
            ")" if progress.is_in_pattern() => Expected::Command,
            "(" => self.open(")", progress)?,
            ")" => self.close(")", progress)?,
            ";;" | ";&" | ";;&" => Expected::FirstPattern,
            "<<" => {
                let here = self.here_tag()?;
                let place = progress.line.here_document();
                progress.here_documents.push((place, here));
                Expected::Argument
            }
            _ if operator.contains(['<', '>']) => Expected::Argument,
            _ => Expected::Command,
        };
        Ok(())
    }

    fn open(&mut self, closer: &'static str, progress: &mut Progress) -> Lexed<Expected> {
        self.descend(levels(closer))?;
        progress.closers.push(closer);
        Ok(Expected::Command)
    }

    fn close(&mut self, closer: &str, progress: &mut Progress) -> Lexed<Expected> {
        if progress.closers.pop() != Some(closer) {
            return Err(Fault::Syntax);
        }
        self.depth -= levels(closer);
        Ok(Expected::Command)
    }

    fn place_word(&mut self, word: Word, progress: &mut Progress) -> Lexed {
        // Version 5.2 of `bash` prints a substitution and parses it again, and after a
        // here-document it can lose a `;`, so that two commands become one.
        if progress.in_substitution && mem::take(&mut progress.follows_here_document) {
            progress.lines.push(Node::Unparsed);
        }
        let text = match word.as_slice() {
            [Piece::Bare(text)] => text.as_str(),
            _ => "",
        };
        if matches!(self.peek(), Some('<' | '>')) && !text.is_empty() {
            // `{name}>file` assigns to a variable.
            if text.starts_with('{') && text.ends_with('}') && text != "{}" {
                return Err(Fault::Syntax);
            }
            let is_target = progress.line.ends_with(&[">&"]) || progress.line.ends_with(&["<&"]);
            if text.bytes().all(|it| it.is_ascii_digit()) && !is_target {
                self.needs_bash |= text.len() > 1;
                progress
                    .line
                    .descriptor(text.parse().or(Err(Fault::Syntax))?);
                return Ok(());
            }
        }
        if progress.expected == Expected::Command && text == "time" && self.times(progress) {
            return Ok(());
        }
        if progress.expected == Expected::Command && text == "[[" {
            self.needs_bash = true;
            progress.line.word(vec![self.nested(Self::condition)?]);
            progress.expected = Expected::Argument;
            return Ok(());
        }
        if let Some(expected) = self.keyword(text, progress)? {
            progress.line.keyword(text);
            progress.expected = expected;
            return Ok(());
        }
        progress.expected = match progress.expected {
            Expected::FunctionName => Expected::Command,
            Expected::CaseSubject => Expected::CaseIn,
            Expected::FirstPattern | Expected::Pattern => Expected::Pattern,
            _ => Expected::Argument,
        };
        progress.line.word(word);
        Ok(())
    }

    /// Whether `time` is the keyword, which has no effect, and not the program.
    fn times(&mut self, progress: &Progress) -> bool {
        self.skip_blanks();
        let is_piped = progress.line.ends_with(&["|"]) || progress.line.ends_with(&["|&"]);
        !is_piped && (self.eat("-p ") || !self.sees("-"))
    }

    /// What comes after `text`, if the grammar must see it.
    fn keyword(&mut self, text: &str, progress: &mut Progress) -> Lexed<Option<Expected>> {
        Ok(Some(match (progress.expected, text) {
            (Expected::Command, "if") => self.open("fi", progress)?,
            (Expected::Command, "{") => self.open("}", progress)?,
            (Expected::Command, "while" | "until") => self.open("done", progress)?,
            (Expected::Command, "for") => {
                self.open("done", progress)?;
                Expected::LoopName
            }
            (Expected::Command, "case") => {
                self.open("esac", progress)?;
                Expected::CaseSubject
            }
            (Expected::Command, "function") => {
                self.needs_bash = true;
                Expected::FunctionName
            }
            (Expected::Command, "fi" | "}" | "done" | "esac")
            | (Expected::FirstPattern, "esac") => self.close(text, progress)?,
            (Expected::Command, "then" | "elif" | "else" | "do" | "!")
            | (Expected::LoopIn, "do") => Expected::Command,
            (Expected::LoopName, _) if is_name(text) => Expected::LoopIn,
            (Expected::LoopIn, "in") => Expected::Argument,
            (Expected::CaseIn, "in") => Expected::FirstPattern,
            (Expected::LoopName | Expected::LoopIn | Expected::CaseIn, _) => {
                return Err(Fault::Syntax);
            }
            _ => return Ok(None),
        }))
    }
}
