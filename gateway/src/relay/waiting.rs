//! Keeping a client's call open while it waits for approval.

use std::time::Duration;

use zkmcp_gate::{Held, Wait, Waited};

use super::job::Job;
use crate::{
    upstream::Link,
    wire::{Request, object_of},
};

/// Well within the minute after which clients give up on a silent request.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Once nobody is there for the result, or the server has gone, the wait is in vain and the call does not run.
pub(super) async fn for_approval(
    job: &mut Job,
    link: &Link,
    wait: &mut Wait<'_>,
    held: &Held,
) -> Waited {
    let cancel = job.cancel.clone();
    let client = job.client.clone();
    let outlet = job.arrival.outlet.clone();
    let waited = tokio::select! {
        biased;
        () = cancel.token.cancelled() => Waited::InVain,
        () = outlet.closed() => Waited::InVain,
        () = client.closed.cancelled() => Waited::InVain,
        () = client.said_all.cancelled() => Waited::InVain,
        () = link.closing().cancelled() => Waited::InVain,
        waited = wait.for_answer(held) => waited,
        never = report_progress(job, held) => never,
    };
    match &job.arrival.token_holds {
        // An agent whose token was revoked meanwhile could not have retried the call.
        Some(token_holds) if !token_holds() => Waited::InVain,
        _ => waited,
    }
}

/// It never returns. A client that gave no progress token is sent nothing.
async fn report_progress(job: &mut Job, held: &Held) -> Waited {
    let Some(token) = job.asked.request.meta("progressToken").map(str::to_owned) else {
        return std::future::pending().await;
    };
    loop {
        job.own_progress += 1;
        let params = object_of([
            ("progress", job.own_progress.into()),
            ("message", held.while_waiting().into()),
        ]);
        let notification = Request::new("notifications/progress", params);
        job.say(notification.with("progressToken", &token).write(None))
            .await;
        tokio::time::sleep(PROGRESS_EVERY).await;
    }
}

/// Progress must grow with each notification, so the server's goes on from above ours.
pub(super) fn after_our_progress(job: &Job, mut notification: Request) -> Request {
    if job.own_progress == 0 {
        return notification;
    }
    for key in ["progress", "total"] {
        let number = notification.params().get(key);
        let number = number.and_then(|text| text.parse::<f64>().ok());
        if let Some(number) = number.filter(|number| number.is_finite()) {
            let shifted = number + f64::from(job.own_progress + 1);
            notification = notification.with(key, &shifted.to_string());
        }
    }
    notification
}
