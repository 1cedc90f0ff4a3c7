//! A login on disk, which all gateways of a directory share and refresh.

use std::{path::PathBuf, sync::Arc};

use jiff::Timestamp;
use reqwest::{Client, header::HeaderValue};
use rmcp::transport::auth::{
    AuthorizationMetadata, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;
use zeroize::Zeroizing;
use zkmcp_gate::Watched;
use zkmcp_gateway::Tokens;

use super::{
    scopes,
    web::{self, cause},
};
use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers},
    vault::VaultStore,
    version::{FirstVersion, parse_json},
};

/// A token is refreshed this long before it expires, or half way through a shorter life.
const MARGIN_SECONDS: i64 = 60;

/// Our own fields, and not rmcp's, so that the file outlasts a change in that crate.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredLogin {
    pub(crate) version: FirstVersion,
    /// The only URL that its token goes to.
    pub(crate) url: String,
    /// RFC 8414.
    pub(crate) metadata: AuthorizationMetadata,
    pub(crate) client_id: String,
    pub(crate) client_secret: Option<String>,
    pub(crate) redirect_uri: String,
    pub(crate) scopes: Vec<String>,
    /// The token endpoint's answer, RFC 6749 section 5.1.
    pub(crate) token: Value,
    pub(crate) received: Timestamp,
    /// Its file is a `Sealed`.
    #[serde(skip)]
    pub(crate) in_vault: bool,
}

/// A login under the vault's key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sealed {
    version: FirstVersion,
    age: String,
}

impl StoredLogin {
    pub(crate) fn header(&self) -> Option<HeaderValue> {
        let mut header = HeaderValue::try_from(format!(
            "Bearer {}",
            self.token.get("access_token")?.as_str()?
        ))
        .ok()?;
        header.set_sensitive(true);
        Some(header)
    }

    /// Whether it expires within the margin that its lifetime gives.
    fn expires(&self, margin: fn(i64) -> i64) -> bool {
        let age = Timestamp::now().duration_since(self.received).as_secs_f64();
        self.token
            .get("expires_in")
            .and_then(Value::as_i64)
            .is_some_and(|life| age >= (life - margin(life)) as f64)
    }

    fn is_due(&self, rejected: Option<&HeaderValue>) -> bool {
        self.token
            .get("refresh_token")
            .is_some_and(Value::is_string)
            && (rejected.is_some() && rejected == self.header().as_ref()
                || self.expires(|life| (life / 2).min(MARGIN_SECONDS)))
    }
}

#[derive(Clone)]
pub(crate) struct Logins {
    path: PathBuf,
    vault: VaultStore,
    url: Url,
    client: Client,
    known: Arc<Mutex<(Watched, Option<StoredLogin>)>>,
}

impl Logins {
    pub(crate) fn new(config: &Config, server: &str, url: &Url, client: Client) -> Self {
        let path = config
            .state_dir()
            .join("logins")
            .join(format!("{server}.json"));
        Self {
            known: Arc::new(Mutex::new((Watched::new(path.clone()), None))),
            path,
            vault: VaultStore(config.directory.clone()),
            url: url.clone(),
            client,
        }
    }

    fn index(&self) -> Result<crate::vault::Index, OperatorError> {
        self.vault
            .index()?
            .ok_or("the login is in the vault, and there is none")
            .at(&self.path)
    }

    /// A login that was made for another URL is none of this server's.
    fn read(&self) -> Result<Option<StoredLogin>, OperatorError> {
        let Some(text) = files::read_optional(&self.path, MAX_SMALL_FILE)? else {
            return Ok(None);
        };
        let mut text = Zeroizing::new(text);
        let sealed = parse_json::<Sealed>(&text).ok();
        if let Some(Sealed { age, .. }) = &sealed {
            text = self.vault.key(&self.index()?)?.open(age, &self.path)?;
        }
        // The parser's own message may quote a token.
        let Ok(mut login) = parse_json::<StoredLogin>(&text) else {
            return Err("it is not a login that this zkmcp can read").at(&self.path);
        };
        login.in_vault = sealed.is_some();
        Ok(Some(login).filter(|login| login.url == self.url.as_str()))
    }

    fn scopes_path(&self) -> PathBuf {
        self.path.with_extension("scopes")
    }

