//! Messages from a server. A result is kept byte for byte, apart from our keys in its `_meta`.

use super::{
    frame::Frame,
    message::{METHOD_NOT_FOUND, Request, Response, UnfitMessage},
    methods::{self, Allowed},
    object::{Object, id_key},
    outline::Outline,
};

pub(crate) enum FromServer {
    Request {
        id: String,
        request: Request,
    },
    Notification(Request),
    /// To our request of this number, or why it cannot be passed on.
    Response {
        number: Option<u64>,
        response: Result<Response, String>,
    },
    /// A request or a notification that is not passed on.
    Refused {
        /// Its method, if that is the cause.
        unknown: Option<String>,
        /// The message that tells the server so.
        answer: Option<String>,
    },
}

/// `None` for a message that is dropped, and logged.
pub(crate) fn read(frame: &Frame, allowed: Allowed) -> Option<FromServer> {
    let message = frame
        .text
        .as_deref()
        .map_err(String::clone)
        .and_then(Object::parse);
    let UnfitMessage { code, why } = match message
        .map_err(UnfitMessage::invalid)
        .and_then(|message| read_message(&message, allowed))
    {
        Ok(message) => return Some(message),
        Err(fault) => fault,
    };
    tracing::warn!("dropped a message from the server: {why}");
    let Outline {
        id,
        method,
        is_json_rpc,
        may_answer,
    } = frame.outline();
    // A line of log may have an `id` too, and must not end the call whose answer is still to come.
    if !is_json_rpc {
        return None;
    }
    match (id, method) {
        (id, Some(method)) => Some(FromServer::Refused {
            unknown: (code == METHOD_NOT_FOUND).then_some(method),
            answer: id.map(|id| {
                Response::error(code, &format!("zkMCP did not pass this on: {why}")).write(&id)
            }),
        }),
        (Some(id), None) if may_answer => Some(FromServer::Response {
            number: our_number(&id),
            response: Err(format!("the server's answer cannot be passed on: {why}")),
        }),
        (_, None) => None,
    }
}

/// Some servers give a number back as a string, and the official clients take it.
fn our_number(id: &str) -> Option<u64> {
    id_key(id)?.trim_matches('"').parse().ok()
}

fn read_message(message: &Object, allowed: Allowed) -> Result<FromServer, UnfitMessage> {
    // Some servers leave `jsonrpc` out. Their messages have no other member, as a line of log would.
    let has_only_its_own = message
        .members()
        .all(|(key, _)| ["id", "method", "params", "result", "error"].contains(&key));
    if message.string("jsonrpc").as_deref() != Some("2.0") && !has_only_its_own {
        return Err(UnfitMessage::invalid(
            "it has no `\"jsonrpc\": \"2.0\"`; a server's log belongs on its standard error",
        ));
    }
    let id = message.get("id");
    if message.get("method").is_none() {
        let response = Ok(Response::read(message).map_err(UnfitMessage::invalid)?);
        return Ok(FromServer::Response {
            number: id.and_then(our_number),
            response,
        });
    }
    let request = read_request(message, id.is_some(), allowed)?;
    Ok(match id {
        Some(id) if id_key(id).is_none() => {
            return Err(UnfitMessage::invalid("an id must be a string or a number"));
        }
        Some(id) => FromServer::Request {
            id: id.into(),
            request,
        },
        None => FromServer::Notification(request),
    })
}

/// From an object with a `method` and its `params`.
pub(crate) fn read_request(
    message: &Object,
    expects_answer: bool,
    allowed: Allowed,
) -> Result<Request, UnfitMessage> {
    let name = message.string("method").unwrap_or_default();
    let method = methods::of_server(&name, expects_answer, allowed)
        .ok_or_else(|| UnfitMessage::unknown(&name))?;
    let Some(params) = message.given("params") else {
        return Request::read(method, None);
    };
    Request::read(
        method,
        Some(&Object::parse(params).map_err(UnfitMessage::invalid)?),
    )
}

#[cfg(test)]
mod tests {
    use super::{super::frame::Draft, *};

    fn read_line(line: &str) -> Option<FromServer> {
        let mut draft = Draft::of_server();
        draft.push(line.as_bytes());
        read(&draft.take().unwrap(), &[])
    }

    #[test]
    fn a_line_of_log_is_neither_an_answer_nor_a_request() {
        for line in [
            r#"{"level":"info","id":1}"#,
            r#"{"id":1}"#,
            r#"{"id":1,"result":"done"}"#,
            r#"{"level":"info","id":1,"method":"ping"}"#,
            r#"{"level":"info","id":1,"method":"GET"}"#,
            r#"{"level":"info","id":1,"result":{}}"#,
            r#"{"level":"info","level":"warn","id":1,"error":"none"}"#,
            r#"{"level":"info","id":1,"jsonrpc":"2.0"}"#,
            r#"{"sending":{"jsonrpc":"2.0","id":1,"result":{}},"id":1}"#,
            r#"sending {"jsonrpc":"2.0","id":1,"result":{}}"#,
            r#"{"jsonrpc":"2.0","id":1,"result":{}} is sent"#,
            r#"{"jsonrpc":"2.0","id":1,"result":{"content"..."#,
        ] {
            assert!(read_line(line).is_none(), "{line}");
        }
    }

    #[test]
    fn an_answer_that_lacks_only_its_version_is_taken() {
        let read = read_line(r#"{"id":7,"result":{}}"#);
        assert!(matches!(
            read,
            Some(FromServer::Response {
                number: Some(7),
                response: Ok(_)
            })
        ));
    }

    #[test]
    fn an_answer_finds_its_request_even_if_it_cannot_be_passed_on() {
        for (rest, is_usable) in [
            (r#""id":"7","result":{}"#, true),
            (r#""id":7.0,"result":{},"error":null"#, true),
            (r#""result":{"a":NaN},"id":7"#, false),
            (r#""id":7,"error":"no""#, false),
        ] {
            let read = read_line(&format!(r#"{{"jsonrpc":"2.0",{rest}}}"#));
            let Some(FromServer::Response { number, response }) = read else {
                panic!("{rest}")
            };
            assert_eq!((number, response.is_ok()), (Some(7), is_usable), "{rest}");
        }
    }
}
