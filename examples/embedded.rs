//! An rmcp server with zkMCP inside it: `embedded DIR`.
//!
//! Without an argument it has no gateway, so that `zkmcp init --server notes -- embedded` can list its tools.

use rmcp::{
    ServiceExt, handler::server::wrapper::Parameters, schemars, tool, tool_router, transport::stdio,
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Note {
    topic: String,
}

#[derive(Clone)]
struct Notes;

#[tool_router(server_handler)]
impl Notes {
    #[tool(description = "Reads the note on a topic")]
    fn read(&self, Parameters(Note { topic }): Parameters<Note>) -> String {
        format!("There is little to say about {topic}.")
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(directory) = std::env::args_os().nth(1) else {
        Notes.serve(stdio()).await?.waiting().await?;
        return Ok(());
    };
    let gateway = zkmcp::Gateway::open(directory, "notes").await?;
    let transport = gateway.protect("assistant", stdio())?;
    Notes.serve(transport).await?.waiting().await?;
    gateway.close().await;
    Ok(())
}
