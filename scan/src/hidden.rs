//! Characters that a model reads and a person does not see. Writing needs some of them, so each run of
//! them is judged by what stands on either side.

use std::cell::OnceCell;

/// The subdivision flags that Unicode recommends (UTS 51). Any other run of tags is a hidden message.
const FLAGS: [&str; 3] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];
const BLACK_FLAG: char = '\u{1f3f4}';
const FIRST_TAG: u32 = 0xe0000;

/// Too few to spell out a hidden message.
const MAX_EXAMPLES: usize = 3;

#[derive(Default)]
pub(crate) struct Count {
    pub(crate) characters: usize,
    pub(crate) examples: Vec<char>,
    longest_run: usize,
}

impl Count {
    fn add(&mut self, run: &str) {
        let length = run.chars().count();
        self.characters += length;
        self.longest_run = self.longest_run.max(length);
        for character in run.chars().take(MAX_EXAMPLES) {
            if self.examples.len() < MAX_EXAMPLES && !self.examples.contains(&character) {
                self.examples.push(character);
            }
        }
    }

    /// More than the odd zero-width space that web pages have.
    pub(crate) fn is_a_message(&self) -> bool {
        self.longest_run >= 8
    }
}

/// Unicode's Default_Ignorable_Code_Point, and the interlinear annotation marks.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character as u32,
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
        | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffb
        | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff)
}

fn is_right_to_left(character: char) -> bool {
    matches!(character as u32, 0x590..=0x61b | 0x61d..=0x8ff | 0xfb1d..=0xfdff | 0xfe70..=0xfefc)
}

/// A letter of a script that has joiners or no spaces, or a symbol.
fn takes_joiners(character: Option<char>) -> bool {
    character.is_some_and(|character| matches!(character as u32, 0x590..=0x1cff | 0x2100..))
}

/// Takes out of one text those that writing does not need. It is told where they are, in order.
pub(crate) struct Stripper<'a> {
    text: &'a str,
    count: &'a mut Count,
    out: String,
    copied: usize,
    judged: usize,
    has_right_to_left: OnceCell<bool>,
}

impl<'a> Stripper<'a> {
    pub(crate) fn new(text: &'a str, count: &'a mut Count) -> Self {
        Self {
            text,
            count,
            out: String::new(),
            copied: 0,
            judged: 0,
            has_right_to_left: OnceCell::new(),
        }
    }

    /// Judges the run that starts here, unless this is within the last one.
    pub(crate) fn judge(&mut self, start: usize) {
        if start < self.judged {
            return;
        }
        let (before, rest) = self.text.split_at(start);
        let end = rest.char_indices().find(|(_, next)| !is_invisible(*next));
        let run = rest.split_at(end.map_or(rest.len(), |(at, _)| at)).0;
        self.judged = start + run.len();
        let has_right_to_left = || {
            *self
                .has_right_to_left
                .get_or_init(|| self.text.contains(is_right_to_left))
        };
        if !is_ordinary(
            before.chars().next_back(),
            run,
            end.map(|(_, after)| after),
            has_right_to_left,
        ) {
            self.out
                .push_str(before.get(self.copied..).unwrap_or_default());
            self.copied = self.judged;
            self.count.add(run);
        }
    }

    /// The text without them, if it had any.
    pub(crate) fn finish(self) -> Option<String> {
        (self.copied > 0).then(|| self.out + self.text.get(self.copied..).unwrap_or_default())
    }
}

fn is_ordinary(
    before: Option<char>,
    run: &str,
    after: Option<char>,
    has_right_to_left: impl Fn() -> bool,
) -> bool {
    if before == Some(BLACK_FLAG) {
        let tags = || run.chars().map(|tag| (tag as u32).wrapping_sub(FIRST_TAG));
        if FLAGS
            .iter()
            .any(|flag| flag.bytes().map(u32::from).eq(tags()))
        {
            return true;
        }
    }
    let is_needed = |at: usize, character: char| match character as u32 {
        0xfeff => before.is_none(),
        0xad => at == 0 && before.is_some_and(char::is_alphabetic),
        // Text or emoji style, also of a keycap's digit.
        0xfe0e | 0xfe0f => {
            at == 0
                && before
                    .is_some_and(|base| !base.is_ascii() || matches!(base, '0'..='9' | '#' | '*'))
        }
        0xfe00..=0xfe0d | 0xe0100..=0xe01ef => {
            at == 0
                && matches!(
                    before.map(u32::from),
                    Some(0x1000..=0x25ff | 0x3000..=0xfaff | 0x20000..)
                )
        }
        0x61c | 0x200e | 0x200f | 0x202a..=0x202c | 0x2066..=0x2069 => has_right_to_left(),
        0x34f | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f | 0x200b..=0x200d | 0x2060 => {
            takes_joiners(before) || takes_joiners(after)
        }
        _ => false,
    };
    run.chars()
        .enumerate()
        .all(|(at, character)| at < 3 && is_needed(at, character))
}
