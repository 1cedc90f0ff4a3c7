//! Logging in at the team's identity provider, in place of a token.

use url::Url;
use zkmcp_gate::http_client;
use zkmcp_gateway::Listener;
use zkmcp_receipt::Code;

use super::{
    endpoint,
    tokens::{FixedToken, LOGIN},
};
use crate::{
    config::Config,
    error::OperatorError,
    login::{Logins, StoredLogin},
    login_flow::{LoginFlow, LoginOptions},
    runtime::block_on,
};

/// It is only in memory until the gate's card is known to be the owner's.
pub struct GateLogin {
    login: StoredLogin,
    place: Logins,
}

impl GateLogin {
    /// `show` gets the address that a person must open. Their browser comes back to `listener`.
    pub async fn obtain(
        config: &Config,
        url: &Url,
        authority: Option<&str>,
        options: LoginOptions<'_>,
        listener: Listener,
        show: &dyn Fn(&Url),
    ) -> Result<Self, OperatorError> {
        let endpoint = endpoint(url);
        let client = http_client(&endpoint, authority).map_err(OperatorError::Wrong)?;
        let flow = LoginFlow::at(config, LOGIN, endpoint, client, options)?;
        let login = flow.authorize(listener, show).await.map_err(|why| {
            OperatorError::No(format!(
                "the login to the team's gate failed: {why}. If the team has no identity provider, give --token-file"
            ))
        })?;
        Ok(Self {
            login,
            place: flow.logins,
        })
    }

    pub(super) fn token(&self) -> Result<FixedToken, OperatorError> {
        let header = self.login.header();
        let missing = || OperatorError::wrong("the identity provider gave no usable access token");
        header.map(FixedToken::Given).ok_or_else(missing)
    }

    pub(super) fn keep(&self) -> Result<(), OperatorError> {
        block_on(async {
            self.place
                .keep(&self.login)
                .await
                .map_err(OperatorError::Wrong)
        })
    }
}

/// Whether the directory has no token or login that the gate at `url` takes. A gate that is down refuses none.
pub fn needs_login(
    config: &Config,
    url: &Url,
    authority: Option<&str>,
) -> Result<bool, OperatorError> {
    let Some(joined) = config.joined.as_ref().filter(|joined| joined.url == *url) else {
        return Ok(true);
    };
    let line = super::line(config, joined, authority, None)?;
    let answer = block_on(async { Ok(line.hello(joined.owner, 0).await) })?;
    Ok(answer.is_err_and(|failure| failure.code == Code::TokenRefused))
}
