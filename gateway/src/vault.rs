//! Secrets that the model names and never sees. Where they are stored is for the command to know.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use tokio::sync::Mutex;
use zeroize::Zeroizing;
use zkmcp_facts::{Call, Json, Method, Shown};
use zkmcp_gate::{Failure, Watched, blocking};
use zkmcp_receipt::Code;
use zkmcp_scan::Scrubber;

use crate::wire::Permitted;

pub const REFERENCE: &str = "vault://";

pub fn is_secret_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(is_of_name)
}

fn is_of_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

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
    /// Names and values. One that is removed or replaced stays: a server may have it still.
    ever_read: Vec<(String, Zeroizing<String>)>,
    scrubber: Option<Arc<Scrubber>>,
}

/// The values for one call, each with the keys of its argument.
#[derive(Default)]
pub(crate) struct Filling(Vec<(String, Vec<String>, Zeroizing<String>)>);

impl Vault {
    /// `load` is run again whenever the file `index` has changed, and for each call with a reference.
    pub fn new(
        index: PathBuf,
        load: impl Fn() -> Result<Vec<Secret>, String> + Send + Sync + 'static,
    ) -> Self {
        let state = State {
            index: Watched::new(index),
            secrets: Arc::new(Ok(Vec::new())),
            ever_read: Vec::new(),
            scrubber: None,
        };
        Self { load: Arc::new(load), state: Mutex::new(state) }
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
                Ok(secrets) => secrets.iter().find_map(|secret| secret.value.as_ref().err()),
                Err(why) => Some(why),
            };
            unread
                .iter()
                .for_each(|why| tracing::warn!("a secret cannot be read, and so is not scrubbed: {why}"));
        }
        state.scrubber.clone()
    }

    async fn reload(&self, state: &mut State) {
        let load = self.load.clone();
        let mut known = state.ever_read.clone();
        let loading = blocking(move || {
            let secrets = load();
            let before = known.len();
            for Secret { name, value, .. } in secrets.iter().flatten() {
                let is_new = |value: &&Zeroizing<String>| known.iter().all(|(_, old)| old != *value);
                let new = value.as_ref().ok().filter(is_new);
                known.extend(new.map(|value| (name.clone(), value.clone())));
            }
            let pairs: Vec<_> = known.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
            let scrubber = (known.len() > before).then(|| Scrubber::new(&pairs));
            Ok((secrets, scrubber.map(|scrubber| scrubber.map(|scrubber| (known.clone(), scrubber)))))
        });
        state.secrets = Arc::new(match loading.await {
            Ok((secrets, None)) => secrets,
            Ok((secrets, Some(Some((known, scrubber))))) => {
                state.ever_read = known;
                state.scrubber = Some(Arc::new(scrubber));
                secrets
            }
            // What cannot be scrubbed is not handed out.
            _ => Err("the vault's values cannot be prepared for scrubbing".into()),
        });
    }

    /// The values that a call refers to. It is refused if a reference stands anywhere but in its own place.
    pub(crate) async fn resolve(&self, call: &Call, guarded: bool) -> Result<Filling, Failure> {
        let text = call.arguments.get();
        let mut found = Vec::new();
        // However JSON spells a reference, it has the colon and a slash, or an escape of them.
        if [":/", ":\\", "\\u"].iter().any(|sign| text.contains(sign)) {
            find(&Json::parse(text).map_err(Failure::invalid)?, &mut Some(Vec::new()), &mut found);
        }
        find_in(&call.name, None, &mut found);
        if found.is_empty() {
            return Ok(Filling::default());
        }
        let secrets = {
            let mut state = self.state.lock().await;
            self.reload(&mut state).await;
            state.secrets.clone()
        };
        let unreadable =
            |why| Failure::new(Code::ValueUnreadable, "a secret that it names cannot be read").logging(why);
        let refused = |why| Failure::new(Code::ReferenceRefused, why);
        let secrets = secrets.as_ref().as_ref().map_err(unreadable)?;
        let mut filling = Filling::default();
        for Found { name, is_whole, keys } in found {
            let secret = match secrets.iter().find(|secret| secret.name.eq_ignore_ascii_case(&name)) {
                Some(secret) => secret,
                None if is_whole => {
                    return Err(refused(format!("the vault has no secret `{}`", Shown(&name))));
                }
                // Text that only speaks of a vault.
                None => continue,
            };
            let is_its_place = |(tool, argument): &&(String, Vec<String>)| {
                let is_its_tool =
                    secret.server == call.server && call.method == Method::CallTool && *tool == call.name;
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
            filling.0.push((
                secret.name.clone(),
                argument.clone(),
                secret.value.as_ref().map_err(unreadable)?.clone(),
            ));
        }
        Ok(filling)
    }
}

struct Found {
    name: String,
    /// The reference is all of its string.
    is_whole: bool,
    /// `None` in a key, or inside an array.
    keys: Option<Vec<String>>,
}

fn find(json: &Json, keys: &mut Option<Vec<String>>, found: &mut Vec<Found>) {
    match json {
        Json::String(text) => find_in(text, keys.as_deref(), found),
        Json::Array(items) => items.iter().for_each(|item| find(item, &mut None, found)),
        Json::Object(members) => {
            for (key, value) in members {
                find_in(key, None, found);
                keys.iter_mut().for_each(|keys| keys.push(key.clone()));
                find(value, keys, found);
                keys.iter_mut().for_each(|keys| _ = keys.pop());
            }
        }
        _ => {}
    }
}

fn find_in(text: &str, keys: Option<&[String]>, found: &mut Vec<Found>) {
    let mut names = BTreeSet::new();
    for (at, _) in text.match_indices("://") {
        let Some(start) = at.checked_sub(5) else { continue };
        let Some((scheme, rest)) = text.get(start..).and_then(|rest| rest.split_at_checked(REFERENCE.len()))
        else {
            continue;
        };
        let name = rest
            .get(..rest.bytes().take(65).take_while(|byte| is_of_name(*byte)).count())
            .unwrap_or_default();
        if scheme.eq_ignore_ascii_case(REFERENCE) && is_secret_name(name) && names.insert(name) {
            let is_whole = start == 0 && name == rest;
            found.push(Found {
                name: name.into(),
                is_whole,
                keys: keys.filter(|_| is_whole).map(<[_]>::to_vec),
            });
        }
    }
}

impl Filling {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, ..)| name.as_str())
    }

    pub(crate) fn arguments(&self) -> Vec<Vec<String>> {
        self.0.iter().map(|(_, keys, _)| keys.clone()).collect()
    }

    /// The request with each value in place of its reference.
    pub(crate) fn put_into(&self, request: Permitted) -> Permitted {
        self.0.iter().fold(request, |request, (_, keys, value)| request.with_secret(keys, value))
    }
}
