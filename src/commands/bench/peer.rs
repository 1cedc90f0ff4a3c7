//! A client and a server that do as little as they can, so that what is timed is the gateway.

use std::{
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use serde_json::{Value, json};
use zkmcp_directory::OperatorError;

use crate::{commands::exit::Exit, terminal::output::say};

/// While its working directory has a file of this name, the server takes no further request.
pub(super) const STALLED: &str = "bench-server-stalled";

pub(super) const WRAP: [&str; 3] = ["wrap", "--server", "files"];

pub(super) fn hello() -> Value {
    json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": { "name": "bench", "version": "1" },
    })
}

/// `None` for a notification.
pub(super) fn answer(request: &Value) -> Option<Value> {
    let result = match request.get("method")?.as_str()? {
        "initialize" => {
            json!({
                "protocolVersion": "2025-11-25",
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "bench", "version": "1" },
            })
        }
        "tools/list" => {
            json!({ "tools": [{ "name": "write_file", "inputSchema": { "type": "object" } }] })
        }
        _ => json!({ "content": [] }),
    };
    Some(json!({ "jsonrpc": "2.0", "id": request.get("id")?, "result": result }))
}

pub(crate) fn serve() -> Exit {
    for line in io::stdin().lines() {
        while Path::new(STALLED).exists() {
            sleep(Duration::from_millis(50));
        }
        let request = serde_json::from_str(&line?).map_err(OperatorError::wrong)?;
        if let Some(answer) = answer(&request) {
            say(answer);
        }
    }
    Ok(0)
}

pub(super) struct Peer {
    pub(super) child: Child,
    output: BufReader<ChildStdout>,
    sent: usize,
}

/// The arguments of the `n`th write. No two name the same file, and their depths differ.
pub(super) fn nth_write(n: usize, folder: &str) -> Value {
    let inner = ["", "net/", "net/http/"]
        .get(n % 3)
        .copied()
        .unwrap_or_default();
    json!({
        "path": format!("/repo/{folder}/{inner}file_{n}.rs"),
        "content": "fn main() {}\n".repeat(80),
    })
}

impl Peer {
    /// Starts a command, and waits for its answer to `initialize`.
    pub(super) fn start(command: &mut Command) -> Result<Self, OperatorError> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(
            child
                .stdout
                .take()
                .ok_or_else(|| OperatorError::wrong("the child has no output"))?,
        );
        let mut peer = Self {
            child,
            output,
            sent: 0,
        };
        peer.send("initialize", &hello())?;
        peer.receive("protocolVersion")?;
        Ok(peer)
    }

    pub(super) fn send(&mut self, method: &str, params: &Value) -> Result<(), OperatorError> {
        self.sent += 1;
        let line = format!(
            "{}\n",
            json!({
                "jsonrpc": "2.0",
                "id": self.sent,
                "method": method,
                "params": params,
            })
        );
        let input = self
            .child
            .stdin
            .as_mut()
            .ok_or_else(|| OperatorError::wrong("the child has no input"))?;
        Ok(input.write_all(line.as_bytes())?)
    }

    pub(super) fn send_write(&mut self, folder: &str) -> Result<(), OperatorError> {
        self.send(
            "tools/call",
            &json!({
                "name": "write_file",
                "arguments": nth_write(self.sent, folder),
            }),
        )
    }

    /// The next line, which must hold `expected`: a refusal must not be timed as a proof.
    pub(super) fn receive(&mut self, expected: &str) -> Result<String, OperatorError> {
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        if line.contains(expected) {
            Ok(line)
        } else {
            Err(OperatorError::No(format!(
                "expected an answer with {expected}, and got: {line}"
            )))
        }
    }

    pub(super) fn write(&mut self, folder: &str, expected: &str) -> Result<String, OperatorError> {
        self.send_write(folder)?;
        self.receive(expected)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}
