//! The facts and policies of `examples/` that `init` offers to the servers that they were written for.

use zkmcp_directory::init::ReadyMade;

macro_rules! example {
    ($folder:literal, $name:literal, $title:literal) => {
        ReadyMade {
            name: $name,
            title: $title,
            facts: include_str!(concat!("../../examples/", $folder, "/facts.toml")),
            policy: include_str!(concat!("../../examples/", $folder, "/policy.cedar")),
        }
    };
}

pub(crate) const READY_MADE: [ReadyMade; 9] = [
    example!("files", "files", "the official filesystem server"),
    example!("files-effects", "files", "the official filesystem server"),
    example!("git", "git", "the official git server"),
    example!("fetch", "fetch", "the official fetch server"),
    example!("fetch-effects", "fetch", "the official fetch server"),
    example!("memory", "memory", "the official memory server"),
    example!("github", "github", "GitHub's server"),
    example!("sqlite", "sqlite", "mcp-server-sqlite"),
    example!("postgres", "postgres", "postgres-mcp"),
];

pub(crate) const STARTER: ReadyMade = example!("host", "host", "a client's own tools");
