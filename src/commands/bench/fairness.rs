//! A light agent's calls through `serve`, alone and beside two heavy agents.

use std::{sync::Arc, time::Duration};

use serde_json::json;
use tokio::task::JoinSet;
use zkmcp_directory::OperatorError;
use zkmcp_receipt::RECEIPT_KEY;

use super::{
    agent::Agent,
    figures::{Figures, Goal::AtMost},
    samples::{median, percentile},
};

const CALLS_EACH: usize = 6;
const PATHS: usize = 100;

/// The light agent's user reads each answer first.
const PAUSE: Duration = Duration::from_millis(50);

/// `agents` are the light one and two heavy ones.
pub(super) async fn measure(
    agents: &Arc<Vec<Agent>>,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let light = agents
        .first()
        .ok_or_else(|| OperatorError::wrong("there is no agent"))?;
    let mut alone = Vec::new();
    for number in 0..100 / divisor {
        tokio::time::sleep(PAUSE).await;
        alone.push(light.write(number).await?);
    }

    let paths: Vec<_> = (0..(PATHS / divisor).max(5))
        .map(|number| format!("/repo/src/{number}.rs"))
        .collect();
    let params = json!({ "name": "write_file", "arguments": { "path": paths, "content": "" } });
    let mut heavy = JoinSet::new();
    for id in 0..2 * CALLS_EACH {
        let agents = agents.clone();
        let params = params.clone();
        heavy.spawn(async move {
            let agent = agents
                .get(1 + id % 2)
                .ok_or_else(|| OperatorError::wrong("there are too few agents"))?;
            agent.ask(id, "tools/call", params, RECEIPT_KEY).await
        });
    }
    let mut beside = Vec::new();
    while !heavy.is_empty() {
        tokio::time::sleep(PAUSE).await;
        beside.push(light.write(beside.len()).await?);
        while let Some(ended) = heavy.try_join_next() {
            ended.map_err(OperatorError::wrong)??;
        }
    }

    let what = format!(
        "a light call beside {} calls of {} paths, against alone",
        2 * CALLS_EACH,
        paths.len()
    );
    figures.add(
        "lightCall",
        what,
        median(&beside) / median(&alone),
        "x",
        Some(AtMost(5.0)),
    );
    figures.add(
        "lightCallTail",
        "the same, at the 95th percentile",
        percentile(&beside, 95) / median(&alone),
        "x",
        None,
    );
    Ok(())
}
