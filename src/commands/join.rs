//! `zkmcp join`.

use std::path::PathBuf;

use clap::Args;
use url::Url;
use zeroize::Zeroizing;
use zkmcp_directory::{
    Directory, OperatorError,
    config::{Config, Origin, RequiredGate, mode_name},
    files::{self, MAX_SMALL_FILE},
    fleet::{self, Credential, GateLogin, Joining},
    layout::GATE_AUTHORITY,
};
use zkmcp_facts::{Digest, Shown};
use zkmcp_gate::{Enrolled, Mode, safe_url};

use crate::{
    commands::{browser::BrowserFlags, exit::Exit, runtime::block_on, values::fingerprint},
    terminal::output::say,
};

#[derive(Args)]
pub(crate) struct JoinFlags {
    /// Where the team runs `zkmcp serve`, such as https://mcp.example.com [default: as in the managed settings, or as before]
    #[arg(value_parser = gateway_url)]
    url: Option<Url>,
    /// The owner's fingerprint, as you got it some other way than from the gate [default: as for the URL]
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    owner: Option<Digest>,
    /// A file with this agent's token. It is copied, so you can remove it afterwards [default: log in]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The authority that signed the gate's certificate, in PEM [default: those that this system trusts]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Go on even if the directory has joined under another owner
    #[arg(long)]
    change_owner: bool,
    /// Log in at the team's identity provider, even if the gate takes the token or the login from before
    #[arg(long, conflicts_with = "token_file")]
    login: bool,
    #[command(flatten)]
    browser: BrowserFlags,
}

fn gateway_url(text: &str) -> Result<Url, String> {
    let Origin(url) = safe_url(text.trim())?.to_string().try_into()?;
    Ok(url)
}

/// The gate that is to be joined.
struct Team {
    url: Url,
    owner: Digest,
    authority: Option<String>,
}

pub(crate) fn run(directory: &Directory, mut flags: JoinFlags) -> Exit {
    let config = Config::load(directory)?;
    let required = config
        .managed
        .as_ref()
        .and_then(|managed| managed.gate.as_ref());
    if flags.browser.client_id.is_none() {
        flags.browser.client_id = required.and_then(|gate| gate.client_id.clone());
    }
    let team = team(&config, required, &flags)?;
    fleet::check_may_join(&config, &team.url, team.owner)?;
    let joining = Joining {
        credential: credential(&config, &team, &flags)?,
        url: team.url.clone(),
        owner: team.owner,
        authority: team.authority,
        changes_owner: flags.change_owner || required.is_some(),
    };
    let enrolled = fleet::join(directory, joining)?;
    report(&config, &team.url, &enrolled);
    Ok(0)
}

/// Flags come first, then the managed settings, and with no URL at all the gate that was joined before.
fn team(
    config: &Config,
    required: Option<&RequiredGate>,
    flags: &JoinFlags,
) -> Result<Team, OperatorError> {
    let earlier = config.joined.as_ref().filter(|_| flags.url.is_none());
    let known = required
        .map(|gate| (&gate.url, gate.owner))
        .or(earlier.map(|joined| (&joined.url, joined.owner)));
    let url = flags.url.as_ref().or(known.map(|(url, _)| url));
    let owner = flags.owner.or(known.map(|(_, owner)| owner));
    let (Some(url), Some(owner)) = (url, owner) else {
        return Err(OperatorError::wrong(
            "give the gate's URL, and its owner's fingerprint with --owner; the team's operator has both",
        ));
    };
    let named = flags
        .ca_file
        .as_ref()
        .or(required.and_then(|gate| gate.ca_file.as_ref()));
    let authority = match named {
        Some(path) => Some(files::read(path, MAX_SMALL_FILE)?),
        None if earlier.is_some_and(|joined| joined.url == *url) => {
            files::read_optional(&config.directory.file(GATE_AUTHORITY), MAX_SMALL_FILE)?
        }
        None => None,
    };
    Ok(Team {
        url: url.clone(),
        owner,
        authority,
    })
}

fn credential(
    config: &Config,
    team: &Team,
    flags: &JoinFlags,
) -> Result<Credential, OperatorError> {
    if let Some(path) = &flags.token_file {
        return Ok(Credential::Token(Zeroizing::new(files::read(
            path,
            MAX_SMALL_FILE,
        )?)));
    }
    let authority = team.authority.as_deref();
    if !flags.login && !fleet::needs_login(config, &team.url, authority)? {
        return Ok(Credential::Kept);
    }
    let browser = &flags.browser;
    let show = |address: &Url| browser.show(address);
    let login = block_on(async {
        let listener = browser.listen().await?;
        GateLogin::obtain(
            config,
            &team.url,
            authority,
            browser.options(),
            listener,
            &show,
        )
        .await
    })?;
    Ok(Credential::Login(Box::new(login)))
}

fn report(config: &Config, url: &Url, Enrolled { active, membership }: &Enrolled) {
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
            mode_name(
                active
                    .fleet_mode(server)
                    .max(config.mode_given(Mode::Audit))
            )
        ));
    }
    say("To put a client under this policy, run `zkmcp wrap-config --client CLIENT --hook`.");
}
