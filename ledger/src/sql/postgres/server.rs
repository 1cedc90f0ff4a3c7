//! Which PostgreSQL, and how it is reached.

use std::{
    fmt,
    net::IpAddr,
    sync::{Arc, atomic::AtomicUsize},
};

use percent_encoding::percent_decode_str;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio_postgres::{
    Config,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    link::cause,
    url::{Url, readings},
};

const ENCODE: &str = "write an @ in a password as %40, and an & as %26";

/// It prints without its password.
#[derive(Clone)]
pub struct PostgresServer(pub(super) Arc<PostgresSettings>);

pub(super) struct PostgresSettings {
    /// All but the host and the password.
    pub(super) config: Config,
    pub(super) hosts: Vec<Endpoint>,
    /// The host that answered last, which is tried first.
    pub(super) favourite: AtomicUsize,
    pub(super) passwords: Vec<Vec<u8>>,
    pub(super) tls: MakeRustlsConnect,
    /// The names of its hosts and its database may be parts of a password.
    pub(super) is_ambiguous: bool,
}

pub(super) struct Endpoint {
    pub(super) host: Host,
    /// From `hostaddr`.
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

impl PostgresServer {
    /// TLS always checks the certificate and the host's name. Beyond this machine it is used unless the URL says
    /// `sslmode=disable`. `read` gives the text of the file that `sslrootcert` names.
    pub fn new(
        url: &str,
        password: Option<&str>,
        authority_pem: Option<&str>,
        read: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<Self, String> {
        let mut url = Url::parse(url).ok_or("it must begin with postgres://")?;
        if url.take("sslcert").or(url.take("sslkey")).is_some() {
            return Err("client certificates are not supported; log in with a password".into());
        }
        let root = url
            .take("sslrootcert")
            .map(|name| percent_decode_str(name).decode_utf8_lossy());
        let mut authorities: Vec<_> = authority_pem.map(str::to_owned).into_iter().collect();
        if let Some(name) = root.as_deref().filter(|name| *name != "system") {
            authorities.push(read(name).map_err(|why| format!("its sslrootcert: {why}"))?);
        }
        for parameter in &mut url.parameters {
            if matches!(*parameter, "sslmode=verify-full" | "sslmode=verify-ca") {
                *parameter = "sslmode=require";
            }
        }

        let hosts = endpoints(&parse(&url)?)?;
        // A `Config` cannot be rid of a host, and each is to be tried by itself.
        url.hosts = "";
        for key in ["host", "hostaddr", "port"] {
            url.take(key);
        }
        let mut config = parse(&url)?;
        if config.get_ssl_mode() == SslMode::Prefer {
            let is_plain =
                hosts.iter().all(Endpoint::is_here) && authorities.is_empty() && root.is_none();
            config.ssl_mode(if is_plain {
                SslMode::Disable
            } else {
                SslMode::Require
            });
        }
        // Of several hosts, this finds the primary.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("zkmcp");
        }
        Ok(Self(Arc::new(PostgresSettings {
            tls: tls(config.get_ssl_mode(), &authorities)?,
            config,
            hosts,
            favourite: AtomicUsize::new(0),
            passwords: readings(password.or(url.password).unwrap_or_default()),
            is_ambiguous: url.is_ambiguous,
        })))
    }
}

fn parse(url: &Url) -> Result<Config, String> {
    url.without_password().parse().map_err(|error| {
        let why = cause(&error);
        // This is the one error that quotes the URL, and what it quotes may be the end of a password.
        if url.password.is_some() && why.contains("unknown option") {
            format!("it has a parameter that is not supported; {ENCODE}")
        } else {
            why
        }
    })
}

fn endpoints(config: &Config) -> Result<Vec<Endpoint>, String> {
    let addresses = config.get_hostaddrs();
    let ports = config.get_ports();
    let mut hosts = config.get_hosts().to_vec();
    if hosts.is_empty() {
        hosts.extend(
            addresses
                .iter()
                .map(|address| Host::Tcp(address.to_string())),
        );
    }
    if hosts.is_empty() {
        return Err("it names no host".into());
    }
    if ![0, hosts.len()].contains(&addresses.len()) || ![0, 1, hosts.len()].contains(&ports.len()) {
        return Err("its hosts, addresses and ports do not pair up".into());
    }
    let endpoint = |(at, host)| Endpoint {
        host,
        address: addresses.get(at).copied(),
        port: ports.get(at).or(ports.first()).copied().unwrap_or(5432),
    };
    Ok(hosts.into_iter().enumerate().map(endpoint).collect())
}

impl Endpoint {
    fn is_here(&self) -> bool {
        let is_named_so = match &self.host {
            Host::Tcp(name) => {
                name.eq_ignore_ascii_case("localhost")
                    || name
                        .parse()
                        .is_ok_and(|address: IpAddr| address.is_loopback())
            }
            #[cfg(unix)]
            Host::Unix(_) => true,
        };
        is_named_so && self.address.is_none_or(|address| address.is_loopback())
    }
}

/// Without authorities of its own it trusts the system's.
fn tls(mode: SslMode, authorities: &[String]) -> Result<MakeRustlsConnect, String> {
    let mut roots = rustls::RootCertStore::empty();
    if mode != SslMode::Disable {
        for pem in authorities {
            let certificates: Result<Vec<_>, _> =
                CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
            roots.add_parsable_certificates(
                certificates.map_err(|error| format!("its ca_file or sslrootcert: {error}"))?,
            );
        }
        if authorities.is_empty() {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
    }
    #[expect(
        deprecated,
        reason = "`ring` has no post-quantum key exchange, but builds with a C compiler alone"
    )]
    let tls = rustls::ClientConfig::builder_with_provider(
        rustls::crypto::ring::default_provider().into(),
    );
    let tls = tls
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    Ok(MakeRustlsConnect::new(
        tls.with_root_certificates(roots).with_no_client_auth(),
    ))
}

impl fmt::Display for PostgresServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PostgresSettings {
            config,
            hosts,
            is_ambiguous,
            ..
        } = &*self.0;
        if *is_ambiguous {
            return write!(
                f,
                "the PostgreSQL database of a URL with an @ after its host ({ENCODE})"
            );
        }
        let hosts = hosts.iter().map(|endpoint| match &endpoint.host {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        });
        let database = config
            .get_dbname()
            .or(config.get_user())
            .unwrap_or_default();
        write!(
            f,
            "the PostgreSQL database `{database}` at {}",
            hosts.collect::<Vec<_>>().join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_password_is_printed_however_it_is_written() {
        let marks = ["", "@", "/", "?", "&", "=", ":", "#", "%", ",", "[", " "];
        for first in marks {
            for second in marks {
                for third in marks {
                    let url = format!(
                        "postgres://ann:XX{first}XX{second}XX{third}XX@localhost/zkmcp?sslmode=disable"
                    );
                    let printed =
                        match PostgresServer::new(&url, None, None, |_| Err(String::new())) {
                            Ok(server) => server.to_string(),
                            Err(why) => why,
                        };
                    assert!(!printed.contains("XX"), "{url}: {printed}");
                }
            }
        }
    }
}
