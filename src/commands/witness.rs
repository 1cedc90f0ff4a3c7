//! `zkmcp ledger witness`.

use serde_json::{Value, json};
use zkmcp_directory::{
    OperatorError, config::Config, layout, setup::open_desk, witnesses::Submitter,
};
use zkmcp_facts::Shown;
use zkmcp_ledger::{Reader, Setback, WitnessState};

use crate::{
    commands::{
        exit::{Exit, answer},
        flags::Format,
        runtime::block_on,
    },
    terminal::output::{say, say_json},
};

pub(crate) fn run(config: &Config, format: Format) -> Exit {
    // A log is named after its first card, so a card is put in force if no gateway has done that.
    block_on(open_desk(&config.directory, config))?;
    let gateway = config.directory.secret_key(layout::GATEWAY_KEY)?;
    let checkpoint = Reader::open(&config.ledger()?)?.checkpoint(&gateway)?;
    let verifier_key = checkpoint.verifier_key(&gateway.public());
    let submitters = Submitter::all(config)?;
    let states = submit_together(&submitters)?;
    let witnesses = submitters.iter().zip(&states);
    if format.json {
        say_json(&json!({
            "origin": checkpoint.origin,
            "verifierKey": verifier_key,
            "witnesses": Vec::from_iter(witnesses.map(|(submitter, state)| in_json(submitter, state))),
        }))?;
    } else {
        say(format_args!(
            "A witness's keeper needs these:\n  origin  {}\n  key     {verifier_key}\n",
            checkpoint.origin
        ));
        if submitters.is_empty() {
            say(
                "There is no witness yet. Add [[witnesses]] to zkmcp.toml, with the `url` and the `key` of each.",
            );
        }
        for (submitter, state) in witnesses {
            say(format_args!(
                "{}: {}",
                Shown(submitter.key.name()),
                in_words(state)
            ));
        }
    }
    answer(states.iter().all(|state| state.setback.is_none()))
}

fn submit_together(submitters: &[Submitter]) -> Result<Vec<WitnessState>, OperatorError> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = submitters
            .iter()
            .map(|submitter| scope.spawn(|| submitter.submit().and_then(|()| submitter.state())))
            .collect();
        let ended = threads.into_iter().map(|thread| match thread.join() {
            Ok(state) => Ok(state?),
            Err(_) => Err(OperatorError::wrong("a witness could not be asked")),
        });
        ended.collect()
    })
}

fn in_words(state: &WitnessState) -> String {
    match &state.setback {
        None => format!("it has cosigned the ledger up to size {}", state.size),
        Some(Setback::Trouble(why)) => why.clone(),
        Some(Setback::Alarm(why)) => format!("ALARM: {why}"),
    }
}

fn in_json(submitter: &Submitter, state: &WitnessState) -> Value {
    let (status, why) = match &state.setback {
        None => ("cosigned", None),
        Some(Setback::Trouble(why)) => ("trouble", Some(why)),
        Some(Setback::Alarm(why)) => ("alarm", Some(why)),
    };
    json!({
        "key": submitter.key.to_string(),
        "status": status,
        "why": why,
        "size": state.size,
        "time": state.cosigned,
    })
}
