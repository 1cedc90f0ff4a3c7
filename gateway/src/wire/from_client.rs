//! Messages from a client. Each is rebuilt from the members that its method defines, so the server
//! can read nothing into it that we did not.

use serde_json::value::RawValue;
use zkmcp_facts::{Call, Json, JsonError, Method, Shown};

use super::{
    frame::Frame,
    keys::DELEGATION_KEY,
    message::{PARSE_ERROR, Request, Response, UnfitMessage},
    methods::{self, Allowed, Known},
    object::{EMPTY, Object, OwnedObject, id_key, write_object},
    outbound::name_key,
    outline::Outline,
    revision::{CAPABILITIES_KEY, Era, VERSION_KEY},
};

const DELEGATION_ARGUMENT: &str = "_proof";

/// How much of a malformed call the ledger keeps.
const QUOTED_CHARACTERS: usize = 4096;

pub(crate) enum FromClient {
    Request(Asked),
    Notification(Request),
    Response { key: String, response: Response },
}

pub(crate) struct Asked {
    /// As the client spelt it.
    pub(crate) id: String,
    pub(crate) key: String,
    pub(crate) era: Era,
    pub(crate) request: Request,
    /// The `_meta` of a guarded call as it came, our keys and all: a guard finds the receipt there.
    pub(crate) meta: OwnedObject,
}

impl Asked {
    /// In bytes, with what it takes to keep track of it.
    pub(crate) fn size(&self) -> usize {
        self.request.size() + self.meta.index_bytes()
    }

    /// The call that it makes. Its arguments, which may be large, are held only there from now on.
    pub(crate) fn take_call(&mut self, server: &str) -> Result<Call, String> {
        let call = call_in(&self.request, server)?;
        if self.request.params().given("arguments").is_some() {
            self.request = self.request.with("arguments", "{}");
        }
        Ok(call)
    }

    /// Moves a token from the argument `_proof` to `meta`, so that it is neither committed to nor forwarded.
    pub(crate) fn take_delegation_argument(&mut self) -> Result<(), String> {
        let arguments = self.request.params().object("arguments")?;
        let Some(token) = arguments.get(DELEGATION_ARGUMENT) else {
            return Ok(());
        };
        if self.meta.given(DELEGATION_KEY).is_none() {
            self.meta = self.meta.with(DELEGATION_KEY, token);
        }
        self.request = self.request.with(
            "arguments",
            arguments.without(&[DELEGATION_ARGUMENT]).text(),
        );
        Ok(())
    }
}

/// A message that cannot be passed on.
pub(crate) struct Rejected {
    pub(crate) id: Option<String>,
    pub(crate) method: Option<String>,
    /// The JSON-RPC error code.
    pub(crate) number: i64,
    pub(crate) why: String,
    pub(crate) quoted: String,
}

/// `modern` is set where the transport has said that the message is of that era.
pub(crate) fn read(frame: &Frame, modern: bool, allowed: Allowed) -> Result<FromClient, Rejected> {
    let text = frame.text.as_deref().map_err(UnfitMessage::invalid);
    text.and_then(|text| read_text(text, modern, allowed))
        .map_err(|UnfitMessage { code, why }| {
            let Outline { id, method, .. } = frame.outline();
            Rejected {
                id,
                method,
                number: code,
                why,
                quoted: quotable(frame),
            }
        })
}

/// The start of a message, up to the first key that a token may follow.
fn quotable(frame: &Frame) -> String {
    let text = frame.text.as_deref().unwrap_or_default();
    let mut start: String = text.chars().take(QUOTED_CHARACTERS).collect();
    for key in [DELEGATION_ARGUMENT, "io.zkmcp"] {
        if let Some(at) = start.to_ascii_lowercase().find(key) {
            start.truncate(at);
        }
    }
    start
}

