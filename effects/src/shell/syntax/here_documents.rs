//! The body of `<<TAG`, which begins on the next line.

use super::{
    lexer::{Fault, Lexed, Lexer},
    tree::{Piece, Word},
    words::Quoting,
};

pub(super) struct HereDocument {
    tag: String,
    expands: bool,
    strips_tabs: bool,
}

impl Lexer<'_> {
    /// Reads what follows `<<`.
    pub(super) fn here_tag(&mut self) -> Lexed<HereDocument> {
        let strips_tabs = self.eat("-");
        self.skip_blanks();
        if self.sees("#") {
            return Err(Fault::Syntax);
        }
        let mut tag = String::new();
        let mut expands = true;
        for piece in self.word()? {
            match piece {
                Piece::Bare(text) => tag += &text,
                Piece::Quoted(text) => {
                    tag += &text;
                    expands = false;
                }
                _ => return Err(Fault::Syntax),
            }
        }
        if tag.contains(char::is_control) {
            return Err(Fault::Syntax);
        }
        Ok(HereDocument {
            tag,
            expands,
            strips_tabs,
        })
    }

    pub(super) fn here_body(&mut self, here: &HereDocument, in_substitution: bool) -> Lexed<Word> {
        let mut body = String::new();
        while !self.rest.is_empty() {
            let start = self.rest;
            let line = self.here_line(here.expands);
            let line = match here.strips_tabs {
                true => line.trim_start_matches('\t'),
                false => &line,
            };
            let after_tag = line.strip_prefix(&here.tag);
            if after_tag == Some("") {
                // `dash` looks for the tag before it joins lines.
                self.needs_bash |= self.since(start).contains("\\\n");
                break;
            }
            // In `$(…)`, `bash` also ends the body at a line such as `EOF)`.
            if in_substitution && after_tag.is_some_and(|rest| rest.contains(')')) {
                self.needs_bash = true;
                let rest = start.trim_start_matches('\t').strip_prefix(&here.tag);
                self.rest = rest.filter(|it| it.starts_with(')')).ok_or(Fault::Syntax)?;
                break;
            }
            body += line;
            body.push('\n');
        }
        if !here.expands {
            return Ok(vec![Piece::Quoted(body)]);
        }
        let mut word = Word::new();
        self.within(&body, |inner| {
            inner.quoted(&mut word, Quoting::HereDocument)
        })?;
        Ok(word)
    }

    fn here_line(&mut self, joins_lines: bool) -> String {
        let mut line = String::new();
        loop {
            match self.take() {
                None | Some('\n') => return line,
                Some('\\') if joins_lines => match self.take() {
                    Some('\n') => {}
                    next => {
                        line.push('\\');
                        line.extend(next);
                    }
                },
                Some(character) => line.push(character),
            }
        }
    }
}
