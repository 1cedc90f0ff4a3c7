//! Joining a team. Nothing is written until the gate's card is known to be the owner's.

use std::{fs, io, sync::Arc};

use url::Url;
use zeroize::Zeroizing;
use zkmcp_facts::Digest;
use zkmcp_gate::{Enrolled, Tokens};

use super::{
    Joined,
    login::GateLogin,
    store,
    tokens::{self, FixedToken},
};
use crate::{
    config::Config,
    error::{At, OperatorError},
    files::{self, Readers},
    layout::{self, Directory},
    runtime::block_on,
};

pub struct Joining {
    pub url: Url,
    pub owner: Digest,
    pub credential: Credential,
    /// In PEM, in place of the system's certificate authorities.
    pub authority: Option<String>,
    /// The directory may have joined under another owner.
    pub changes_owner: bool,
}

/// What says who this laptop's agent is.
pub enum Credential {
    Token(Zeroizing<String>),
    Login(Box<GateLogin>),
    /// The token or the login with which the directory joined this same gate before.
    Kept,
}

/// It is safe to run again, and while gateways run.
pub fn join(directory: &Directory, joining: Joining) -> Result<Arc<Enrolled>, OperatorError> {
    let config = Config::load(directory)?;
    let Joining {
        url,
        owner,
        credential,
        authority,
        changes_owner,
    } = joining;
    check_may_join(&config, &url, owner)?;
    let tokens: Option<Arc<dyn Tokens>> = match &credential {
        Credential::Token(token) => Some(Arc::new(FixedToken::Given(
            tokens::header(token).map_err(OperatorError::wrong)?,
        ))),
        Credential::Login(login) => Some(Arc::new(login.token()?)),
        Credential::Kept
            if config
                .joined
                .as_ref()
                .is_some_and(|earlier| earlier.url == url) =>
        {
            None
        }
        // A token goes only to the gate that it was given for.
        Credential::Kept => return Err(OperatorError::wrong("there is no token for this gate")),
    };
    let id = config
        .joined
        .as_ref()
        .map_or_else(Digest::random, |earlier| earlier.id);
    let joined = Joined { url, owner, id };
    let line = super::line(&config, &joined, authority.as_deref(), tokens)?;
    let known = store::card_of(directory, owner);
    let serial = known.as_ref().map_or(0, |card| card.serial());
    let welcome = block_on(async { Ok(line.hello(owner, serial).await?) })?;
    let enrolled = Enrolled::of(&welcome, owner)?;
    if let Some(known) = &known {
        enrolled.follows(known)?;
    }
    if let Some(earlier) = config
        .joined
        .as_ref()
        .filter(|earlier| earlier.owner != owner && !changes_owner)
    {
        return Err(OperatorError::No(format!(
            "{} has joined under the owner {}; --change-owner leaves that team for this one",
            directory.path().display(),
            earlier.owner
        )));
    }

    // This is the lock of a joined directory, which this one may not be yet.
    let _lock = files::lock(&directory.file(".lock"))?;
    // No process may find the old token beside the new address.
    if config
        .joined
        .is_some_and(|earlier| earlier.url != joined.url)
    {
        set(directory, layout::GATE_TOKEN, None)?;
    }
    joined.write(directory)?;
    match &credential {
        Credential::Token(token) => set(directory, layout::GATE_TOKEN, Some(token.trim()))?,
        Credential::Login(login) => {
            login.keep()?;
            set(directory, layout::GATE_TOKEN, None)?;
        }
        Credential::Kept => {}
    }
    set(directory, layout::GATE_AUTHORITY, authority.as_deref())?;
    if store::card_of(directory, owner).is_none_or(|known| enrolled.follows(&known).is_ok()) {
        store::put(directory, &welcome, &enrolled.active.card)?;
    }
    Ok(Arc::new(enrolled))
}

/// What can be refused before anyone logs in.
pub fn check_may_join(config: &Config, url: &Url, owner: Digest) -> Result<(), OperatorError> {
    if let Some(managed) = &config.managed {
        let admitted = managed.check_gate(url, owner);
        admitted.map_err(|refusal| OperatorError::No(refusal.into()))?;
    }
    let own = [layout::OWNER_KEY, layout::GATEWAY_KEY, layout::POLICY]
        .map(|name| config.directory.file(name));
    match own.into_iter().chain([config.ledger_file()]).find(|path| path.exists()) {
        None => Ok(()),
        Some(path) => Err(
            "a joined directory has no key, policy or ledger of its own; move this directory away, or name \
             another with --dir",
        )
        .at(&path),
    }
}

fn set(directory: &Directory, name: &str, text: Option<&str>) -> Result<(), OperatorError> {
    let path = directory.file(name);
    if let Some(text) = text {
        return files::write(&path, text, Readers::Owner);
    }
    match fs::remove_file(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(&path),
    }
}
