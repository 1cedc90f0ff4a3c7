//! Where everything is in the directory.

use std::{
    fs,
    path::{Path, PathBuf},
};

use zeroize::Zeroizing;
use zkmcp_facts::Digest;
use zkmcp_gate::CardFiles;
use zkmcp_receipt::SecretKey;

use crate::{
    error::{At, OperatorError},
    files::{MAX_SMALL_FILE, lock, read},
};

pub const CONFIG: &str = "zkmcp.toml";
pub const FACTS: &str = "facts.toml";
pub const POLICY: &str = "policy.cedar";
pub const FLOOR: &str = "floor.cedar";
pub const TESTS: &str = "policy.tests.toml";
pub const CLAIMS: &str = "claims";
/// It has the copy of the program that clients run, if they need one.
pub const BIN: &str = "bin";
pub const CARD: &str = "card.json";
pub const CARDS: &str = "cards";
pub const NORMALIZERS: &str = "normalizers";
pub const OWNER_KEY: &str = "keys/owner.key";
pub const GATEWAY_KEY: &str = "keys/gateway.key";
pub const VERIFYING_KEY: &str = "keys/verifying.json";
pub const ATTESTATION_KEY: &str = "keys/attestation.json";
pub const BEARERS: &str = "keys/agents.json";
pub const APPROVERS: &str = "approvers";
pub const DELEGATION_KEY: &str = "keys/delegation.key";
pub const DELEGATIONS: &str = "delegation.json";
pub const VAULT: &str = "vault.json";
pub const VAULT_KEY: &str = "keys/vault.key";
pub const CLIENTS: &str = "clients.json";
pub const BACKUPS: &str = "backups";
pub const JOINED: &str = "joined.json";
pub const MEMBERSHIP: &str = "membership.json";
pub const GATE_TOKEN: &str = "gate.token";
pub const GATE_AUTHORITY: &str = "gate-ca.pem";
pub const LEDGER_MARK: &str = "ledger.mark";
pub const PROVER_TOKEN: &str = "keys/prover.token";

#[derive(Clone, Default)]
pub struct Directory(PathBuf);

impl Directory {
    pub fn new(given: Option<PathBuf>) -> Result<Self, OperatorError> {
        let path = given.or_else(|| Some(dirs::config_dir()?.join("zkmcp")));
        let path = path.ok_or_else(|| {
            OperatorError::wrong("there is no configuration folder; give --dir or set ZKMCP_DIR")
        })?;
        std::path::absolute(&path).at(&path).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// A file that `init` makes.
    pub fn existing(&self, name: &str) -> Result<PathBuf, OperatorError> {
        let path = self.file(name);
        if path.try_exists().at(&path)? {
            Ok(path)
        } else if self.is_joined() {
            Err(self.only_at_the_gate())
        } else {
            Err("it does not exist; run `zkmcp init`, or name the directory with --dir").at(&path)
        }
    }

    pub fn is_joined(&self) -> bool {
        self.file(JOINED).exists()
    }

    /// Fails unless it has a card of its own, and so could run a gate.
    pub fn check_has_own_card(&self) -> Result<(), OperatorError> {
        if self.is_joined() {
            return Err(self.only_at_the_gate());
        }
        self.existing(CARD).map(drop)
    }

    /// For what a joined directory does not have.
    pub fn only_at_the_gate(&self) -> OperatorError {
        OperatorError::Wrong(format!(
            "{} has joined a team, and has no key, policy or ledger; run this at the team's gate",
            self.0.display()
        ))
    }

    pub fn card_files(&self) -> Result<CardFiles, OperatorError> {
        let sources = [FACTS, POLICY, FLOOR].map(|name| self.file(name)).into();
        Ok(CardFiles {
            card: self.existing(CARD)?,
            normalizers: self.file(NORMALIZERS),
            sources,
        })
    }

    /// The sources that were saved after the card was made.
    pub fn newer_sources(&self) -> Vec<PathBuf> {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let card = modified(&self.file(CARD));
        let sources = [FACTS, POLICY, FLOOR].map(|name| self.file(name));
        sources
            .into_iter()
            .filter(|source| card.is_some() && modified(source) > card)
            .collect()
    }

    /// It is named for its verifying key, so that a new one is in place before the card that needs it.
    pub fn proving_key(&self, key_id: Digest) -> PathBuf {
        self.file(format!("keys/proving-{:.18}.key", key_id.to_string()))
    }

    /// It too is named for its verifying key.
    pub fn attestation_proving_key(&self, key_id: Digest) -> PathBuf {
        self.file(format!("keys/attestation-{:.18}.key", key_id.to_string()))
    }

    pub fn archived_card(&self, commitment: Digest) -> PathBuf {
        self.file(CARDS).join(format!("{commitment}.json"))
    }

    pub fn normalizer(&self, commitment: Digest) -> PathBuf {
        self.file(NORMALIZERS).join(format!("{commitment}.json"))
    }

    /// A card's rules and their salts, which only a prover needs.
    pub fn rules(&self, commitment: Digest) -> PathBuf {
        self.file("private").join(format!("{commitment}.json"))
    }

    /// The policy that a card was compiled from, kept to explain its decisions.
    pub fn source(&self, commitment: Digest) -> PathBuf {
        self.rules(commitment).with_extension("cedar")
    }

    pub fn secret_key(&self, name: &str) -> Result<SecretKey, OperatorError> {
        let path = self.existing(name)?;
        SecretKey::from_file_text(&Zeroizing::new(read(&path, MAX_SMALL_FILE)?)).at(&path)
    }

    /// Held while `init` or `policy compile` writes, so that two of them cannot take one serial.
    pub fn lock(&self) -> Result<fs::File, OperatorError> {
        self.lock_named(".lock")
    }

    /// A joined directory has no `keys`.
    pub fn lock_named(&self, name: &str) -> Result<fs::File, OperatorError> {
        let folder = if self.is_joined() { "" } else { "keys" };
        lock(&self.file(folder).join(name))
    }
}
