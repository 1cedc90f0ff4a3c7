//! How much a command may ask of the reader. `docs/shell.md` states these.

use crate::TooLarge;

pub(super) const MOST_BYTES: usize = 1 << 20;
/// Words and operators, in the command's text.
pub(super) const MOST_TOKENS: usize = 100_000;
/// Of groups, loops, substitutions, braces, calls and wrappers. It fits a stack of 2 MB.
pub(super) const MOST_NESTING: usize = 32;
/// Bytes of words, once they are expanded and loops are unrolled. A word counts `WORD_COST` more.
const MOST_WORK: usize = 16 << 20;
pub(super) const WORD_COST: usize = 64;

pub(super) type Limited<T = ()> = Result<T, TooLarge>;

pub(super) fn too_deep() -> TooLarge {
    TooLarge(format!(
        "the command is nested more than {MOST_NESTING} deep"
    ))
}

/// The work that has been done on one command.
#[derive(Default)]
pub(super) struct Work(usize);

impl Work {
    /// Once it has failed it fails for good, so a caller that cannot fail may just stop.
    pub(super) fn add(&mut self, bytes: usize) -> Limited {
        self.0 = self.0.saturating_add(bytes).saturating_add(WORD_COST);
        if self.0 > MOST_WORK {
            let most = MOST_WORK >> 20;
            return Err(TooLarge(format!(
                "the command expands to more than {most} MiB"
            )));
        }
        Ok(())
    }
}
