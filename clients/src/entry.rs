//! One server in a client's file.

use serde_json::Value;
use zkmcp_directory::entries::{ClientApp, KeyPath};

use crate::{
    document::ClientDocument,
    kind::{self, EntryKind, ReadWords, URLS},
};

#[derive(Clone)]
pub struct ClientEntry {
    pub at: KeyPath,
    pub value: Value,
    /// Or why it is left as it is.
    pub kind: Result<EntryKind, String>,
}

pub(crate) fn entries(
    client: ClientApp,
    document: &ClientDocument,
    read_words: ReadWords,
) -> Vec<ClientEntry> {
    let mut all = Vec::new();
    for group in client.groups(&document.value) {
        for (name, value) in document
            .get(&group)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
        {
            let at = [group.as_slice(), std::slice::from_ref(name)].concat();
            let kind = match document.repeated_key(&at) {
                Some(key) => Err(format!("`{key}` is written twice")),
                None => kind::read(client, value, read_words),
            };
            all.push(ClientEntry {
                at,
                value: value.clone(),
                kind,
            });
        }
    }
    all
}

impl ClientEntry {
    /// The URL that it names, even if it cannot be wrapped.
    pub fn url(&self) -> Option<&str> {
        if self.value.get("command").is_some() {
            return None;
        }
        URLS.iter().find_map(|key| self.value.get(key)?.as_str())
    }

    pub fn name(&self) -> &str {
        self.at.last().map_or("", String::as_str)
    }

    pub fn is_disabled(&self) -> bool {
        self.value.get("disabled") == Some(&true.into())
            || self.value.get("enabled") == Some(&false.into())
    }
}
