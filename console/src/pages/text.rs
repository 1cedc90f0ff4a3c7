//! Other people's text on a page: readable, in the order in which it was written, and with only what is suspect marked.

use icu_properties::props::{
    BidiClass, BinaryProperty, CanonicalCombiningClass, DefaultIgnorableCodePoint, Emoji,
    EnumeratedProperty, GeneralCategory, JoiningType,
};
use maud::{Markup, html};

const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';
const TEXT_STYLE: char = '\u{fe0e}';
const EMOJI_STYLE: char = '\u{fe0f}';
const KEYCAP: char = '\u{20e3}';

/// A name or a sentence within a line that runs from left to right.
pub(super) fn inline(text: &str) -> Markup {
    html! { bdi dir="ltr" { (left_to_right(text)) } }
}

/// As [`inline`], but of at most so many characters.
pub(super) fn cut(text: &str, most: usize) -> Markup {
    match text.char_indices().nth(most) {
        Some((end, _)) => html! { (inline(text.get(..end).unwrap_or_default())) "…" },
        None => inline(text),
    }
}

/// One of our own clauses, as a sentence. It was written for a terminal, where even the joiners of ordinary words
/// are escapes.
pub(super) fn sentence(clause: &str) -> Markup {
    let mut sentence = clause
        .replace(r"\u{200c}", "\u{200c}")
        .replace(r"\u{200d}", "\u{200d}");
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if !sentence.is_empty() && !sentence.ends_with(['.', '!', '?']) {
        sentence.push('.');
    }
    cut(&sentence, 1000)
}

/// A text of any length, line by line. Each line runs in the direction of most of its letters.
pub(super) fn lines(text: &str) -> Markup {
    let text = text.replace("\r\n", "\n");
    html! {
        @for line in text.split('\n') {
            @if runs_right_to_left(line) {
                span.line dir="rtl" { (marked(line)) }
            } @else {
                span.line dir="ltr" { (left_to_right(line)) }
            }
        }
    }
}

/// The way in which a character pulls its neighbours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pull {
    LeftToRight,
    RightToLeft,
    /// These digits run from left to right, and yet two such numbers change places.
    ArabicDigit,
    /// It belongs to the character before it.
    Attached,
    Space,
    Other,
}

fn pull(character: char) -> Pull {
    match BidiClass::for_char(character) {
        _ if DefaultIgnorableCodePoint::for_char(character) => Pull::Attached,
        BidiClass::LeftToRight => Pull::LeftToRight,
        BidiClass::RightToLeft | BidiClass::ArabicLetter => Pull::RightToLeft,
        BidiClass::ArabicNumber => Pull::ArabicDigit,
        BidiClass::NonspacingMark => Pull::Attached,
        _ if character == ' ' => Pull::Space,
        _ => Pull::Other,
    }
}

fn runs_right_to_left(line: &str) -> bool {
    let count = |wanted| line.chars().filter(|each| pull(*each) == wanted).count();
    !line.is_ascii() && count(Pull::RightToLeft) > count(Pull::LeftToRight)
}

/// A browser would take the numbers and signs between two Hebrew words as part of one phrase, and turn all of it
/// round. So each phrase is set apart, and what lies between phrases stays where it was written.
fn left_to_right(line: &str) -> Markup {
    let mut pieces = Vec::new();
    let mut rest = line;
    let begins_phrase = |each| matches!(pull(each), Pull::RightToLeft | Pull::ArabicDigit);
    while let Some(start) = rest.find(begins_phrase) {
        let (before, from_phrase) = rest.split_at(start);
        let (phrase, after) = from_phrase.split_at(phrase_length(from_phrase));
        pieces.push(html! { (marked(before)) bdi { (marked(phrase)) } });
        rest = after;
    }
    html! { @for piece in pieces { (piece) } (marked(rest)) }
}

/// In bytes: of the words, or of the one number, with which `text` begins.
fn phrase_length(text: &str) -> usize {
    let kind = text.chars().next().map(pull);
    let mut length = 0;
    for (at, character) in text.char_indices() {
        match pull(character) {
            same if Some(same) == kind => length = at + character.len_utf8(),
            Pull::Attached if length == at => length = at + character.len_utf8(),
            Pull::Space if kind == Some(Pull::RightToLeft) => {}
            _ => break,
        }
    }
    length
}

