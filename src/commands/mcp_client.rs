//! An MCP client of our own, for `call` and the demo.

use std::{ffi::OsString, time::Duration};

use rmcp::{
    RoleClient, ServiceExt,
    model::CallToolRequestParams,
    service::{ClientInitializeError, RunningService},
};
use serde_json::Value;
use tokio::time::timeout;
use zkmcp_directory::OperatorError;
use zkmcp_facts::Shown;
use zkmcp_gateway::{Server, ServerCommand};

/// For a server to start. `npx` may have to download it first.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct McpClient {
    service: RunningService<RoleClient, ()>,
    server: Server,
}

fn failed(doing: &str, error: impl ToString) -> OperatorError {
    OperatorError::Wrong(format!(
        "the server did not {doing}: {:.300}",
        Shown(&error.to_string())
    ))
}

impl McpClient {
    pub(crate) async fn start(command: &ServerCommand) -> Result<Self, OperatorError> {
        let mut server = command.spawn()?;
        let pipes = server
            .child
            .stdout
            .take()
            .zip(server.child.stdin.take())
            .ok_or_else(|| failed("start", "it has no pipes"))?;
        let service = timeout(PATIENCE, ().serve(pipes))
            .await
            .map_err(|error| failed("answer `initialize`", error))?;
        let service = service.map_err(|error| match error {
            ClientInitializeError::JsonRpcError(error) => {
                OperatorError::Wrong(format!("{:.800}", Shown(&error.message)))
            }
            _ => OperatorError::wrong("the gateway or its server did not start"),
        });
        Ok(Self {
            service: service?,
            server,
        })
    }

    /// The whole result.
    pub(crate) async fn call(
        &self,
        tool: &str,
        arguments: Value,
        meta: Option<Value>,
    ) -> Result<Value, OperatorError> {
        let params = serde_json::json!({ "name": tool, "arguments": arguments, "_meta": meta });
        let params: CallToolRequestParams =
            serde_json::from_value(params).map_err(OperatorError::wrong)?;
        let result =
            self.service.call_tool(params).await.map_err(|error| {
                OperatorError::No(failed("run the call", error).message().into())
            })?;
        serde_json::to_value(result).map_err(OperatorError::wrong)
    }

    /// Closes the server's input, and gives it time to end by itself.
    pub(crate) async fn finish(mut self) {
        _ = self.service.cancel().await;
        _ = timeout(Duration::from_secs(6), self.server.child.wait()).await;
    }
}

/// This program, with these arguments.
pub(crate) fn ourselves<A: Into<OsString>>(
    arguments: impl IntoIterator<Item = A>,
) -> Result<ServerCommand, OperatorError> {
    let command = [std::env::current_exe()?.into()]
        .into_iter()
        .chain(arguments.into_iter().map(Into::into))
        .collect();
    // Our own settings are for this child too.
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let env = variables
        .filter(|(name, _)| name.starts_with("ZKMCP_"))
        .collect();
    Ok(ServerCommand {
        command,
        env,
        ..Default::default()
    })
}
