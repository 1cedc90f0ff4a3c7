//! How the messages to and from one server are treated. Each choice is ordered from the loosest to the tightest.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zkmcp_gate::Terms;

pub struct Settings {
    pub server: String,
    pub terms: Arc<Terms>,
    /// The server stands behind `zkmcp guard`, and is sent each call's opening.
    pub guarded: bool,
    /// The server is sent each call's receipt. Some servers refuse any `_meta`.
    pub sends_receipt: bool,
    /// An agent may read its own decisions through a tool.
    pub decisions_tool: bool,
    /// `tools/list` leaves out what the policy never lets the agent call.
    pub hide_tools: bool,
    /// A refused tool call gets a JSON-RPC error, and not a result.
    pub refusals_as_errors: bool,
    pub defences: Defences,
}

/// How far a server is believed.
#[derive(Clone, Default)]
pub struct Defences {
    pub pins: Pinning,
    pub scan: Scanning,
    pub mask_secrets: bool,
    pub refuse_sampling: Sampling,
    /// Methods beyond MCP's own that may pass, both ways.
    pub methods: Arc<[String]>,
}

/// What a new or changed tool leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Pinning {
    Off,
    Taint,
    #[default]
    Hide,
}

/// What a strong match leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scanning {
    Off,
    Mark,
    #[default]
    Withhold,
}

/// From which servers sampling is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampling {
    Never,
    #[default]
    Untrusted,
    Always,
}
