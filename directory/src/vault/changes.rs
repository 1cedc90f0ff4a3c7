//! Setting and removing a secret. The ledger hears of each before it counts.

use jiff::Timestamp;
use zeroize::Zeroizing;
use zkmcp_facts::{Digest, Method, Normalizer, Shown, suggestion};
use zkmcp_receipt::Notice;

use super::{
    references::{conflict, in_words},
    store::{KeyHome, SecretBinding, VaultStore},
};
use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers},
    layout, ledger,
    schema::pointer,
};

const MAX_SECRETS: usize = 200;

pub struct SecretValue(Zeroizing<String>);

impl SecretValue {
    /// A shorter value would be found, and scrubbed, in ordinary text.
    const MIN_BYTES: usize = 8;
    pub const MAX_BYTES: usize = 8192;

    /// From text as a person types it or saves it.
    pub fn new(text: &str) -> Result<Self, OperatorError> {
        let value = text
            .trim_start_matches('\u{feff}')
            .trim_matches(['\r', '\n']);
        if !(Self::MIN_BYTES..=Self::MAX_BYTES).contains(&value.len()) {
            return Err(OperatorError::Wrong(format!(
                "a value has {} to {} bytes, and comes on standard input; a shorter one could not be told from ordinary text",
                Self::MIN_BYTES,
                Self::MAX_BYTES
            )));
        }
        Ok(Self(Zeroizing::new(value.into())))
    }
}

/// A secret whose binding fits the facts. That is known before a person is asked for its value.
pub struct NewSecret<'a> {
    config: &'a Config,
    name: &'a str,
    binding: SecretBinding,
}

impl<'a> NewSecret<'a> {
    /// `argument` is a name, or a JSON pointer.
    pub fn check(
        config: &'a Config,
        name: &'a str,
        server: String,
        tool: Option<String>,
        argument: Option<String>,
    ) -> Result<Self, OperatorError> {
        let argument = argument.map(|given| {
            if given.starts_with('/') {
                given
            } else {
                pointer(&[given])
            }
        });
        if let Some(argument) = &argument {
            zkmcp_facts::pointer(argument).map_err(OperatorError::wrong)?;
        }
        let binding = SecretBinding {
            server,
            tool,
            argument,
            set: Timestamp::now(),
            file: Digest::random(),
        };
        let check = |normalizer: &Normalizer| {
            check_declared(config, normalizer, &binding).map_err(OperatorError::Wrong)?;
            conflict(config, normalizer, name, &binding)
                .map_or(Ok(()), |why| Err(OperatorError::No(why)))
        };
        let facts = config.directory.file(layout::FACTS);
        if config.joined.is_some() {
            check(&crate::fleet::open(config)?.enrolled().active.normalizer)?;
        } else if let Some(text) = files::read_optional(&facts, MAX_SMALL_FILE)? {
            check(&Normalizer::from_toml(&text).at(&facts)?)?;
        }
        Ok(Self {
            config,
            name,
            binding,
        })
    }

    /// If this makes the vault, `tell` hears where its key is kept.
    pub fn store(
        self,
        value: &SecretValue,
        home: KeyHome,
        tell: impl Fn(String),
    ) -> Result<SecretBinding, OperatorError> {
        let Self {
            config,
            name,
            binding,
        } = self;
        let store = VaultStore(config.directory.clone());
        let _lock = config.directory.lock()?;
        let mut index = store.open_or_create(home, tell)?;
        if let Some(twin) = index
            .secrets
            .keys()
            .find(|known| *known != name && known.eq_ignore_ascii_case(name))
        {
            return Err(OperatorError::Wrong(format!(
                "the vault has `{twin}`; names must differ in more than letter case"
            )));
        }
        let old = index.secrets.insert(name.into(), binding.clone());
        if index.secrets.len() > MAX_SECRETS {
            return Err(OperatorError::Wrong(format!(
                "the vault holds at most {MAX_SECRETS} secrets"
            )));
        }
        let sealed = store.seal(&index, &value.0)?;
        files::write(&store.value_path(&binding), sealed, Readers::Owner)?;
        let detail = format!("{name}, for {}", in_words(&binding));
        ledger::note(config, Notice::SecretSet, &binding.server, detail)?;
        store.save(&index)?;
        if let Some(old) = old {
            _ = std::fs::remove_file(store.value_path(&old));
        }
        Ok(binding)
    }
}

pub fn remove(config: &Config, name: &str) -> Result<(), OperatorError> {
    let store = VaultStore(config.directory.clone());
    let _lock = config.directory.lock()?;
    let unknown = || OperatorError::No(format!("the vault has no secret `{}`", Shown(name)));
    let mut index = store.index()?.ok_or_else(unknown)?;
    let binding = index.secrets.remove(name).ok_or_else(unknown)?;
    ledger::note(config, Notice::SecretRemoved, &binding.server, name.into())?;
    store.save(&index)?;
    _ = std::fs::remove_file(store.value_path(&binding));
    Ok(())
}

/// A misspelt binding would only show when a call is refused.
fn check_declared(
    config: &Config,
    normalizer: &Normalizer,
    SecretBinding { server, tool, .. }: &SecretBinding,
) -> Result<(), String> {
    let servers = || {
        normalizer
            .servers()
            .chain(config.servers.keys().map(String::as_str))
    };
    let tools = normalizer
        .actions()
        .iter()
        .filter(|action| action.server == *server)
        .map(|action| &*action.name);
    match tool {
        Some(_) if servers().all(|known| known != server) => Err(format!(
            "there is no server `{server}`{}",
            suggestion(server, servers())
        )),
        Some(tool) if normalizer.action(server, Method::CallTool, tool).is_none() => Err(format!(
            "the facts of `{server}` declare no tool `{}`{}",
            Shown(tool),
            suggestion(tool, tools)
        )),
        _ => Ok(()),
    }
}
