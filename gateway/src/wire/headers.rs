//! The HTTP headers that mirror a message's body: made from it going out, and held against it coming in.

use std::collections::HashSet;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use zkmcp_facts::Json;

use super::{
    from_client::Asked,
    message::{HEADER_MISMATCH, Request, Response},
    object::{Object, find_in, quoted, string_in},
    revision::VERSION_KEY,
};

pub(crate) const SESSION: &str = "mcp-session-id";
pub(crate) const VERSION: &str = "mcp-protocol-version";
const PARAMETER_PREFIX: &str = "mcp-param-";
/// Tells a guard which of its gateway's agents a request is from, so that they share no process.
pub(crate) const CALLER: &str = "zkmcp-caller";
const METHOD: &str = "mcp-method";
const NAME: &str = "mcp-name";

/// W3C trace context has the same names as headers and in `_meta`.
const TRACE: [&str; 2] = ["traceparent", "tracestate"];

/// How deep in a schema, and how many times, `x-mcp-header` is looked for.
const MAX_BINDING_DEPTH: usize = 16;
const MAX_BINDINGS: usize = 64;

/// An argument that a tool wants mirrored in a header.
pub(crate) struct Binding {
    header: HeaderName,
    path: Vec<String>,
    has_fit_type: bool,
}

/// Those in a tool's definition, as far as it can be read. [`are_bindings_valid`] says if these are all.
pub(crate) fn bindings(tool: &str) -> Vec<Binding> {
    fn visit(schema: &str, path: &mut Vec<String>, found: &mut Vec<Binding>) {
        if !schema.contains("x-mcp-header") {
            return;
        }
        let Ok(schema) = Object::parse(schema) else {
            return;
        };
        if let Some(name) = schema
            .string("x-mcp-header")
            .filter(|name| !name.is_empty() && !path.is_empty())
            && let Ok(header) = HeaderName::try_from(format!("{PARAMETER_PREFIX}{name}"))
        {
            let has_fit_type = matches!(
                schema.string("type").as_deref(),
                Some("string" | "integer" | "boolean")
            );
            found.push(Binding {
                header,
                path: path.clone(),
                has_fit_type,
            });
        }
        let Ok(properties) = schema.object("properties") else {
            return;
        };
        for (name, property) in properties.members() {
            if path.len() < MAX_BINDING_DEPTH && found.len() < MAX_BINDINGS {
                path.push(name.into());
                visit(property, path, found);
                path.pop();
            }
        }
    }
    let mut found = Vec::new();
    if let Some(schema) = find_in(tool, &["inputSchema"]) {
        visit(schema, &mut Vec::new(), &mut found);
    }
    found
}

/// Whether each annotation gives a header of its own to a string, an integer or a boolean among the `properties`.
pub(crate) fn are_bindings_valid(tool: &str) -> bool {
    fn annotations(schema: &Value) -> usize {
        let within = |(key, value): (&String, &Value)| match (key.as_str(), value) {
            ("x-mcp-header", _) => 1,
            ("default" | "const" | "enum" | "examples", _) => 0,
            (
                "properties" | "patternProperties" | "$defs" | "definitions",
                Value::Object(named),
            ) => named.values().map(annotations).sum(),
            (_, Value::Array(schemas)) => schemas.iter().map(annotations).sum(),
            _ => annotations(value),
        };
        schema.as_object().into_iter().flatten().map(within).sum()
    }
    if !tool.contains("x-mcp-header") {
        return true;
    }
    let Ok(parsed) = serde_json::from_str::<Value>(tool) else {
        return false;
    };
    let fit = bindings(tool)
        .into_iter()
        .filter(|binding| binding.has_fit_type);
    let headers: HashSet<_> = fit.map(|binding| binding.header).collect();
    headers.len() == parsed.get("inputSchema").map_or(0, annotations)
}

/// A header, and the JSON of the value in the body that it stands for.
type Mirror = (HeaderName, Option<String>);

