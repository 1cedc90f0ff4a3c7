//! From the command line to the code of each command.

pub(crate) mod exit;
pub(crate) mod flags;
pub(crate) mod values;

use clap::Parser;
use exit::Exit;
use zkmcp_directory::Directory;

use crate::{
    agents, authority, bench,
    cli::{Cli, Command},
    client, clients, console, demo, doctor, init, keys, ledger, login, manual, pins, policy, quarantine,
    serve,
    terminal::log,
    vault, verify,
};

/// The binary's `main`, which gives its exit status. It is no part of the API.
pub fn run_command() -> i32 {
    let exit = run(Cli::parse());
    log::end_period();
    exit.unwrap_or_else(exit::report)
}

fn run(cli: Cli) -> Exit {
    log::start(
        matches!(&cli.command, Command::Serve(_))
            || matches!(&cli.command, Command::Guard(guard) if guard.listen.is_some()),
    )?;
    let directory = || Directory::new(cli.dir);
    match cli.command {
        Command::Init(arguments) => init::run(&directory()?, &arguments),
        Command::WrapConfig(arguments) => clients::wrap(&directory()?, &arguments),
        Command::UnwrapConfig(arguments) => clients::unwrap(&directory()?, &arguments),
        Command::Doctor(format) => doctor::run(&directory()?, format),
        Command::Pins(arguments) => pins::run(&directory()?, arguments),
        Command::Quarantine(command) => quarantine::run(&directory()?, command),
        Command::Vault(command) => vault::run(&directory()?, command),
        Command::Policy(command) => policy::run(&directory()?, command),
        Command::Wrap(arguments) => serve::wrap(&directory()?, arguments),
        Command::Serve(arguments) => serve::serve(&directory()?, &arguments),
        Command::Agent(command) => agents::run(&directory()?, command),
        Command::Approver(command) => authority::approver(&directory()?, command),
        Command::Queue(command) => authority::queue(&directory()?, command),
        Command::Console { listen } => console::run(directory()?, &listen),
        Command::Delegate(arguments) => authority::delegate(&directory()?, arguments),
        Command::Reset { agent } => authority::reset(&directory()?, &agent),
        Command::Login(arguments) => login::run(&directory()?, &arguments),
        Command::Call(arguments) => client::call(&directory()?, &arguments),
        Command::Prover(arguments) => serve::prover(&directory()?, &arguments),
        Command::Guard(arguments) => serve::guard(arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Ledger(command) => ledger::run(&directory()?, command),
        Command::Keys(command) => keys::run(&directory()?, command),
        Command::Demo => demo::run(),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { out } => manual::pages(&out),
        Command::DemoServer { log } => demo::serve(log),
        Command::BenchServer { http: false } => bench::serve(),
        Command::BenchServer { http: true } => bench::serve_http(),
    }
}
