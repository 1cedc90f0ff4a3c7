//! Taking known secrets out of what a server sends, and making sure that they are out.

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use data_encoding::{BASE32, BASE64, BASE64URL, Encoding, HEXLOWER};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use zeroize::Zeroizing;

use crate::{
    blob,
    walk::{self, Excess, MESSAGE, Place},
};

/// A shorter pattern would be found by chance.
const SHORTEST: usize = 8;

/// What the common URL encoders leave as it is: RFC 3986's, Python's, JavaScript's and a form's.
const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
const URL_SETS: [&AsciiSet; 5] = [
    NON_ALPHANUMERIC,
    UNRESERVED,
    &UNRESERVED.remove(b'/'),
    &UNRESERVED
        .remove(b'!')
        .remove(b'*')
        .remove(b'\'')
        .remove(b'(')
        .remove(b')'),
    &UNRESERVED.add(b'~').remove(b'*'),
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unscrubbed {
    #[error("it holds the value of `{0}`, in a form that cannot be taken out")]
    Remains(String),
    #[error(transparent)]
    Excess(#[from] Excess),
}

pub struct Scrubber {
    /// The spellings that can be replaced.
    spellings: Patterns,
    /// More of them, by their letters and digits alone.
    traces: Patterns,
}

struct Patterns {
    automaton: AhoCorasick,
    /// For each pattern, the name of its secret.
    names: Vec<String>,
}

type Forms = Zeroizing<Vec<String>>;

impl Patterns {
    fn new(secrets: &[(&str, &str)], forms: fn(&str) -> Forms) -> Result<Self, BuildError> {
        let mut patterns = Forms::default();
        let mut names = Vec::new();
        for (name, value) in secrets {
            let mut own = forms(value);
            own.sort();
            own.dedup();
            patterns.extend(own.iter().filter(|form| form.len() >= SHORTEST).cloned());
            names.resize(patterns.len(), (*name).to_owned());
        }
        let mut builder = AhoCorasick::builder();
        // A DFA of long secrets would take hundreds of megabytes.
        builder.kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA));
        builder
            .match_kind(MatchKind::LeftmostLongest)
            .ascii_case_insensitive(true);
        Ok(Self {
            automaton: builder.build(patterns.iter())?,
            names,
        })
    }

    fn name(&self, found: aho_corasick::Match) -> &str {
        self.names
            .get(found.pattern().as_usize())
            .map_or("", String::as_str)
    }
}

/// The whole encoding, and the part of it that is the same wherever in a longer text the value stands.
fn encodings(value: &[u8], encoding: &Encoding, block: usize) -> impl Iterator<Item = String> {
    let bits = encoding.bit_width();
    let whole = encoding.encode(value);
    let inside = (0..block).filter_map(move |shift| {
        let text = encoding.encode(&Zeroizing::new([&vec![0; shift], value].concat()));
        text.get((8 * shift).div_ceil(bits)..8 * (shift + value.len()) / bits)
            .map(str::to_owned)
    });
    [whole.trim_end_matches('=').to_owned(), whole]
        .into_iter()
        .chain(inside)
}

fn spellings(value: &str) -> Forms {
    let json = serde_json::Value::from(value).to_string();
    let json = json.get(1..json.len() - 1).unwrap_or_default();
    let escaping = |text: &str, also: fn(u16) -> bool| -> String {
        let unit = |unit: u16| match u8::try_from(unit)
            .ok()
            .filter(|byte| byte.is_ascii() && !also(unit))
        {
            Some(byte) => char::from(byte).to_string(),
            None => format!("\\u{unit:04x}"),
        };
        text.encode_utf16().map(unit).collect()
    };
    let mut forms = Forms::new(vec![
        value.into(),
        json.into(),
        json.replace('/', "\\/"),
        escaping(json, |_| false),
        escaping(json, |unit| b"<>&".map(u16::from).contains(&unit)),
        escaping(value, |_| true),
        value.bytes().map(|byte| format!("%{byte:02x}")).collect(),
    ]);
    for set in URL_SETS {
        let encoded = utf8_percent_encode(value, set).to_string();
        forms.extend([encoded.replace("%20", "+"), encoded]);
    }
    for (encoding, block) in [(BASE64, 3), (BASE64URL, 3), (BASE32, 5), (HEXLOWER, 1)] {
        forms.extend(encodings(value.as_bytes(), &encoding, block));
    }
    forms
}

/// Those spellings, the value backwards, and what is encoded twice.
fn traces(value: &str) -> Forms {
    let mut forms = spellings(value);
    forms.push(value.chars().rev().collect());
    for once in [
        BASE64.encode(value.as_bytes()),
        HEXLOWER.encode(value.as_bytes()),
    ] {
        forms.extend(encodings(once.trim_end_matches('=').as_bytes(), &BASE64, 3));
    }
    let squeezed = |form: &String| form.chars().filter(char::is_ascii_alphanumeric).collect();
    Forms::new(forms.iter().map(squeezed).chain([value.into()]).collect())
}

fn squeeze(bytes: impl IntoIterator<Item = u8>, out: &mut Vec<u8>) {
    out.extend(bytes.into_iter().filter(u8::is_ascii_alphanumeric));
}

impl Scrubber {
    /// From names and values. `None` if they are too large for it.
    pub fn new(secrets: &[(&str, &str)]) -> Option<Self> {
        let spellings = Patterns::new(secrets, spellings);
        let traces = Patterns::new(secrets, traces);
        Some(Self {
            spellings: spellings.ok()?,
            traces: traces.ok()?,
        })
    }

    /// The text with each value's reference in its place, if it has any.
    pub(crate) fn scrub_text(&self, text: &str) -> Option<String> {
        let mut out = String::new();
        let mut copied = 0;
        for found in self.spellings.automaton.find_iter(text) {
            let before = text.get(copied..found.start()).unwrap_or_default();
            out.extend([before, "vault://", self.spellings.name(found)]);
            copied = found.end();
        }
        (copied > 0).then(|| out + text.get(copied..).unwrap_or_default())
    }

    /// The same for each string and key of valid JSON. It fails if a value is still there, split over
    /// strings, spaced out, or inside binary content.
    pub fn scrub<'a>(&self, json: &'a str) -> Result<Cow<'a, str>, Unscrubbed> {
        let [mut prose, mut scaffolding, mut decoded] = [Vec::new(), Vec::new(), Vec::new()];
        let changed = walk::rewrite(json, MESSAGE, |place, text| {
            let new = match blob::decode(place, text) {
                _ if place == Place::Number => None,
                None => self.scrub_text(text),
                Some(bytes) => blob::rewrite_text(&bytes, |text| self.scrub_text(text))
                    .ok()
                    .flatten(),
            };
            let text = new.as_deref().unwrap_or(text);
            squeeze(
                text.bytes(),
                if place.is_scaffolding() {
                    &mut scaffolding
                } else {
                    &mut prose
                },
            );
            if let Some(bytes) = blob::decode(place, text) {
                squeeze(bytes, &mut decoded);
            }
            if text.contains('%') {
                squeeze(percent_decode_str(text), &mut decoded);
            }
            new
        })?;
        match [prose, scaffolding, decoded]
            .iter()
            .find_map(|view| self.traces.automaton.find(view))
        {
            Some(found) => Err(Unscrubbed::Remains(self.traces.name(found).into())),
            None => Ok(changed.map_or(Cow::Borrowed(json), Cow::Owned)),
        }
    }
}
