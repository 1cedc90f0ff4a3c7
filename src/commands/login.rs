//! `zkmcp login`: OAuth's authorization code flow, for a remote server.

use std::{io::IsTerminal, path::PathBuf, time::Duration};

use axum::{Router, extract::RawQuery, http::StatusCode, routing::get};
use clap::Args;
use rmcp::transport::auth::{AuthorizationMetadata, OAuthClientConfig};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use url::{Url, form_urlencoded};
use zkmcp_directory::{
    At, Directory, FirstVersion, OperatorError,
    config::Config,
    files::{self, MAX_SMALL_FILE},
    login::{
        Logins, StoredLogin, scopes,
        web::{self, Discovered, cause},
    },
    upstream,
    vault::{KeyHome, VaultStore},
};
use zkmcp_gateway::{Listener, Target};

use crate::{
    commands::{
        exit::Exit,
        runtime::{bind, block_on},
        values::server_name,
    },
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct LoginFlags {
    /// A server with a `url` in zkmcp.toml
    #[arg(value_parser = server_name)]
    server: String,
    /// A client that is registered already [default: register one]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// That client's secret, if it has one
    #[arg(long, value_name = "FILE", requires = "client_id")]
    client_secret_file: Option<PathBuf>,
    /// A scope to ask for [default: those that the server names]
    #[arg(long)]
    scope: Vec<String>,
    /// The port of the redirect URI, http://127.0.0.1:PORT/callback [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Keep the login encrypted, under the vault's key
    #[arg(long)]
    vault: bool,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

/// For a person to get through the browser.
const PATIENCE: Duration = Duration::from_secs(600);

const NAMES_ISSUER: &str = "authorization_response_iss_parameter_supported";

pub(crate) fn run(directory: &Directory, arguments: &LoginFlags) -> Exit {
    let config = Config::load(directory)?;
    let server = &arguments.server;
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
    let remote = match upstream::target(&config, server, Vec::new())? {
        Target::Remote(remote) if remote.tokens.is_some() => remote,
        _ => {
            return Err(format!(
                "the server `{server}` has an Authorization header, which a login would not replace"
            ))
            .at(&config.path());
        }
    };
    let secret = arguments
        .client_secret_file
        .as_ref()
        .map(|path| files::read(path, MAX_SMALL_FILE))
        .transpose()?;
    if arguments.vault {
        let _lock = directory.lock()?;
        VaultStore(directory.clone()).open_or_create(KeyHome::KeyringIfAny, note)?;
    }
    block_on(async {
        let listener = bind(&format!("127.0.0.1:{}", arguments.port), None).await?;
        let logged_in = async {
            let found = web::discover(&remote.url, remote.client.clone()).await?;
            let logins = Logins::new(&config, server, &remote.url, remote.client.clone());
            let login = authorize(
                found,
                &remote.url,
                listener,
                arguments,
                secret,
                logins.wanted_scopes(),
            )
            .await?;
            let _lock = logins.lock().await?;
            logins.write(&login)?;
            logins.forget_wanted_scopes();
            Ok::<_, String>(())
        };
        logged_in
            .await
            .map_err(|why| OperatorError::No(format!("the login to `{server}` failed: {why}")))
    })?;
    say(format_args!(
        "Logged in to `{server}`. Running gateways use the login from their next request."
    ));
    Ok(0)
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

async fn authorize(
    Discovered {
        mut manager,
        metadata,
    }: Discovered,
    server: &Url,
    listener: Listener,
    arguments: &LoginFlags,
    secret: Option<String>,
    wanted: Vec<String>,
) -> Result<StoredLogin, String> {
    check(&metadata, server)?;
    let redirect_uri = format!("{}/callback", listener.url());
    manager.set_metadata(metadata.clone());
    let scopes = if arguments.scope.is_empty() {
        scopes::union(manager.select_initial_scopes(&[]).await, wanted)
    } else {
        arguments.scope.clone()
    };
    let scopes: Vec<_> = scopes
        .iter()
        .flat_map(|scope| scope.split_whitespace())
        .collect();
    let client = match &arguments.client_id {
        Some(id) => {
            let mut client = OAuthClientConfig::new(id, &redirect_uri);
            client.client_secret = secret.map(|secret| secret.trim().to_owned());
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
    note("Open this address in a browser on this machine:");
    say(&address);
    if !arguments.no_browser && std::io::stderr().is_terminal() {
        _ = open::that_detached(address.as_str());
    }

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
        in_vault: arguments.vault,
    })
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
