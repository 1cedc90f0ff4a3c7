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
    config::FirstVersion,
    directory::{self, Directory, MAX_SMALL_FILE, Readers},
    failure::{At, Failure},
};

const SERVICE: &str = "zkmcp";

/// A locked keyring waits for a person, who may not be there.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Index {
    version: FirstVersion,
    recipient: String,
    /// The account that has the key, if the keyring does.
    pub(crate) keyring: Option<String>,
    pub(crate) secrets: BTreeMap<String, Binding>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Binding {
    pub(crate) server: String,
    /// With neither of these, it is for the server's `env` and `headers`.
    pub(crate) tool: Option<String>,
    /// A JSON pointer.
    pub(crate) argument: Option<String>,
    pub(crate) set: Timestamp,
    /// Each value has a file of its own, so a new one is never read under the old binding.
    pub(super) file: Digest,
}

impl Binding {
    pub(crate) fn place(&self) -> Option<(String, Vec<String>)> {
        Some((self.tool.clone()?, zkmcp_facts::pointer(self.argument.as_ref()?).ok()?))
    }
}

#[derive(Clone)]
pub(crate) struct Store(pub(crate) Directory);

fn in_keyring<T: Send + 'static>(
    account: &str,
    work: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T, String> {
    let (sender, outcome) = mpsc::channel();
    let account = account.to_owned();
    let asking = move || _ = sender.send(keyring::Entry::new(SERVICE, &account).and_then(work));
    std::thread::Builder::new().spawn(asking).map_err(|error| error.to_string())?;
    let outcome = outcome.recv_timeout(PATIENCE).map_err(|_| "it does not answer; is it locked?")?;
    outcome.map_err(|error| match error {
        keyring::Error::NoDefaultStore => "there is none in this session".into(),
        error => error.to_string(),
    })
}

impl Store {
    pub(crate) fn path(&self) -> PathBuf {
        self.0.file(directory::VAULT)
    }

    pub(super) fn value_path(&self, binding: &Binding) -> PathBuf {
        self.0.file(format!("vault/{:.34}.age", binding.file.to_string()))
    }

    pub(crate) fn index(&self) -> Result<Option<Index>, Failure> {
        let text = directory::read_optional(&self.path(), MAX_SMALL_FILE)?;
        text.map(|text| serde_json::from_str(&text)).transpose().at(&self.path())
    }

    pub(crate) fn bindings(&self) -> Result<BTreeMap<String, Binding>, Failure> {
        Ok(self.index()?.map(|index| index.secrets).unwrap_or_default())
    }

    pub(super) fn save(&self, index: &Index) -> Result<(), Failure> {
        directory::write_json(&self.path(), index, Readers::Owner)
    }

    /// The caller holds the directory's lock.
    pub(crate) fn open_or_create(&self, tries_keyring: bool) -> Result<Index, Failure> {
        if let Some(index) = self.index()? {
            return Ok(index);
        }
        let identity = Identity::generate();
        let account = format!("vault-{:.18}", Digest::random().to_string());
        let key = identity.to_string();
        let path = self.0.file(directory::VAULT_KEY);
        let kept = tries_keyring.then(|| {
            let key = key.clone();
            in_keyring(&account, move |entry| entry.set_password(key.expose_secret()))
        });
        match &kept {
            Some(Ok(())) => crate::output::note("The vault's key is in the system's keyring."),
            _ if path.exists() => {
                return Err(format!(
                    "it is there, and {} is not; restore that, or remove this",
                    directory::VAULT
                ))
                .at(&path);
            }
            _ => {
                directory::write(
                    &path,
                    Zeroizing::new(format!("{}\n", key.expose_secret())),
                    Readers::Owner,
                )?;
                let why = kept
                    .clone()
                    .and_then(Result::err)
                    .map(|why| format!("The system's keyring is not used: {why}. "));
                crate::output::note(format_args!(
                    "{}The vault's key is in {}.",
                    why.unwrap_or_default(),
                    path.display()
                ));
            }
        }
        let keyring = matches!(kept, Some(Ok(()))).then_some(account);
        let index = Index {
            version: FirstVersion,
            recipient: identity.to_public().to_string(),
            keyring,
            secrets: BTreeMap::new(),
        };
        self.save(&index).map(|()| index)
    }

    pub(crate) fn key(&self, index: &Index) -> Result<Key, Failure> {
        let text = Zeroizing::new(match &index.keyring {
            Some(account) => in_keyring(account, |entry| entry.get_password()).map_err(|why| {
                Failure::Wrong(format!("the vault's key is in the system's keyring: {why}"))
            })?,
            None => directory::read(&self.0.file(directory::VAULT_KEY), MAX_SMALL_FILE)?,
        });
        text.trim().parse().map(Key).map_err(|_| Failure::wrong("the vault's key is damaged"))
    }

    pub(crate) fn seal(&self, index: &Index, text: &str) -> Result<String, Failure> {
        age::encrypt_and_armor(&index.recipient.parse::<Recipient>().at(&self.path())?, text.as_bytes())
            .at(&self.path())
    }

    pub(crate) fn secrets(&self) -> Result<Vec<Secret>, Failure> {
        let Some(index) = self.index()?.filter(|index| !index.secrets.is_empty()) else {
            return Ok(Vec::new());
        };
        let key = self.key(&index);
        let secret = |(name, binding): (&String, &Binding)| {
            let path = self.value_path(binding);
            let value = key.as_ref().map_err(|failure| failure.message().to_owned()).and_then(|key| {
                let opened =
                    directory::read(&path, MAX_SMALL_FILE).and_then(|sealed| key.open(&sealed, &path));
                opened.map_err(|failure| failure.message().into())
            });
            Secret { name: name.clone(), server: binding.server.clone(), place: binding.place(), value }
        };
        Ok(index.secrets.iter().map(secret).collect())
    }
}

pub(crate) struct Key(Identity);

impl Key {
    pub(crate) fn open(&self, sealed: &str, from: &Path) -> Result<Zeroizing<String>, Failure> {
        let bytes = Zeroizing::new(age::decrypt(&self.0, sealed.trim().as_bytes()).at(from)?);
        Ok(Zeroizing::new(str::from_utf8(&bytes).at(from)?.into()))
    }
}
