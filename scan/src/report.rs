//! Reading a message or a definition, and what is found in it.

use crate::{
    blob,
    cues::{self, Suspicion},
    hidden, masks, orders,
    view::View,
    walk::{self, DEFINITION, Excess, MESSAGE, Place},
};

#[derive(Debug, Default)]
pub struct Report {
    /// The JSON, if anything was taken out of it.
    pub changed: Option<String>,
    /// How many invisible characters were.
    pub stripped: usize,
    /// The first few different ones of them.
    pub examples: Vec<char>,
    /// How many secrets were.
    pub masked: usize,
    pub suspicion: Option<Suspicion>,
}

/// Reads every string and key of valid JSON.
pub fn scan(json: &str, mask_secrets: bool) -> Result<Report, Excess> {
    let mut reader = Reader {
        mask_secrets,
        ..Reader::default()
    };
    let changed = walk::rewrite(json, MESSAGE, |place, text| reader.read(place, text))?;
    let smuggled = reader
        .hidden
        .is_a_message()
        .then_some(Suspicion::Doubtful("it held hidden text"));
    Ok(Report {
        changed,
        stripped: reader.hidden.characters,
        examples: reader.hidden.examples,
        masked: reader.masked,
        suspicion: cues::in_result(&reader.view.finish()).or(smuggled),
    })
}

/// What is wrong with a tool's definition, if anything. A model takes one as part of its own
/// instructions, so less is put up with than in a result.
pub fn scan_definition(json: &str) -> Result<Option<&'static str>, Excess> {
    let mut reader = Reader::default();
    walk::rewrite(json, DEFINITION, |place, text| reader.read(place, text))?;
    let hidden = (reader.hidden.characters > 0).then_some("it holds hidden text");
    let view = reader.view.finish();
    Ok(hidden
        .or_else(|| cues::in_definition(&view))
        .or_else(|| orders::in_definition(&view)))
}

#[derive(Default)]
struct Reader {
    mask_secrets: bool,
    view: View,
    hidden: hidden::Count,
    masked: usize,
}

impl Reader {
    fn read(&mut self, place: Place, text: &str) -> Option<String> {
        match blob::decode(place, text) {
            _ if place == Place::Number => None,
            None => self.read_text(place, text),
            Some(bytes) => {
                // What decodes may still be words.
                if text.contains([' ', '_', '-']) {
                    self.view.add(place, text, drop);
                }
                let changed = blob::rewrite_text(&bytes, |text| self.read_text(place, text));
                changed.unwrap_or_else(|blob::Binary| {
                    self.view.add_binary(&bytes);
                    None
                })
            }
        }
    }

    fn read_text(&mut self, place: Place, text: &str) -> Option<String> {
        let mut stripper = hidden::Stripper::new(text, &mut self.hidden);
        self.view.add(place, text, |at| stripper.judge(at));
        let stripped = stripper.finish();
        let text = stripped.as_deref().unwrap_or(text);
        // A cursor is opaque, may look like a token, and has to come back as it was.
        if !self.mask_secrets || place == Place::Value("nextCursor") {
            return stripped;
        }
        masks::mask(text, &mut self.masked).or(stripped)
    }
}