    /// Those that the server has found missing. With them go those that the login has, since the new
    /// token takes the old one's place.
    pub(crate) fn wanted_scopes(&self) -> Vec<String> {
        let missing = scopes::missing(&self.scopes_path(), &self.url);
        match self.read() {
            Ok(Some(login)) if !missing.is_empty() => scopes::union(login.scopes, missing),
            _ => missing,
        }
    }

    /// A new login has been asked for all the scopes that were wanted, so those are forgotten.
    pub(crate) async fn keep(&self, login: &StoredLogin) -> Result<(), String> {
        let _lock = self.lock().await?;
        self.write(login)?;
        _ = std::fs::remove_file(self.scopes_path());
        Ok(())
    }

    async fn lock(&self) -> Result<std::fs::File, String> {
        let path = self.path.with_extension("lock");
        let locking = tokio::task::spawn_blocking(move || files::lock(&path));
        Ok(locking.await.map_err(cause)??)
    }

    fn write(&self, login: &StoredLogin) -> Result<(), String> {
        let mut text = Zeroizing::new(serde_json::to_string_pretty(login).map_err(cause)?);
        if login.in_vault {
            let age = self.vault.seal(&self.index()?, &text)?;
            let sealed = Sealed {
                version: FirstVersion,
                age,
            };
            text = Zeroizing::new(serde_json::to_string_pretty(&sealed).map_err(cause)?);
        }
        Ok(files::write(&self.path, text, Readers::Owner)?)
    }

    /// A refresh token may be good only once, so one process at a time reads it, uses it and writes the next.
    async fn refresh(self, rejected: Option<HeaderValue>) -> Result<Option<StoredLogin>, String> {
        let _lock = self.lock().await?;
        let mut login = match self.read()? {
            Some(login) if login.is_due(rejected.as_ref()) => login,
            renewed => return Ok(renewed),
        };
        let mut manager = web::discover(&self.url, self.client.clone()).await?.manager;
        let store = InMemoryCredentialStore::new();
        // The token goes to the endpoint that it came from, whatever the server names now.
        manager.set_metadata(login.metadata.clone());
        let token = serde_json::from_value(login.token.clone())
            .map_err(|_| "the stored token cannot be read")?;
        let issuer = login
            .metadata
            .issuer
            .clone()
            .unwrap_or(login.metadata.token_endpoint.clone());
        let stored = StoredCredentials::new(
            login.client_id.clone(),
            Some(token),
            login.scopes.clone(),
            None,
        );
        store
            .save(stored.with_issuer(Some(issuer)))
            .await
            .map_err(cause)?;
        manager.set_credential_store(store);
        let mut client = OAuthClientConfig::new(&login.client_id, &login.redirect_uri);
        client.client_secret.clone_from(&login.client_secret);
        manager.configure_client(client).map_err(cause)?;
        login.token =
            serde_json::to_value(manager.refresh_token().await.map_err(cause)?).map_err(cause)?;
        login.received = Timestamp::now();
        self.write(&login)?;
        Ok(Some(login))
    }
}

#[tonic::async_trait]
impl Tokens for Logins {
    async fn authorization(
        &self,
        rejected: Option<&HeaderValue>,
    ) -> Result<Option<HeaderValue>, String> {
        let (file, known) = &mut *self.known.lock().await;
        if file.changed() {
            *known = None;
            *known = self.read().inspect_err(|_| file.forget())?;
        }
        if let Some(login) = known.as_ref().filter(|login| login.is_due(rejected)) {
            // As a task of its own it runs to its end, even if the request that needs it is cancelled.
            match tokio::spawn(self.clone().refresh(rejected.cloned()))
                .await
                .map_err(cause)?
            {
                Ok(renewed) => *known = renewed,
                Err(why) if rejected.is_none() && !login.expires(|_| 0) => {
                    tracing::warn!("a login could not be refreshed yet: {why}")
                }
                Err(why) => return Err(why),
            }
        }
        Ok(known.as_ref().and_then(StoredLogin::header))
    }

    async fn lacks(&self, named: &str) {
        let kept = self.lock().await.and_then(|_lock| {
            scopes::add_missing(&self.scopes_path(), &self.url, named)
                .map_err(|failure| failure.message().into())
        });
        if let Err(why) = kept {
            tracing::warn!(
                "the missing scopes could not be kept, so give them to `zkmcp login --scope`: {why}"
            );
        }
    }
}
