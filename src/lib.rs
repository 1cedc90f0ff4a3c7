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
//!
//! With `default-features = false`, such a program builds no command line, console or benchmarks.

#[cfg(feature = "cli")]
mod commands;
mod embed;
#[cfg(feature = "cli")]
mod terminal;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use commands::run_command;
pub use embed::{Error, Gateway};
