//! Where a reference to a secret may stand, and what takes its place in a server's own settings.

use zeroize::Zeroizing;
use zkmcp_facts::{Method, Normalizer, Shown};
use zkmcp_gateway::{REFERENCE, is_secret_name};

use super::store::{SecretBinding, VaultStore};
use crate::config::Config;

/// Why the gateway would refuse every call with this secret, if it would.
pub fn conflict(
    config: &Config,
    normalizer: &Normalizer,
    name: &str,
    binding: &SecretBinding,
) -> Option<String> {
    let (tool, keys) = binding.place()?;
    if config
        .servers
        .get(&binding.server)
        .is_some_and(|server| server.guarded)
    {
        return Some(format!(
            "`{}` stands behind a guard, which checks the arguments as they were proved, so `{name}` cannot go into one",
            binding.server
        ));
    }
    let fact = normalizer
        .action(&binding.server, Method::CallTool, &tool)?
        .fact_over(&keys)?;
    Some(format!(
        "the secret `{name}` goes into {}, which cannot also be the fact `{fact}`; make it `free`",
        in_words(binding)
    ))
}

pub fn in_words(
    SecretBinding {
        server,
        tool,
        argument,
        ..
    }: &SecretBinding,
) -> String {
    match tool.as_ref().zip(argument.as_ref()) {
        Some((tool, argument)) => format!(
            "the argument {} of {server}/{}",
            Shown(argument),
            Shown(tool)
        ),
        None => format!("the `env` and `headers` of {server}"),
    }
}

/// A reference in a setting's text, which is all of it or its last word.
pub(crate) struct SettingReference<'a> {
    lead: &'a str,
    name: &'a str,
}

impl<'a> SettingReference<'a> {
    pub(crate) fn find(text: &'a str) -> Option<Self> {
        let (lead, last) = text.split_at(text.rfind(' ').map_or(0, |space| space + 1));
        let name = last
            .strip_prefix(REFERENCE)
            .filter(|name| is_secret_name(name))?;
        Some(Self { lead, name })
    }

    /// The setting's text, with the value in the reference's place.
    pub(crate) fn fill(
        &self,
        store: &VaultStore,
        server: &str,
    ) -> Result<Zeroizing<String>, String> {
        let Self { lead, name } = *self;
        for secret in store.secrets()? {
            if secret.name == name && secret.server == server && secret.place.is_none() {
                return Ok(Zeroizing::new([lead, &secret.value?].concat()));
            }
        }
        Err(format!(
            "no secret `{name}` is bound to this server's settings; \
             run `zkmcp vault set {name} --server {server}`"
        ))
    }
}
