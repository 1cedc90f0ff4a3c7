//! HTTP in a test's hands, byte for byte: a client of `serve`, and a remote server.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use serde_json::{Value, json};

use crate::site::{Running, Site};

pub(crate) const MODERN: &str = "2026-07-28";
const PATIENCE: Duration = Duration::from_secs(120);

/// A request or a response, read as far as its body.
pub(crate) struct Message {
    pub(crate) first_line: String,
    headers: HashMap<String, String>,
    stream: BufReader<TcpStream>,
}

impl Message {
    fn read(stream: TcpStream) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut stream = BufReader::new(stream);
        let mut lines = (&mut stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        let first_line = lines.next().unwrap_or_default();
        let header = |line: String| {
            line.split_once(": ")
                .map(|(name, value)| (name.to_lowercase(), value.into()))
        };
        Self {
            first_line,
            headers: lines.filter_map(header).collect(),
            stream,
        }
    }

    pub(crate) fn status(&self) -> u16 {
        self.first_line.split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub(crate) fn text(&mut self) -> String {
        let length = self
            .header("content-length")
            .map_or(0, |length| length.parse().unwrap());
        let mut text = String::new();
        (&mut self.stream)
            .take(length)
            .read_to_string(&mut text)
            .unwrap();
        text
    }

    /// The JSON body, or the next event. `Null` at the end of a stream.
    pub(crate) fn json(&mut self) -> Value {
        if self.header("content-type") != Some("text/event-stream") {
            return serde_json::from_str(&self.text()).unwrap_or_default();
        }
        let data = (&mut self.stream)
            .lines()
            .map(Result::unwrap)
            .find_map(|line| Some(line.strip_prefix("data: ")?.to_owned()));
        data.map_or(Value::Null, |data| serde_json::from_str(&data).unwrap())
    }

    /// Writes to the other side of a request.
    pub(crate) fn write(&mut self, text: impl ToString) {
        _ = self.stream.get_mut().write_all(text.to_string().as_bytes());
    }

    /// `head` is the status, and any headers after it.
    pub(crate) fn respond(mut self, head: &str, body: &str) {
        self.write(format!(
            "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        ));
    }

    pub(crate) fn answer(self, request: &Value, result: Value) {
        self.respond(
            "200 OK\r\ncontent-type: application/json",
            &response(request, result),
        );
    }

    /// Waits until the other side has closed.
    pub(crate) fn assert_closed(mut self) {
        assert_eq!(self.stream.read(&mut [0]).unwrap(), 0);
    }
}

pub(crate) fn response(request: &Value, result: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string()
}

/// A request on its way.
pub(crate) struct Sent(TcpStream);

impl Sent {
    pub(crate) fn response(self) -> Message {
        Message::read(self.0)
    }

    pub(crate) fn json(self) -> Value {
        self.response().json()
    }
}

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) address: String,
    path: String,
    headers: Vec<(String, String)>,
}

/// The parameters of a modern request.
pub(crate) fn modern(mut params: Value) -> Value {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
    let capabilities = &mut params["_meta"]["io.modelcontextprotocol/clientCapabilities"];
    if capabilities.is_null() {
        *capabilities =
            json!({ "elicitation": {}, "extensions": { "io.modelcontextprotocol/tasks": {} } });
    }
    params
}

pub(crate) fn hello() -> Value {
    json!({ "protocolVersion": "2025-11-25", "capabilities": { "elicitation": {} }, "clientInfo": { "name": "test", "version": "1" } })
}

pub(crate) fn welcome() -> Value {
    json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": { "name": "old", "version": "1" } })
}

pub(crate) fn discovered() -> Value {
    json!({ "resultType": "complete", "supportedVersions": [MODERN], "capabilities": { "tools": {} } })
}

impl Client {
    pub(crate) fn new(url: &str) -> Self {
        let address = url
            .trim_start_matches("http://")
            .split('/')
            .next()
            .unwrap()
            .to_owned();
        Self {
            path: "/mcp/any".into(),
            headers: Vec::new(),
            address: address.clone(),
        }
        .with("host", &address)
        .with("content-type", "application/json")
        .with("accept", "application/json, text/event-stream")
    }

    /// An empty value takes the header away.
    pub(crate) fn with(&self, name: &str, value: &str) -> Self {
        let others = self
            .headers
            .iter()
            .filter(|(known, _)| known != name)
            .cloned();
        Self {
            headers: others
                .chain((!value.is_empty()).then(|| (name.into(), value.into())))
                .collect(),
            ..self.clone()
        }
    }

    pub(crate) fn bearing(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {}", token.trim()))
    }

    pub(crate) fn at(&self, path: &str) -> Self {
        Self {
            path: path.into(),
            ..self.clone()
        }
    }

    pub(crate) fn send(&self, method: &str, body: &str) -> Sent {
        Sent(self.try_send(method, body).unwrap())
    }

