//! The server's process, and making sure that it does not outlive ours.

use std::{collections::BTreeMap, ffi::OsString, io, path::PathBuf, process::Stdio};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{Child, ChildStderr, Command},
};

#[derive(Default)]
pub struct ServerCommand {
    /// The program and its arguments. No shell reads them.
    pub command: Vec<OsString>,
    /// Added to our own environment, less `ZKMCP_*`.
    pub env: BTreeMap<String, String>,
    /// Where it starts, if not where we are.
    pub folder: Option<PathBuf>,
    /// Its standard error goes into our log, line by line. Otherwise it is ours.
    pub log_stderr: bool,
}

pub struct Server {
    pub child: Child,
    #[cfg(unix)]
    watchdog: Option<Child>,
}

impl ServerCommand {
    /// Starts it with pipes for its input and output.
    pub fn spawn(&self) -> io::Result<Server> {
        let (program, arguments) = self
            .command
            .split_first()
            .ok_or_else(|| io::Error::other("the server's command is empty"))?;
        let mut command = Command::new(program);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ZKMCP_"))
        {
            command.env_remove(name);
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
            .args(arguments)
            .envs(&self.env)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(if self.log_stderr {
                Stdio::piped()
            } else {
                Stdio::inherit()
            })
            .kill_on_drop(true);
        #[cfg(unix)]
        let watchdog = watchdog()
            .inspect_err(|error| {
                tracing::warn!("no /bin/sh ({error}): if zkmcp is killed, its server may stay")
            })
            .ok();
        #[cfg(unix)]
        command.process_group(
            watchdog
                .as_ref()
                .and_then(Child::id)
                .unwrap_or(0)
                .cast_signed(),
        );
        let child = command.spawn().map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot start the server `{}`: {error}", program.display()),
            )
        })?;
        Ok(Server {
            child,
            #[cfg(unix)]
            watchdog,
        })
    }
}

/// A longer line is logged in pieces.
pub(super) async fn log_lines(errors: ChildStderr, server: String, agent: String) {
    let mut errors = BufReader::new(errors);
    let mut line = Vec::new();
    while (&mut errors)
        .take(16 << 10)
        .read_until(b'\n', &mut line)
        .await
        .is_ok_and(|length| length > 0)
    {
        tracing::info!(
            server,
            agent,
            stream = "stderr",
            "{}",
            String::from_utf8_lossy(&line).trim_end()
        );
        line.clear();
    }
}

/// Leads the server's process group, and ends it when the pipe from us closes. That happens however
/// we end, even by SIGKILL, which nothing inside our own process could answer.
#[cfg(unix)]
fn watchdog() -> io::Result<Child> {
    const SCRIPT: &str = "trap '' TERM INT HUP; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", SCRIPT, "zkmcp-watchdog"])
        .env_clear()
        .env("PATH", "/bin:/usr/bin");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
}

impl Server {
    /// Asks the server and all that it started to end, or with `force` makes them.
    pub(crate) fn stop(&mut self, force: bool) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let leader = self
                .watchdog
                .as_ref()
                .unwrap_or(&self.child)
                .id()
                .and_then(|id| Pid::from_raw(id.cast_signed()));
            if leader.is_some_and(|group| {
                kill_process_group(group, if force { Signal::KILL } else { Signal::TERM }).is_ok()
            }) && !force
            {
                return;
            }
        }
        _ = (force, self.child.start_kill());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop(true);
    }
}
