//! Logging in: OAuth's authorization code flow.

use std::{path::Path, sync::Arc, time::Duration};

use axum::{Router, extract::RawQuery, http::StatusCode, routing::get};
use reqwest::Client;
use rmcp::transport::auth::{AuthorizationMetadata, OAuthClientConfig};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use url::{Url, form_urlencoded};
use zkmcp_gateway::{Listener, Remote, Target};

use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE},
    login::{
        Logins, StoredLogin, scopes,
        web::{self, Discovered, cause},
    },
    upstream,
    vault::{KeyHome, VaultStore},
    version::FirstVersion,
};

/// For a person to get through the browser.
const PATIENCE: Duration = Duration::from_secs(600);

const NAMES_ISSUER: &str = "authorization_response_iss_parameter_supported";

pub struct LoginOptions<'a> {
    /// Without one, a client is registered.
    pub client_id: Option<&'a str>,
    pub client_secret_file: Option<&'a Path>,
    /// Without any, those that the server names are asked for.
    pub scopes: &'a [String],
    pub in_vault: bool,
}

pub struct LoginFlow<'a> {
    name: &'a str,
    url: Url,
    client: Client,
    pub(crate) logins: Logins,
    options: LoginOptions<'a>,
    client_secret: Option<String>,
}

impl<'a> LoginFlow<'a> {
    /// Does all that needs no network. If the vault is made, `tell` hears where its key is kept.
    pub fn prepare(
        config: &Config,
        server: &'a str,
        options: LoginOptions<'a>,
        tell: impl Fn(String),
    ) -> Result<Self, OperatorError> {
        let remote = remote_without_credentials(config, server)?;
        let flow = Self::at(
            config,
            server,
            remote.url.clone(),
            remote.client.clone(),
            options,
        )?;
        if flow.options.in_vault {
            let _lock = config.directory.lock()?;
            VaultStore(config.directory.clone()).open_or_create(KeyHome::KeyringIfAny, tell)?;
        }
        Ok(flow)
    }

    /// For whatever is at `url`. The login is kept under `name`.
    pub(crate) fn at(
        config: &Config,
        name: &'a str,
        url: Url,
        client: Client,
        options: LoginOptions<'a>,
    ) -> Result<Self, OperatorError> {
        let client_secret = options
            .client_secret_file
            .map(|path| files::read(path, MAX_SMALL_FILE))
            .transpose()?;
        Ok(Self {
            name,
            logins: Logins::new(config, name, &url, client.clone()),
            url,
            client,
            options,
            client_secret,
        })
    }

    /// `show` gets the address that a person must open. Their browser comes back to `listener`.
    pub async fn run(&self, listener: Listener, show: &dyn Fn(&Url)) -> Result<(), OperatorError> {
        let logged_in = async {
            let login = self.authorize(listener, show).await?;
            self.logins.keep(&login).await
        };
        logged_in
            .await
            .map_err(|why| OperatorError::No(format!("the login to `{}` failed: {why}", self.name)))
    }

