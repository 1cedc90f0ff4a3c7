//! `zkmcp vault`.

use std::io::{IsTerminal, Read};

use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde_json::json;
use zeroize::Zeroizing;
use zkmcp_directory::{
    At, Directory, OperatorError,
    config::Config,
    files::{self, MAX_SMALL_FILE, Readers},
    layout, ledger,
    schema::pointer,
    vault::{KeyHome, SecretBinding, VaultStore, conflict, in_words},
};
use zkmcp_facts::{Digest, Method, Normalizer, Shown, suggestion};
use zkmcp_gateway::REFERENCE;
use zkmcp_receipt::Notice;

use crate::{
    commands::{
        exit::Exit,
        flags::Format,
        values::{secret_name, server_name},
    },
    terminal::output::{note, say, say_json},
};

#[derive(Subcommand)]
pub(crate) enum VaultCommand {
    /// Bind a secret to one argument of one tool, or to a server's `env` and `headers`
    ///
    /// The value is asked for at a terminal, and otherwise read from standard input.
    Set(SetFlags),
    /// List the secrets, without their values
    List(Format),
    /// Erase a secret
    Remove { name: String },
}

#[derive(Args)]
pub(crate) struct SetFlags {
    /// The model writes vault://NAME
    #[arg(value_parser = secret_name)]
    name: String,
    /// The only server that gets it
    #[arg(long, value_name = "NAME", value_parser = server_name)]
    server: String,
    /// The only tool that gets it [default: none; it is for the server's `env` and `headers`]
    #[arg(long, requires = "argument")]
    tool: Option<String>,
    /// The argument's name, or a JSON pointer to it
    #[arg(long, requires = "tool")]
    argument: Option<String>,
    /// If this makes the vault, keep its key in a file, though there is a keyring
    #[arg(long)]
    no_keyring: bool,
}

/// A shorter value would be found, and scrubbed, in ordinary text.
const VALUE_BYTES: std::ops::RangeInclusive<usize> = 8..=8192;
const MAX_SECRETS: usize = 200;

pub(crate) fn run(directory: &Directory, command: VaultCommand) -> Exit {
    directory.existing(layout::CARD)?;
    let config = Config::load(directory)?;
    let store = VaultStore(directory.clone());
    match command {
        VaultCommand::Set(arguments) => set(&store, &config, arguments)?,
        VaultCommand::List(format) => list(&store, format)?,
        VaultCommand::Remove { name } => {
            let _lock = directory.lock()?;
            let unknown =
                || OperatorError::No(format!("the vault has no secret `{}`", Shown(&name)));
            let mut index = store.index()?.ok_or_else(unknown)?;
            let binding = index.secrets.remove(&name).ok_or_else(unknown)?;
            ledger::note(
                &config,
                Notice::SecretRemoved,
                &binding.server,
                name.clone(),
            )?;
            store.save(&index)?;
            _ = std::fs::remove_file(store.value_path(&binding));
            say(format_args!("Removed `{name}`."));
        }
    }
    Ok(0)
}

