//! `zkmcp init`.

use clap::Args;
use url::Url;
use zkmcp_clients::Program;
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    init, layout,
    offer::{self, NoOffer},
    upstream::Address,
    words::counted,
};
use zkmcp_facts::Shown;

use crate::{
    commands::{
        examples::{READY_MADE, STARTER},
        exit::Exit,
        policy,
        values::server_name,
    },
    terminal::output::{Terminal, say},
};

#[derive(Args)]
pub(crate) struct InitFlags {
    /// The server's name in the policy
    #[arg(long, value_name = "NAME", value_parser = server_name, required_unless_present = "host")]
    server: Option<String>,
    /// The server's Streamable HTTP endpoint, in place of a command
    #[arg(long, value_parser = zkmcp_gate::safe_url, conflicts_with = "command")]
    url: Option<url::Url>,
    /// In place of a server, add the clients' own tools with the starter policy, as a team's gate needs
    #[arg(long, conflicts_with_all = ["server", "url", "command"])]
    host: bool,
    /// The command that starts the server
    #[arg(last = true, required_unless_present_any = ["url", "host"], value_name = "CMD")]
    command: Vec<String>,
}

pub(crate) fn run(directory: &Directory, arguments: &InitFlags) -> Exit {
    let config = Config::load(directory)?;
    init::check_keys(directory)?;
    let Some(server) = &arguments.server else {
        return add_host(&config);
    };
    let mut address = arguments
        .url
        .as_ref()
        .map(|url| address_of(&config, server, url));
    let offered = offer::first_offer(
        &config,
        server,
        address.as_mut(),
        &arguments.command,
        &Terminal,
    );
    let url = address.as_ref().map(|address| &address.url);
    let offer = match offered {
        Err(NoOffer::WantsLogin(failure)) => {
            let _lock = directory.lock()?;
            add_to_config(&config, server, arguments, url)?;
            let how = if url == arguments.url.as_ref() {
                ""
            } else {
                ", with the new address"
            };
            return Err(OperatorError::Wrong(format!(
                "{}\nThen run this `init` again{how}.",
                failure.message()
            )));
        }
        offer => offer?,
    };
    let names: Vec<_> = offer
        .tools
        .iter()
        .map(|tool| format!("{:.80}", Shown(&tool.name)))
        .collect();
    say(format_args!(
        "`{server}` has {}: {}",
        counted(names.len(), "tool"),
        names.join(", ")
    ));

    let lock = directory.lock()?;
    add_to_config(&config, server, arguments, url)?;
    let drafted = init::add_drafts(directory, server, &offer, &READY_MADE, &Terminal)?;
    init::complete(&config, &Terminal)?;
    init::pin(&config, server, &offer, &Terminal)?;
    drop(lock);

    let status = policy::compile(directory)?;
    advise(&config, server, drafted && status == 0)?;
    Ok(status)
}

/// Unlike `wrap-config --hook`, it changes no client and no mode.
fn add_host(config: &Config) -> Exit {
    let directory = &config.directory;
    let lock = directory.lock()?;
    if init::has_host(directory)? {
        say("The facts have [host] already, so they and the policy stay as they are.");
    } else {
        init::add_host(directory, &STARTER, &Terminal)?;
    }
    init::complete(config, &Terminal)?;
    drop(lock);
    policy::compile(directory)
}

fn advise(config: &Config, server: &str, has_new_drafts: bool) -> Result<(), OperatorError> {
    let directory = &config.directory;
    if has_new_drafts {
        let [facts, policy] = [layout::FACTS, layout::POLICY].map(|name| directory.file(name));
        say(format_args!(
            "\nThe facts are a draft: read {}.",
            facts.display()
        ));
        say(format_args!(
            "Then say what is allowed in {}, and run `zkmcp policy compile`.",
            policy.display()
        ));
    }
    if let Some(laxity) = config.laxity(server) {
        say(format_args!(
            "\n`{server}` {laxity}. When the policy fits, set {}.",
            config.way_to_strict(server)
        ));
    }
    let program = Program::find(directory)?;
    program.put_in_place(directory, &Terminal)?;
    let command = serde_json::json!({
        "command": program.path.display().to_string(),
        "args": ["wrap", "--dir", directory.path().display().to_string(), "--server", server],
    });
    say(format_args!(
        "\nIn your MCP client's configuration, the server is now:\n  {command}"
    ));
    Ok(())
}

/// The configured credentials go with it only if this is the configured URL, or that but for a last slash.
fn address_of(config: &Config, server: &str, url: &Url) -> Address {
    match config.servers.get(server).and_then(Address::configured) {
        Some(own)
            if own.url.as_str().trim_end_matches('/') == url.as_str().trim_end_matches('/') =>
        {
            Address {
                url: url.clone(),
                ..own
            }
        }
        _ => Address::bare(url.clone()),
    }
}

/// `url` is where a remote server answered, which may not be where it was asked.
fn add_to_config(
    config: &Config,
    server: &str,
    arguments: &InitFlags,
    url: Option<&Url>,
) -> Result<(), OperatorError> {
    let InitFlags {
        command,
        url: asked,
        ..
    } = arguments;
    let Some(known) = config.servers.get(server) else {
        let way = match url {
            Some(url) => ("url".into(), url.as_str().into()),
            None => ("command".into(), command.clone().into()),
        };
        init::add_table(
            &config.directory,
            server,
            &toml::Table::from_iter([way]),
            &Terminal,
        )?;
        if url.is_some_and(|url| url.query().is_some()) {
            say(format_args!(
                "{} holds the URL with its query, so keep it secret.",
                config.path().display()
            ));
        }
        return Ok(());
    };
    let known_url = known.url.as_ref().map(|known| &known.0);
    if known.command == *command && known_url == url {
        return Ok(());
    }
    if let Some(moved) = url
        && known_url == asked.as_ref()
    {
        return init::store_url(&config.path(), server, moved, &Terminal);
    }
    say(format_args!(
        "Kept [servers.{server}] in {} as it is, with another command or URL than this one.",
        config.path().display()
    ));
    Ok(())
}
