//! The vault's values: keeping them fresh, and handing one out only for its own place.

use std::{path::PathBuf, sync::Arc};

use tokio::sync::Mutex;
use zeroize::Zeroizing;
use zkmcp_facts::{Call, Method, Shown};
use zkmcp_gate::{Failure, Watched, blocking};
use zkmcp_receipt::Code;
use zkmcp_scan::Scrubber;

use super::references::{FoundReference, REFERENCE, references_in};
use crate::wire::Permitted;

pub struct Secret {
    pub name: String,
    pub server: String,
    /// The tool, and the keys that lead to the argument. `None` if it is not for calls.
    pub place: Option<(String, Vec<String>)>,
    /// Or why it cannot be read.
    pub value: Result<Zeroizing<String>, String>,
}

type Load = dyn Fn() -> Result<Vec<Secret>, String> + Send + Sync;

pub struct Vault {
    load: Arc<Load>,
    state: Mutex<State>,
}

struct State {
    index: Watched,
    secrets: Arc<Result<Vec<Secret>, String>>,
    ever_read: EverRead,
}

/// A value that is removed or replaced stays here: a server may have it still.
#[derive(Clone, Default)]
struct EverRead {
    /// With their names.
    values: Vec<(String, Zeroizing<String>)>,
    scrubber: Option<Arc<Scrubber>>,
}

impl EverRead {
    /// `None` if no scrubber can be made for them all.
    fn with(mut self, secrets: &[Secret]) -> Option<Self> {
        let before = self.values.len();
        for secret in secrets {
            if let Ok(value) = &secret.value
                && self.values.iter().all(|(_, old)| old != value)
            {
                self.values.push((secret.name.clone(), value.clone()));
            }
        }
        if self.values.len() > before {
            let pairs: Vec<_> = self
                .values
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()))
                .collect();
            self.scrubber = Some(Arc::new(Scrubber::new(&pairs)?));
        }
        Some(self)
    }
}

/// The values for one call.
#[derive(Default)]
pub(crate) struct Filling(Vec<Filled>);

struct Filled {
    name: String,
    /// Those that lead to its argument.
    keys: Vec<String>,
    value: Zeroizing<String>,
}

impl Vault {
    /// `load` is run again whenever the file `index` has changed, and for each call with a reference.
    pub fn new(
        index: PathBuf,
        load: impl Fn() -> Result<Vec<Secret>, String> + Send + Sync + 'static,
    ) -> Self {
        let state = State {
            index: Watched::new(index),
            secrets: Arc::new(Ok(Vec::new())),
            ever_read: EverRead::default(),
        };
        Self {
            load: Arc::new(load),
            state: Mutex::new(state),
        }
    }

    pub(crate) async fn scrubber(&self) -> Option<Arc<Scrubber>> {
        let mut state = self.state.lock().await;
        if state.index.changed() {
            // If this is cancelled, the next message looks again.
            state.index.forget();
            let mut fresh = Watched::new(state.index.path().into());
            fresh.changed();
            self.reload(&mut state).await;
            state.index = fresh;
            let unread = match &*state.secrets {
                Ok(secrets) => secrets
                    .iter()
                    .find_map(|secret| secret.value.as_ref().err()),
                Err(why) => Some(why),
            };
            if let Some(why) = unread {
                tracing::warn!("a secret cannot be read, and so is not scrubbed: {why}");
            }
        }
        state.ever_read.scrubber.clone()
    }

    async fn reload(&self, state: &mut State) {
        let load = self.load.clone();
        let before = state.ever_read.clone();
        let loading = blocking(move || {
            let secrets = load();
            let ever_read = before.with(secrets.as_deref().unwrap_or_default());
            Ok((secrets, ever_read))
        });
        if let Ok((secrets, Some(ever_read))) = loading.await {
            state.secrets = Arc::new(secrets);
            state.ever_read = ever_read;
        } else {
            // What cannot be scrubbed is not handed out.
            state.secrets = Arc::new(Err(
                "the vault's values cannot be prepared for scrubbing".into()
            ));
        }
    }

    /// The values that a call refers to. It is refused if a reference stands anywhere but in its own place.
    pub(crate) async fn resolve(&self, call: &Call, guarded: bool) -> Result<Filling, Failure> {
        let found = references_in(call)?;
        if found.is_empty() {
            return Ok(Filling::default());
        }
        let secrets = {
            let mut state = self.state.lock().await;
            self.reload(&mut state).await;
            state.secrets.clone()
        };
        let unreadable = |why| {
            Failure::new(
                Code::ValueUnreadable,
                "a secret that it names cannot be read",
            )
            .logging(why)
        };
        let refused = |why| Failure::new(Code::ReferenceRefused, why);
        let secrets = secrets.as_ref().as_ref().map_err(unreadable)?;
        let mut filling = Filling::default();
        for FoundReference {
            name,
            is_whole,
            keys,
        } in found
        {
            let secret = match secrets
                .iter()
                .find(|secret| secret.name.eq_ignore_ascii_case(&name))
            {
                Some(secret) => secret,
                None if is_whole => {
                    return Err(refused(format!(
                        "the vault has no secret `{}`",
                        Shown(&name)
                    )));
                }
                // Text that only speaks of a vault.
                None => continue,
            };
            let is_its_place = |(tool, argument): &&(String, Vec<String>)| {
                let is_its_tool = secret.server == call.server
                    && call.method == Method::CallTool
                    && *tool == call.name;
                is_its_tool && is_whole && keys.as_ref() == Some(argument)
            };
            let Some((_, argument)) = secret.place.as_ref().filter(is_its_place) else {
                return Err(refused(format!(
                    "`{REFERENCE}{name}` may stand only as the whole of the one argument that it is bound to"
                )));
            };
            if guarded {
                return Err(refused(
                    "a guard checks the arguments as they were proved, so its server can be sent no secret"
                        .into(),
                ));
            }
            let value = secret.value.as_ref().map_err(unreadable)?.clone();
            filling.0.push(Filled {
                name: secret.name.clone(),
                keys: argument.clone(),
                value,
            });
        }
        Ok(filling)
    }
}

impl Filling {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|filled| filled.name.as_str())
    }

    pub(crate) fn arguments(&self) -> Vec<Vec<String>> {
        self.0.iter().map(|filled| filled.keys.clone()).collect()
    }

    /// The request with each value in place of its reference.
    pub(crate) fn put_into(&self, mut request: Permitted) -> Result<Permitted, Failure> {
        for Filled { keys, value, .. } in &self.0 {
            request = request.with_secret(keys, value).map_err(Failure::invalid)?;
        }
        Ok(request)
    }
}
