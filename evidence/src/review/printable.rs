//! Cedar source, respelt so that a reader sees what the compiler sees.
//!
//! Whoever wrote it may want a `permit` to look like a comment, or a comment like a `forbid`. The
//! result is Cedar too, and it is what gets compiled. So a mistake here can only refuse a policy.

use zkmcp_facts::Shown;

/// More space could push a rule out of sight, or a comment's end onto a line of its own.
const MOST_SPACES: usize = 32;
const MOST_SPACES_IN_A_COMMENT: usize = 8;
const MOST_EMPTY_LINES: usize = 2;

pub(super) fn printable(source: &str) -> String {
    let mut page = Page::default();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            // To Cedar a lone carriage return ends a comment.
            '/' if rest.starts_with("//") => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '\r' if rest.starts_with("\r\n") => 2,
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        match first {
            '"' => page.string(token),
            '\n' | '\r' => page.end_line(),
            '/' => page.plain(token, MOST_SPACES_IN_A_COMMENT),
            _ => page.plain(token, MOST_SPACES),
        }
        rest = after;
    }
    page.end_line();
    page.text.trim_end().to_owned()
}

/// In bytes, with both quotes.
fn string_length(text: &str) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => return at + 1,
            '\\' => _ = characters.next(),
            _ => {}
        }
    }
    text.len()
}

#[derive(Default)]
struct Page {
    text: String,
    line: String,
    /// This line's strings that are not all ASCII, spelt in ASCII: a letter may only look like another.
    spellings: Vec<String>,
    empty_lines: usize,
}

impl Page {
    fn plain(&mut self, token: &str, most_spaces: usize) {
        for character in token.chars() {
            if character.is_whitespace() {
                let spaces = self.line.len() - self.line.trim_end().len();
                if spaces < most_spaces {
                    self.line.push(' ');
                }
            } else {
                push_visibly(&mut self.line, character);
            }
        }
    }

    fn string(&mut self, token: &str) {
        let mut string = String::new();
        for character in token.chars() {
            if character == ' ' && string.ends_with(' ') {
                string.extend(character.escape_unicode());
            } else {
                push_visibly(&mut string, character);
            }
        }
        if !string.is_ascii() && !self.is_in_an_annotation() {
            self.spellings.push(in_ascii(&string));
        }
        self.line.push_str(&string);
    }

    fn is_in_an_annotation(&self) -> bool {
        self.line.strip_suffix('(').is_some_and(|before| {
            before
                .trim_end_matches(|letter: char| letter.is_ascii_alphabetic())
                .ends_with('@')
        })
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let line = line.trim_end();
        self.empty_lines = if line.is_empty() {
            self.empty_lines + 1
        } else {
            0
        };
        if self.empty_lines > MOST_EMPTY_LINES {
            return;
        }
        self.text.push_str(line);
        self.text.push('\n');
        for spelling in self.spellings.drain(..) {
            self.text += &format!("// Not all ASCII: {spelling}\n");
        }
    }
}

/// Cedar reads each of the escapes that [`Shown`] writes.
fn push_visibly(text: &mut String, character: char) {
    if character.is_ascii_graphic() {
        text.push(character);
    } else {
        *text += &Shown(character.encode_utf8(&mut [0; 4])).to_string();
    }
}

pub(super) fn in_ascii(text: &str) -> String {
    let mut ascii = String::new();
    for character in text.chars() {
        if character.is_ascii_graphic() || character == ' ' {
            ascii.push(character);
        } else {
            ascii.extend(character.escape_unicode());
        }
    }
    ascii
}
