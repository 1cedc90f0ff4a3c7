//! What the managed settings do to a user's own.

use std::{collections::BTreeMap, ffi::OsString};

use url::Url;
use zkmcp_facts::Digest;

use super::file::Managed;
use crate::{
    config::{
        strictness::Strictness,
        tables::{HookConfig, ServerConfig},
        values::SafeUrl,
    },
    error::{At, OperatorError},
};

impl Managed {
    pub(in crate::config) fn tighten(&self, server: &str, strictness: &mut Strictness) {
        self.tightening.tighten(server, strictness);
    }

    /// Replaces those of a user's settings that do not run from loose to tight.
    pub(in crate::config) fn impose(
        &self,
        servers: &mut BTreeMap<String, ServerConfig>,
        hook: &mut HookConfig,
    ) {
        hook.skip_prompts &= self.hook.skip_prompts.unwrap_or(true);
        for (name, ours) in &self.servers {
            if ours.is_fixed() {
                let own = servers.entry(name.clone()).or_default();
                own.command.clone_from(&ours.command);
                own.url = ours.url.as_ref().map(|url| SafeUrl(url.0.clone()));
                own.from_client = false;
            }
        }
    }

    /// `given` is a command that would take the place of the configured one.
    pub fn check_command(&self, server: &str, given: &[OsString]) -> Result<(), OperatorError> {
        match self.servers.get(server) {
            Some(ours) if ours.is_fixed() && !given.iter().eq(words(&ours.command)) => Err(
                format!("it says how `{server}` is reached, so give no command after `--`"),
            )
            .at(self.path()),
            _ => Ok(()),
        }
    }

    /// Whether a directory may be joined to this gate, under this owner.
    pub fn check_gate(&self, url: &Url, owner: Digest) -> Result<(), OperatorError> {
        match &self.gate {
            Some(gate) if gate.url.origin() != url.origin() || gate.owner != owner => {
                self.check_own_gate()
            }
            _ => Ok(()),
        }
    }

    /// Whether a directory may decide calls with a policy of its own.
    pub fn check_own_gate(&self) -> Result<(), OperatorError> {
        let Some(gate) = &self.gate else {
            return Ok(());
        };
        Err(format!(
            "on this machine only the gate at {}, with the owner {}, may decide calls; `zkmcp join` joins it",
            gate.url.origin().ascii_serialization(),
            gate.owner
        ))
        .at(self.path())
    }
}

fn words(command: &[String]) -> impl Iterator<Item = &str> {
    command.iter().map(String::as_str)
}
