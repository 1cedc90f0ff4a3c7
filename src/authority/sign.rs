//! `zkmcp approver sign`: a warrant that travels with its call. With `--key` it needs no directory.

use serde::Deserialize;
use serde_json::value::RawValue;
use zkmcp_directory::{
    At, Directory, OperatorError,
    config::{Config, USUAL_WARRANT},
    files,
};
use zkmcp_facts::{Call, Json, Method};
use zkmcp_gate::{Clock, sentence};
use zkmcp_receipt::Warrant;

use super::queue::arguments_in_words;
use crate::{
    cli::Sign,
    terminal::output::{note, say},
};

const MAX_FILE_BYTES: u64 = 32 << 20;

/// The file's own sentence is not read: the person must see what they sign, whoever wrote the file.
#[derive(Deserialize)]
struct Asked {
    agent: String,
    server: String,
    method: Method,
    name: String,
    arguments: Box<RawValue>,
}

pub(super) fn run(directory: &Directory, arguments: Sign) -> Result<(), OperatorError> {
    let Sign { file, server, tool, arguments, agent, signer } = arguments;
    let Asked { agent, server, method, name, arguments } = match file {
        Some(path) => serde_json::from_str(&files::read(&path, MAX_FILE_BYTES)?)
            .map_err(|error| format!("it is not what `queue show --json` writes: {error}"))
            .at(&path)?,
        None => {
            let arguments = RawValue::from_string(arguments)
                .map_err(|error| OperatorError::Wrong(format!("--arguments is not JSON: {error}")))?;
            Asked {
                agent,
                server: server.unwrap_or_default(),
                method: Method::CallTool,
                name: tool.unwrap_or_default(),
                arguments,
            }
        }
    };
    match Json::parse(arguments.get()) {
        Ok(Json::Object(_)) => {}
        Ok(_) => return Err(OperatorError::wrong("the arguments are not an object")),
        Err(error) => return Err(OperatorError::Wrong(format!("the arguments: {error}"))),
    }
    let usual = if signer.key.is_some() { USUAL_WARRANT } else { Config::load(directory)?.approvals.ttl() };
    let call = Call { server, method, name, arguments };
    let locked = signer.locked_key(directory)?;
    note(format_args!("{}{}", sentence(None, &agent, &call), arguments_in_words(&call)));
    let key = signer.passphrase.unlock(&locked)?;
    let warrant = Warrant::sign(&key, &agent, &call, Clock::system().now() + signer.ttl.unwrap_or(usual))
        .map_err(OperatorError::wrong)?;
    say(warrant.to_token().as_str());
    note(format_args!("zkmcp: this warrant is good for that call, once, until {}", warrant.expires()));
    Ok(())
}
