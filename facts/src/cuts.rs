//! The prefixes and suffixes of a text that are atoms of their own.

use crate::spec::{Depth, FactSpec};

/// Where a text is cut into the prefixes and suffixes that hidden patterns test.
#[derive(Clone, Default)]
pub struct Cuts {
    pub separators: Vec<char>,
    pub prefixes: usize,
    pub suffixes: usize,
}

impl Cuts {
    pub(crate) fn new(spec: &FactSpec) -> Self {
        let separators = spec.separators.as_deref().unwrap_or(spec.kind.separators);
        let [prefixes, suffixes] = match spec.depth {
            _ if separators.is_empty() => [0, 0],
            None => [8, 3],
            Some(Depth::Both(depth)) => [depth; 2],
            Some(Depth::Each(depths)) => depths,
        };
        Self {
            separators: separators.chars().collect(),
            prefixes: prefixes.into(),
            suffixes: suffixes.into(),
        }
    }

    /// The first prefixes that end in a separator.
    pub fn prefixes_of<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let ends = text
            .match_indices(self.separators.as_slice())
            .map(|(at, separator)| at + separator.len());
        ends.take(self.prefixes).filter_map(|end| text.get(..end))
    }

    /// The last suffixes that start with a separator.
    pub fn suffixes_of<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        text.rmatch_indices(self.separators.as_slice())
            .take(self.suffixes)
            .filter_map(|(at, _)| text.get(at..))
    }
}
