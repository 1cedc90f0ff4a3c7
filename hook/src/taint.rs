//! Which calls bring in text that anyone may have written.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use zkmcp_effects::{Effect, Place};

use crate::paths::real;

/// `trusted` has the workspace, and the folders that `[host]` names. A link counts by where it leads.
pub(crate) fn is_untrusted(effects: &BTreeSet<Effect>, trusted: &[PathBuf]) -> bool {
    let trusted: Vec<_> = trusted.iter().map(|folder| real(folder)).collect();
    effects.iter().any(|effect| match effect {
        Effect::Fetch { .. } => true,
        Effect::Read(Place { path, .. }) => {
            let path = real(Path::new(path));
            !trusted.iter().any(|folder| path.starts_with(folder))
        }
        _ => false,
    })
}
