//! An honest prover's keys, tables and rules.

use std::{
    collections::HashMap,
    fs::{self, File},
    path::Path,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use zkmcp_circuits::{CIRCUIT_ID, Digest};
use zkmcp_gate::lock;
use zkmcp_policy::Committed;
use zkmcp_prover::{Engine, Kernel, Policies};
use zkmcp_receipt::VerifyingKey;

pub(crate) struct Keys {
    pub(crate) verifying: VerifyingKey,
    engine: Arc<Engine>,
}

/// Keys and tables take seconds, so they are kept from one run to the next.
pub(crate) static KEYS: LazyLock<Keys> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("rules-{CIRCUIT_ID:.18}"));
    fs::create_dir_all(&folder).unwrap();
    let turn = File::create(folder.join("lock")).unwrap();
    turn.lock().unwrap();

    let path = folder.join("proving.key");
    let kept = fs::read(&path)
        .ok()
        .and_then(|bytes| zkmcp_keys::decode(&bytes).ok());
    let key = kept.unwrap_or_else(|| {
        let key = zkmcp_keys::generate().unwrap();
        fs::write(&path, zkmcp_keys::encode(&key).unwrap()).unwrap();
        key
    });
    let verifying = VerifyingKey::new(&key.vk).unwrap();
    let fastest = Kernel::available().remove(0);
    let id = verifying.fingerprint();
    let engine = Engine::open(fastest, &folder, id, &mut || Ok(key.clone()), &|_, _| ());
    Keys {
        verifying,
        engine: Arc::new(engine.unwrap()),
    }
});

/// The rules of each of a site's cards.
#[derive(Default)]
pub(crate) struct Shelf {
    rules: Mutex<HashMap<Digest, Arc<Committed>>>,
    proofs: AtomicUsize,
}

impl Shelf {
    pub(crate) fn add(&self, commitment: Digest, rules: Committed) {
        lock(&self.rules).insert(commitment, Arc::new(rules));
    }

    pub(crate) fn cards(&self) -> u64 {
        lock(&self.rules).len() as u64
    }

    pub(crate) fn proofs_made(&self) -> usize {
        self.proofs.load(Relaxed)
    }
}

impl Policies for Shelf {
    fn rules(&self, commitment: Digest) -> Result<Arc<Committed>, String> {
        lock(&self.rules)
            .get(&commitment)
            .cloned()
            .ok_or_else(|| "it has no such card".into())
    }

    fn engine(&self, _: Digest) -> Result<Arc<Engine>, String> {
        self.proofs.fetch_add(1, Relaxed);
        Ok(KEYS.engine.clone())
    }
}
