//! The ledger that the settings name, for work that needs no gate.

use jiff::Timestamp;
use zkmcp_gate::AnyGate;
use zkmcp_ledger::{Note, Reader};
use zkmcp_receipt::Notice;

use crate::{config::Config, error::OperatorError, fleet, layout, runtime::block_on};

/// `None` if there is no ledger yet.
pub fn reader(config: &Config) -> Result<Option<Reader>, OperatorError> {
    Ok(Reader::if_any(&config.ledger()?)?)
}

pub fn writer(config: &Config) -> Result<zkmcp_ledger::Ledger, OperatorError> {
    Ok(zkmcp_ledger::Ledger::open(
        &config.ledger()?,
        config.directory.secret_key(layout::GATEWAY_KEY)?,
    )?)
}

/// Records something that the operator does.
pub fn note(
    config: &Config,
    kind: Notice,
    server: &str,
    detail: String,
) -> Result<(), OperatorError> {
    let note = Note {
        time: Timestamp::now(),
        kind,
        server: server.into(),
        agent: String::new(),
        detail,
    };
    if config.joined.is_some() {
        let gate = AnyGate::Team(fleet::open(config)?.into());
        return block_on(async { Ok(gate.note(note).await?) });
    }
    let writing = writer(config)?.note(note);
    block_on(async { Ok(writing.await?) })
}
