//! Finding the host that is the primary. `tokio-postgres` limits only the wait for a TCP connection, so a host
//! that takes one and says nothing would keep it from the others.

use std::{
    collections::HashMap,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use tokio_postgres::{Config, config::Host};

use super::{
    link::{PATIENCE, PostgresLink, Trouble, wait_for},
    server::{Endpoint, PostgresServer, PostgresSettings},
};

/// For each address, from the first packet to the end of the login. The only one there is gets `PATIENCE`.
const CONNECTING: Duration = Duration::from_secs(5);

/// A gateway that is paused or cut off while it holds the write lock loses it after 5 s, in time for those who wait.
/// A commit is on the disk of the server and its synchronous standbys when it returns, whatever the default is or becomes.
const SETTINGS: &str = "
    SET lock_timeout = '10s'; SET idle_in_transaction_session_timeout = '5s'; SET tcp_user_timeout = '5s';
    SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);";

pub(super) fn connect(server: &PostgresServer) -> Result<PostgresLink, Trouble> {
    let settings = &*server.0;
    let begun = Instant::now();
    let mut causes = Vec::new();
    let hosts = settings
        .hosts
        .iter()
        .enumerate()
        .cycle()
        .skip(settings.favourite.load(Relaxed));
    for (at, endpoint) in hosts.take(settings.hosts.len()) {
        let addresses = addresses(settings, endpoint).unwrap_or_else(|trouble| {
            causes.push(trouble.to_string());
            Vec::new()
        });
        let patience = if settings.hosts.len() == 1 && addresses.len() == 1 {
            PATIENCE
        } else {
            CONNECTING
        };
        for config in addresses {
            match log_in(settings, config, patience) {
                Ok(link) => {
                    settings.favourite.store(at, Relaxed);
                    return Ok(link);
                }
                Err(refused @ Trouble::Refused(_)) => return Err(refused),
                Err(trouble) => causes.push(trouble.to_string()),
            }
        }
    }
    causes.dedup();
    let why = if settings.is_ambiguous {
        "no connection could be made".into()
    } else {
        causes.join("; ")
    };
    Err(if begun.elapsed() >= CONNECTING {
        Trouble::Silent(why)
    } else {
        Trouble::Lost(why)
    })
}

/// A configuration for each address that the host has.
fn addresses(settings: &PostgresSettings, endpoint: &Endpoint) -> Result<Vec<Config>, Trouble> {
    let mut config = settings.config.clone();
    config.port(endpoint.port).connect_timeout(CONNECTING);
    let name = match &endpoint.host {
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(folder) => return Ok(vec![config.host_path(folder).clone()]),
    };
    config.host(&name);
    let addresses = match endpoint.address {
        Some(address) => vec![address],
        None => {
            let found = wait_for(PATIENCE, async move {
                Ok(tokio::net::lookup_host((name, 0)).await)
            })?;
            let found = found.map_err(|error| Trouble::Lost(error.to_string()))?;
            found.map(|address| address.ip()).collect()
        }
    };
    Ok(addresses
        .into_iter()
        .map(|address| config.clone().hostaddr(address).clone())
        .collect())
}

fn log_in(
    settings: &PostgresSettings,
    mut config: Config,
    patience: Duration,
) -> Result<PostgresLink, Trouble> {
    let mut outcome = Err(Trouble::WrongPassword(String::new()));
    for password in &settings.passwords {
        if !password.is_empty() {
            config.password(password);
        }
        outcome = open(settings, config.clone(), patience);
        if !matches!(outcome, Err(Trouble::WrongPassword(_))) {
            break;
        }
    }
    outcome
}

fn open(
    settings: &PostgresSettings,
    config: Config,
    patience: Duration,
) -> Result<PostgresLink, Trouble> {
    let tls = settings.tls.clone();
    let (link, fsync, encoding): (_, String, String) = wait_for(patience, async move {
        let (client, socket) = config.connect(tls).await?;
        let socket = tokio::spawn(socket).abort_handle();
        let link = PostgresLink {
            client: client.into(),
            statements: HashMap::new(),
            socket,
        };
        link.client.batch_execute(SETTINGS).await?;
        let query = "SELECT current_setting('fsync'), current_setting('server_encoding')";
        let row = link.client.query_one(query, &[]).await?;
        Ok((link, row.try_get(0)?, row.try_get(1)?))
    })?;
    let why = match (fsync.as_str(), encoding.as_str()) {
        ("on", "UTF8" | "SQL_ASCII") => return Ok(link),
        ("on", other) => format!("its encoding is {other}, and must be UTF8"),
        _ => "the server runs with fsync off, so it could lose what was recorded".into(),
    };
    Err(Trouble::Refused(crate::error::LedgerError::Unavailable(
        why,
    )))
}
