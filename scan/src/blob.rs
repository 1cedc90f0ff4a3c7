//! Content in base64. The type that a server claims for it counts for nothing: a client may show a
//! model the text in an "image".

use std::sync::LazyLock;

use data_encoding::{BASE64, BASE64_NOPAD, Encoding};

use crate::walk::Place;

/// Either alphabet, with any line breaks and padding, as clients' decoders take it.
static LENIENT: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = BASE64_NOPAD.specification();
    specification.check_trailing_bits = false;
    specification.ignore.push_str(" \t\r\n=");
    specification.translate.from.push_str("-_");
    specification.translate.to.push_str("+/");
    specification.encoding().unwrap_or(BASE64)
});

pub(crate) struct Binary;

/// The bytes, if this is where MCP has base64 and it is that.
pub(crate) fn decode(place: Place, text: &str) -> Option<Vec<u8>> {
    let shortest = match place {
        Place::Value("blob") => 1,
        // In structured content, a short word under this key is a word.
        Place::Value("data") => 16,
        _ => return None,
    };
    if text.len() < shortest {
        return None;
    }
    LENIENT.decode(text.as_bytes()).ok()
}

/// The base64 of these bytes with their text changed, if `change` changes any. A few stray bytes do
/// not make text binary.
pub(crate) fn rewrite_text(
    bytes: &[u8],
    mut change: impl FnMut(&str) -> Option<String>,
) -> Result<Option<String>, Binary> {
    let is_utf16 = bytes.iter().take(64).filter(|byte| **byte == 0).count() > 4;
    if is_utf16 || bytes.utf8_chunks().nth(4 + bytes.len() / 64).is_some() {
        return Err(Binary);
    }
    let mut out = Vec::with_capacity(bytes.len());
    let mut changed = false;
    for chunk in bytes.utf8_chunks() {
        let new = change(chunk.valid());
        changed |= new.is_some();
        out.extend(new.as_deref().unwrap_or(chunk.valid()).as_bytes());
        out.extend(chunk.invalid());
    }
    Ok(changed.then(|| BASE64.encode(&out)))
}
