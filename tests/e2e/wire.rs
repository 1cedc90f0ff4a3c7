//! Both ends of one stdio gateway, in a test's hands: it is the client, and it is the server.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    process::{Command, Stdio},
    sync::mpsc::{Receiver, Sender, channel},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    ERROR, RECEIPT, assert_has,
    site::{Running, Site},
};

/// A server that joins its input and output to the two named pipes in its arguments.
const PUPPET: &str = "exec 3<&0; cat <&3 >\"$0\" & exec cat \"$1\"";

/// One side's lines in and out. Threads move them, so a test never blocks on a full pipe.
pub(crate) struct End {
    incoming: Receiver<String>,
    outgoing: Option<Sender<Vec<u8>>>,
}

impl End {
    pub(crate) fn new<R: Read, W: Write>(
        reader: impl FnOnce() -> R + Send + 'static,
        writer: impl FnOnce() -> W + Send + 'static,
    ) -> Self {
        let (read, incoming) = channel();
        let (outgoing, written) = channel::<Vec<u8>>();
        thread::spawn(move || {
            BufReader::new(reader())
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| read.send(line))
        });
        thread::spawn(move || {
            let mut writer = writer();
            written
                .iter()
                .try_for_each(|bytes| writer.write_all(&bytes))
        });
        Self {
            incoming,
            outgoing: Some(outgoing),
        }
    }

    /// The server's end of a command, and the words that start that server.
    pub(crate) fn puppet(site: &Site) -> (Self, Vec<String>) {
        let [seen, said] = ["seen", "said"].map(|stem| site.path(&site.fresh_name(stem)));
        assert!(
            Command::new("mkfifo")
                .args([&seen, &said])
                .status()
                .unwrap()
                .success()
        );
        let words = [
            "sh",
            "-c",
            PUPPET,
            seen.to_str().unwrap(),
            said.to_str().unwrap(),
        ]
        .map(str::to_owned);
        (
            Self::new(
                move || File::open(seen).unwrap(),
                move || File::create(said).unwrap(),
            ),
            words.into(),
        )
    }

    pub(crate) fn send_bytes(&self, bytes: &[u8]) {
        _ = self
            .outgoing
            .as_ref()
            .unwrap()
            .send([bytes, b"\n"].concat());
    }

    pub(crate) fn send(&self, line: impl ToString) {
        self.send_bytes(line.to_string().as_bytes());
    }

    pub(crate) fn request(&self, id: impl Into<Value>, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params }));
    }

    pub(crate) fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    pub(crate) fn answer(&self, request: &Value, result: Value) {
        self.send(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }));
    }

    /// `None` once the other side has closed.
    #[track_caller]
    pub(crate) fn next(&self) -> Option<String> {
        match self.incoming.recv_timeout(Duration::from_secs(120)) {
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => panic!("no message came"),
            line => line.ok(),
        }
    }

    #[track_caller]
    pub(crate) fn receive(&self) -> Value {
        serde_json::from_str(&self.next().unwrap()).unwrap()
    }

    pub(crate) fn close(&mut self) {
        self.outgoing = None;
    }
}

pub(crate) struct Wire {
    pub(crate) client: End,
    pub(crate) server: End,
    pub(crate) gateway: Running,
}

/// A call as the server saw it, and its result as the client did.
pub(crate) struct Passed {
    pub(crate) params: Value,
    pub(crate) result: Value,
}

impl Passed {
    pub(crate) fn receipt(&self) -> &Value {
        &self.result["_meta"][RECEIPT]
    }

    pub(crate) fn nullifier(&self) -> &str {
        self.receipt()["nullifier"].as_str().unwrap()
    }
}

impl Site {
    pub(crate) fn wrap(&self, server: &str) -> Wire {
        self.wire(&mut self.command(&format!("wrap --server {server}")))
    }

    /// Starts a command that takes its server after `--`.
    pub(crate) fn wire(&self, command: &mut Command) -> Wire {
        let (server, words) = End::puppet(self);
        let (client, gateway) = self.connect(command.arg("--").args(words));
        Wire {
            client,
            server,
            gateway,
        }
    }

