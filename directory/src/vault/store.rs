//! The vault on disk: an index, and an `age` file for each value. Their key is in the system's keyring,
//! or else in a file.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::mpsc,
    time::Duration,
};

use age::{
    pq::{Identity, Recipient},
    secrecy::ExposeSecret,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;
use zkmcp_facts::Digest;
use zkmcp_gateway::Secret;

use crate::{
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers},
    layout::{self, Directory},
    version::{FirstVersion, parse_json},
};

const SERVICE: &str = "zkmcp";

/// A locked keyring waits for a person, who may not be there.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    version: FirstVersion,
    recipient: String,
    /// The account that has the key, if the keyring does.
    pub keyring: Option<String>,
    pub secrets: BTreeMap<String, SecretBinding>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretBinding {
    pub server: String,
    /// With neither of these, it is for the server's `env` and `headers`.
    pub tool: Option<String>,
    /// A JSON pointer.
    pub argument: Option<String>,
    pub set: Timestamp,
    /// Each value has a file of its own, so a new one is never read under the old binding.
    pub file: Digest,
}

impl SecretBinding {
    pub fn place(&self) -> Option<(String, Vec<String>)> {
        Some((
            self.tool.clone()?,
            zkmcp_facts::pointer(self.argument.as_ref()?).ok()?,
        ))
    }
}

/// Where a new vault's key goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyHome {
    KeyringIfAny,
    File,
}

#[derive(Clone)]
pub struct VaultStore(pub Directory);

fn in_keyring<T: Send + 'static>(
    account: &str,
    work: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T, String> {
    let (sender, outcome) = mpsc::channel();
    let account = account.to_owned();
    let asking = move || _ = sender.send(keyring::Entry::new(SERVICE, &account).and_then(work));
    std::thread::Builder::new()
        .spawn(asking)
        .map_err(|error| error.to_string())?;
    let outcome = outcome
        .recv_timeout(PATIENCE)
        .map_err(|_| "it does not answer; is it locked?")?;
    outcome.map_err(|error| match error {
        keyring::Error::NoDefaultStore => "there is none in this session".into(),
        error => error.to_string(),
    })
}

impl VaultStore {
    pub fn path(&self) -> PathBuf {
        self.0.file(layout::VAULT)
    }

    pub(crate) fn value_path(&self, binding: &SecretBinding) -> PathBuf {
        self.0
            .file(format!("vault/{:.34}.age", binding.file.to_string()))
    }

    pub fn index(&self) -> Result<Option<Index>, OperatorError> {
        let text = files::read_optional(&self.path(), MAX_SMALL_FILE)?;
        text.as_deref().map(parse_json).transpose().at(&self.path())
    }

    pub fn bindings(&self) -> Result<BTreeMap<String, SecretBinding>, OperatorError> {
        Ok(self.index()?.map(|index| index.secrets).unwrap_or_default())
    }

    pub(crate) fn save(&self, index: &Index) -> Result<(), OperatorError> {
        files::write_json(&self.path(), index, Readers::Owner)
    }

    /// The caller holds the directory's lock. If the vault is made, `tell` hears where its key is kept.
    pub(crate) fn open_or_create(
        &self,
        home: KeyHome,
        tell: impl Fn(String),
    ) -> Result<Index, OperatorError> {
        if let Some(index) = self.index()? {
            return Ok(index);
        }
        let identity = Identity::generate();
        let mut keyring = None;
        let mut why_not = String::new();
        if home == KeyHome::KeyringIfAny {
            let account = format!("vault-{:.18}", Digest::random().to_string());
            let key = identity.to_string();
            match in_keyring(&account, move |entry| {
                entry.set_password(key.expose_secret())
            }) {
                Ok(()) => keyring = Some(account),
                Err(why) => why_not = format!("The system's keyring is not used: {why}. "),
            }
        }
        if keyring.is_some() {
            tell("The vault's key is in the system's keyring.".into());
        } else {
            let path = self.write_key(&identity)?;
            tell(format!(
                "{why_not}The vault's key is in {}.",
                path.display()
            ));
        }
        let index = Index {
            version: FirstVersion,
            recipient: identity.to_public().to_string(),
            keyring,
            secrets: BTreeMap::new(),
        };
        self.save(&index)?;
        Ok(index)
    }

    fn write_key(&self, identity: &Identity) -> Result<PathBuf, OperatorError> {
        let path = self.0.file(layout::VAULT_KEY);
        if path.exists() {
            let index = layout::VAULT;
            return Err(format!(
                "it is there, and {index} is not; restore that, or remove this"
            ))
            .at(&path);
        }
        let text = Zeroizing::new(format!("{}\n", identity.to_string().expose_secret()));
        files::write(&path, text, Readers::Owner)?;
        Ok(path)
    }

    pub fn key(&self, index: &Index) -> Result<VaultKey, OperatorError> {
        let text = Zeroizing::new(match &index.keyring {
            Some(account) => in_keyring(account, |entry| entry.get_password()).map_err(|why| {
                OperatorError::Wrong(format!("the vault's key is in the system's keyring: {why}"))
            })?,
            None => files::read(&self.0.file(layout::VAULT_KEY), MAX_SMALL_FILE)?,
        });
        text.trim()
            .parse()
            .map(VaultKey)
            .map_err(|_| OperatorError::wrong("the vault's key is damaged"))
    }

    pub(crate) fn seal(&self, index: &Index, text: &str) -> Result<String, OperatorError> {
        age::encrypt_and_armor(
            &index.recipient.parse::<Recipient>().at(&self.path())?,
            text.as_bytes(),
        )
        .at(&self.path())
    }

    /// A value that cannot be read fails only the calls that name it.
    pub fn secrets(&self) -> Result<Vec<Secret>, OperatorError> {
        let Some(index) = self.index()?.filter(|index| !index.secrets.is_empty()) else {
            return Ok(Vec::new());
        };
        let key = self.key(&index);
        let mut secrets = Vec::new();
        for (name, binding) in index.secrets {
            let value = match &key {
                Ok(key) => self.value(key, &binding).map_err(String::from),
                Err(error) => Err(error.to_string()),
            };
            secrets.push(Secret {
                name,
                place: binding.place(),
                server: binding.server,
                value,
            });
        }
        Ok(secrets)
    }

    fn value(
        &self,
        key: &VaultKey,
        binding: &SecretBinding,
    ) -> Result<Zeroizing<String>, OperatorError> {
        let path = self.value_path(binding);
        key.open(&files::read(&path, MAX_SMALL_FILE)?, &path)
    }
}

pub struct VaultKey(Identity);

impl VaultKey {
    pub fn open(&self, sealed: &str, from: &Path) -> Result<Zeroizing<String>, OperatorError> {
        let bytes = Zeroizing::new(age::decrypt(&self.0, sealed.trim().as_bytes()).at(from)?);
        Ok(Zeroizing::new(str::from_utf8(&bytes).at(from)?.into()))
    }
}