fn standard(request: &Request) -> Vec<Mirror> {
    let params = request.params();
    let mirror =
        |name, value: Option<&str>| (HeaderName::from_static(name), value.map(str::to_owned));
    let name = match request.method() {
        "tools/call" | "prompts/get" => params.get("name"),
        "resources/read" => params.get("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => params.get("taskId"),
        _ => None,
    };
    let version = request.meta(VERSION_KEY);
    let method = quoted(request.method());
    let named = name.map(|name| mirror(NAME, Some(name)));
    [mirror(METHOD, Some(&method))]
        .into_iter()
        .chain(version.map(|v| mirror(VERSION, Some(v))))
        .chain(named)
        .collect()
}

fn parameters(arguments: Option<&str>, bindings: &[Binding]) -> Vec<Mirror> {
    let mirror = |Binding { header, path, .. }: &Binding| {
        let value = path
            .iter()
            .fold(arguments, |within, key| find_in(within?, &[key]));
        (
            header.clone(),
            value
                .filter(|value| !value.starts_with(['{', '[']))
                .map(str::to_owned),
        )
    };
    bindings.iter().map(mirror).collect()
}

/// A string as it is; a number or a boolean in its one spelling.
fn text_of(json: &str) -> Option<String> {
    serde_json::from_str(json)
        .ok()
        .or_else(|| Some(Json::parse(json).ok()?.canonical()))
}

fn inside_sentinel(text: &str) -> Option<&str> {
    text.strip_prefix("=?base64?")?.strip_suffix("?=")
}

/// The routing headers of a modern request.
pub(crate) fn routing(request: &Request, bindings: &[Binding]) -> HeaderMap {
    let header = |(name, json): Mirror| {
        let text = text_of(&json?)?;
        let plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
            && text.trim() == text
            && inside_sentinel(&text).is_none();
        let text = if plain {
            text
        } else {
            format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
        };
        Some((name, HeaderValue::try_from(text).ok()?))
    };
    standard(request)
        .into_iter()
        .chain(parameters(request.params().given("arguments"), bindings))
        .filter_map(header)
        .collect()
}

/// With `required` off, as for a legacy request, only the headers that are there have to agree.
pub(crate) fn check_standard(
    headers: &HeaderMap,
    request: &Request,
    required: bool,
) -> Result<(), Response> {
    let mut mirrors = standard(request)
        .into_iter()
        .filter(|(name, _)| required || headers.contains_key(name));
    mirrors.try_for_each(|mirror| check(headers, mirror))
}

/// Only these of a client's headers go as far as the relay.
pub(crate) fn parameters_in(headers: &HeaderMap) -> HeaderMap {
    let mirrors = headers
        .iter()
        .filter(|(name, _)| name.as_str().starts_with(PARAMETER_PREFIX));
    mirrors
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

pub(crate) fn check_parameters(
    headers: &HeaderMap,
    arguments: &str,
    bindings: &[Binding],
) -> Result<(), Response> {
    parameters(Some(arguments), bindings)
        .into_iter()
        .try_for_each(|mirror| check(headers, mirror))
}

fn check(headers: &HeaderMap, (name, json): Mirror) -> Result<(), Response> {
    let decode = |value: &HeaderValue| {
        let text = value.to_str().ok()?;
        match inside_sentinel(text).filter(|_| name != METHOD && name != VERSION) {
            Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
            None => Some(text.to_owned()),
        }
    };
    // `42.0` in a header is the number 42.
    let agrees = |sent: String, json: &str| {
        let number =
            || Some(Json::parse(&sent).ok()?.canonical()).filter(|_| !json.starts_with('"'));
        number().or(Some(sent.clone())) == text_of(json)
    };
    let why = match (
        headers.get_all(&name).iter().collect::<Vec<_>>().as_slice(),
        json,
    ) {
        ([], None) => return Ok(()),
        ([sent], Some(json)) if decode(sent).is_some_and(|sent| agrees(sent, &json)) => {
            return Ok(());
        }
        ([], Some(_)) => "is missing",
        _ => "does not agree with the body",
    };
    Err(Response::error(
        HEADER_MISMATCH,
        &format!("the header {name} {why}"),
    ))
}

/// The trace id in a well-formed `traceparent`.
pub(crate) fn trace_id(traceparent: &str) -> Option<&str> {
    let fields: Vec<_> = traceparent.splitn(5, '-').take(4).collect();
    let is_hex = |field: &&str| {
        field
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let well_formed =
        fields.iter().map(|field| field.len()).eq([2, 32, 16, 2]) && fields.iter().all(is_hex);
    fields.get(1).copied().filter(|_| well_formed)
}

/// Copies trace context from headers into a request that has none of its own.
pub(crate) fn adopt_trace(headers: &HeaderMap, Asked { request, meta, .. }: &mut Asked) {
    let values = TRACE.map(|name| headers.get(name).and_then(|value| value.to_str().ok()));
    if values[0].and_then(trace_id).is_some() && request.meta(TRACE[0]).is_none() {
        for (name, value) in TRACE
            .into_iter()
            .zip(values)
            .filter_map(|(name, value)| Some((name, value?)))
        {
            *request = request.with_meta(name, &quoted(value));
            *meta = meta.with(name, &quoted(value));
        }
    }
}

pub(crate) fn trace(request: &Request) -> HeaderMap {
    let string = |name| string_in(request.meta(name)?, &[]);
    let traced = string(TRACE[0]).is_some_and(|parent| trace_id(&parent).is_some());
    let header = |name| {
        let value = string(name).filter(|value| traced && value.len() <= 1024)?;
        Some((HeaderName::from_static(name), value.try_into().ok()?))
    };
    TRACE.into_iter().filter_map(header).collect()
}
