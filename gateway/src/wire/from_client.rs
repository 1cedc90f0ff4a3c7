//! Messages from a client. Each is rebuilt from the members that its method defines, so the server
//! can read nothing into it that we did not.

use serde_json::value::RawValue;
use zkmcp_facts::{Call, Json, JsonError, Method, Shown};

use super::{
    Allowed, Era, INVALID_REQUEST, METHOD_NOT_FOUND, Object, PARSE_ERROR, Request, Response,
    frame::Frame,
    id_key, invalid,
    keys::DELEGATION_KEY,
    methods::{self, Known},
    outbound::name_key,
    outline::Outline,
    revision::{CAPABILITIES_KEY, VERSION_KEY},
    write_object,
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
    pub(crate) meta: Option<String>,
}

impl Asked {
    /// The call that it makes. Its arguments, which may be large, are held only there from now on.
    pub(crate) fn take_call(&mut self, server: &str) -> Result<Call, String> {
        let call = call_in(&self.request, server)?.ok_or("it is no call")?;
        if self.request.params().given("arguments").is_some() {
            self.request = self.request.with("arguments", "{}");
        }
        Ok(call)
    }

    /// Moves a token from the argument `_proof` to `meta`, so that it is neither committed to nor forwarded.
    pub(crate) fn take_delegation_argument(&mut self) {
        let arguments = self.request.params().object("arguments");
        let Some(token) = arguments.get(DELEGATION_ARGUMENT) else { return };
        let meta = Object::of(self.meta.as_deref().unwrap_or("{}"));
        if meta.given(DELEGATION_KEY).is_none() {
            self.meta = Some(meta.with(DELEGATION_KEY, token));
        }
        self.request = self.request.with("arguments", &arguments.without(&[DELEGATION_ARGUMENT]));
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
    let text = frame.text.as_deref().map_err(|why| (INVALID_REQUEST, why.clone()));
    text.and_then(|text| read_text(text, modern, allowed)).map_err(|(number, why)| {
        let Outline { id, method, .. } = frame.outline();
        let mut quoted: String =
            frame.text.as_deref().unwrap_or_default().chars().take(QUOTED_CHARACTERS).collect();
        // A token may follow either.
        let lower = quoted.to_ascii_lowercase();
        quoted.truncate(
            [DELEGATION_ARGUMENT, "io.zkmcp"]
                .iter()
                .filter_map(|key| lower.find(key))
                .min()
                .unwrap_or(lower.len()),
        );
        Rejected { id, method, number, why, quoted }
    })
}

fn read_text(text: &str, modern: bool, allowed: Allowed) -> Result<FromClient, (i64, String)> {
    match Json::parse(text) {
        Ok(Json::Array(_)) => return Err(invalid("batches are not taken; send each message by itself")),
        Ok(_) => {}
        Err(error @ JsonError::Syntax(_)) => return Err((PARSE_ERROR, error.to_string())),
        Err(error) => return Err(invalid(error)),
    }
    let message = Object::parse(text).map_err(invalid)?;
    if message.string("jsonrpc").as_deref() != Some("2.0") {
        return Err(invalid("`jsonrpc` must be \"2.0\""));
    }
    if message.get("method").is_none() {
        let key = message.get("id").and_then(id_key);
        let response = Response::read(&message).map_err(invalid)?;
        return Ok(FromClient::Response { key: key.unwrap_or_default(), response });
    }
    let method = message.string("method").unwrap_or_default();
    let unknown = || (METHOD_NOT_FOUND, format!("the method `{:.80}` is not known", Shown(&method)));
    let params = message.given("params").map(Object::parse).transpose();
    let params = params.map_err(|_| invalid("`params` must be an object"))?;
    let meta = params.as_ref().and_then(|params| params.given("_meta"));
    let envelope = Object::parse(meta.unwrap_or("{}")).map_err(|_| invalid("`_meta` must be an object"))?;
    // We do not know its parameters, so it keeps them all.
    let extra = allowed.iter().find(|name| **name == method).map(|method| {
        Request { method: method.clone().into(), params: params.as_ref().map(|params| params.text().into()) }
            .stamped(&[])
            .map_err(invalid)
    });
    let modern = modern
        || envelope.get(VERSION_KEY).or(envelope.get(CAPABILITIES_KEY)).is_some()
        || extra.is_none() && methods::client_request(&method, Era::Legacy).is_none();
    let era = if modern { Era::Modern } else { Era::Legacy };

    let Some(id) = message.get("id") else {
        if methods::client_request(&method, era).is_some() {
            return Err(invalid("a request needs an id"));
        }
        let known = || rebuild(methods::client_notification(&method).ok_or_else(unknown)?, params.as_ref());
        return extra.unwrap_or_else(known).map(FromClient::Notification);
    };
    let known = || rebuild(methods::client_request(&method, era).ok_or_else(unknown)?, params.as_ref());
    let request = extra.unwrap_or_else(known)?;
    let key =
        id_key(id).ok_or_else(|| invalid("an id must be a string or a number, of at most 1,024 bytes"))?;
    let is_call = call_in(&request, "").map_err(invalid)?.is_some();
    let meta = meta.filter(|_| is_call).map(str::to_owned);
    Ok(FromClient::Request(Asked { id: id.into(), key, era, request, meta }))
}

fn rebuild((method, defined): Known, params: Option<&Object>) -> Result<Request, (i64, String)> {
    let (kept, dropped): (Vec<_>, Vec<_>) = (params.into_iter().flat_map(Object::members))
        .partition(|(key, _)| *key == "_meta" || defined.contains(key));
    if !dropped.is_empty() {
        let keys: Vec<_> = dropped.iter().map(|(key, _)| *key).collect();
        tracing::warn!("dropped parameters that {method} does not define: {:.200}", Shown(&keys.join(", ")));
    }
    Request { method: method.into(), params: params.map(|_| write_object(kept)) }
        .stamped(&[])
        .map_err(invalid)
}

/// The call that a request makes, if its method is guarded.
pub(crate) fn call_in(request: &Request, server: &str) -> Result<Option<Call>, String> {
    let Some(method) = Method::from_name(request.method()) else { return Ok(None) };
    let params = request.params();
    let named_by = name_key(method);
    let name = params.string(named_by).ok_or_else(|| format!("`{named_by}` must be a string"))?;
    let arguments = params.given("arguments").unwrap_or("{}");
    if !arguments.starts_with('{') {
        return Err("`arguments` must be an object".into());
    }
    let arguments = RawValue::from_string(arguments.into()).map_err(|error| error.to_string())?;
    Ok(Some(Call { server: server.into(), method, name, arguments }))
}
