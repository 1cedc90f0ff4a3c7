//! The settings: `zkmcp.toml`, and the `.zkmcp.toml` of a project.

mod disk;
mod file;
mod ledger;
mod mode;
mod project;
mod strictness;
mod tables;
mod values;
mod witnesses;

pub use file::{Config, parse_toml};
pub use ledger::LEDGER_URL;
pub use mode::mode_name;
pub use strictness::Strictness;
pub use tables::{
    AgentConfig, ApprovalsConfig, ProverConfig, ServeConfig, ServerConfig, USUAL_WARRANT,
};
pub(crate) use values::expand_with;
pub use values::{Host, Origin, ProverUrls, SafeUrl, duration};
pub use witnesses::{WitnessConfig, Witnesses};
