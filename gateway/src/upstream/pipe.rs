//! A server that takes a message on each line, and the life of its process.

use std::{io, process::ExitStatus, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::JoinHandle,
    time::timeout,
};
use zkmcp_gate::{Counted, Failure};

use super::{
    child::{Server, ServerCommand, log_lines},
    inbound::Inbound,
    lifetime::Ending,
    transport::{Numbered, Transport},
};
use crate::{
    metrics::METRICS,
    wire::{
        Request,
        frame::{Draft, Lines},
    },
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
    fn send(&self, message: String) -> Result<(), Failure> {
        let bytes = u32::try_from(message.len() + 1024).unwrap_or(u32::MAX);
        let room = self.room.clone().try_acquire_many_owned(bytes);
        let room = room.map_err(|_| Failure::unreachable("the server is not reading"))?;
        self.lines
            .send((message + "\n", room))
            .map_err(|_| Failure::unreachable("the server has ended"))
    }
}

#[tonic::async_trait]
impl Transport for Pipe {
    fn is_http(&self) -> bool {
        false
    }

    async fn prepare(&self) -> Result<(), Failure> {
        Ok(())
    }

    fn ask(
        self: Arc<Self>,
        Numbered {
            number, request, ..
        }: Numbered,
    ) -> Result<(), Failure> {
        self.send(request.write(Some(&number.to_string())))
    }

    async fn tell(self: Arc<Self>, notification: &Request) {
        self.tell_soon(notification.write(None));
    }

    fn tell_soon(self: Arc<Self>, message: String) {
        if let Err(failure) = self.send(message) {
            tracing::warn!("dropped a message for the server: {}", failure.told);
        }
    }
}

/// The server's `name` and the `agent` are for the log.
pub(super) fn start(
    command: &ServerCommand,
    name: &str,
    agent: &str,
    inbound: &Arc<Inbound>,
) -> io::Result<Arc<Pipe>> {
    let mut server = command.spawn()?;
    let pipes = server.child.stdout.take().zip(server.child.stdin.take());
    let (output, input) = pipes.ok_or_else(|| io::Error::other("the server has no pipes"))?;
    if let Some(errors) = server.child.stderr.take() {
        tokio::spawn(log_lines(errors, name.into(), agent.into()));
    }
    Ok(join(output, input, Some(server), inbound))
}

pub(super) fn join(
    output: impl AsyncRead + Unpin + Send + 'static,
    input: impl AsyncWrite + Unpin + Send + 'static,
    server: Option<Server>,
    inbound: &Arc<Inbound>,
) -> Arc<Pipe> {
    let (lines, queued) = mpsc::unbounded_channel();
    let pipe = Arc::new(Pipe {
        lines,
        room: Arc::new(Semaphore::new(MAX_UNWRITTEN_BYTES)),
    });
    let writing = write(inbound.clone(), queued, input);
    tokio::spawn(
        inbound
            .lifetime
            .ended
            .clone()
            .run_until_cancelled_owned(writing),
    );
    let reading = tokio::spawn(read(inbound.clone(), pipe.clone(), output));
    tokio::spawn(supervise(inbound.clone(), server, reading));
    pipe
}

async fn read(inbound: Arc<Inbound>, pipe: Arc<Pipe>, output: impl AsyncRead + Unpin) {
    let mut lines = Lines::new(output, Draft::of_server());
    while let Some(frame) = lines.next().await {
        inbound.deliver(frame, None, pipe.clone()).await;
    }
}

/// When the link closes, so does the server's input, once what is queued has been written.
async fn write(
    inbound: Arc<Inbound>,
    mut queued: mpsc::UnboundedReceiver<Line>,
    mut input: impl AsyncWrite + Unpin,
) {
    loop {
        let line = tokio::select! {
            biased;
            line = queued.recv() => line,
            () = inbound.lifetime.closing.cancelled() => None,
        };
        match line {
            Some((line, _room)) if input.write_all(line.as_bytes()).await.is_ok() => {}
            _ => break,
        }
    }
    _ = input.shutdown().await;
}

async fn supervise(inbound: Arc<Inbound>, mut server: Option<Server>, mut reading: JoinHandle<()>) {
    let _counted = server.as_ref().map(|_| Counted::new(&METRICS.children));
    let exited = async {
        match &mut server {
            Some(server) => _ = server.child.wait().await,
            None => std::future::pending().await,
        }
    };
    let mut all_read = false;
    tokio::select! {
        () = inbound.lifetime.closing.cancelled() => {}
        () = exited => {}
        _ = &mut reading => all_read = true,
    }
    inbound.lifetime.close(GRACE);
    let (status, rest) = match server {
        Some(server) => (
            wait_for_exit(server, inbound.lifetime.patience()).await,
            3 * GRACE,
        ),
        None => (None, inbound.lifetime.patience()),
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
    inbound.end(Ending {
        why,
        exit_code: status.map(exit_code),
    });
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
