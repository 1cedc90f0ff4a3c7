//! One tool's pin, and how what a server offers stands to it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    error::LedgerError,
    sql::{Sql, from_row, params},
};

/// A server may word one tool differently for each kind of client, so each has a pin of its own.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Audience {
    /// The server speaks the modern revision of MCP to it.
    pub is_modern: bool,
    /// It has declared that it shows a tool's user interface.
    pub shows_ui: bool,
}

impl Audience {
    const UI: i64 = 2;

    /// As the column `modern` holds it.
    pub(super) fn number(self) -> i64 {
        i64::from(self.is_modern) + Self::UI * i64::from(self.shows_ui)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// Canonical JSON.
    pub text: String,
    pub objection: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pinned,
    New,
    Changed,
    /// The scan objects to it.
    Suspect,
}

impl Status {
    /// Of a tool that is not as it was pinned.
    pub(super) fn waiting(objection: Option<&str>, pin: Option<&Pin>) -> Self {
        match (objection, pin) {
            (Some(_), _) => Self::Suspect,
            (None, Some(_)) => Self::Changed,
            (None, None) => Self::New,
        }
    }
}

pub(super) struct Pin {
    pub(super) definition: String,
    /// A person took it against the scan's objection.
    pub(super) forced: bool,
    audience: i64,
}

from_row!(Pin: definition, forced, audience);

impl Pin {
    /// The pin for this audience, or else for the one that is most like it.
    pub(super) fn find(
        sql: &Sql,
        server: &str,
        tool: &str,
        audience: i64,
    ) -> Result<Option<Self>, LedgerError> {
        let query = "SELECT definition, forced, modern FROM pins WHERE server = ?1 AND tool = ?2";
        let pins: Vec<Self> = sql.all(query, params![server, tool])?;
        Ok(pins.into_iter().min_by_key(|pin| pin.audience ^ audience))
    }

    pub(super) fn covers(&self, offered: &Definition) -> bool {
        self.definition == offered.text && (self.forced || offered.objection.is_none())
    }

    /// Whether `offered` is this tool, as the first client on the other side of the UI extension gets it.
    pub(super) fn has_other_form(&self, offered: &Definition, audience: i64) -> bool {
        let is_across = (self.audience ^ audience) & Audience::UI != 0;
        let is_harmless = offered.objection.is_none() || self.covers(offered);
        is_across && is_harmless && without_ui(&self.definition) == without_ui(&offered.text)
    }
}

/// A definition less what MCP's extension for user interfaces adds to it.
fn without_ui(definition: &str) -> Option<Value> {
    let mut tool: Map<String, Value> = serde_json::from_str(definition).ok()?;
    if let Some(Value::Object(meta)) = tool.get_mut("_meta") {
        meta.retain(|key, _| key != "ui" && key != "ui/resourceUri");
        if meta.is_empty() {
            tool.remove("_meta");
        }
    }
    Some(tool.into())
}
