//! What a file will hold after a tool has changed it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Rewrite {
    Whole(String),
    /// `old` stands in the file once, or else `everywhere` is set.
    Replace {
        old: String,
        new: String,
        everywhere: bool,
    },
    /// The call does not spell it out.
    Untold,
}

impl Rewrite {
    pub(crate) fn new_text(&self) -> Option<&str> {
        match self {
            Self::Whole(new) | Self::Replace { new, .. } => Some(new),
            Self::Untold => None,
        }
    }
}

/// `None` if it cannot be known. Where a text is not found just as it is given, clients go by likeness.
pub(crate) fn apply(rewrites: &[Rewrite], text: &str) -> Option<String> {
    let mut text = text.to_owned();
    for rewrite in rewrites {
        text = match rewrite {
            Rewrite::Whole(new) => new.clone(),
            Rewrite::Replace { old, new, .. } if old.is_empty() && text.is_empty() => new.clone(),
            Rewrite::Replace {
                old,
                new,
                everywhere,
            } if !old.is_empty() => match text.matches(old).count() {
                1 => text.replace(old, new),
                2.. if *everywhere => text.replace(old, new),
                _ => return None,
            },
            Rewrite::Replace { .. } | Rewrite::Untold => return None,
        };
    }
    Some(text)
}