    pub(crate) async fn authorize(
        &self,
        listener: Listener,
        show: &dyn Fn(&Url),
    ) -> Result<StoredLogin, String> {
        let server = &self.url;
        let options = &self.options;
        let Discovered {
            mut manager,
            metadata,
        } = web::discover(server, self.client.clone()).await?;
        check(&metadata, server)?;
        let redirect_uri = format!("{}/callback", listener.url());
        manager.set_metadata(metadata.clone());
        let scopes = if options.scopes.is_empty() {
            scopes::union(
                manager.select_initial_scopes(&[]).await,
                self.logins.wanted_scopes(),
            )
        } else {
            options.scopes.to_vec()
        };
        let scopes: Vec<_> = scopes
            .iter()
            .flat_map(|scope| scope.split_whitespace())
            .collect();
        let client = match options.client_id {
            Some(id) => {
                let mut client = OAuthClientConfig::new(id, &redirect_uri);
                client.client_secret = self
                    .client_secret
                    .as_ref()
                    .map(|secret| secret.trim().to_owned());
                manager.configure_client(client.clone()).map_err(cause)?;
                client
            }
            None => (manager
                .register_client("zkMCP", &redirect_uri, &scopes)
                .await)
                .map_err(|error| {
                    format!(
                        "{}; register a client yourself, and give --client-id and --port",
                        cause(error)
                    )
                })?,
        };
        let mut address: Url = manager
            .get_authorization_url(&scopes)
            .await
            .map_err(cause)?
            .parse()
            .map_err(cause)?;
        // Without this an OpenID provider ignores `offline_access` (OpenID Connect Core, section 11).
        if scopes.contains(&"offline_access") {
            address.query_pairs_mut().append_pair("prompt", "consent");
        }
        let state = field(address.query(), "state").ok_or("the request has no state")?;
        show(&address);

        let query = callback(listener, state.clone()).await?;
        let issuer = field(Some(&query), "iss");
        let code = field(Some(&query), "code").ok_or_else(|| not_granted(&query, &metadata))?;
        let token = manager
            .exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref())
            .await
            .map_err(cause)?;
        Ok(StoredLogin {
            version: FirstVersion,
            url: server.as_str().into(),
            metadata,
            client_id: client.client_id,
            client_secret: client.client_secret,
            redirect_uri,
            scopes: manager.get_current_scopes().await,
            token: serde_json::to_value(token).map_err(cause)?,
            received: jiff::Timestamp::now(),
            in_vault: options.in_vault,
        })
    }
}

fn remote_without_credentials(config: &Config, server: &str) -> Result<Arc<Remote>, OperatorError> {
    if config
        .servers
        .get(server)
        .is_none_or(|server| server.url.is_none())
    {
        return Err(format!(
            "there is no [servers.{server}] with a `url`; `zkmcp init --server {server} --url URL` adds one"
        ))
        .at(&config.path());
    }
    match upstream::target(config, server, Vec::new())? {
        Target::Remote(remote) if remote.tokens.is_some() => Ok(remote),
        _ => Err(format!(
            "the server `{server}` has an Authorization header, which a login would not replace"
        ))
        .at(&config.path()),
    }
}

fn check(metadata: &AuthorizationMetadata, server: &Url) -> Result<(), String> {
    for endpoint in [&metadata.authorization_endpoint, &metadata.token_endpoint] {
        web::allowed(endpoint, server).map_err(cause)?;
    }
    if !metadata
        .code_challenge_methods_supported
        .iter()
        .flatten()
        .any(|method| method == "S256")
    {
        return Err("its authorization server does not offer PKCE with S256".into());
    }
    Ok(())
}

/// An answer from another issuer is not repeated, not even its error (RFC 9207).
fn not_granted(query: &str, metadata: &AuthorizationMetadata) -> String {
    let issuer = field(Some(query), "iss");
    let names_itself = metadata
        .additional_fields
        .get(NAMES_ISSUER)
        .is_some_and(|it| *it == true);
    let mut said = Vec::new();
    if issuer == metadata.issuer || issuer.is_none() && !names_itself {
        said.extend(field(Some(query), "error"));
        said.extend(field(Some(query), "error_description"));
    }
    format!("it was not granted: {}", cause(said.join(": ")))
}

fn field(query: Option<&str>, wanted: &str) -> Option<String> {
    form_urlencoded::parse(query?.as_bytes())
        .find(|(name, _)| name == wanted)
        .map(|(_, value)| value.into())
}

/// The query of the first request that has our `state`. Any other changes nothing.
async fn callback(listener: Listener, state: String) -> Result<String, String> {
    let (sender, mut received) = mpsc::channel(1);
    let done = CancellationToken::new();
    let closing = done.clone();
    let page = async move |RawQuery(query): RawQuery| {
        if field(query.as_deref(), "state") != Some(state)
            || sender.try_send(query.unwrap_or_default()).is_err()
        {
            return (
                StatusCode::BAD_REQUEST,
                "This is not the login that zkmcp is waiting for.\n",
            );
        }
        closing.cancel();
        (
            StatusCode::OK,
            "zkmcp has the answer. Close this page, and go back to the terminal.\n",
        )
    };
    _ = tokio::time::timeout(
        PATIENCE,
        listener.serve(Router::new().route("/callback", get(page)), done),
    )
    .await;
    received.try_recv().map_err(|_| {
        format!(
            "nothing came back from the browser in {} minutes",
            PATIENCE.as_secs() / 60
        )
    })
}
