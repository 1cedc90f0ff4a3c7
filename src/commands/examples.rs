//! The facts and policies of `examples/` that `init` offers to the servers that they were written for.

use zkmcp_directory::init::ReadyMade;

macro_rules! example {
    ($name:literal, $title:literal) => {
        ReadyMade {
            name: $name,
            title: $title,
            facts: include_str!(concat!("../../examples/", $name, "/facts.toml")),
            policy: include_str!(concat!("../../examples/", $name, "/policy.cedar")),
        }
    };
}

pub(crate) const READY_MADE: [ReadyMade; 5] = [
    example!("files", "the official filesystem server"),
    example!("git", "the official git server"),
    example!("fetch", "the official fetch server"),
    example!("memory", "the official memory server"),
    example!("github", "GitHub's server"),
];

pub(crate) const STARTER: ReadyMade = example!("host", "a client's own tools");
