//! Asking a server what it offers.

use serde::Deserialize;
use serde_json::Value;
use zkmcp_facts::Shown;
use zkmcp_gateway::{Listing, Target, Unlisted};

use crate::{
    config::Config,
    error::OperatorError,
    narrator::Narrator,
    runtime::block_on,
    upstream::{self, Address, Variables, remote},
};

/// How many redirects are taken while a server is being added.
const MAX_HOPS: usize = 5;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfferedTool {
    pub name: String,
    /// A text, unless the server is careless.
    #[serde(default)]
    pub description: Value,
    #[serde(default)]
    pub input_schema: Value,
}

/// What a server offers.
pub struct Offer {
    pub tools: Vec<OfferedTool>,
    pub prompts: Vec<String>,
    pub listing: Listing,
}

/// Why a server's offer is not known.
pub enum NoOffer {
    /// It wants a login or a header, and either needs its table in the settings.
    WantsLogin(OperatorError),
    Failed(OperatorError),
}

impl From<OperatorError> for NoOffer {
    fn from(error: OperatorError) -> Self {
        Self::Failed(error)
    }
}

impl From<NoOffer> for OperatorError {
    fn from((NoOffer::WantsLogin(error) | NoOffer::Failed(error)): NoOffer) -> Self {
        error
    }
}

/// For `init`: the server at `address` if there is one, or else the one that `command` or its table starts.
pub fn first_offer(
    config: &Config,
    name: &str,
    address: Option<&mut Address>,
    command: &[String],
    narrator: &dyn Narrator,
) -> Result<Offer, NoOffer> {
    match address {
        Some(address) => {
            let passed = upstream::recorded_variables(config, name);
            follow(config, name, address, &passed, narrator)
        }
        None => {
            let words = command.iter().map(Into::into).collect();
            ask(name, upstream::target(config, name, words)?)
        }
    }
}

pub fn offer(name: &str, target: Target) -> Result<Offer, OperatorError> {
    Ok(ask(name, target)?)
}

/// For a server that is being added. If it redirects within its origin, `address` becomes the new one.
pub fn offer_following(
    config: &Config,
    name: &str,
    address: &mut Address,
    passed: &Variables,
    narrator: &dyn Narrator,
) -> Result<Offer, OperatorError> {
    Ok(follow(config, name, address, passed, narrator)?)
}

fn follow(
    config: &Config,
    name: &str,
    address: &mut Address,
    passed: &Variables,
    narrator: &dyn Narrator,
) -> Result<Offer, NoOffer> {
    for _ in 0..=MAX_HOPS {
        let remote = remote(config, name, address, passed)?;
        let offered = ask(name, Target::Remote(remote.clone()));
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
    Err(NoOffer::Failed(OperatorError::Wrong(format!(
        "`{name}` redirects more than {MAX_HOPS} times; check its URL"
    ))))
}

fn ask(name: &str, target: Target) -> Result<Offer, NoOffer> {
    let listed = block_on(async { Ok(zkmcp_gateway::list(name, target).await) })?;
    let listing = listed.map_err(|unlisted| {
        let why = unlisted.why();
        let error = OperatorError::Wrong(format!("the server `{name}` could not be read: {why}"));
        match unlisted {
            Unlisted::WantsLogin(_) => NoOffer::WantsLogin(error),
            Unlisted::Failed(_) => NoOffer::Failed(error),
        }
    })?;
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