    /// A POST that says how long its body is, and sends none of it.
    pub(crate) fn announce(&self, length: usize) -> Sent {
        Sent(self.try_send_of("POST", length, "").unwrap())
    }

    fn try_send(&self, method: &str, body: &str) -> std::io::Result<TcpStream> {
        self.try_send_of(method, body.len(), body)
    }

    /// In HTTP/1.0, so that a stream comes with no chunks.
    fn try_send_of(&self, method: &str, length: usize, body: &str) -> std::io::Result<TcpStream> {
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let mut stream = TcpStream::connect(&self.address)?;
        let request = format!(
            "{method} {} HTTP/1.0\r\n{headers}content-length: {length}\r\n\r\n{body}",
            self.path
        );
        stream.write_all(request.as_bytes()).map(|()| stream)
    }

    pub(crate) fn get(&self) -> Message {
        self.send("GET", "").response()
    }

    pub(crate) fn request(&self, id: impl Into<Value>, method: &str, params: Value) -> Sent {
        self.send(
            "POST",
            &json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
                .to_string(),
        )
    }

    /// With the headers that a modern request with this method and these parameters has.
    pub(crate) fn routed(&self, method: &str, params: &Value) -> Self {
        let name = ["name", "uri", "taskId"]
            .into_iter()
            .find_map(|key| params[key].as_str())
            .unwrap_or_default();
        self.with("mcp-protocol-version", MODERN)
            .with("mcp-method", method)
            .with("mcp-name", name)
    }

    /// A modern request, always with the id 1.
    pub(crate) fn ask(&self, method: &str, params: Value) -> Sent {
        self.routed(method, &params)
            .request(1, method, modern(params))
    }

    /// The response to a modern request, if one comes from a gateway that may be down or paused.
    pub(crate) fn try_ask(&self, method: &str, params: Value) -> Option<Value> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": modern(params) });
        let stream = self
            .routed(method, &body["params"])
            .try_send("POST", &body.to_string())
            .ok()?;
        stream.set_read_timeout(Some(Duration::from_secs(5))).ok()?;
        let text = std::io::read_to_string(stream).ok()?;
        serde_json::from_str(
            text.trim_end()
                .lines()
                .next_back()?
                .trim_start_matches("data: "),
        )
        .ok()
    }

    pub(crate) fn call(&self, tool: &str) -> Sent {
        self.ask("tools/call", json!({ "name": tool }))
    }

    /// In a new legacy session, with a server that answers by itself.
    pub(crate) fn in_session(&self) -> Self {
        self.with(
            "mcp-session-id",
            self.request(0, "initialize", hello())
                .response()
                .header("mcp-session-id")
                .unwrap(),
        )
    }
}

impl Site {
    /// `serve`, and a client with no token.
    pub(crate) fn serve(&self) -> (Client, Running) {
        let mut gateway = self.start(
            self.command("serve --listen 127.0.0.1:0")
                .env("ZKMCP_LOG_FORMAT", "text"),
        );
        (Client::new(&gateway.says("listening on ")), gateway)
    }

    pub(crate) fn agent(&self, client: &Client, name: &str) -> Client {
        client.bearing(&self.ok(&format!("agent add {name}")))
    }
}

/// A server at a URL, whose every response the test writes.
pub(crate) struct Remote {
    pub(crate) url: String,
    requests: Receiver<Message>,
}

impl Remote {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (sender, requests) = channel();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            listener
                .incoming()
                .map(|stream| Message::read(stream.unwrap()))
                .all(|request| request.first_line.is_empty() || sender.send(request).is_ok())
        });
        Self { url, requests }
    }

    /// The next request, which must have this MCP method, or else this HTTP method.
    #[track_caller]
    pub(crate) fn expect(&self, method: &str) -> (Message, Value) {
        let mut request = self.requests.recv_timeout(PATIENCE).unwrap();
        let body = request.json();
        assert_eq!(
            body["method"]
                .as_str()
                .or(request.first_line.split(' ').next()),
            Some(method),
            "{body}"
        );
        (request, body)
    }

    #[track_caller]
    pub(crate) fn answer(&self, method: &str, result: Value) -> Value {
        let (request, body) = self.expect(method);
        request.answer(&body, result);
        body
    }

    /// As a modern server, up to a client's first call.
    #[track_caller]
    pub(crate) fn greet(&self, tools: Value) {
        self.answer("server/discover", discovered());
        self.answer(
            "tools/list",
            json!({ "resultType": "complete", "tools": tools }),
        );
    }

    pub(crate) fn each(self, respond: impl FnMut(Message)) {
        self.requests.into_iter().for_each(respond);
    }

    pub(crate) fn assert_quiet(&self) {
        assert!(self.requests.try_recv().is_err());
    }
}