    /// Starts a command as a client would.
    pub(crate) fn connect(&self, command: &mut Command) -> (End, Running) {
        let mut running = self.start(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let output = running.child.stdout.take().unwrap();
        let input = running.child.stdin.take().unwrap();
        (End::new(move || output, move || input), running)
    }
}

impl Wire {
    /// `arguments` is sent as it is written.
    pub(crate) fn call(&self, tool: &str, arguments: impl ToString) {
        let params = format!(
            r#"{{"name":"{tool}","arguments":{}}}"#,
            arguments.to_string()
        );
        self.client.send(format!(
            r#"{{"jsonrpc":"2.0","id":"c","method":"tools/call","params":{params}}}"#
        ));
    }

    pub(crate) fn call_with(&self, tool: &str, arguments: &Value, meta: Value) {
        self.client.request(
            "c",
            "tools/call",
            json!({ "name": tool, "arguments": arguments, "_meta": meta }),
        );
    }

    /// Answers the call that was sent, which must reach the server.
    #[track_caller]
    pub(crate) fn passed(&self) -> Passed {
        let request = crate::eventually("the call reaches the server", || {
            if let Ok(early) = self.client.incoming.try_recv() {
                panic!("it was answered without the server: {early}");
            }
            self.server
                .incoming
                .recv_timeout(Duration::from_millis(5))
                .ok()
        });
        let request: Value = serde_json::from_str(&request).unwrap();
        self.server.answer(&request, json!({ "content": [] }));
        Passed {
            params: request["params"].clone(),
            result: self.client.receive()["result"].clone(),
        }
    }

    #[track_caller]
    pub(crate) fn allowed(&self, tool: &str, arguments: impl ToString) -> Passed {
        self.call(tool, arguments);
        let passed = self.passed();
        assert!(passed.receipt().is_object(), "{}", passed.result);
        assert_eq!(&passed.params["_meta"][RECEIPT], passed.receipt());
        passed
    }

    /// The next thing that the server sees is a new ping, and the client gets its answer.
    #[track_caller]
    pub(crate) fn assert_quiet(&self) {
        self.client.request("quiet", "ping", json!({}));
        let ping = self.server.receive();
        assert_eq!(
            ping["method"],
            "ping",
            "the server was sent: {:.500}",
            ping.to_string()
        );
        self.server.answer(&ping, json!({}));
        assert_eq!(self.client.receive()["id"], "quiet");
    }

    /// The answer to what was sent is this refusal, the server saw nothing, and the gateway goes on.
    #[track_caller]
    pub(crate) fn assert_refusal(&self, code: &str, saying: &str) -> Value {
        let answer = crate::eventually("a refusal", || {
            if let Ok(sent) = self.server.incoming.try_recv() {
                panic!("the server was sent: {sent:.500}");
            }
            self.client
                .incoming
                .recv_timeout(Duration::from_millis(5))
                .ok()
        });
        let details = refusal(&serde_json::from_str(&answer).unwrap(), code, saying);
        self.assert_quiet();
        details
    }

    #[track_caller]
    pub(crate) fn refused(
        &self,
        tool: &str,
        arguments: impl ToString,
        code: &str,
        saying: &str,
    ) -> Value {
        self.call(tool, arguments);
        self.assert_refusal(code, saying)
    }

    /// Ends the gateway as a client does, so that all that it has to record is on disk.
    pub(crate) fn finish(mut self) -> String {
        self.client.close();
        while self.server.next().is_some() {}
        self.server.close();
        assert_eq!(self.gateway.exit_code(), Some(0));
        self.gateway.log()
    }
}

/// The details of a response that must be this refusal, in either of its two forms.
#[track_caller]
pub(crate) fn refusal(response: &Value, code: &str, saying: &str) -> Value {
    let (sentence, details) = match (&response["result"], &response["error"]) {
        (Value::Null, error) => (&error["message"], &error["data"][ERROR]),
        (result, _) => {
            assert!(
                result["isError"] == true && result.get("structuredContent").is_none(),
                "{result}"
            );
            (&result["content"][0]["text"], &result["_meta"][ERROR])
        }
    };
    assert_eq!(details["code"], code, "{response}");
    assert_has(sentence.as_str().unwrap(), saying);
    assert_has(sentence, details["decisionId"].as_str().unwrap());
    details.clone()
}
