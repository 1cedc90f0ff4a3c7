//! Objects that every client reads as we do.

use std::borrow::Cow;

use crate::wire::Object;

pub(super) const AMBIGUOUS: &str = "it has a key twice, or in two spellings";

/// An object that has none of these keys in another letter case, which some clients would take for them.
pub(super) fn exact<'a>(
    text: impl Into<Cow<'a, str>>,
    keys: &[&str],
) -> Result<Object<'a>, &'static str> {
    let object = Object::parse(text).map_err(|_| AMBIGUOUS)?;
    check_spelling(&object, keys)?;
    Ok(object)
}

pub(super) fn check_spelling(object: &Object, keys: &[&str]) -> Result<(), &'static str> {
    let is_twin = |found: &str| {
        let folded = found.to_uppercase().to_lowercase();
        keys.iter()
            .any(|key| *key != found && key.eq_ignore_ascii_case(&folded))
    };
    if object.members().any(|(found, _)| is_twin(found)) {
        Err(AMBIGUOUS)
    } else {
        Ok(())
    }
}
