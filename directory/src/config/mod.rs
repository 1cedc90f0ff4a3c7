//! The settings: `zkmcp.toml`, the `.zkmcp.toml` of a project, and an administrator's managed settings.

mod disk;
mod file;
mod ledger;
mod managed;
mod mode;
mod project;
mod strictness;
mod tables;
mod values;
mod witnesses;

pub use file::Config;
pub use ledger::LEDGER_URL;
pub use managed::{HookDemands, MANAGED_FILE, Managed, ManagedServer, RequiredGate};
pub use mode::mode_name;
pub use strictness::Strictness;
pub use tables::{
    AgentConfig, ApprovalsConfig, ProverConfig, ServeConfig, ServerConfig, USUAL_WARRANT,
};
pub(crate) use values::expand_with;
pub use values::{Host, Origin, ProverUrls, SafeUrl, duration, fingerprint, parse_toml};
pub use witnesses::{WitnessConfig, Witnesses};
