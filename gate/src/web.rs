//! The rules for every HTTP request that we make.

use std::{net::IpAddr, time::Duration};

use reqwest::{
    Certificate, Client, ClientBuilder, Url,
    header::{ACCEPT_ENCODING, HeaderMap, HeaderValue},
    redirect,
};

/// A URL that secrets may be sent to: HTTPS, or HTTP on loopback.
pub fn safe_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| format!("it is not a URL: {error}"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("a URL may not hold a user name or a password".into());
    }
    match url.scheme() {
        "https" => Ok(url),
        "http" if is_loopback(url.host_str().unwrap_or_default()) => Ok(url),
        _ => Err("it must be https://, or http:// on loopback".into()),
    }
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

#[expect(
    deprecated,
    reason = "`ring` has no post-quantum key exchange, but builds with a C compiler alone"
)]
pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// A client for requests to `url`. It follows no redirect, and sends nothing twice.
pub fn http_client(url: &Url, authority_pem: Option<&str>) -> Result<Client, String> {
    builder(url, authority_pem)?.build().map_err(root_cause)
}

/// As [`http_client`], for that URL alone. Without TLS it does not read the system's certificates, which would take
/// a hook longer than its request does.
pub fn gate_client(url: &Url, authority_pem: Option<&str>) -> Result<Client, String> {
    let mut builder = builder(url, authority_pem)?;
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(root_cause)
}

fn builder(url: &Url, authority_pem: Option<&str>) -> Result<ClientBuilder, String> {
    // This fails only if a program that embeds us has chosen a provider, which then serves.
    _ = crypto_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("zkmcp/", env!("CARGO_PKG_VERSION")))
        // Without this header a server may use any encoding (RFC 9110, section 12.5.3).
        .default_headers(HeaderMap::from_iter([(
            ACCEPT_ENCODING,
            HeaderValue::from_static("identity"),
        )]))
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(10))
        // Node and uvicorn close an idle connection after 5 s, and a call sent just then would be lost.
        .pool_idle_timeout(Duration::from_secs(4));
    if url.host_str().is_some_and(is_loopback) {
        builder = builder.no_proxy();
    }
    if let Some(pem) = authority_pem {
        let roots = Certificate::from_pem_bundle(pem.as_bytes())
            .ok()
            .filter(|roots| !roots.is_empty());
        builder = builder.tls_certs_only(roots.ok_or("`ca_file` holds no certificate in PEM")?);
    }
    Ok(builder)
}

/// The innermost cause. It leaves out the URL, whose query may hold a secret.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
        error.source()
    });
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// Where the tokens for a server or a gate come from.
#[tonic::async_trait]
pub trait Tokens: Send + Sync {
    /// The value of an `Authorization` header, if there has been a login. It is refreshed first if it is
    /// about to expire, or is the one that the server `rejected`.
    async fn authorization(
        &self,
        rejected: Option<&HeaderValue>,
    ) -> Result<Option<HeaderValue>, String>;

    /// Takes note that the server wants these scopes, which have spaces between them, for the next login.
    async fn lacks(&self, scopes: &str);
}
