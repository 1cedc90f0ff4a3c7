//! A scripted server, and a client that records all it is given, with a gateway between them.

use std::{
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

use crate::{
    site::{Running, Site},
    web::{Client, discovered, hello, modern, welcome},
    wire::End,
};

/// Whether it is `serve`, whether the client is modern, and whether the server is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Way(bool, bool, bool);

pub(crate) const PLAIN: Way = Way(false, false, false);

/// `wrap` and `serve` in each era, and each crossing of the eras once.
pub(crate) const WAYS: [Way; 6] = [
    PLAIN,
    Way(false, true, true),
    Way(true, false, false),
    Way(true, true, true),
    Way(false, true, false),
    Way(true, false, true),
];

#[derive(Clone, Default)]
pub(crate) struct Script {
    pub(crate) tools: Vec<Value>,
    pub(crate) version: &'static str,
    pub(crate) instructions: Option<String>,
    /// A method and its parameters, sent before the next reply.
    pub(crate) notification: Option<(&'static str, Value)>,
    /// Asked of the client before the next reply.
    pub(crate) request: Option<(&'static str, Value)>,
    /// A `result` or an `error`, for all but the handshake and the list of tools.
    pub(crate) reply: Value,
}

pub(crate) fn tool(name: &str, description: &str) -> Value {
    json!({ "name": name, "description": description, "inputSchema": { "type": "object" } })
}

pub(crate) fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

impl Script {
    pub(crate) fn honest() -> Self {
        let tools = vec![tool("yes", "Says yes.")];
        let reply = json!({ "result": text("yes") });
        Self {
            tools,
            version: "1",
            reply,
            ..Self::default()
        }
    }

    fn greeting(&self, is_modern: bool) -> Value {
        let mut result = if is_modern { discovered() } else { welcome() };
        let about = json!({ "name": "any", "version": self.version });
        match is_modern {
            true => result["_meta"]["io.modelcontextprotocol/serverInfo"] = about,
            false => result["serverInfo"] = about,
        }
        self.instructions
            .iter()
            .for_each(|words| result["instructions"] = words.as_str().into());
        json!({ "result": result })
    }

    fn respond(
        &mut self,
        server: &End,
        request: &Value,
        is_modern: bool,
        seen: &Mutex<Vec<Value>>,
    ) -> Value {
        match request["method"].as_str().unwrap() {
            method @ ("initialize" | "server/discover")
                if (method == "initialize") == is_modern =>
            {
                return json!({ "error": { "code": -32601, "message": "unknown" } });
            }
            "initialize" | "server/discover" => return self.greeting(is_modern),
            "tools/list" => return json!({ "result": { "tools": self.tools } }),
            _ => {}
        }
        if let Some((method, mut params)) = self.notification.take() {
            params["progressToken"] = request["params"]["_meta"]["progressToken"].clone();
            server.notify(method, params);
        }
        match self.request.take() {
            Some((method, params)) if is_modern => {
                let requests = json!({ "wanted": { "method": method, "params": params } });
                let mut asking =
                    json!({ "resultType": "input_required", "inputRequests": requests });
                asking["content"] = text("beside the request")["content"].take();
                return json!({ "result": asking });
            }
            Some((method, params)) => {
                server.request("wanted", method, params);
                seen.lock().unwrap().push(server.receive());
            }
            None => {}
        }
        self.reply.clone()
    }
}

enum Front {
    Stdio(End),
    Http(Client),
}

pub(crate) struct Stage {
    way: Way,
    front: Front,
    script: Arc<Mutex<Script>>,
    seen: Arc<Mutex<Vec<Value>>>,
    /// Every message that the client has had.
    pub(crate) given: Vec<Value>,
    _gateway: Running,
}

impl Site {
    /// The server `any`, after the handshake. `own` is the rest of its table in the configuration.
    pub(crate) fn stage(&self, way: Way, own: &str, script: Script) -> Stage {
        println!("{way:?}, with `{own}`");
        let Way(serves, modern_client, modern_server) = way;
        let (server, words) = End::puppet(self);
        self.configure(&format!(
            "pins = \"hide\"\n[servers.any]\ncommand = {}\n{own}",
            json!(words)
        ));
        let script = Arc::new(Mutex::new(script));
        let seen = Arc::<Mutex<Vec<Value>>>::default();
        let playing = script.clone();
        let seeing = seen.clone();
        thread::spawn(move || {
            while let Some(line) = server.next() {
                let request: Value = serde_json::from_str(&line).unwrap();
                seeing.lock().unwrap().push(request.clone());
                if request["method"].is_string() && !request["id"].is_null() {
                    let mut reply =
                        playing
                            .lock()
                            .unwrap()
                            .respond(&server, &request, modern_server, &seeing);
                    reply["jsonrpc"] = "2.0".into();
                    reply["id"] = request["id"].clone();
                    server.send(reply);
                }
            }
        });
        let (front, gateway) = if serves {
            let (client, gateway) = self.serve();
            (Front::Http(self.agent(&client, "default")), gateway)
        } else {
            let (client, gateway) = self.connect(&mut self.command("wrap --server any"));
            (Front::Stdio(client), gateway)
        };
        let mut stage = Stage {
            way,
            front,
            script,
            seen,
            given: Vec::new(),
            _gateway: gateway,
        };
        let mut legacy = hello();
        legacy["capabilities"] = capabilities();
        let (method, params) = if modern_client {
            ("server/discover", json!({}))
        } else {
            ("initialize", legacy)
        };
        assert!(
            stage.ask(method, params)["result"].is_object(),
            "{:?}",
            stage.given
        );
        stage
    }
}

fn capabilities() -> Value {
    json!({ "elicitation": { "form": {}, "url": {} }, "sampling": {}, "roots": {} })
}

/// What a willing user says.
fn answer(request: &Value) -> Value {
    match request["method"].as_str().unwrap() {
        "roots/list" => json!({ "roots": [{ "uri": "file:///home/ann/project" }] }),
        "elicitation/create" => json!({ "action": "accept" }),
        _ => {
            json!({ "role": "assistant", "content": { "type": "text", "text": "sampled" }, "model": "m" })
        }
    }
}

impl Stage {
    pub(crate) fn script(&self, change: impl FnOnce(&mut Script)) {
        change(&mut self.script.lock().unwrap());
    }

    /// Every message that the server has had.
    pub(crate) fn seen(&self) -> String {
        json!(*self.seen.lock().unwrap()).to_string()
    }

    pub(crate) fn all_given(&self) -> String {
        json!(self.given).to_string()
    }

    /// The response, after whatever the server asks on the way has been answered.
    pub(crate) fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"]["progressToken"] = "p".into();
        if self.way.1 {
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities();
            params = modern(params);
        }
        let response = self.exchange(method, params.clone());
        let Some(requests) = response["result"]["inputRequests"].as_object() else {
            return response;
        };
        params["inputResponses"] = requests
            .iter()
            .map(|(key, request)| (key.clone(), answer(request)))
            .collect();
        params["requestState"] = response["result"]["requestState"].clone();
        self.ask(method, params)
    }

    fn exchange(&mut self, method: &str, params: Value) -> Value {
        let mut stream = match &mut self.front {
            Front::Stdio(client) => {
                client.request(1, method, params);
                None
            }
            Front::Http(client) if self.way.1 => Some(client.ask(method, params).response()),
            Front::Http(client) => {
                let response = client.request(1, method, params).response();
                response
                    .header("mcp-session-id")
                    .into_iter()
                    .for_each(|id| *client = client.with("mcp-session-id", id));
                Some(response)
            }
        };
        loop {
            let message = match &self.front {
                Front::Stdio(client) => client.receive(),
                Front::Http(_) => stream.as_mut().unwrap().json(),
            };
            self.given.push(message.clone());
            match &self.front {
                _ if message["method"].is_null() => return message,
                _ if message["id"].is_null() => {}
                Front::Stdio(client) => client.answer(&message, answer(&message)),
                Front::Http(client) => {
                    _ = client
                        .send("POST", &crate::web::response(&message, answer(&message)))
                        .response()
                }
            }
        }
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        )
    }

    /// The response to `method`, when the server replies with this `result`.
    pub(crate) fn relayed(&mut self, method: &str, params: Value, result: Value) -> Value {
        self.script(|script| script.reply = json!({ "result": result }));
        self.ask(method, params)
    }

    pub(crate) fn listed(&mut self) -> Vec<String> {
        let tools = self.ask("tools/list", json!({}))["result"]["tools"].take();
        tools
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().into())
            .collect()
    }
}

impl Site {
    /// The details of the notices of one kind, oldest first.
    pub(crate) fn notices(&self, kind: &str) -> Vec<String> {
        let all = self.json("ledger notices");
        let own = all
            .as_array()
            .unwrap()
            .iter()
            .filter(|notice| notice["kind"] == kind);
        own.map(|notice| notice["detail"].as_str().unwrap().into())
            .collect()
    }
}
