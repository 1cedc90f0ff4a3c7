//! The names that a policy may use.

use std::collections::BTreeSet;

use zkmcp_facts::{Action, Normalizer, Usage};

/// Those of one normalizer, or for a claim those of all the normalizers in a ledger.
#[derive(Clone, Copy)]
pub(crate) struct Vocabulary<'a> {
    pub(crate) actions: &'a [Action],
    pub(crate) effect_actions: &'a [Action],
    pub(crate) groups: &'a [String],
    pub(crate) approver_groups: &'a [String],
    pub(crate) usages: &'a [Usage],
    pub(crate) has_time: bool,
}

impl<'a> Vocabulary<'a> {
    pub(crate) fn of(normalizer: &'a Normalizer) -> Self {
        Self {
            actions: normalizer.actions(),
            effect_actions: normalizer.effect_actions(),
            groups: normalizer.groups(),
            approver_groups: normalizer.approver_groups(),
            usages: normalizer.usages(),
            has_time: normalizer.has_time(),
        }
    }

    pub(crate) fn all_actions(&self) -> impl Iterator<Item = &'a Action> + Clone {
        self.actions.iter().chain(self.effect_actions)
    }

    /// Every server has an action, if only that of reading its resources.
    pub(crate) fn servers(&self) -> BTreeSet<&'a str> {
        let actions = self.actions.iter();
        actions.map(|action| action.server.as_str()).collect()
    }
}
