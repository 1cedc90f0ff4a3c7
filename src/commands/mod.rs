//! The list of commands. Each has a module, with its flags: it parses, calls a library, and prints.

mod agent;
mod approver;
mod bench;
mod browser;
mod call;
mod claim;
mod client_files;
mod completions;
mod console;
mod delegate;
mod demo;
mod doctor;
mod examples;
pub(crate) mod exit;
pub(crate) mod flags;
mod follow;
mod guard;
mod help;
mod hook;
mod init;
mod join;
mod keys;
mod laptops;
mod ledger;
mod listen;
mod login;
mod man;
mod managed_config;
#[cfg(test)]
mod manual;
mod mcp_client;
mod pins;
mod policy;
mod prover;
mod quarantine;
mod queue;
#[cfg(test)]
mod released;
mod reset;
mod runtime;
mod scratch;
mod serve;
mod unwrap_config;
pub(crate) mod values;
mod vault;
mod witness;
mod wrap;
mod wrap_config;

use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use exit::Exit;
use flags::Format;
use values::agent_name;
use zkmcp_clients::{Invocation, Wrapped};
use zkmcp_directory::{Directory, OperatorError};

use crate::terminal::log;

/// Lets an AI agent's call run only with a zero-knowledge proof that a private policy allows it.
#[derive(Parser)]
#[command(
    version,
    after_help = "To begin, run `zkmcp demo`, or `zkmcp wrap-config --hook` to guard your agent. \
                  `zkmcp COMMAND --help` describes a command.\n\n\
                  Exit status: 0 for yes; 1 for no (invalid, denied, a failed test, a policy with errors); \
                  2 for a wrong call or a file that cannot be read."
)]
pub(crate) struct Cli {
    /// The directory with the policy, the keys and the state [default: zkmcp in your configuration folder]
    #[arg(long, global = true, env = "ZKMCP_DIR", display_order = 100)]
    pub(crate) dir: Option<PathBuf>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make the directory and its keys, or add a server to it, and draft facts from the server's tools
    Init(init::InitFlags),
    /// Put this machine under a team's policy: its calls are then decided at the team's gate
    Join(join::JoinFlags),
    /// Put zkMCP in front of each server in an MCP client's configuration, and with --hook of its own tools
    WrapConfig(wrap_config::WrapConfigFlags),
    /// Take zkMCP out of a client's configuration
    UnwrapConfig(unwrap_config::UnwrapConfigFlags),
    /// Print the entries for a client's own managed settings that keep the hook on and other servers out
    ManagedConfig(managed_config::ManagedConfigFlags),
    /// Check the clients, the directory, the prover and the servers, and say how to fix what is wrong
    Doctor(Format),
    /// Learn, compile, lint, test, explain and replay the policy
    #[command(subcommand)]
    Policy(policy::PolicyCommand),
    /// Be the gateway between one MCP client, on standard input and output, and a server
    Wrap(wrap::WrapFlags),
    /// Decide a call of a client's own tool, from the event on standard input: exit with 0 if it may run, or else 2
    Hook(hook::HookFlags),
    /// Be the gateway to all servers, for many agents, over Streamable HTTP
    Serve(serve::ServeFlags),
    /// Make, list and revoke the tokens that agents show `serve`
    #[command(subcommand)]
    Agent(agent::AgentCommand),
    /// List the laptops that have joined this gate, with each one's client, version and last call
    Laptops(laptops::LaptopsFlags),
    /// Add and remove the people who approve calls, and sign a warrant away from the gateway
    #[command(subcommand)]
    Approver(approver::ApproverCommand),
    /// List, approve and deny the calls that wait for a person
    #[command(subcommand)]
    Queue(queue::QueueCommand),
    /// Serve a local page with the waiting calls, the decisions and the budgets
    Console(console::ConsoleFlags),
    /// Write a token that confines an agent to some tools for some time; narrow, list and revoke such tokens
    Delegate(delegate::DelegateFlags),
    /// End an agent's taint, which is the mark that it has read untrusted content
    Reset {
        /// The agent
        #[arg(value_parser = agent_name)]
        agent: String,
    },
    /// Show how servers' tools have changed since they were first seen, and accept the changes
    Pins(pins::PinsFlags),
    /// List and read what was withheld from agents
    #[command(subcommand)]
    Quarantine(quarantine::QuarantineCommand),
    /// Keep secrets that a model can name and never sees
    #[command(subcommand)]
    Vault(vault::VaultCommand),
    /// Log in to a remote server, through a browser
    Login(login::LoginFlags),
    /// Make one tool call through the gateway, and print its result
    Call(call::CallFlags),
    /// Run the prover as a service of its own
    Prover(prover::ProverFlags),
    /// Protect a server, so that it runs only calls that come with a fresh receipt; export the log of those
    Guard(guard::GuardFlags),
    /// Check receipts, a ledger and other evidence, offline
    Verify(zkmcp_verify::VerifyFlags),
    /// List, export, disclose and prune the record of decisions
    #[command(subcommand)]
    Ledger(ledger::LedgerCommand),
    /// Prove that every past call kept to a rule, or that the policy can never break it
    #[command(subcommand)]
    Claim(claim::ClaimCommand),
    /// Check, make, export and import the Groth16 keys
    #[command(subcommand)]
    Keys(keys::KeysCommand),
    /// Take a self-checking tour, offline
    Demo,
    /// Measure zkMCP's speed and memory on this machine
    Bench(bench::BenchFlags),
    /// Write a shell's completions
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command
    Man {
        /// The folder to write them to, such as ~/.local/share/man/man1
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    #[command(hide = true)]
    DemoServer { log: PathBuf },
    #[command(hide = true)]
    BenchServer {
        #[arg(long)]
        http: bool,
    },
}

/// The binary's `main`, which gives its exit status. It is no part of the API.
pub fn run_command() -> i32 {
    // The groups of the help are laid out only when they may be shown, since the hook starts for every call.
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        let grouped = help::grouped(Cli::command()).try_get_matches();
        grouped.err().unwrap_or(error).exit()
    });
    let exit = run(cli);
    log::end_period();
    exit.unwrap_or_else(exit::report)
}

