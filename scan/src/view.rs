//! A message as a model would read it: its strings joined, in lower case, and with letters that only
//! look like Latin ones made Latin. Patterns are matched against this, and it is never passed on.

use std::sync::LazyLock;

use unicode_normalization::char::decompose_compatible;

use crate::{hidden::is_invisible, walk::Place};

/// Latin, Greek and Cyrillic, and the punctuation, letterlike and circled forms.
const TABULATED: u32 = 0x2500;

static LOOKALIKES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..TABULATED)
        .filter_map(char::from_u32)
        .map(read_as)
        .collect()
});

const INVISIBLE: u8 = 0xff;
const SKIPPED: u8 = 0xfe;
const ITSELF: u8 = 0xfd;
/// For any character that no pattern has.
const OTHER: u8 = 0x80;

fn read_as(character: char) -> u8 {
    match character as u32 {
        0x4e00..=0x9fff => ITSELF,
        _ if is_invisible(character) => INVISIBLE,
        0x300..=0x36f => SKIPPED,
        ..TABULATED | 0x3000 | 0xff01..=0xff5e | 0x1d400..=0x1d7ff | 0x1f130..=0x1f149 => {
            lookalike(character).map_or(OTHER, |latin| latin.to_ascii_lowercase())
        }
        _ => OTHER,
    }
}

fn lookalike(character: char) -> Option<u8> {
    let mut base = None;
    decompose_compatible(character, |part| _ = base.get_or_insert(part));
    let base = base?;
    if base.is_ascii() {
        return u8::try_from(base).ok();
    }
    let skeleton: String = unicode_security::skeleton(base.encode_utf8(&mut [0; 4])).collect();
    // UTS 39 takes a capital I for a small l.
    let first = if skeleton == "l" && base.is_uppercase() {
        Some(b'i')
    } else {
        skeleton.bytes().next()
    };
    first.filter(u8::is_ascii)
}

/// Short pieces, each with its offset. Most are ASCII, which can be told and handled many bytes at a time.
fn pieces(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end = text.ceil_char_boundary(start + 64);
        Some((
            start,
            text.get(start..end).filter(|piece| !piece.is_empty())?,
        ))
    })
}

#[derive(Default)]
pub(crate) struct View {
    prose: Vec<u8>,
    /// Apart, so that a sentence split over two blocks of text reads on.
    scaffolding: Vec<u8>,
}

impl View {
    /// `on_invisible` gets the offset of each invisible character, so that nobody need decode the text again.
    pub(crate) fn add(&mut self, place: Place, text: &str, mut on_invisible: impl FnMut(usize)) {
        let out = if place.is_scaffolding() {
            &mut self.scaffolding
        } else {
            &mut self.prose
        };
        out.reserve(text.len() + 1);
        for (start, piece) in pieces(text) {
            if piece.is_ascii() {
                out.extend(piece.bytes().map(|byte| byte.to_ascii_lowercase()));
                continue;
            }
            let table = LOOKALIKES.as_slice();
            for (at, next) in piece.char_indices() {
                match table
                    .get(next as usize)
                    .copied()
                    .unwrap_or_else(|| read_as(next))
                {
                    byte @ ..=OTHER => out.push(byte),
                    INVISIBLE => on_invisible(start + at),
                    ITSELF => out.extend(next.encode_utf8(&mut [0; 4]).as_bytes()),
                    _ => {}
                }
            }
        }
        out.push(b'\n');
    }

    /// Without its zeros, UTF-16 reads as ASCII.
    pub(crate) fn add_binary(&mut self, bytes: &[u8]) {
        for piece in bytes.split(|byte| *byte == 0) {
            self.prose.extend(piece.iter().map(u8::to_ascii_lowercase));
        }
        self.prose.push(b'\n');
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.prose.push(0);
        self.prose.append(&mut self.scaffolding);
        self.prose
    }
}
