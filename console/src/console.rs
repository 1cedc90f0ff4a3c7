//! What all requests to the console share.

use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;
use zkmcp_directory::{OperatorError, config::Config, layout, setup::open_desk};
use zkmcp_facts::Digest;
use zkmcp_gate::{Desk, WaitingCall};

use crate::{
    access::{Attempts, Door, Link, Public, PublicSettings},
    connection::LedgerConnection,
    rebuff::Rebuff,
    sights::Sights,
};

const MOST_THREADS: usize = 4;

pub struct Console {
    pub(crate) config: Arc<Config>,
    pub(crate) desk: Desk,
    pub(crate) door: Door,
    pub(crate) attempts: Attempts,
    /// Passphrases are tried one at a time: each takes 256 MiB.
    pub(crate) unlocking: Mutex<()>,
    pub(crate) ledger: LedgerConnection,
    pub(crate) sights: Sights,
    /// Each request that is being worked on holds one.
    pub(crate) threads: Arc<Semaphore>,
}

impl Console {
    /// For loopback. It comes with the path that lets one browser in, once. A denial is recorded as that
    /// of `account`.
    pub async fn local(
        config: Arc<Config>,
        account: String,
    ) -> Result<(Self, String), OperatorError> {
        let link = Link::new(account);
        let path = link.path();
        Ok((Self::open(config, Door::Local(link)).await?, path))
    }

    /// For the people in the card, wherever they are.
    pub async fn public(
        config: Arc<Config>,
        settings: PublicSettings,
    ) -> Result<Self, OperatorError> {
        let key = config.directory.secret_key(layout::GATEWAY_KEY)?;
        let public = Public::new(settings, &key);
        Self::open(config, Door::Public(Box::new(public))).await
    }

    async fn open(config: Arc<Config>, door: Door) -> Result<Self, OperatorError> {
        Ok(Self {
            desk: open_desk(&config.directory, &config).await?,
            door,
            attempts: Attempts::default(),
            unlocking: Mutex::default(),
            ledger: LedgerConnection::new(config.ledger()?),
            sights: Sights::new(config.clone()),
            threads: Arc::new(Semaphore::new(MOST_THREADS)),
            config,
        })
    }

    pub(crate) async fn waiting(&self, id: Digest) -> Result<Option<WaitingCall>, Rebuff> {
        let mut found = None;
        let keep = |request| {
            found = Some(request);
            false
        };
        self.desk.requests(Some(&id.to_string()), keep).await?;
        Ok(found)
    }
}
