//! What a laptop shows its gate: the token that it joined with, or else a login's.

use std::sync::Arc;

use reqwest::header::HeaderValue;
use url::Url;
use zeroize::Zeroizing;
use zkmcp_gate::{Tokens, http_client};

use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{MAX_SMALL_FILE, read},
    joined::{self, Joined},
    layout::{self, Directory},
    login::Logins,
};

/// The name that the login to the gate is kept under. No server can have it.
pub const LOGIN: &str = ".gate";
const MAX_TOKEN_BYTES: usize = 16 << 10;

pub(super) enum FixedToken {
    Given(HeaderValue),
    /// It is read for each request, so that running processes get the token of a later `join`.
    Stored {
        directory: Directory,
        endpoint: Url,
    },
}

pub(super) fn header(token: &str) -> Result<HeaderValue, &'static str> {
    let token = token.trim();
    let malformed = "a token is one word of visible ASCII characters, of at most 16 KiB";
    if !(1..=MAX_TOKEN_BYTES).contains(&token.len())
        || !token.bytes().all(|byte| byte.is_ascii_graphic())
    {
        return Err(malformed);
    }
    let mut header = HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| malformed)?;
    header.set_sensitive(true);
    Ok(header)
}

pub(super) fn stored(
    config: &Config,
    endpoint: &Url,
    authority: Option<&str>,
) -> Result<Arc<dyn Tokens>, OperatorError> {
    if config.directory.file(layout::GATE_TOKEN).exists() {
        return Ok(Arc::new(FixedToken::Stored {
            directory: config.directory.clone(),
            endpoint: endpoint.clone(),
        }));
    }
    let client = http_client(endpoint, authority).map_err(OperatorError::Wrong)?;
    Ok(Arc::new(Logins::new(config, LOGIN, endpoint, client)))
}

/// A token goes only to the gate that it was given for. `join` writes the address first, so it is read last.
fn read_for(directory: &Directory, endpoint: &Url) -> Result<HeaderValue, OperatorError> {
    let path = directory.file(layout::GATE_TOKEN);
    let token = Zeroizing::new(read(&path, MAX_SMALL_FILE)?);
    if Joined::read(directory)?.is_none_or(|now| joined::endpoint(&now.url) != *endpoint) {
        return Err("it is for a gate that was joined since this began; restart the client")
            .at(&path);
    }
    header(&token).at(&path)
}

#[tonic::async_trait]
impl Tokens for FixedToken {
    async fn authorization(&self, _: Option<&HeaderValue>) -> Result<Option<HeaderValue>, String> {
        Ok(Some(match self {
            Self::Given(header) => header.clone(),
            Self::Stored {
                directory,
                endpoint,
            } => read_for(directory, endpoint)?,
        }))
    }

    async fn lacks(&self, _: &str) {}
}
