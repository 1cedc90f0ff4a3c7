//! Asking a server what it offers.

use serde::Deserialize;
use serde_json::Value;
use zkmcp_facts::Shown;
use zkmcp_gateway::{Listing, Target};

use crate::{
    config::Config,
    error::OperatorError,
    narrator::Narrator,
    runtime::block_on,
    upstream::{Address, Variables, remote},
};

/// How many redirects are taken while a server is being added.
const MAX_HOPS: usize = 5;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfferedTool {
    pub name: String,
    #[serde(default)]
    pub input_schema: Value,
}

/// What a server offers.
pub struct Offer {
    pub tools: Vec<OfferedTool>,
    pub prompts: Vec<String>,
    pub listing: Listing,
}

/// For a server that is being added. If it redirects within its origin, `address` becomes the new one.
pub fn offer_following(
    config: &Config,
    name: &str,
    address: &mut Address,
    passed: &Variables,
    narrator: &dyn Narrator,
) -> Result<Offer, OperatorError> {
    for _ in 0..=MAX_HOPS {
        let remote = remote(config, name, address, passed)?;
        let offered = offer(name, Target::Remote(remote.clone()));
        let (Err(_), Some(moved)) = (&offered, remote.moved_to()) else {
            return offered;
        };
        address.url = zkmcp_gate::safe_url(moved.as_str()).map_err(|why| {
            OperatorError::Wrong(format!(
                "`{name}` redirects to an address that is refused: {why}"
            ))
        })?;
        if address.query.is_some() {
            address.url.set_query(None);
        }
        let place = &address.url[..url::Position::AfterPath];
        narrator.say(format_args!(
            "`{name}` redirects to {:.300}, which is taken as its address.",
            Shown(place)
        ));
    }
    Err(OperatorError::Wrong(format!(
        "`{name}` redirects more than {MAX_HOPS} times; check its URL"
    )))
}

pub fn offer(name: &str, target: Target) -> Result<Offer, OperatorError> {
    let failed =
        |why: String| OperatorError::Wrong(format!("the server `{name}` could not be read: {why}"));
    let listing = block_on(async { zkmcp_gateway::list(name, target).await.map_err(failed) })?;
    // One that cannot be read is hidden, and needs no facts.
    let [tools, prompts] = [&listing.tools, &listing.prompts].map(|all| {
        all.iter()
            .filter_map(|one| serde_json::from_str::<OfferedTool>(one).ok())
            .collect::<Vec<_>>()
    });
    Ok(Offer {
        tools,
        prompts: prompts.into_iter().map(|prompt| prompt.name).collect(),
        listing,
    })
}
