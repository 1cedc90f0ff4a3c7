//! Telling whether a URL in a client's file is that of a `zkmcp serve`.

use std::{collections::BTreeMap, time::Duration};

use reqwest::header::WWW_AUTHENTICATE;
use url::Url;
use zkmcp_facts::check_server_name;
use zkmcp_gate::{http_client, safe_url};

use crate::commands::runtime::block_on;

const PATIENCE: Duration = Duration::from_secs(5);
const MAX_ORIGINS: usize = 16;

/// Each origin that has been asked, and whether it is a gateway.
#[derive(Default)]
pub(super) struct Gateways(BTreeMap<String, bool>);

impl Gateways {
    /// The origin of the gateway that `url` points at, if it points at one.
    pub(super) fn at(&mut self, url: &str) -> Option<String> {
        let mut url = safe_url(url).ok()?;
        let (_, server) = url.path().trim_end_matches('/').rsplit_once("/mcp/")?;
        check_server_name(server).ok()?;
        let origin = url.origin().ascii_serialization();
        if !self.0.contains_key(&origin) && self.0.len() < MAX_ORIGINS {
            url.set_query(None);
            self.0.insert(origin.clone(), names_our_realm(url));
        }
        self.0.get(&origin)?.then_some(origin)
    }

    pub(super) fn found_any(&self) -> bool {
        self.0.values().any(|is_gateway| *is_gateway)
    }
}

/// A gateway says what it is when it turns away a request with no token, so none is sent.
fn names_our_realm(url: Url) -> bool {
    let Ok(client) = http_client(&url, None) else {
        return false;
    };
    let Ok(Ok(response)) = block_on(async { Ok(client.get(url).timeout(PATIENCE).send().await) })
    else {
        return false;
    };
    let challenge = response
        .headers()
        .get(WWW_AUTHENTICATE)
        .and_then(|value| value.to_str().ok());
    challenge.is_some_and(|challenge| challenge.contains("realm=\"zkmcp\""))
}
