//! What `facts.toml` declares for every call: the trusted context, and how effects are judged.

use zkmcp_effects::shell::Programs;

use crate::{action::Action, usage::Usage};

pub(crate) struct DeclaredContext {
    pub(crate) groups: Vec<String>,
    pub(crate) approver_groups: Vec<String>,
    pub(crate) usages: Vec<Usage>,
    pub(crate) has_time: bool,
    /// Only a hook's calls are ever prompted.
    pub(crate) has_host: bool,
    pub(crate) programs: Programs,
    pub(crate) effect_actions: Vec<Action>,
}

impl DeclaredContext {
    pub(crate) fn usage(&self, name: &str) -> Option<&Usage> {
        self.usages.iter().find(|usage| usage.name == name)
    }

    /// The names that become atoms, groups aside.
    pub(crate) fn names(&self) -> Vec<String> {
        let mut names = Vec::from(["agent", "approvals", "tainted"].map(str::to_owned));
        let groups = self.approver_groups.iter();
        names.extend(groups.map(|group| format!("approved_by.{group}")));
        if self.has_host {
            names.push("prompted".into());
        }
        if self.has_time {
            names.extend(["time.unix", "time.hour", "time.weekday"].map(str::to_owned));
        }
        names.extend(
            self.usages
                .iter()
                .map(|usage| format!("usage.{}", usage.name)),
        );
        names
    }
}
