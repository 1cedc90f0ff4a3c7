//! A server that takes a message on each line, and the life of its process.

use std::{io, process::ExitStatus, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::JoinHandle,
    time::timeout,
};
use zkmcp_gate::{Counted, Failure};

use super::{Ending, Link, Opened, Owner, Server, ServerCommand, child::log_lines, link::Transport};
use crate::{
    metrics::METRICS,
    wire::frame::{Draft, Lines},
};

const MAX_UNWRITTEN_BYTES: usize = 256 << 20;

/// For a process to end after SIGTERM, or after it has closed its output.
const GRACE: Duration = Duration::from_secs(1);

type Line = (String, OwnedSemaphorePermit);

/// Sending never waits, so a server that does not read holds up nothing else.
pub(super) struct Pipe {
    lines: mpsc::UnboundedSender<Line>,
    room: Arc<Semaphore>,
}

impl Pipe {
    pub(super) fn send(&self, message: String) -> Result<(), Failure> {
        let bytes = u32::try_from(message.len() + 1024).unwrap_or(u32::MAX);
        let room = self.room.clone().try_acquire_many_owned(bytes);
        let room = room.map_err(|_| Failure::unreachable("the server is not reading"))?;
        self.lines.send((message + "\n", room)).map_err(|_| Failure::unreachable("the server has ended"))
    }
}

pub(super) fn start(command: &ServerCommand, owner: &Owner) -> io::Result<Opened> {
    let mut server = command.spawn()?;
    let pipes = server.child.stdout.take().zip(server.child.stdin.take());
    let (output, input) = pipes.ok_or_else(|| io::Error::other("the server has no pipes"))?;
    if let Some(errors) = server.child.stderr.take() {
        tokio::spawn(log_lines(errors, owner.server.into(), owner.agent.into()));
    }
    Ok(join(output, input, Some(server), owner))
}

pub(super) fn join(
    output: impl AsyncRead + Unpin + Send + 'static,
    input: impl AsyncWrite + Unpin + Send + 'static,
    server: Option<Server>,
    owner: &Owner,
) -> Opened {
    let (lines, queued) = mpsc::unbounded_channel();
    let opened = Link::open(
        Transport::Pipe(Pipe { lines, room: Arc::new(Semaphore::new(MAX_UNWRITTEN_BYTES)) }),
        owner,
    );
    let link = &opened.link;
    tokio::spawn(link.ended.clone().run_until_cancelled_owned(write(link.clone(), queued, input)));
    tokio::spawn(supervise(link.clone(), server, tokio::spawn(read(link.clone(), output))));
    opened
}

async fn read(link: Arc<Link>, output: impl AsyncRead + Unpin) {
    let mut lines = Lines::new(output, Draft::of_server());
    while let Some(frame) = lines.next().await {
        link.deliver(frame, None).await;
    }
}

/// When the link closes, so does the server's input, once what is queued has been written.
async fn write(
    link: Arc<Link>,
    mut queued: mpsc::UnboundedReceiver<Line>,
    mut input: impl AsyncWrite + Unpin,
) {
    loop {
        let line = tokio::select! {
            biased;
            line = queued.recv() => line,
            () = link.closing.cancelled() => None,
        };
        match line {
            Some((line, _room)) if input.write_all(line.as_bytes()).await.is_ok() => {}
            _ => break,
        }
    }
    _ = input.shutdown().await;
}

async fn supervise(link: Arc<Link>, mut server: Option<Server>, mut reading: JoinHandle<()>) {
    let _counted = server.as_ref().map(|_| Counted::new(&METRICS.children));
    let exited = async {
        match &mut server {
            Some(server) => _ = server.child.wait().await,
            None => std::future::pending().await,
        }
    };
    let mut all_read = false;
    tokio::select! {
        () = link.closing.cancelled() => {}
        () = exited => {}
        _ = &mut reading => all_read = true,
    }
    link.close(GRACE);
    let (status, rest) = match server {
        Some(server) => (wait_for_exit(server, link.patience()).await, 3 * GRACE),
        None => (None, link.patience()),
    };
    if !all_read {
        // What the server wrote before it ended is still in the pipe.
        _ = timeout(rest, &mut reading).await;
        reading.abort();
    }
    let why = match status {
        Some(status) => format!("the server ended ({status})"),
        None if all_read => "the server ended".into(),
        None => "the server was stopped".into(),
    };
    link.end(Ending { why, exit_code: status.map(exit_code) });
}

/// Its status, if it ended by itself.
async fn wait_for_exit(mut server: Server, patience: Duration) -> Option<ExitStatus> {
    if let Ok(status) = timeout(patience, server.child.wait()).await {
        return status.ok();
    }
    server.stop(false);
    _ = timeout(GRACE, server.child.wait()).await;
    None
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
