//! The site at which a passkey is used.

use serde::{Deserialize, Serialize};
use url::Url;

/// A host's name has at most 253 bytes.
const MAX_ORIGIN_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct RelyingParty {
    /// As a browser writes it in the client data.
    origin: String,
    /// The origin's host, or a domain that it is in.
    id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    origin: String,
    id: String,
}

impl TryFrom<Unchecked> for RelyingParty {
    type Error = String;

    fn try_from(Unchecked { origin, id }: Unchecked) -> Result<Self, String> {
        Self::new(&origin, &id)
    }
}

impl RelyingParty {
    /// It takes what a browser would: a name and not an address, under TLS unless that name is `localhost`.
    pub fn new(origin: &str, id: &str) -> Result<Self, String> {
        let url = Url::parse(origin).ok().filter(|url| {
            origin.len() <= MAX_ORIGIN_BYTES && url.origin().ascii_serialization() == origin
        });
        let url =
            url.ok_or("a passkey's origin is a scheme and a host, as in https://mcp.example.com")?;
        let host = url
            .domain()
            .ok_or("a passkey needs a host's name: browsers make none for an IP address")?;
        let is_within = |domain: &str| host == domain || host.ends_with(&format!(".{domain}"));
        if url.scheme() != "https" && !(url.scheme() == "http" && is_within("localhost")) {
            return Err("a passkey needs https, unless the host is localhost".into());
        }
        if id.is_empty() || !is_within(id) {
            return Err(
                "a relying party's id is its origin's host, or a domain that holds it".into(),
            );
        }
        Ok(Self {
            origin: origin.into(),
            id: id.into(),
        })
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}
