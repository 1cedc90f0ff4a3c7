//! How rmcp's OAuth client reaches the network: by our rules for every request.

use std::{fmt::Display, sync::Arc, time::Duration};

use reqwest::{Client, StatusCode, header};
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationMetadata, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRequest,
};
use url::Url;
use zkmcp_facts::Shown;
use zkmcp_gate::{is_loopback, safe_url};
use zkmcp_gateway::read_body;

const MAX_BODY_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(20);

struct Web {
    client: Client,
    server: Url,
}

/// A URL that a server's metadata names. A remote server may not point at this machine.
pub(crate) fn allowed(named: &str, server: &Url) -> Result<Url, String> {
    let is_local = |url: &Url| url.host_str().is_some_and(is_loopback);
    let url = safe_url(named).map_err(|why| format!("{named:.200}: {why}"))?;
    if is_local(&url) && !is_local(server) {
        Err(format!(
            "{named:.200}: a remote server may not name loopback"
        ))
    } else {
        Ok(url)
    }
}

impl OAuthHttpClient for Web {
    fn execute(
        &self,
        OAuthHttpRequest { request, .. }: OAuthHttpRequest,
    ) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            allowed(&request.uri().to_string(), &self.server)?;
            let mut request = reqwest::Request::try_from(request)?;
            *request.timeout_mut() = Some(PATIENCE);
            let response = self.client.execute(request).await?;
            // rmcp would follow some redirects itself.
            let status = Some(response.status())
                .filter(|status| !status.is_redirection())
                .unwrap_or(StatusCode::NOT_FOUND);
            let headers = response.headers().clone();
            let mut answer = axum::http::Response::new(read_body(response, MAX_BODY_BYTES).await?);
            *answer.status_mut() = status;
            *answer.headers_mut() = headers;
            Ok(answer)
        })
    }
}

/// What the server says to a request without a token. rmcp asks by GET, which a server need not take.
async fn challenge(server: &Url, client: &Client) -> Option<String> {
    let request = client
        .post(server.clone())
        .timeout(PATIENCE)
        .header(header::ACCEPT, "application/json, text/event-stream")
        .header(header::CONTENT_TYPE, "application/json")
        .body(r#"{"jsonrpc":"2.0","id":0,"method":"server/discover"}"#);
    let response = request
        .send()
        .await
        .ok()
        .filter(|response| matches!(response.status().as_u16(), 401 | 403))?;
    let challenges = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
    Some(
        challenges
            .filter_map(|challenge| challenge.to_str().ok())
            .collect::<Vec<_>>()
            .join(", "),
    )
}

pub(crate) struct Discovered {
    /// It knows the server's scopes, and its own spelling of its resource.
    pub(crate) manager: AuthorizationManager,
    /// Of its authorization server.
    pub(crate) metadata: AuthorizationMetadata,
}

pub(crate) async fn discover(server: &Url, client: Client) -> Result<Discovered, String> {
    let challenge = challenge(server, &client).await;
    let web = Arc::new(Web {
        client,
        server: server.clone(),
    });
    let manager = AuthorizationManager::new_with_oauth_http_client(server.clone(), web)
        .await
        .map_err(cause)?;
    let found = manager
        .resolve_metadata_from_challenge(challenge.as_deref())
        .await
        .map_err(cause)?;
    if !found.source.is_discovered() {
        return Err("the server publishes no metadata that names its authorization server (RFC 9728), or cannot be reached".into());
    }
    Ok(Discovered {
        manager,
        metadata: found.metadata,
    })
}

/// What a server says ends up in these.
pub(crate) fn cause(error: impl Display) -> String {
    format!("{:.500}", Shown(&error.to_string()))
}