fn run(cli: Cli) -> Exit {
    match &cli.command {
        Command::Hook(_) => {}
        Command::Serve(_) => log::start(true)?,
        Command::Guard(guard) => log::start(guard.listen.is_some())?,
        _ => log::start(false)?,
    }
    let directory = || Directory::new(cli.dir.clone()).inspect(client_files::upgrade_copy);
    match cli.command {
        Command::Init(arguments) => init::run(&directory()?, &arguments),
        Command::Join(arguments) => join::run(&directory()?, arguments),
        // It sees to the copy itself, and leaves it alone in a dry run.
        Command::WrapConfig(arguments) => {
            wrap_config::run(&Directory::new(cli.dir)?, arguments, read_words)
        }
        Command::UnwrapConfig(arguments) => {
            unwrap_config::run(&directory()?, arguments, read_words)
        }
        Command::ManagedConfig(flags) => managed_config::run(flags),
        Command::Doctor(format) => doctor::run(&directory()?, format, read_words),
        Command::Pins(arguments) => pins::run(&directory()?, arguments),
        Command::Quarantine(command) => quarantine::run(&directory()?, command),
        Command::Vault(command) => vault::run(&directory()?, command),
        Command::Policy(command) => policy::run(&directory()?, command),
        Command::Wrap(arguments) => wrap::run(&directory()?, arguments),
        Command::Hook(flags) => Ok(hook::run(cli.dir.clone(), &flags, read_words)),
        Command::Serve(arguments) => serve::run(&directory()?, &arguments),
        Command::Agent(command) => agent::run(&directory()?, command),
        Command::Laptops(flags) => laptops::run(&directory()?, &flags),
        Command::Approver(command) => approver::run(&directory()?, command),
        Command::Queue(command) => queue::run(&directory()?, command),
        Command::Console(arguments) => console::run(&directory()?, &arguments),
        Command::Delegate(arguments) => delegate::run(&directory()?, arguments),
        Command::Reset { agent } => reset::run(&directory()?, &agent),
        Command::Login(arguments) => login::run(&directory()?, &arguments),
        Command::Call(arguments) => call::run(&directory()?, &arguments),
        Command::Prover(arguments) => prover::run(&directory()?, &arguments),
        Command::Guard(arguments) => guard::run(arguments),
        Command::Verify(arguments) => zkmcp_verify::run(&arguments).map_err(OperatorError::wrong),
        Command::Ledger(command) => ledger::run(&directory()?, command),
        Command::Claim(command) => claim::run(&directory()?, command),
        Command::Keys(command) => keys::run(&directory()?, command),
        Command::Demo => demo::run(),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Completions { shell } => completions::run(Cli::command(), shell),
        Command::Man { out } => man::run(Cli::command(), &out),
        Command::DemoServer { log } => demo::serve(log),
        Command::BenchServer { http: false } => bench::serve(),
        Command::BenchServer { http: true } => bench::serve_http(),
    }
}

/// How `zkmcp` would take the words of an entry in a client's file.
fn read_words(words: &[String]) -> Invocation {
    // Our own ZKMCP_DIR is not the one that the client would pass.
    let matches = Cli::command()
        .mut_arg("dir", |dir| dir.env(None))
        .try_get_matches_from(words);
    let Ok(cli) = matches.and_then(|matches| Cli::from_arg_matches(&matches)) else {
        return Invocation::Invalid;
    };
    let Command::Wrap(wrap) = cli.command else {
        return Invocation::Other;
    };
    Invocation::Wrap(Wrapped {
        program: words.first().cloned().unwrap_or_default(),
        dir: cli.dir,
        server: wrap.route.server,
        agent: wrap.route.agent,
        mode: wrap.mode,
        token_file: wrap.route.token_file,
        command: wrap
            .command
            .iter()
            .map(|word| word.to_string_lossy().into())
            .collect(),
    })
}
