//! A PostgreSQL server of a test's own, on loopback. Its programs must be on the `PATH`.

use std::{
    fs,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    sync::atomic::{AtomicU16, Ordering},
};

use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::{
    eventually,
    site::{Running, Site},
};

/// PostgreSQL does not run as root.
const NOBODY: u32 = 65534;

/// A host and a port that nothing else takes, even while nothing listens there: Linux has all of 127/8.
pub(crate) fn own_address() -> (String, u16) {
    static NEXT: AtomicU16 = AtomicU16::new(21_000);
    let [_, high, middle, low] = std::process::id().to_be_bytes();
    (
        format!("127.{}.{middle}.{low}", high + 100),
        NEXT.fetch_add(1, Ordering::Relaxed),
    )
}

#[track_caller]
pub(crate) fn psql(url: &str, statement: &str) -> String {
    let output = Command::new("psql")
        .args(["-XAtqc", statement, url])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().into()
}

pub(crate) struct Database {
    pub(crate) host: String,
    pub(crate) url: String,
    server: Option<Running>,
    site: Site,
}

impl Database {
    pub(crate) fn new() -> Self {
        let (host, port) = own_address();
        let site = Site::empty();
        let url = format!("postgres://zkmcp@{host}:{port}/postgres");
        let mut database = Self {
            host: host.clone(),
            url,
            server: None,
            site,
        };
        database.give("");
        let made = database
            .program("initdb")
            .args(["--no-sync", "-U", "zkmcp", "-E", "UTF8", "-A", "trust"])
            .output()
            .unwrap();
        assert!(
            made.status.success(),
            "{}",
            String::from_utf8_lossy(&made.stderr)
        );
        database.restart_with(&format!(
            "listen_addresses = '{host}'\nport = {port}\nunix_socket_directories = ''"
        ));
        database
    }

    fn give(&self, name: &str) {
        std::os::unix::fs::chown(
            self.site.path(name),
            geteuid().is_root().then_some(NOBODY),
            None,
        )
        .unwrap();
    }

    fn program(&self, name: &str) -> Command {
        let mut command = self.site.program(name);
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.env("PGDATA", self.site.path("data"));
        command
    }

    /// A file of its data folder, which only it can read.
    pub(crate) fn write(&self, name: &str, text: &str) {
        let name = format!("data/{name}");
        self.site.write(&name, text);
        self.give(&name);
    }

    pub(crate) fn restart_with(&mut self, settings: &str) {
        self.stop(Signal::INT);
        self.write(
            "postgresql.conf",
            &format!("{}\n{settings}\n", self.site.read("data/postgresql.conf")),
        );
        self.start();
    }

    /// It refuses to start until the last process of a killed server is gone.
    pub(crate) fn start(&mut self) {
        eventually("PostgreSQL takes connections", || {
            if self
                .server
                .as_mut()
                .is_none_or(|server| server.child.try_wait().unwrap().is_some())
            {
                self.server = Some(
                    self.site
                        .start(self.program("postgres").stdout(Stdio::null())),
                );
            }
            self.server
                .as_ref()
                .filter(|server| server.log().contains("is ready to accept"))
                .map(drop)
        });
    }

    /// To each of its processes: they are in no one group.
    pub(crate) fn signal(&self, signal: Signal) {
        let Some(server) = &self.server else { return };
        server.signal(Signal::STOP);
        let children =
            fs::read_to_string(format!("/proc/{0}/task/{0}/children", server.child.id())).unwrap();
        children
            .split_whitespace()
            .for_each(|id| _ = kill_process(Pid::from_raw(id.parse().unwrap()).unwrap(), signal));
        server.signal(signal);
    }

    /// `INT` is its orderly shutdown.
    pub(crate) fn stop(&mut self, signal: Signal) {
        if signal == Signal::KILL {
            self.signal(signal)
        } else {
            self.server.iter().for_each(|server| server.signal(signal))
        }
        self.server.take().map(|mut server| server.exit_code());
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.signal(Signal::CONT);
        self.stop(Signal::INT);
    }
}
