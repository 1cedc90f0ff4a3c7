//! `zkmcp vault`.

use std::io::{IsTerminal, Read};

use clap::{Args, Subcommand};
use serde_json::json;
use zeroize::Zeroizing;
use zkmcp_directory::{
    At, Directory, OperatorError,
    config::Config,
    layout,
    vault::{self, KeyHome, NewSecret, SecretBinding, SecretValue, VaultStore, in_words},
};
use zkmcp_gateway::REFERENCE;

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
    Remove {
        /// Its name
        name: String,
    },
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

pub(crate) fn run(directory: &Directory, command: VaultCommand) -> Exit {
    directory.existing(layout::CARD)?;
    let config = Config::load(directory)?;
    match command {
        VaultCommand::Set(arguments) => set(&config, arguments)?,
        VaultCommand::List(format) => list(&VaultStore(directory.clone()), format)?,
        VaultCommand::Remove { name } => {
            vault::remove(&config, &name)?;
            say(format_args!("Removed `{name}`."));
        }
    }
    Ok(0)
}

fn set(config: &Config, arguments: SetFlags) -> Result<(), OperatorError> {
    let name = &arguments.name;
    let secret = NewSecret::check(
        config,
        name,
        arguments.server,
        arguments.tool,
        arguments.argument,
    )?;
    let value = read_value(name)?;
    let home = if arguments.no_keyring {
        KeyHome::File
    } else {
        KeyHome::KeyringIfAny
    };
    let binding = secret.store(&value, home, note)?;
    say(format_args!(
        "`{REFERENCE}{name}` now stands for it, in {}.",
        in_words(&binding)
    ));
    Ok(())
}

/// Never from the command line, which other users and the shell's history would see.
fn read_value(name: &str) -> Result<SecretValue, OperatorError> {
    let mut text = Zeroizing::new(String::new());
    if std::io::stdin().is_terminal() {
        *text = rpassword::prompt_password(format!("The value of `{name}`: "))?;
    } else {
        let limit = SecretValue::MAX_BYTES as u64 + 16;
        std::io::stdin()
            .take(limit)
            .read_to_string(&mut text)
            .at("standard input".as_ref())?;
    }
    SecretValue::new(&text)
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
