//! Other people's text in our messages.

use std::fmt::{self, Write};

/// Displays text on one line, with control, invisible and direction characters written as escapes.
/// A precision, as in `{:.80}`, cuts it to that many characters.
pub struct Shown<'a>(pub &'a str);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars();
        for character in characters
            .by_ref()
            .take(f.precision().unwrap_or(usize::MAX))
        {
            // `escape_debug` would also escape the accents and vowel signs of ordinary words.
            if matches!(character, '"' | '\'' | '\\')
                || unicode_normalization::char::is_combining_mark(character)
            {
                f.write_char(character)?;
            } else {
                write!(f, "{}", character.escape_debug())?;
            }
        }
        if characters.next().is_some() {
            f.write_char('…')
        } else {
            Ok(())
        }
    }
}

/// `; did you mean …?` with the known name nearest to `wrong`, or nothing if none is near.
pub fn suggestion<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let wrong: String = wrong
        .chars()
        .take(200)
        .flat_map(char::to_lowercase)
        .collect();
    let scored = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), name));
    let nearest = scored
        .filter(|(score, _)| *score > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    nearest
        .map(|(_, name)| format!("; did you mean `{}`?", Shown(name)))
        .unwrap_or_default()
}
