//! What one call of a client's tool does, in words that are the same for every client.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::{Map, Value};
use zkmcp_effects::{Effect, Extent, Place, Walk};
use zkmcp_facts::{Call, Digest, HOST, Method};

use crate::rewrite::Rewrite;

/// Its members are the arguments that `[host]` declares effects for.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Deeds {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) command: Option<String>,
    pub(crate) directory: PathBuf,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) read: BTreeSet<PathBuf>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) read_all: BTreeSet<PathBuf>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) search: BTreeSet<PathBuf>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) write: BTreeSet<PathBuf>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) remove: BTreeSet<PathBuf>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) fetch: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unknown: BTreeSet<String>,
    /// What becomes of each written file whose new text the call spells out, in order.
    #[serde(skip)]
    pub(crate) rewrites: BTreeMap<PathBuf, Vec<Rewrite>>,
    /// It brings in text from a place that no effect names.
    #[serde(skip)]
    pub(crate) is_from_outside: bool,
}

/// Those of a call of the server `host`, which are all that a warrant names.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Arguments<'a> {
    /// The client's name for it.
    pub(crate) tool: &'a str,
    #[serde(flatten)]
    pub(crate) deeds: &'a Deeds,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) workspace: Option<&'a Path>,
    /// Those of the client's own arguments that matter.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub(crate) input: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effects_digest: Option<Digest>,
}

impl Arguments<'_> {
    pub(crate) fn call(&self) -> Result<Call, serde_json::Error> {
        Ok(Call {
            server: HOST.into(),
            method: Method::CallTool,
            name: self.deeds.host_tool().unwrap_or("unknown").into(),
            arguments: serde_json::value::to_raw_value(self)?,
        })
    }
}

impl Deeds {
    /// The tool of the server `host` that it is a call of. `None` if it does nothing.
    pub(crate) fn host_tool(&self) -> Option<&'static str> {
        let tools = [
            ("shell", self.command.is_some()),
            ("write", !self.write.is_empty() || !self.remove.is_empty()),
            ("fetch", !self.fetch.is_empty()),
            (
                "search",
                !self.search.is_empty() || !self.read_all.is_empty(),
            ),
            ("read", !self.read.is_empty()),
            ("unknown", !self.unknown.is_empty()),
        ];
        tools
            .into_iter()
            .find_map(|(name, is_done)| is_done.then_some(name))
    }

    /// Those beside the command's.
    pub(crate) fn effects(&self) -> BTreeSet<Effect> {
        let everything = Extent::Subtree(Walk::default());
        let unignored = Extent::Subtree(Walk {
            honours_ignore_files: true,
            ..Walk::default()
        });
        let mut effects = BTreeSet::new();
        let mut add = |effect: fn(Place) -> Effect, paths: &BTreeSet<PathBuf>, extent: &Extent| {
            for path in paths {
                effects.insert(effect(Place {
                    path: path.to_string_lossy().into(),
                    extent: extent.clone(),
                }));
            }
        };
        add(Effect::Read, &self.read, &Extent::Itself);
        add(Effect::Read, &self.read_all, &everything);
        add(Effect::Read, &self.search, &unignored);
        add(Effect::Write, &self.write, &Extent::Itself);
        add(Effect::Write, &self.remove, &everything);
        effects.extend(
            self.fetch
                .iter()
                .map(|url| Effect::Fetch { url: url.clone() }),
        );
        effects.extend(self.unknown.iter().map(Effect::unknown));
        effects
    }
}
