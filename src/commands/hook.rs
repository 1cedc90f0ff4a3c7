//! `zkmcp hook`.
//!
//! A client runs its tool unless the hook exits with 2 and gives a reason. So a second process does the
//! work, and this one turns every other end of that one into such a refusal: a panic, a signal, a hang.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::{Output, Stdio},
    time::Instant,
};

use clap::Args;
use jiff::SignedDuration;
use zkmcp_clients::ReadWords;
use zkmcp_directory::{Directory, OperatorError, entries::ClientApp, runtime::block_on};
use zkmcp_hook::{Hook, Reply};

use crate::{
    commands::values::{agent_name, client_app, lifetime},
    terminal::{log, output::note},
};

const REFUSED: i32 = 2;

#[derive(Args)]
pub(crate) struct HookFlags {
    /// The client that sends the event
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = client_app())]
    client: ClientApp,
    /// Who the policy takes the caller to be
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = agent_name)]
    agent: String,
    /// What $WORKSPACE is [default: the repository, or else the folder, in which the client was started]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// A delegation token that every call must be within
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// When to give up and refuse the call; keep it below the client's own timeout
    #[arg(long, value_name = "DURATION", default_value = "45s", value_parser = lifetime::<1>)]
    deadline: SignedDuration,
    /// This is the second process.
    #[arg(long, hide = true)]
    watched: bool,
}

/// Gives the exit status.
pub(crate) fn run(dir: Option<PathBuf>, flags: &HookFlags, read_words: ReadWords) -> i32 {
    let reply = if flags.watched {
        work(dir, flags, read_words)
    } else {
        block_on(watch(flags.deadline))
    };
    let reply = reply.unwrap_or_else(|error| Reply::failure(error.message()));
    // An "ask" that is lost would be taken for a silent yes.
    if let Some(answer) = &reply.stdout
        && let Err(error) = writeln!(io::stdout(), "{answer}")
    {
        note(format_args!(
            "zkMCP refused this call, because its answer could not be written: {error}."
        ));
        return REFUSED;
    }
    if let Some(sentence) = &reply.stderr {
        note(sentence);
    }
    if reply.refuses { REFUSED } else { 0 }
}

fn work(
    dir: Option<PathBuf>,
    flags: &HookFlags,
    read_words: ReadWords,
) -> Result<Reply, OperatorError> {
    // The model reads our standard error, and the log is for the operator.
    if std::env::var_os("ZKMCP_LOG").is_some() {
        log::start(false)?;
    }
    let hook = Hook {
        directory: Directory::new(dir)?,
        client: flags.client,
        agent: flags.agent.clone(),
        workspace: flags.workspace.clone(),
        token_file: flags.token_file.clone(),
        read_words,
        deadline: Instant::now() + flags.deadline.unsigned_abs(),
    };
    Ok(hook.answer(io::stdin().lock()))
}

async fn watch(deadline: SignedDuration) -> Result<Reply, OperatorError> {
    let interrupted = interruption()?;
    let mut words = std::env::args_os();
    let mut command = tokio::process::Command::new(std::env::current_exe()?);
    let _name = words.next().unwrap_or_default();
    #[cfg(unix)]
    command.arg0(_name);
    command
        .args(words)
        .arg("--watched")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let worker = command.spawn()?;
    tokio::select! {
        output = worker.wait_with_output() => reply_in(&output?),
        () = tokio::time::sleep(deadline.unsigned_abs()) => Err(OperatorError::Wrong(format!("it reached no decision in {deadline:#}"))),
        () = interrupted => Err(OperatorError::wrong("it was told to stop")),
    }
}

fn reply_in(output: &Output) -> Result<Reply, OperatorError> {
    let text = |bytes: &[u8]| {
        Some(String::from_utf8_lossy(bytes).trim().to_owned()).filter(|text| !text.is_empty())
    };
    let stdout = text(&output.stdout);
    match (output.status.code(), text(&output.stderr)) {
        (Some(0), stderr) => Ok(Reply {
            refuses: false,
            stdout,
            stderr,
        }),
        (Some(REFUSED), stderr @ Some(_)) => Ok(Reply {
            refuses: true,
            stdout,
            stderr,
        }),
        (_, stderr) => Err(OperatorError::Wrong(format!(
            "it crashed ({}) {}",
            output.status,
            stderr.unwrap_or_default()
        ))),
    }
}

#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