fn set(store: &VaultStore, config: &Config, arguments: SetFlags) -> Result<(), OperatorError> {
    let SetFlags {
        name,
        server,
        tool,
        argument,
        no_keyring,
    } = arguments;
    let argument = argument.map(|given| {
        if given.starts_with('/') {
            given
        } else {
            pointer(&[given])
        }
    });
    if let Some(argument) = &argument {
        zkmcp_facts::pointer(argument).map_err(OperatorError::wrong)?;
    }
    let binding = SecretBinding {
        server,
        tool,
        argument,
        set: Timestamp::now(),
        file: Digest::random(),
    };
    let facts = store.0.file(layout::FACTS);
    if let Some(text) = files::read_optional(&facts, MAX_SMALL_FILE)? {
        let normalizer = Normalizer::from_toml(&text).at(&facts)?;
        check_declared(config, &normalizer, &binding).map_err(OperatorError::Wrong)?;
        if let Some(why) = conflict(config, &normalizer, &name, &binding) {
            return Err(OperatorError::No(why));
        }
    }
    let value = read_value(&name)?;

    let _lock = store.0.lock()?;
    let home = if no_keyring {
        KeyHome::File
    } else {
        KeyHome::KeyringIfAny
    };
    let mut index = store.open_or_create(home, note)?;
    if let Some(twin) = index
        .secrets
        .keys()
        .find(|known| **known != name && known.eq_ignore_ascii_case(&name))
    {
        return Err(OperatorError::Wrong(format!(
            "the vault has `{twin}`; names must differ in more than letter case"
        )));
    }
    let old = index.secrets.insert(name.clone(), binding.clone());
    if index.secrets.len() > MAX_SECRETS {
        return Err(OperatorError::Wrong(format!(
            "the vault holds at most {MAX_SECRETS} secrets"
        )));
    }
    files::write(
        &store.value_path(&binding),
        store.seal(&index, &value)?,
        Readers::Owner,
    )?;
    ledger::note(
        config,
        Notice::SecretSet,
        &binding.server,
        format!("{name}, for {}", in_words(&binding)),
    )?;
    store.save(&index)?;
    if let Some(old) = old {
        _ = std::fs::remove_file(store.value_path(&old));
    }
    say(format_args!(
        "`{REFERENCE}{name}` now stands for it, in {}.",
        in_words(&binding)
    ));
    Ok(())
}

/// A misspelt binding would only show when a call is refused.
fn check_declared(
    config: &Config,
    normalizer: &Normalizer,
    SecretBinding { server, tool, .. }: &SecretBinding,
) -> Result<(), String> {
    let servers = || {
        normalizer
            .servers()
            .chain(config.servers.keys().map(String::as_str))
    };
    let tools = normalizer
        .actions()
        .iter()
        .filter(|action| action.server == *server)
        .map(|action| &*action.name);
    match tool {
        Some(_) if servers().all(|known| known != server) => Err(format!(
            "there is no server `{server}`{}",
            suggestion(server, servers())
        )),
        Some(tool) if normalizer.action(server, Method::CallTool, tool).is_none() => Err(format!(
            "the facts of `{server}` declare no tool `{}`{}",
            Shown(tool),
            suggestion(tool, tools)
        )),
        _ => Ok(()),
    }
}

/// Never from the command line, which other users and the shell's history would see.
fn read_value(name: &str) -> Result<Zeroizing<String>, OperatorError> {
    let mut text = Zeroizing::new(String::new());
    if std::io::stdin().is_terminal() {
        *text = rpassword::prompt_password(format!("The value of `{name}`: "))?;
    } else {
        let limit = *VALUE_BYTES.end() as u64 + 16;
        std::io::stdin()
            .take(limit)
            .read_to_string(&mut text)
            .at("standard input".as_ref())?;
    }
    let value = text
        .trim_start_matches('\u{feff}')
        .trim_matches(['\r', '\n']);
    if !VALUE_BYTES.contains(&value.len()) {
        return Err(OperatorError::Wrong(format!(
            "a value has {} to {} bytes, and comes on standard input; a shorter one could not be told from ordinary text",
            VALUE_BYTES.start(),
            VALUE_BYTES.end()
        )));
    }
    Ok(Zeroizing::new(value.into()))
}

fn list(store: &VaultStore, format: Format) -> Result<(), OperatorError> {
    let bindings = store.bindings()?;
    if format.json {
        let row = |(
            name,
            SecretBinding {
                server,
                tool,
                argument,
                set,
                ..
            },
        )| json!({ "name": name, "server": server, "tool": tool, "argument": argument, "set": set });
        return Ok(say_json(
            &bindings.into_iter().map(row).collect::<Vec<_>>(),
        )?);
    }
    for (name, binding) in &bindings {
        say(format_args!("{REFERENCE}{name}  {}", in_words(binding)));
    }
    Ok(())
}
