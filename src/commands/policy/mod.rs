//! `zkmcp policy`.

mod check;
mod compile;
mod disclose;
mod explain;
mod learn;
mod rejection;
mod replay;
mod test;

use clap::Subcommand;
use disclose::DiscloseFlags;
use explain::ExplainFlags;
use learn::LearnFlags;
use replay::ReplayFlags;
use test::TestFlags;
use zkmcp_directory::{Directory, config::Config, policy::on_large_stack};

use crate::commands::{exit::Exit, flags::Format};

#[derive(Subcommand)]
pub(crate) enum PolicyCommand {
    /// Compile the policy, and sign and write the card; running gateways take it up
    Compile(Format),
    /// Lint the facts and the policy against the servers' live tool schemas
    Check(Format),
    /// Run policy.tests.toml, and hold the policy against the claims in claims/
    Test(TestFlags),
    /// Say which policy decides a call, and on which facts
    Explain(ExplainFlags),
    /// Print a draft policy that allows the work that has been recorded
    Learn(LearnFlags),
    /// Run a draft over the recorded calls, and list those that strict mode would treat differently
    Replay(ReplayFlags),
    /// Write a card's private policy and its salts, for an auditor who may read it
    Disclose(DiscloseFlags),
}

pub(crate) fn run(directory: &Directory, command: PolicyCommand) -> Exit {
    let mut config = Config::load(directory)?;
    match command {
        PolicyCommand::Compile(format) => compile::run(&config, format),
        PolicyCommand::Disclose(flags) => disclose::run(directory, &flags),
        PolicyCommand::Check(format) => on_large_stack(|| check::run(directory, &config, format)),
        PolicyCommand::Test(TestFlags { workspace, format }) => {
            config.workspace = workspace.folder;
            on_large_stack(|| test::run(directory, &config, format))
        }
        PolicyCommand::Explain(arguments) => {
            config.workspace.clone_from(&arguments.workspace.folder);
            on_large_stack(|| explain::run(directory, &config, &arguments))
        }
        PolicyCommand::Learn(flags) => on_large_stack(|| learn::run(directory, &config, flags)),
        PolicyCommand::Replay(arguments) => {
            config.workspace.clone_from(&arguments.workspace.folder);
            on_large_stack(|| replay::run(directory, &config, arguments))
        }
    }
}

/// As `zkmcp policy compile`, for the commands that end with it.
pub(crate) fn compile(directory: &Directory) -> Exit {
    run(directory, PolicyCommand::Compile(Format { json: false }))
}
