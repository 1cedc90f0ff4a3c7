//! Joined laptops and their team's gate, each in a directory of its own. A laptop's way to the gate leads through
//! the test, which can lose or change what passes.

mod calls;
mod false_gate;
mod faults;
mod hook;
mod joining;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use zkmcp_directory::{Directory, config::Config, ledger};

use crate::{
    site::{Running, Site},
    web::{Client, Remote},
};

const OUT_OF_REACH: &str = "gateway.GATE_UNAVAILABLE";
const BAD_CARD: &str = "policy.INVALID_POLICY_STATE";
const ALLOW_ALL: &str = "permit (principal, action, resource);";

pub(crate) struct Team {
    /// It is dropped before the site, which has its log.
    serving: Running,
    pub(crate) site: Site,
    /// With no token.
    client: Client,
    pub(crate) owner: String,
}

/// One request on its way to the gate.
struct Passing {
    body: String,
    gate: Client,
}

/// What the laptop is answered. With `None` the connection is closed.
type Meddling = Box<dyn FnMut(&Passing) -> Option<Value> + Send>;

/// What stands between a laptop and its gate.
#[derive(Clone)]
struct Middle(Arc<Mutex<Meddling>>);

impl Passing {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    fn is_a_call(&self) -> bool {
        self.json()["ask"]["authorize"].is_object()
    }

    fn forward(&self) -> Value {
        self.gate.send("POST", &self.body).json()
    }

    fn forward_changed(&self, change: impl FnOnce(&mut Value)) -> Value {
        let mut request = self.json();
        change(&mut request);
        self.gate.send("POST", &request.to_string()).json()
    }
}

impl Middle {
    fn meddle(&self, meddling: impl FnMut(&Passing) -> Option<Value> + Send + 'static) {
        *self.0.lock().unwrap() = Box::new(meddling);
    }

    /// Other requests pass as they are.
    fn answer_calls(&self, mut answer: impl FnMut(&Passing) -> Value + Send + 'static) {
        self.meddle(move |passing| {
            Some(if passing.is_a_call() {
                answer(passing)
            } else {
                passing.forward()
            })
        });
    }

    fn step_aside(&self) {
        self.answer_calls(Passing::forward);
    }

    /// The request of each call from now on, with its answer.
    fn record(&self) -> Arc<Mutex<Vec<(String, Value)>>> {
        let calls = Arc::<Mutex<Vec<_>>>::default();
        let recording = calls.clone();
        self.answer_calls(move |passing| {
            let answer = passing.forward();
            recording
                .lock()
                .unwrap()
                .push((passing.body.clone(), answer.clone()));
            answer
        });
        calls
    }
}

impl Team {
    /// The gateway runs no server of its own.
    pub(crate) fn of(site: Site) -> Self {
        let owner = site.json("policy compile")["owner"]
            .as_str()
            .unwrap()
            .into();
        let (client, serving) = site.serve();
        Self {
            site,
            client: client.at("/gate/v1"),
            serving,
            owner,
        }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.client.address)
    }

    /// A directory that has not joined, with a new token of this agent in the file `token`.
    fn newcomer(&self, agent: &str) -> Site {
        let laptop = Site::empty();
        laptop.configure("");
        laptop.write("token", self.site.ok(&format!("agent add {agent}")));
        laptop
    }

    fn joining(&self, url: &str) -> String {
        format!("join {url} --owner {} --token-file token", self.owner)
    }

    pub(crate) fn laptop(&self, agent: &str) -> Site {
        let laptop = self.newcomer(agent);
        laptop.ok(&self.joining(&self.url()));
        laptop
    }

    fn laptop_behind_a_middle(&self, agent: &str) -> (Site, Middle) {
        let middle = Middle(Arc::new(Mutex::new(Box::new(|passing| {
            Some(passing.forward())
        }))));
        let remote = Remote::new();
        let url = remote.url.replace("/mcp", "");
        let gate = self.client.clone();
        let meddling = middle.0.clone();
        std::thread::spawn(move || {
            remote.each(|mut request| {
                let gate = gate.with("authorization", request.header("authorization").unwrap());
                let passing = Passing {
                    body: request.text(),
                    gate,
                };
                let answer = meddling.lock().unwrap()(&passing);
                if let Some(answer) = answer {
                    request.respond("200 OK", &answer.to_string());
                }
            });
        });
        let laptop = self.newcomer(agent);
        laptop.ok(&self.joining(&url));
        (laptop, middle)
    }

    fn reader(&self) -> zkmcp_ledger::Reader {
        if let Some(url) = &self.site.ledger {
            self.site.configure(&format!("[ledger]\nurl = '{url}'"));
        }
        let directory = Directory::new(Some(self.site.path("zkmcp"))).unwrap();
        ledger::reader(&Config::load(&directory).unwrap())
            .unwrap()
            .unwrap()
    }

    /// Signs a card with this added to the facts.
    fn sign(&self, facts: &str) {
        let old = self.site.read("zkmcp/facts.toml");
        self.site
            .write("zkmcp/facts.toml", format!("{old}\n{facts}\n"));
        self.site.ok("policy compile");
    }

    /// A request of the test's own making, under a laptop's token.
    fn ask(&self, laptop: &Site, request: impl ToString) -> Value {
        self.client
            .bearing(&laptop.read("token"))
            .send("POST", &request.to_string())
            .json()
    }
}

/// A request as this laptop would send it.
fn request_of(laptop: &Site, ask: Value) -> Value {
    let joined: Value = serde_json::from_str(&laptop.read("zkmcp/joined.json")).unwrap();
    json!({
        "nonce": zkmcp_facts::Digest::random(),
        "laptop": { "id": joined["id"], "host": "laptop", "version": "1" },
        "ask": ask,
    })
}
