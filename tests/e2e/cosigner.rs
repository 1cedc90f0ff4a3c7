//! A witness, written from c2sp.org/tlog-witness and tlog-cosignature with none of our own code.

use std::sync::{Arc, Mutex, MutexGuard};

use base64::{Engine, prelude::BASE64_STANDARD};
use ring::signature::{Ed25519KeyPair, KeyPair};
use signed_note::{Note, StandardVerifier, VerifierList, key_id};
use tlog_tiles::{Hash, check_tree};

use crate::{site::Site, web::Remote};

pub(crate) struct Cosigner {
    /// As a verifier key.
    pub(crate) key: String,
    /// Its table for `zkmcp.toml`.
    pub(crate) table: String,
    state: Arc<Mutex<State>>,
}

pub(crate) struct State {
    name: String,
    pair: Ed25519KeyPair,
    /// The verifier keys of the one log that it knows.
    log_keys: Vec<String>,
    pub(crate) size: u64,
    root: Hash,
    /// How many seconds its clock is ahead.
    pub(crate) ahead: i64,
    /// The status of each of its answers.
    pub(crate) answers: Vec<&'static str>,
}

impl Cosigner {
    pub(crate) fn new(name: &str) -> Self {
        let state = State {
            name: name.into(),
            pair: Ed25519KeyPair::from_seed_unchecked(&rand::random::<[u8; 32]>()).unwrap(),
            log_keys: Vec::new(),
            size: 0,
            root: Hash::default(),
            ahead: 0,
            answers: Vec::new(),
        };
        let key = state.key_named(name);
        let remote = Remote::new();
        let table = format!(
            "[[witnesses]]\nurl = \"{}/\"\nkey = \"{key}\"\n",
            remote.url
        );
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        std::thread::spawn(move || {
            remote.each(|mut request| {
                assert_eq!(request.first_line, "POST /mcp/add-checkpoint HTTP/1.1");
                let mut state = shared.lock().unwrap();
                let (status, body) = state.add_checkpoint(&request.text());
                state.answers.push(status);
                request.respond(&format!("{status} Status"), &body);
            })
        });
        Self { key, table, state }
    }

    /// One whose keeper has set it up for the site's ledger.
    pub(crate) fn of(site: &Site, name: &str) -> Self {
        let cosigner = Self::new(name);
        cosigner.learn(site);
        cosigner
    }

    /// Takes the key that the operator is told to hand over.
    pub(crate) fn learn(&self, site: &Site) {
        let said = site.run("ledger witness").out;
        let key = said.lines().find_map(|line| line.strip_prefix("  key"));
        self.state().log_keys.push(key.unwrap().trim().into());
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    fn typed_key(&self) -> Vec<u8> {
        [&[4], self.pair.public_key().as_ref()].concat()
    }

    pub(crate) fn key_named(&self, name: &str) -> String {
        let typed = self.typed_key();
        let id = key_id(name, &typed);
        format!("{name}+{id:08x}+{}", BASE64_STANDARD.encode(typed))
    }

    fn add_checkpoint(&mut self, body: &str) -> (&'static str, String) {
        let refusal = |status| (status, String::new());
        let hash = |line: &str| Hash(BASE64_STANDARD.decode(line).unwrap().try_into().unwrap());
        let (head, note) = body.split_once("\n\n").unwrap();
        let mut lines = head.split('\n');
        let old = lines.next().unwrap().strip_prefix("old ").unwrap();
        let old: u64 = old.parse().unwrap();
        let proof: Vec<_> = lines.map(hash).collect();
        let note = Note::from_bytes(note.as_bytes()).unwrap();
        let text = str::from_utf8(note.text()).unwrap();
        let [origin, size, root] = Vec::from_iter(text.lines()).try_into().unwrap();
        let size: u64 = size.parse().unwrap();

        if !self.log_keys.iter().any(|key| key.starts_with(origin)) {
            return refusal("404");
        }
        let has_signed = |key: &String| {
            let verifier = Box::new(StandardVerifier::new(key).unwrap());
            note.verify(&VerifierList::new(vec![verifier])).is_ok()
        };
        if !self.log_keys.iter().any(has_signed) {
            return refusal("403");
        }
        if old > size {
            return refusal("400");
        }
        if old != self.size {
            return ("409", format!("{}\n", self.size));
        }
        let is_consistent = match old {
            0 => proof.is_empty(),
            _ => check_tree(&proof, size, hash(root), old, self.root).is_ok(),
        };
        if !is_consistent {
            return refusal("422");
        }
        self.size = size;
        self.root = hash(root);
        let unknown = "— another.example AAAAAAAAAAAA\n";
        ("200", format!("{unknown}{}", self.cosign(text)))
    }

    fn cosign(&self, text: &str) -> String {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let time = now.strict_add_signed(self.ahead);
        let message = format!("cosignature/v1\ntime {time}\n{text}");
        let signature = [
            &key_id(&self.name, &self.typed_key()).to_be_bytes()[..],
            &time.to_be_bytes(),
            self.pair.sign(message.as_bytes()).as_ref(),
        ]
        .concat();
        format!("— {} {}\n", self.name, BASE64_STANDARD.encode(signature))
    }
}
