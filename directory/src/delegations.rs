//! Making, narrowing, listing and revoking delegation tokens.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use zkmcp_facts::Digest;
use zkmcp_gate::{Clock, DelegationToken, Delegations, Grant, Issued, Narrowing};
use zkmcp_receipt::SecretKey;

use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, Readers},
    layout::{self, Directory},
};

/// `0x` and six digits.
const SHORTEST_ID: usize = 8;

/// What a token covers, and how long it lasts.
pub struct Bounds {
    pub scopes: Vec<String>,
    pub servers: Vec<String>,
    pub lifetime: Option<SignedDuration>,
}

impl Bounds {
    /// A token counts whole seconds.
    fn expiry(&self) -> Option<Timestamp> {
        Timestamp::from_second(Clock::system().now().as_second() + self.lifetime?.as_secs()).ok()
    }
}

#[derive(Serialize)]
pub struct ListedToken {
    #[serde(flatten)]
    pub issued: Issued,
    pub revoked: bool,
}

pub enum TokenName<'a> {
    /// Its id, or the first digits of one that is listed.
    Id(&'a str),
    File(&'a Path),
}

pub enum Revoked {
    Known(Digest),
    /// No token that was made here has this id. That of a narrowed token is never listed.
    Unlisted(Digest),
}

fn read(directory: &Directory) -> Result<Option<Delegations>, OperatorError> {
    Delegations::read(&directory.file(layout::DELEGATIONS)).map_err(OperatorError::wrong)
}

fn save(directory: &Directory, file: &Delegations) -> Result<(), OperatorError> {
    files::write_json(&directory.file(layout::DELEGATIONS), file, Readers::Owner)
}

/// The first token makes the root key. A `standing` one confines its agent without being shown.
pub fn issue(
    config: &Config,
    agent: &str,
    bounds: Bounds,
    standing: bool,
) -> Result<DelegationToken, OperatorError> {
    let directory = &config.directory;
    let _lock = directory.lock()?;
    let file = read(directory)?;
    let key_path = directory.file(layout::DELEGATION_KEY);
    if !key_path.exists() {
        if file.is_some() {
            return Err("it is not here; only the machine with the root key makes tokens")
                .at(&key_path);
        }
        let key = SecretKey::generate().to_file_text();
        files::write(&key_path, key.as_bytes(), Readers::Owner)?;
    }
    let grant = Grant {
        agent: agent.into(),
        expires: bounds.expiry().unwrap_or_default(),
        servers: bounds.servers,
        scopes: bounds.scopes,
    };
    let root = directory.secret_key(layout::DELEGATION_KEY)?;
    let (mut file, token) = Delegations::issue(file, &root, grant, Clock::system().now())
        .at(&directory.file(layout::DELEGATIONS))?;
    if let Some(issued) = file.issued.last_mut() {
        issued.standing = standing;
    }
    save(directory, &file)?;
    Ok(token)
}

/// A token that covers less than the one in this file.
pub fn narrow(path: &Path, bounds: Bounds) -> Result<DelegationToken, OperatorError> {
    let narrowing = Narrowing {
        agent: None,
        expires: bounds.expiry(),
        servers: bounds.servers,
        scopes: bounds.scopes,
    };
    DelegationToken::read(path)
        .at(path)?
        .narrow(&narrowing)
        .at(path)
}

/// The tokens that were made here and have not expired.
pub fn list(directory: &Directory) -> Result<Vec<ListedToken>, OperatorError> {
    directory.check_has_own_card()?;
    let Some(file) = read(directory)? else {
        return Ok(Vec::new());
    };
    let now = Clock::system().now();
    let unexpired = file
        .issued
        .into_iter()
        .filter(|issued| issued.expires > now);
    let listed = unexpired.map(|issued| ListedToken {
        revoked: file.revoked.contains(&issued.id),
        issued,
    });
    Ok(listed.collect())
}

pub fn revoke(directory: &Directory, name: TokenName) -> Result<Revoked, OperatorError> {
    directory.check_has_own_card()?;
    let _lock = directory.lock()?;
    let mut file =
        read(directory)?.ok_or_else(|| OperatorError::No("no token has been made here".into()))?;
    let revoked = match name {
        TokenName::Id(digits) => find(&file, digits)?,
        TokenName::File(path) => {
            Revoked::Known(DelegationToken::read(path).at(path)?.id().at(path)?)
        }
    };
    let (Revoked::Known(id) | Revoked::Unlisted(id)) = revoked;
    file.revoked.insert(id);
    save(directory, &file)?;
    Ok(revoked)
}

fn find(file: &Delegations, digits: &str) -> Result<Revoked, OperatorError> {
    let start = format!(
        "0x{}",
        digits.trim().to_ascii_lowercase().trim_start_matches("0x")
    );
    let listed: Vec<_> = file
        .issued
        .iter()
        .map(|issued| issued.id)
        .filter(|id| start.len() >= SHORTEST_ID && id.to_string().starts_with(&start))
        .collect();
    if let [only] = listed.as_slice() {
        return Ok(Revoked::Known(*only));
    }
    start.parse().map(Revoked::Unlisted).map_err(|_| {
        OperatorError::No(
            "no one token's id starts so; give six or more digits of one from `zkmcp delegate list`"
                .into(),
        )
    })
}
