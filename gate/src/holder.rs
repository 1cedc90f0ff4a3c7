//! The client in whose context untrusted content is, and so how long its agent's taint lasts.

use zkmcp_facts::Digest;
use zkmcp_ledger::Taint;

/// In seconds. It holds for a client whose process we cannot see.
const IDLE: i64 = 60 * 60;
/// A client on a laptop can keep its context over a holiday. One that is started anew is another holder.
const IDLE_ON_LAPTOP: i64 = 31 * 24 * IDLE;
const ON_LAPTOP: &str = "laptop:";

/// `PID STARTED PLACE` for a process, where the place is a host and a namespace of process ids.
#[derive(Clone)]
pub struct Holder(pub(crate) String);

/// A client over HTTP.
impl Default for Holder {
    fn default() -> Self {
        Self(Taint::ANY_CLIENT.into())
    }
}

/// What may stand between a client and a hook that it starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Launcher {
    /// A program that hands on its own input.
    SharesInput,
    /// That, or any shell with `-c`.
    AnyShell,
}

impl Holder {
    /// The process that started this one to talk to it.
    pub fn of_client() -> Self {
        Self::of(process::client(Launcher::SharesInput))
    }

    /// A hook's parent ends with the hook. Where we cannot see past it, the client is one that cannot be seen.
    pub fn of_hook(launcher: Launcher) -> Self {
        Self::of(process::client(launcher).filter(|_| process::sees_ancestors()))
    }

    /// The one that a laptop names. Its process is none of ours, even if the laptop is this machine.
    pub(crate) fn on_laptop(laptop: Digest, named: &str) -> Self {
        if named == Taint::ANY_CLIENT {
            return Self::default();
        }
        Self(format!(
            "{ON_LAPTOP}{}",
            Digest::labelled("holder", &[&laptop.0, named.as_bytes()])
        ))
    }

    /// False too for a client whose process we cannot see.
    pub fn has_ended(&self) -> bool {
        let taint = Taint {
            holder: self.0.clone(),
            active: 0,
        };
        is_over(&taint, 0)
    }

    fn of(client: Option<i32>) -> Self {
        if let Some(id) = client
            && let Some(started) = process::started(id)
        {
            return Self(format!("{id} {started} {}", process::place()));
        }
        Self::default()
    }
}

/// `now` is in seconds.
pub fn is_over(Taint { holder, active }: &Taint, now: i64) -> bool {
    match holder.splitn(3, ' ').collect::<Vec<_>>().as_slice() {
        [id, started, place] if *place == process::place() => id
            .parse()
            .is_ok_and(|id| process::started(id).as_deref() != Some(started)),
        _ if holder.starts_with(ON_LAPTOP) => now.saturating_sub(*active) >= IDLE_ON_LAPTOP,
        _ => now.saturating_sub(*active) >= IDLE,
    }
}

#[cfg(unix)]
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

#[cfg(not(unix))]
pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

#[cfg(unix)]
mod process {
    use std::fs;

    use rustix::{
        io::Errno,
        process::{Pid, getppid, test_kill_process},
    };

    use super::Launcher;

    pub(super) fn sees_ancestors() -> bool {
        fs::read_link("/proc/self/exe").is_ok()
    }

    pub(super) fn place() -> String {
        let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        format!(
            "{} {}",
            rustix::system::uname().nodename().to_string_lossy(),
            namespace.display()
        )
    }

    /// Linux's fields from the state on.
    fn stat(id: i32) -> Option<Vec<String>> {
        let text = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        Some(
            text.rsplit_once(") ")?
                .1
                .split(' ')
                .map(str::to_owned)
                .collect(),
        )
    }

    /// When it started, if it runs: an id alone may be used again. Where that cannot be told it is `-`.
    pub(super) fn started(id: i32) -> Option<String> {
        let Some(fields) = stat(id) else {
            let is_gone = test_kill_process(Pid::from_raw(id)?) == Err(Errno::SRCH);
            return if is_gone { None } else { Some("-".into()) };
        };
        let is_zombie = fields.first()? == "Z";
        if is_zombie {
            None
        } else {
            fields.get(19).cloned()
        }
    }

    /// A launcher such as `sh -c` hands us its own input, and ends when we do; `zkmcp call` ends with its
    /// call. The client is the first ancestor that is neither.
    pub(super) fn client(launcher: Launcher) -> Option<i32> {
        let shares = |id: i32, link: &str| {
            let ours = fs::read_link(format!("/proc/self/{link}"));
            ours.is_ok() && ours.ok() == fs::read_link(format!("/proc/{id}/{link}")).ok()
        };
        let parent = |id: &i32| stat(*id)?.get(1)?.parse().ok().filter(|parent| *parent > 0);
        let mut ancestors = std::iter::successors(Some(getppid()?.as_raw_nonzero().get()), parent);
        let is_launcher =
            |id: i32| shares(id, "fd/0") || launcher == Launcher::AnyShell && runs_one_line(id);
        ancestors.find(|id| !is_launcher(*id) && !shares(*id, "exe"))
    }

    fn runs_one_line(id: i32) -> bool {
        let line = fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap_or_default();
        let mut words = line.split('\0');
        words.next().is_some_and(|program| program.ends_with("sh"))
            && words.any(|word| matches!(word, "-c" | "-lc" | "-ilc"))
    }
}

#[cfg(not(unix))]
mod process {
    pub(super) fn sees_ancestors() -> bool {
        false
    }

    pub(super) fn place() -> String {
        String::new()
    }

    pub(super) fn started(_: i32) -> Option<String> {
        None
    }

    pub(super) fn client(_: super::Launcher) -> Option<i32> {
        None
    }
}
