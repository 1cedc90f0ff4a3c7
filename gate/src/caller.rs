//! Who makes a call.

use std::{collections::BTreeSet, path::PathBuf};

use zkmcp_facts::Normalizer;

use crate::holder::Holder;

/// None of it comes from the call itself, so the model has no say in it.
#[derive(Clone, Default)]
pub struct Caller {
    pub agent: String,
    pub groups: BTreeSet<String>,
    /// From an issuer's token. Those that the facts do not declare are left out.
    pub claimed_groups: BTreeSet<String>,
    pub needs_delegation: bool,
    /// It has the delegation token, unless a call brings its own.
    pub token_file: Option<PathBuf>,
    /// The names of the clients through which a person may approve this agent's calls.
    pub trusted_clients: BTreeSet<String>,
    pub holder: Holder,
}

impl Caller {
    /// Whether a person may approve its calls through the client of this name.
    pub fn trusts(&self, client: &str) -> bool {
        self.trusted_clients.contains("*")
            || !client.is_empty() && self.trusted_clients.contains(client)
    }

    pub(crate) fn groups_under(&self, normalizer: &Normalizer) -> BTreeSet<String> {
        let claimed = self
            .claimed_groups
            .iter()
            .filter(|group| normalizer.groups().contains(group));
        self.groups.iter().chain(claimed).cloned().collect()
    }
}

pub fn check_agent_name(name: &str) -> Result<(), &'static str> {
    if (1..=256).contains(&name.len()) && name.trim() == name && !name.contains(char::is_control) {
        Ok(())
    } else {
        Err(
            "an agent's name is 1 to 256 bytes, with no control character and no space at either end",
        )
    }
}
