//! zkMCP forwards an MCP call only with a zero-knowledge proof that a private policy allows it.
//!
//! Most servers stand behind the `zkmcp` command. A server written in Rust can have the same
//! authorization inside it instead: its transport goes through a [`Gateway`].
//!
//! ```no_run
//! use rmcp::{ServiceExt, transport::stdio};
//! # struct Notes;
//! # impl rmcp::ServerHandler for Notes {}
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let gateway = zkmcp::Gateway::open("/etc/zkmcp", "notes").await?;
//! let transport = gateway.protect("assistant", stdio())?;
//! Notes.serve(transport).await?.waiting().await?;
//! gateway.close().await;
//! # Ok(())
//! # }
//! ```

mod agents;
mod authority;
mod bench;
mod cli;
mod client;
mod clients;
mod commands;
mod console;
mod demo;
mod doctor;
mod embed;
mod examples;
mod init;
mod keys;
mod ledger;
mod login;
mod manual;
mod pins;
mod policy;
mod quarantine;
mod runtime;
mod scratch;
mod serve;
mod terminal;
mod vault;
mod verify;

#[doc(hidden)]
pub use commands::run_command;
pub use embed::{Error, Gateway};
