//! The commands and their flags.

mod authority;
mod defence;
mod evidence;
mod gateway;
mod keys;
#[cfg(test)]
mod released;

use std::path::PathBuf;

pub(crate) use crate::commands::flags::Format;
use crate::commands::values::{agent_name, server_name};
pub(crate) use authority::*;
use clap::{Args, Parser, Subcommand, ValueEnum};
pub(crate) use defence::*;
pub(crate) use evidence::*;
pub(crate) use gateway::*;
pub(crate) use keys::*;

/// Forwards an MCP call only with a zero-knowledge proof that a private policy allows it.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 for yes; 1 for no (invalid, denied, a failed test, a policy with errors); \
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
    Init(Init),
    /// Put zkMCP in front of each server in an MCP client's configuration
    WrapConfig(WrapConfig),
    /// Take it out again
    UnwrapConfig(UnwrapConfig),
    /// Check the clients, the directory, the prover and the servers, and say how to mend what is wrong
    Doctor(Format),
    /// Compile, lint, test, explain and replay the policy
    #[command(subcommand)]
    Policy(Policy),
    /// Stand between an MCP client on standard input and output, and a server
    Wrap(Wrap),
    /// Stand beside all servers, for many agents, over Streamable HTTP
    Serve(Serve),
    /// Make, list and revoke the tokens that agents show `serve`
    #[command(subcommand)]
    Agent(Agent),
    /// Add and remove the people who approve calls, and sign a warrant away from the gateway
    #[command(subcommand)]
    Approver(Approver),
    /// List, approve and deny the calls that wait for a person
    #[command(subcommand)]
    Queue(Queue),
    /// Serve a local page with the waiting calls, the decisions and the budgets
    Console {
        /// HOST:PORT, on loopback
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
        listen: String,
    },
    /// Write a token that confines an agent to some tools for some time; narrow, list and revoke such tokens
    Delegate(Delegate),
    /// End an agent's taint
    Reset {
        #[arg(value_parser = agent_name)]
        agent: String,
    },
    /// Show how servers' tools differ from their pins, and accept the changes
    Pins(Pins),
    /// List and read what was withheld from agents
    #[command(subcommand)]
    Quarantine(Quarantine),
    /// Keep secrets that a model can name and never sees
    #[command(subcommand)]
    Vault(Vault),
    /// Log in to a remote server, through a browser
    Login(Login),
    /// Make one tool call through the gateway, and print its result
    Call(Call),
    /// Run the prover as a service of its own
    Prover(Prover),
    /// Stand at a server, and run only calls that come with a fresh receipt for them
    Guard(Guard),
    /// Check receipts, openings or an exported ledger, offline
    Verify(Verify),
    /// List, export, disclose and prune the record of decisions
    #[command(subcommand)]
    Ledger(Ledger),
    /// Check, make, export and import the Groth16 keys
    #[command(subcommand)]
    Keys(Keys),
    /// Take a self-checking tour, offline
    Demo,
    /// Measure this machine
    Bench(Bench),
    /// Write a shell's completions
    Completions { shell: clap_complete::Shell },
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

#[derive(Args)]
pub(crate) struct Init {
    /// The server's name in the policy
    #[arg(long, value_name = "NAME", value_parser = server_name)]
    pub(crate) server: String,
    /// The server's Streamable HTTP endpoint, in place of a command
    #[arg(long, value_parser = zkmcp_gate::safe_url, conflicts_with = "command")]
    pub(crate) url: Option<url::Url>,
    /// The command that starts the server
    #[arg(last = true, required_unless_present = "url", value_name = "CMD")]
    pub(crate) command: Vec<String>,
}

#[derive(Subcommand)]
pub(crate) enum Policy {
    /// Compile the policy, and sign and write the card; running gateways take it up
    Compile(Format),
    /// Lint the facts and the policy against the servers' live tool schemas
    Check(Format),
    /// Run policy.tests.toml
    Test(Format),
    /// Say which policy decides a call, and on which facts
    Explain(Explain),
    /// Run a draft over the recorded calls, and list those that strict mode would treat differently
    Replay(Replay),
}

#[derive(Args)]
pub(crate) struct Explain {
    /// A recorded decision, explained by the policy that was in force
    #[arg(conflicts_with_all = ["server", "tool", "arguments", "agent", "approvals", "tainted"], required_unless_present = "server")]
    pub(crate) decision_id: Option<String>,
    /// The server of a call to try against the sources as they stand
    #[arg(long, value_name = "NAME", requires = "tool")]
    pub(crate) server: Option<String>,
    /// The tool that it calls
    #[arg(long, requires = "server")]
    pub(crate) tool: Option<String>,
    /// Its arguments
    #[arg(long, value_name = "JSON", default_value = "{}")]
    pub(crate) arguments: String,
    /// The agent that makes it
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub(crate) agent: String,
    /// How many people have approved it
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) approvals: u32,
    /// Take the agent to have read untrusted content [default: as the ledger has it]
    #[arg(long)]
    pub(crate) tainted: bool,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct Replay {
    /// The draft policy [default: the directory's policy.cedar]
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Option<PathBuf>,
    /// The draft facts [default: the directory's facts.toml]
    #[arg(long, value_name = "FILE")]
    pub(crate) facts: Option<PathBuf>,
    /// The draft floor [default: the directory's floor.cedar, if there is one]
    #[arg(long, value_name = "FILE")]
    pub(crate) floor: Option<PathBuf>,
    /// Exit with 1 if any call would be treated differently
    #[arg(long)]
    pub(crate) fail_on_change: bool,
    #[command(flatten)]
    pub(crate) which: Which,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Args)]
pub(crate) struct Bench {
    /// What to measure
    #[arg(value_enum, default_value = "calls")]
    pub(crate) suite: Suite,
    /// A folder with the facts.toml and policy.cedar to use. It must let `files` write under
    /// /repo/src, and nowhere else [default: examples/files, built in]
    #[arg(long, value_name = "DIR")]
    pub(crate) example: Option<PathBuf>,
    /// For the `scan` suite: count the false alarms in this folder too. Each `*.tools.json` in it is a
    /// result of `tools/list`, and each other file is the text of one result
    #[arg(long, value_name = "DIR")]
    pub(crate) corpus: Option<PathBuf>,
    /// Take a fiftieth of the samples: a check that it runs, more than a measurement
    #[arg(long)]
    pub(crate) quick: bool,
    /// How many calls the `serve` suite makes
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1000..=10_000_000))]
    pub(crate) calls: u32,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Suite {
    /// Guarded calls, the prover and the verifier, against stock ark-groth16
    Calls,
    /// Compiling two lists of 10,000 entries
    Policy,
    /// A ledger of a million entries
    Ledger,
    /// A budget with a million calls in its window
    Budget,
    /// Scanning and scrubbing large results, against one proof
    Scan,
    /// Ten times the usual policy, arguments, agents and ledger
    Scale,
    /// A thousand agents through `serve`
    Serve,
}