fn read_text(text: &str, modern: bool, allowed: Allowed) -> Result<FromClient, UnfitMessage> {
    match Json::parse(text) {
        Ok(Json::Array(_)) => {
            return Err(UnfitMessage::invalid(
                "batches are not taken; send each message by itself",
            ));
        }
        Ok(_) => {}
        Err(error @ JsonError::Syntax(_)) => {
            return Err(UnfitMessage {
                code: PARSE_ERROR,
                why: error.to_string(),
            });
        }
        Err(error) => return Err(UnfitMessage::invalid(error)),
    }
    let message = Object::parse(text).map_err(UnfitMessage::invalid)?;
    if message.string("jsonrpc").as_deref() != Some("2.0") {
        return Err(UnfitMessage::invalid("`jsonrpc` must be \"2.0\""));
    }
    if message.get("method").is_some() {
        return read_request(&message, modern, allowed);
    }
    let key = message.get("id").and_then(id_key).unwrap_or_default();
    let response = Response::read(&message).map_err(UnfitMessage::invalid)?;
    Ok(FromClient::Response { key, response })
}

fn read_request(
    message: &Object,
    modern: bool,
    allowed: Allowed,
) -> Result<FromClient, UnfitMessage> {
    let method = message.string("method").unwrap_or_default();
    let params = message
        .object("params")
        .map_err(|_| UnfitMessage::invalid("`params` must be an object"))?;
    let meta = params
        .object("_meta")
        .map_err(|_| UnfitMessage::invalid("`_meta` must be an object"))?;
    let params = message.given("params").and(Some(&params));
    let is_extra = allowed.contains(&method);
    let modern = modern
        || meta
            .get(VERSION_KEY)
            .or(meta.get(CAPABILITIES_KEY))
            .is_some()
        || !is_extra && methods::client_request(&method, Era::Legacy).is_none();
    let era = if modern { Era::Modern } else { Era::Legacy };

    let id = message.get("id");
    let known = match (id, methods::client_request(&method, era)) {
        (Some(_), known) => known,
        (None, Some(_)) => return Err(UnfitMessage::invalid("a request needs an id")),
        (None, None) => methods::client_notification(&method),
    };
    let request = match known {
        Some(known) => rebuild(known, params)?,
        // We do not know its parameters, so it keeps them all.
        None if is_extra => Request::read(method.into(), params)?,
        None => return Err(UnfitMessage::unknown(&method)),
    };
    let Some(id) = id else {
        return Ok(FromClient::Notification(request));
    };
    let Some(key) = id_key(id) else {
        return Err(UnfitMessage::invalid(
            "an id must be a string or a number, of at most 1,024 bytes",
        ));
    };
    let mut asked = Asked {
        id: id.into(),
        key,
        era,
        request,
        meta: EMPTY.clone(),
    };
    if Method::from_name(asked.request.method()).is_some() {
        call_in(&asked.request, "").map_err(UnfitMessage::invalid)?;
        asked.meta = meta.owned();
    }
    Ok(FromClient::Request(asked))
}

fn rebuild((method, defined): Known, params: Option<&Object>) -> Result<Request, UnfitMessage> {
    let Some(params) = params else {
        return Ok(Request::bare(method));
    };
    let is_defined = |key: &str| key == "_meta" || defined.contains(&key);
    let dropped: Vec<_> = params
        .members()
        .map(|(key, _)| key)
        .filter(|key| !is_defined(key))
        .collect();
    if !dropped.is_empty() {
        let keys = dropped.join(", ");
        tracing::warn!(
            "dropped parameters that {method} does not define: {:.200}",
            Shown(&keys)
        );
    }
    let kept = write_object(params.members().filter(|(key, _)| is_defined(key)));
    Request::read(method.into(), Some(&kept))
}

/// The call that a request of a guarded method makes.
pub(crate) fn call_in(request: &Request, server: &str) -> Result<Call, String> {
    let method = Method::from_name(request.method()).ok_or("it is no call")?;
    let params = request.params();
    let named_by = name_key(method);
    let name = params
        .string(named_by)
        .ok_or_else(|| format!("`{named_by}` must be a string"))?;
    let arguments = params.given("arguments").unwrap_or("{}");
    if !arguments.starts_with('{') {
        return Err("`arguments` must be an object".into());
    }
    let arguments = RawValue::from_string(arguments.into()).map_err(|error| error.to_string())?;
    Ok(Call {
        server: server.into(),
        method,
        name,
        arguments,
    })
}
