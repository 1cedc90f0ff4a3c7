//! `[fleet]`: what the owner says to joined laptops. It is a part of the facts so that each card signs it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    shown::suggestion,
    spec::{HOST, Spec, SpecError, check_server_name, is_default},
};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FleetSpec {
    #[serde(skip_serializing_if = "is_default")]
    mode: Option<SignedMode>,
    /// If it is there, even empty, only these may run.
    #[serde(skip_serializing_if = "Option::is_none")]
    servers: Option<BTreeMap<String, SignedServer>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SignedMode {
    Audit,
    Warn,
    #[default]
    Strict,
}

/// `[fleet.servers.NAME]`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SignedServer {
    #[serde(skip_serializing_if = "is_default")]
    mode: Option<SignedMode>,
    /// If it has any words, the server must be started with them.
    #[serde(skip_serializing_if = "is_default")]
    pub command: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub url: Option<String>,
}

impl SignedServer {
    /// In `command`, it stands for any one word.
    pub const ANY_WORD: &str = "*";
}

impl Spec {
    pub(crate) fn signed_server(&self, server: &str) -> Option<&SignedServer> {
        self.fleet.as_ref()?.servers.as_ref()?.get(server)
    }

    pub(crate) fn signed_mode(&self, server: &str) -> SignedMode {
        let own = self.signed_server(server).and_then(|own| own.mode);
        let usual = self.fleet.as_ref().and_then(|fleet| fleet.mode);
        own.or(usual).unwrap_or_default()
    }

    /// A client's own tools are there whatever the owner lists, so only the policy judges them.
    pub(crate) fn runs_on_laptops(&self, server: &str) -> bool {
        match self.fleet.as_ref().and_then(|fleet| fleet.servers.as_ref()) {
            _ if server == HOST && self.host.is_some() => true,
            Some(listed) => listed.contains_key(server),
            None => self.servers.contains_key(server),
        }
    }

    pub(crate) fn check_fleet(&self) -> Result<(), SpecError> {
        let listed = self.fleet.iter().flat_map(|fleet| &fleet.servers).flatten();
        for (name, server) in listed {
            self.check_signed(name, server)
                .map_err(|error| error.under(&["fleet", "servers", name]))?;
        }
        Ok(())
    }

    fn check_signed(&self, name: &str, server: &SignedServer) -> Result<(), SpecError> {
        check_server_name(name)?;
        if !self.servers.contains_key(name) {
            let hint = suggestion(name, self.servers.keys().map(String::as_str));
            return Err(SpecError::new(format!(
                "this file has no [servers.{name}]{hint}"
            )));
        }
        if server.url.is_some() && !server.command.is_empty() {
            return Err(SpecError::new("give a `command` or a `url`, and not both"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::SignedMode;
    use crate::Normalizer;

    const SERVERS: &str = "[host]\n[servers.files]\n[servers.git]\n";

    /// As a laptop gets them, in their stored form.
    fn stored(fleet: &str) -> Normalizer {
        let written = Normalizer::from_toml(&format!("{SERVERS}{fleet}")).unwrap();
        Normalizer::from_json(&written.to_json().unwrap()).unwrap()
    }

    #[test]
    fn with_nothing_signed_laptops_are_strict_and_run_the_declared_servers() {
        let facts = stored("");
        assert_eq!(facts.signed_mode("files"), SignedMode::Strict);
        assert!(facts.runs_on_laptops("git"));
        assert!(!facts.runs_on_laptops("mail"));
        assert!(!facts.to_json().unwrap().contains("fleet"));
    }

    #[test]
    fn a_list_leaves_out_the_other_servers_and_a_servers_mode_comes_first() {
        let facts = stored("[fleet]\nmode = 'warn'\n[fleet.servers.files]\nmode = 'strict'");
        assert_eq!(facts.signed_mode("files"), SignedMode::Strict);
        assert_eq!(facts.signed_mode("host"), SignedMode::Warn);
        assert!(facts.runs_on_laptops("files") && facts.runs_on_laptops("host"));
        assert!(!facts.runs_on_laptops("git"));
        assert!(!stored("[fleet.servers]").runs_on_laptops("files"));
    }

    #[test]
    fn a_listed_server_that_is_not_declared_is_taken_for_a_typo() {
        let error = Normalizer::from_toml(&format!("{SERVERS}[fleet.servers.file]"));
        let error = error.err().unwrap().to_string();
        assert!(error.contains("no [servers.file]") && error.contains("files"));
    }
}
