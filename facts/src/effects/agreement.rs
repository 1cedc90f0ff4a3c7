//! Reading a recorded call again, to see whether its effects are still those that were judged.

use zkmcp_effects::READER_VERSION;

use super::{
    answers::Notebook,
    judged::{Effects, Judged},
    likeness::Likeness,
    named,
};
use crate::{arguments::Reading, call::Context, floor::Floor, shown::Shown};

impl Reading<'_> {
    /// What today's reader finds in the call that was not judged, if anything. What links lead to and
    /// what folders hold was seen only by the gateway, and stays its word.
    pub fn disagreement(&self, context: &Context, floor: Option<&Floor>) -> Option<String> {
        let effects = context.effects.as_ref()?;
        let disk = Notebook::of(effects.disk.clone());
        let difference = match named::read(self, &effects.workspace, &disk) {
            Err(invalid) => format!("refuses it: {invalid}"),
            Ok(named) => {
                let paths = named.places.iter().map(|(kind, place)| {
                    let path = effects.workspace.spell(&place.path, context.caseless);
                    Judged::of_path(*kind, &path)
                });
                let missed = paths
                    .chain(named.others.iter().cloned())
                    .find(|found| !self.was_judged(found, effects, context, floor))?;
                let fields: Vec<_> = missed.input.values().map(String::as_str).collect();
                format!(
                    "finds the effect {} `{:.200}`, which was not judged",
                    missed.kind.as_str(),
                    Shown(&fields.join(", "))
                )
            }
        };
        Some(format!(
            "the call was read by reader {}, and reader {READER_VERSION} {difference}",
            effects.reader
        ))
    }

    fn was_judged(
        &self,
        found: &Judged,
        effects: &Effects,
        context: &Context,
        floor: Option<&Floor>,
    ) -> bool {
        let path = found.field("path");
        let stands_for_it = |judged: &Judged| {
            let is_alike = |action| {
                let likeness = Likeness::new(action, floor, context.caseless);
                likeness.of(path) == likeness.of(judged.field("path"))
            };
            judged.kind == found.kind
                && judged
                    .folder
                    .as_ref()
                    .is_some_and(|folder| folder.holds(path))
                && self.effect_action(found.kind).is_some_and(is_alike)
        };
        effects.judged.contains(found) || effects.judged.iter().any(stands_for_it)
    }
}
