//! Where everything is in the directory, and how its files are written.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use zeroize::Zeroizing;
use zkmcp_facts::Digest;
use zkmcp_gate::{CardFiles, read_text};
use zkmcp_proto::Token;
use zkmcp_receipt::{Card, MAX_CARD_BYTES, SecretKey};

use crate::failure::{At, Failure};

/// The limit on each TOML file and key.
pub(crate) const MAX_SMALL_FILE: u64 = 4 << 20;

pub(crate) const CONFIG: &str = "zkmcp.toml";
pub(crate) const FACTS: &str = "facts.toml";
pub(crate) const POLICY: &str = "policy.cedar";
pub(crate) const FLOOR: &str = "floor.cedar";
pub(crate) const TESTS: &str = "policy.tests.toml";
pub(crate) const CARD: &str = "card.json";
pub(crate) const CARDS: &str = "cards";
pub(crate) const NORMALIZERS: &str = "normalizers";
pub(crate) const OWNER_KEY: &str = "keys/owner.key";
pub(crate) const GATEWAY_KEY: &str = "keys/gateway.key";
pub(crate) const VERIFYING_KEY: &str = "keys/verifying.json";
pub(crate) const BEARERS: &str = "keys/agents.json";
pub(crate) const APPROVERS: &str = "approvers";
pub(crate) const DELEGATION_KEY: &str = "keys/delegation.key";
pub(crate) const DELEGATIONS: &str = "delegation.json";
pub(crate) const VAULT: &str = "vault.json";
pub(crate) const VAULT_KEY: &str = "keys/vault.key";
pub(crate) const CLIENTS: &str = "clients.json";
pub(crate) const BACKUPS: &str = "backups";
pub(crate) const LEDGER_MARK: &str = "ledger.mark";
pub(crate) const PROVER_TOKEN: &str = "keys/prover.token";

#[derive(Clone, Default)]
pub(crate) struct Directory(PathBuf);

impl Directory {
    pub(crate) fn new(given: Option<PathBuf>) -> Result<Self, Failure> {
        let path = given.or_else(|| Some(dirs::config_dir()?.join("zkmcp")));
        let path = path
            .ok_or_else(|| Failure::wrong("there is no configuration folder; give --dir or set ZKMCP_DIR"))?;
        std::path::absolute(&path).at(&path).map(Self)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// A file that `init` makes.
    pub(crate) fn existing(&self, name: &str) -> Result<PathBuf, Failure> {
        let path = self.file(name);
        if path.try_exists().at(&path)? {
            Ok(path)
        } else {
            Err("it does not exist; run `zkmcp init`, or name the directory with --dir").at(&path)
        }
    }

    pub(crate) fn card_files(&self) -> Result<CardFiles, Failure> {
        let sources = [FACTS, POLICY, FLOOR].map(|name| self.file(name)).into();
        Ok(CardFiles { card: self.existing(CARD)?, normalizers: self.file(NORMALIZERS), sources })
    }

    /// The sources that were saved after the card was made.
    pub(crate) fn newer_sources(&self) -> Vec<PathBuf> {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let card = modified(&self.file(CARD));
        let sources = [FACTS, POLICY, FLOOR].map(|name| self.file(name));
        sources.into_iter().filter(|source| card.is_some() && modified(source) > card).collect()
    }

    /// It is named for its verifying key, so that a new one is in place before the card that needs it.
    pub(crate) fn proving_key(&self, key_id: Digest) -> PathBuf {
        self.file(format!("keys/proving-{:.18}.key", key_id.to_string()))
    }

    pub(crate) fn archived_card(&self, commitment: Digest) -> PathBuf {
        self.file(CARDS).join(format!("{commitment}.json"))
    }

    pub(crate) fn normalizer(&self, commitment: Digest) -> PathBuf {
        self.file(NORMALIZERS).join(format!("{commitment}.json"))
    }

    /// A card's rules and their salts, which only a prover needs.
    pub(crate) fn rules(&self, commitment: Digest) -> PathBuf {
        self.file("private").join(format!("{commitment}.json"))
    }

    /// The policy that a card was compiled from, kept to explain its decisions.
    pub(crate) fn source(&self, commitment: Digest) -> PathBuf {
        self.rules(commitment).with_extension("cedar")
    }

    pub(crate) fn secret_key(&self, name: &str) -> Result<SecretKey, Failure> {
        let path = self.existing(name)?;
        SecretKey::from_file_text(&Zeroizing::new(read(&path, MAX_SMALL_FILE)?)).at(&path)
    }

    /// Held while `init` or `policy compile` writes, so that two of them cannot take one serial.
    pub(crate) fn lock(&self) -> Result<fs::File, Failure> {
        lock(&self.file("keys/.lock"))
    }
}

/// Waits for a lock across processes, on a file in a private folder.
pub(crate) fn lock(path: &Path) -> Result<fs::File, Failure> {
    path.parent().map(make_private_folder).transpose().at(path)?;
    let file = options(Readers::Owner).write(true).create(true).open(path);
    file.and_then(|file| file.lock().map(|()| file)).at(path)
}

pub(crate) fn read(path: &Path, limit: u64) -> Result<String, Failure> {
    read_text(path, limit).at(path)
}

pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, Failure> {
    zkmcp_gate::read_bytes(path, limit).at(path)
}

/// The text of a file that need not exist.
pub(crate) fn read_optional(path: &Path, limit: u64) -> Result<Option<String>, Failure> {
    match read_text(path, limit) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        text => text.map(Some).at(path),
    }
}

pub(crate) fn read_token(path: &Path) -> Result<Token, Failure> {
    Token::new(&Zeroizing::new(read(path, MAX_SMALL_FILE)?))
        .ok_or("a token is 32 to 512 visible ASCII characters")
        .at(path)
}

pub(crate) fn read_card(path: &Path) -> Result<Card, Failure> {
    Card::parse(&read(path, MAX_CARD_BYTES)?).at(path)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Readers {
    /// Mode 600.
    Owner,
    Anyone,
}

#[cfg_attr(not(unix), expect(unused_mut, unused_variables, reason = "only Unix has modes"))]
pub(crate) fn options(readers: Readers) -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if readers == Readers::Owner { 0o600 } else { 0o644 },
    );
    options
}

fn make_private_folder(path: &Path) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// Replaces a file in one step, and durably: a reader finds the old bytes or the new.
pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>, readers: Readers) -> Result<(), Failure> {
    write_with(path, bytes.as_ref(), readers, None)
}

pub(crate) fn write_json(
    path: &Path,
    value: &impl serde::Serialize,
    readers: Readers,
) -> Result<(), Failure> {
    write(path, serde_json::to_string_pretty(value).at(path)? + "\n", readers)
}

/// As [`write`], for another program's file, which keeps its permissions, and stays where a link to it points.
pub(crate) fn rewrite(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let (path, permissions) = (path.canonicalize().at(path)?, path.metadata().at(path)?.permissions());
    write_with(&path, bytes, Readers::Owner, Some(permissions))
}

fn write_with(
    path: &Path,
    bytes: &[u8],
    readers: Readers,
    permissions: Option<fs::Permissions>,
) -> Result<(), Failure> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let replace = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .make_in(folder, |path| options(readers).write(true).create_new(true).open(path))?;
        file.write_all(bytes)?;
        permissions.map(|kept| file.as_file().set_permissions(kept)).transpose()?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
    };
    replace().at(path)
}
