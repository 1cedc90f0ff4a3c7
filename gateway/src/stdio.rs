//! The front for one client on a pair of streams: our standard input and output, or a program's own.

use std::{io, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::mpsc,
    time::timeout,
};
use tokio_util::task::TaskTracker;
use zkmcp_gate::Caller;

use crate::{
    relay::{Arrival, Connection, Intake, Outgoing, Outlet, Room, Route},
    wire::{
        frame::{Draft, Lines},
        from_client,
    },
};

/// For a server to finish its work after the client has left, and for each step after that.
const PATIENCE: Duration = Duration::from_secs(3);

/// Why a relay ends.
enum Cause {
    ClientLeft,
    ServerLeft,
    Signal(i32),
}

/// Relays until the client, the server or `stop`, which gives a signal's number, ends it. Returns the
/// exit code to pass on.
pub async fn relay_stream(
    route: Arc<Route>,
    caller: Caller,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin + Send + 'static,
    stop: impl Future<Output = i32>,
) -> io::Result<i32> {
    let (outlet, outgoing) = mpsc::channel(4);
    let jobs = TaskTracker::new();
    let connection = Connection::new(
        route.clone(),
        &caller.agent,
        Room::default(),
        outlet.clone(),
    );
    connection
        .start()
        .await
        .map_err(|failure| io::Error::other(failure.told))?;
    let writing = tokio::spawn(write(outgoing, output));
    let lines = Lines::new(input, Draft::new(route.decider.message_limit()));

    let cause = tokio::select! {
        () = read(&connection, lines, Arc::new(caller), &outlet, &jobs) => Cause::ClientLeft,
        () = outlet.closed() => Cause::ClientLeft,
        signal = stop => Cause::Signal(signal),
        () = connection.closed().cancelled() => Cause::ServerLeft,
    };
    let patience = if matches!(cause, Cause::Signal(_)) {
        Duration::ZERO
    } else {
        PATIENCE
    };
    let ending = connection.close(patience).await;
    if let (Cause::ServerLeft, Some(ending)) = (&cause, &ending) {
        tracing::warn!("{}", ending.why);
    }
    jobs.close();
    _ = timeout(PATIENCE, jobs.wait()).await;
    route.decider.flush().await;
    drop((connection, outlet));
    _ = timeout(PATIENCE, writing).await;
    let exit_code = ending.and_then(|ending| ending.exit_code);
    Ok(match cause {
        Cause::Signal(signal) => 128 + signal,
        Cause::ClientLeft => exit_code.unwrap_or(0),
        Cause::ServerLeft => exit_code.unwrap_or(1),
    })
}

/// Ends when the client's input has, and each call in it is refused or on its way.
async fn read(
    connection: &Arc<Connection>,
    mut lines: Lines<impl AsyncRead + Unpin>,
    caller: Arc<Caller>,
    outlet: &Outlet,
    jobs: &TaskTracker,
) {
    while let Some(frame) = lines.next().await {
        let arrival = Arrival {
            caller: caller.clone(),
            outlet: outlet.clone(),
            streams: true,
            headers: None,
            token_holds: None,
        };
        let message = from_client::read(&frame, false, connection.methods());
        drop(frame);
        match connection.take(message, arrival) {
            Intake::Nothing => {}
            Intake::Work(work) => _ = jobs.spawn(work),
            Intake::Refusal(refusal) => refusal.await,
        }
    }
    connection.all_sent().await;
}

async fn write(mut outgoing: mpsc::Receiver<Outgoing>, mut output: impl AsyncWrite + Unpin) {
    while let Some(mut message) = outgoing.recv().await {
        message.text.push('\n');
        if output.write_all(message.as_ref()).await.is_err() || output.flush().await.is_err() {
            break;
        }
    }
}

/// The number of the first signal that asks us to stop.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = i32>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut hang_up = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = hang_up.recv() => 1,
            _ = interrupt.recv() => 2,
            _ = terminate.recv() => 15,
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> io::Result<impl Future<Output = i32>> {
    Ok(async { tokio::signal::ctrl_c().await.map_or(1, |()| 2) })
}
