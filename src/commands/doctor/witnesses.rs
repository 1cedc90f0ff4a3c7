//! How each witness stands, as the ledger has it. None is asked.

use jiff::Timestamp;
use zkmcp_directory::{config::Config, ledger};
use zkmcp_ledger::{Setback, WitnessState};
use zkmcp_receipt::WITNESS_MARGIN;

use super::findings::{DoctorFindings, Level};

pub(super) fn check(findings: &mut DoctorFindings, config: &Config) {
    for witness in &config.witnesses.repeated {
        findings.add(
            Level::Warning,
            format_args!("witness {}", witness.key.name()),
            "its key is given twice, and counts once",
            "remove one of the two from zkmcp.toml",
        );
    }
    if config.witnesses.distinct.is_empty() {
        return;
    }
    // A ledger that cannot be opened has been reported.
    let Ok(reader) = ledger::reader(config) else {
        return;
    };
    for witness in &config.witnesses.distinct {
        let about = format!("witness {}", witness.key.name());
        let state = match &reader {
            Some(reader) => reader.witness_state(&witness.key).map_err(Into::into),
            None => Ok(WitnessState::default()),
        };
        if let Some(state) = findings.require(&about, state, "check the ledger's disk or database")
        {
            judge(findings, &about, &state);
        }
    }
}

fn judge(findings: &mut DoctorFindings, about: &str, state: &WitnessState) {
    let is_old = |time| Timestamp::now().duration_since(time) > WITNESS_MARGIN;
    match (&state.setback, state.cosigned) {
        (Some(Setback::Alarm(why)), _) => findings.add(
            Level::Fault,
            about,
            format_args!("ALARM: {why}"),
            "find the ledger that it saw, and put that back; if it is lost, tell your auditor \
             and the witness's keeper, since it will cosign no more of this one",
        ),
        (Some(Setback::Trouble(why)), _) => findings.add(
            Level::Warning,
            about,
            why,
            "mend that, then `zkmcp ledger witness`",
        ),
        (None, None) => findings.add(
            Level::Warning,
            about,
            "it has cosigned nothing yet",
            "`zkmcp ledger witness` asks it now, and says what its keeper must be given",
        ),
        (None, Some(time)) if state.unwitnessed > 0 && is_old(time) => findings.add(
            Level::Warning,
            about,
            format_args!("the ledger has grown by {} since it cosigned at {time}", state.unwitnessed),
            "`zkmcp ledger witness`; the hook asks no witness, so with it alone run that from a timer",
        ),
        (None, Some(time)) => findings.ok(
            about,
            format_args!("it cosigned the ledger up to size {} at {time}", state.size),
        ),
    }
}
