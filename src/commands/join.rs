//! `zkmcp join`.

use std::path::PathBuf;

use clap::Args;
use url::Url;
use zeroize::Zeroizing;
use zkmcp_directory::{
    Directory, OperatorError,
    config::{Origin, mode_name},
    files::{self, MAX_SMALL_FILE},
    fleet::{self, Joining},
};
use zkmcp_facts::{Digest, Shown};
use zkmcp_gate::{Enrolled, safe_url};

use crate::{
    commands::{exit::Exit, values::fingerprint},
    terminal::output::say,
};

#[derive(Args)]
pub(crate) struct JoinFlags {
    /// Where the team runs `zkmcp serve`, such as https://mcp.example.com
    #[arg(value_parser = gateway_url)]
    url: Url,
    /// The owner's fingerprint, as you got it some other way than from the gate
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    owner: Digest,
    /// A file with this agent's token. It is copied, so you can remove it afterwards
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The authority that signed the gate's certificate, in PEM [default: those that this system trusts]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Go on even if the directory has joined under another owner
    #[arg(long)]
    change_owner: bool,
}

fn gateway_url(text: &str) -> Result<Url, String> {
    let Origin(url) = safe_url(text.trim())?.to_string().try_into()?;
    Ok(url)
}

pub(crate) fn run(directory: &Directory, flags: JoinFlags) -> Exit {
    let read = |path: &PathBuf| files::read(path, MAX_SMALL_FILE);
    let token = match &flags.token_file {
        Some(path) => Some(Zeroizing::new(read(path)?)),
        None => {
            return Err(OperatorError::wrong(
                "give this agent's token with --token-file",
            ));
        }
    };
    let joining = Joining {
        url: flags.url.clone(),
        owner: flags.owner,
        token,
        authority: flags.ca_file.as_ref().map(read).transpose()?,
        changes_owner: flags.change_owner,
    };
    let enrolled = fleet::join(directory, joining)?;
    report(&flags.url, &enrolled);
    Ok(0)
}

fn report(url: &Url, Enrolled { active, membership }: &Enrolled) {
    say(format_args!(
        "Joined {} as `{}`, under card {}.",
        url.origin().ascii_serialization(),
        Shown(&membership.agent),
        active.card.serial()
    ));
    let normalizer = &active.normalizer;
    for server in normalizer
        .servers()
        .filter(|server| normalizer.runs_on_laptops(server))
    {
        say(format_args!(
            "  `{server}` runs in {} mode.",
            mode_name(active.fleet_mode(server))
        ));
    }
    say("To put a client under this policy, run `zkmcp wrap-config --client CLIENT --hook`.");
}
