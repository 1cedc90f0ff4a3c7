//! `zkmcp call`.

use clap::Args;
use serde_json::Value;
use zkmcp_directory::{Directory, OperatorError};
use zkmcp_facts::Json;

use crate::{
    commands::{
        exit::{Exit, answer},
        flags::RouteFlags,
        mcp_client::{McpClient, ourselves},
        runtime::block_on,
    },
    terminal::output::say_json,
};

#[derive(Args)]
pub(crate) struct CallFlags {
    #[command(flatten)]
    route: RouteFlags,
    /// The tool to call
    #[arg(long)]
    tool: String,
    /// Its arguments
    #[arg(long, value_name = "JSON", default_value = "{}")]
    arguments: String,
}

pub(crate) fn run(directory: &Directory, arguments: &CallFlags) -> Exit {
    let wrong = |why: &dyn std::fmt::Display| OperatorError::Wrong(format!("--arguments: {why}"));
    let exact = Json::parse(&arguments.arguments).map_err(|error| wrong(&error))?;
    let given: Value = serde_json::from_str(&arguments.arguments).map_err(|error| wrong(&error))?;
    if !given.is_object() || Json::parse(&given.to_string()) != Ok(exact) {
        return Err(wrong(&"expected an object, whose numbers fit in 64 bits"));
    }
    let RouteFlags {
        server,
        agent,
        token_file,
        workspace,
    } = &arguments.route;
    let mut wrap = ourselves([
        "wrap",
        &format!("--server={server}"),
        &format!("--agent={agent}"),
        "--dir",
    ])?;
    wrap.command.push(directory.path().into());
    for (flag, path) in [
        ("--token-file", token_file),
        ("--workspace", &workspace.folder),
    ] {
        if let Some(path) = path {
            wrap.command.extend([flag.into(), path.into()]);
        }
    }
    let result = block_on(async {
        let client = McpClient::start(&wrap).await?;
        let result = client.call(&arguments.tool, given, None).await;
        client.finish().await;
        result
    })?;
    say_json(&result)?;
    answer(result.get("isError") != Some(&Value::Bool(true)))
}