/// Each suspect character is replaced by its number.
fn marked(text: &str) -> Markup {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut before = None;
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let after = characters.peek().map(|(_, next)| *next);
        if is_unseen(character) && !is_spelling(before, character, after) {
            let number = format!("U+{:04X}", u32::from(character));
            pieces.push(html! {
                (text.get(start..at).unwrap_or_default())
                mark dir="ltr" title="A character that cannot be seen" { (number) }
            });
            start = at + character.len_utf8();
        }
        before = Some(character);
    }
    html! { @for piece in pieces { (piece) } (text.get(start..).unwrap_or_default()) }
}

fn is_unseen(character: char) -> bool {
    use GeneralCategory::*;
    match GeneralCategory::for_char(character) {
        Control => character != '\t',
        LineSeparator | ParagraphSeparator | PrivateUse | Unassigned => true,
        // These are the spaces of ordinary English, French and Japanese.
        SpaceSeparator => !matches!(character, ' ' | '\u{a0}' | '\u{202f}' | '\u{3000}'),
        _ => DefaultIgnorableCodePoint::for_char(character),
    }
}

/// Whether an unseen character does its ordinary work here: in a Persian or an Indic word, or in an emoji.
fn is_spelling(before: Option<char>, character: char, after: Option<char>) -> bool {
    let Some(before) = before else {
        return false;
    };
    let joins = |letter: char| {
        matches!(
            JoiningType::for_char(letter),
            JoiningType::DualJoining | JoiningType::RightJoining
        )
    };
    let is_picture = |each: char| !each.is_ascii() && Emoji::for_char(each);
    let in_word = joins(before) && after.is_some_and(joins)
        || CanonicalCombiningClass::for_char(before) == CanonicalCombiningClass::Virama;
    let in_picture = (is_picture(before) || before == EMOJI_STYLE) && after.is_some_and(is_picture);
    match character {
        NON_JOINER => in_word,
        JOINER => in_word || in_picture,
        TEXT_STYLE | EMOJI_STYLE => is_picture(before) || after == Some(KEYCAP),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(text: &str) -> usize {
        lines(text).into_string().matches("<mark").count()
    }

    #[test]
    fn the_spelling_of_ordinary_words_and_emoji_is_not_marked() {
        for text in [
            "Dear Ann,\r\n\r\n\tThe brief is attached.\nBob",
            "می\u{200c}خواهم نامه\u{200c}ها را بفرستم",
            "क्\u{200d}ष",
            "שָׁלוֹם",
            "prix\u{a0}: 1\u{202f}000 €",
            "👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3}",
        ] {
            assert_eq!(marks(text), 0, "{text:?}");
        }
    }

    #[test]
    fn what_hides_or_reorders_text_is_marked_and_never_sent() {
        for (text, hidden) in [
            ("pay\u{200c}pal", '\u{200c}'),
            ("1\u{200d}000", '\u{200d}'),
            ("gnp\u{202e}.exe", '\u{202e}'),
            ("דוד\u{200f}100", '\u{200f}'),
            ("ok\u{e0041}", '\u{e0041}'),
            ("a\u{fe0f}", '\u{fe0f}'),
            ("a\u{3164}b", '\u{3164}'),
            ("safe\rharm", '\r'),
            ("one\u{2028}two", '\u{2028}'),
        ] {
            assert_eq!(marks(text), 1, "{text:?}");
            assert!(!lines(text).into_string().contains(hidden), "{text:?}");
        }
    }

    #[test]
    fn a_run_of_joiners_is_marked_even_in_a_persian_word() {
        assert_eq!(marks("می\u{200c}\u{200d}\u{200c}خواهم"), 3);
    }

    #[test]
    fn numbers_stay_outside_the_phrases_that_run_from_right_to_left() {
        assert_eq!(
            left_to_right("pay דוד לוי 100, משה ٢٠٠ ٣٠").into_string(),
            "pay <bdi>דוד לוי</bdi> 100, <bdi>משה</bdi> <bdi>٢٠٠</bdi> <bdi>٣٠</bdi>"
        );
    }

    #[test]
    fn one_letter_at_its_start_does_not_turn_a_line_round() {
        assert!(runs_right_to_left("דוד 100, משה 200 (NIS)"));
        assert!(!runs_right_to_left("א pay 100 to Bob"));
    }

    #[test]
    fn markup_stays_text() {
        assert!(
            !lines("<img src=x> \u{202e}<b>")
                .into_string()
                .contains("<img")
        );
    }
}
