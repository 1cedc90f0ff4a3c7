//! `zkmcp approver sign`: a warrant that travels with its call. With `--key` it needs no directory.

use std::path::PathBuf;

use clap::Args;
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

use crate::{
    commands::{
        flags::SignerFlags,
        queue::arguments_in_words,
        values::{agent_name, server_name},
    },
    terminal::output::{note, say},
};

#[derive(Args)]
pub(crate) struct SignFlags {
    /// The call, as `queue show --json` wrote it
    #[arg(required_unless_present = "server", conflicts_with_all = ["server", "tool", "arguments", "agent"])]
    file: Option<PathBuf>,
    /// The call's server, in place of a file
    #[arg(long, value_name = "NAME", value_parser = server_name, requires = "tool")]
    server: Option<String>,
    /// The tool that it calls
    #[arg(long, requires = "server")]
    tool: Option<String>,
    /// All its arguments
    #[arg(long, value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// The agent that makes it
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = agent_name)]
    agent: String,
    #[command(flatten)]
    signer: SignerFlags,
}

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

pub(super) fn run(directory: &Directory, arguments: SignFlags) -> Result<(), OperatorError> {
    let SignFlags {
        file,
        server,
        tool,
        arguments,
        agent,
        signer,
    } = arguments;
    let Asked {
        agent,
        server,
        method,
        name,
        arguments,
    } = match file {
        Some(path) => serde_json::from_str(&files::read(&path, MAX_FILE_BYTES)?)
            .map_err(|error| format!("it is not what `queue show --json` writes: {error}"))
            .at(&path)?,
        None => {
            let arguments = RawValue::from_string(arguments).map_err(|error| {
                OperatorError::Wrong(format!("--arguments is not JSON: {error}"))
            })?;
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
    let usual = if signer.key.is_some() {
        USUAL_WARRANT
    } else {
        Config::load(directory)?.approvals.ttl()
    };
    let call = Call {
        server,
        method,
        name,
        arguments,
    };
    let locked = signer.locked_key(directory)?;
    note(format_args!(
        "{}{}",
        sentence(None, &agent, &call),
        arguments_in_words(&call)
    ));
    let key = signer.passphrase.unlock(&locked)?;
    let warrant = Warrant::sign(
        &key,
        &agent,
        &call,
        Clock::system().now() + signer.ttl.unwrap_or(usual),
    )
    .map_err(OperatorError::wrong)?;
    say(warrant.to_token().as_str());
    note(format_args!(
        "zkmcp: this warrant is good for that call, once, until {}; `zkmcp queue import` takes it",
        warrant.expires()
    ));
    Ok(())
}
