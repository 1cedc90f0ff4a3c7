//! `zkmcp vault`, and the references in a server's own settings.

mod store;

use std::io::{IsTerminal, Read};

use jiff::Timestamp;
use serde_json::json;
use store::Binding;
pub(crate) use store::{Index, Store};
use zeroize::Zeroizing;
use zkmcp_facts::{Digest, Method, Normalizer, Shown, suggestion};
use zkmcp_gateway::{REFERENCE, is_secret_name};
use zkmcp_receipt::Notice;

use crate::{
    cli::{self, Format},
    config::Config,
    directory::{self, Directory, MAX_SMALL_FILE, Readers},
    failure::{At, Failure, Outcome},
    ledger,
    output::{say, say_json},
    schema::pointer,
};

/// A shorter value would be found, and scrubbed, in ordinary text.
const VALUE_BYTES: std::ops::RangeInclusive<usize> = 8..=8192;
const MAX_SECRETS: usize = 200;

pub(crate) fn run(directory: &Directory, command: cli::Vault) -> Outcome {
    directory.existing(directory::CARD)?;
    let config = Config::load(directory)?;
    let store = Store(directory.clone());
    match command {
        cli::Vault::Set(arguments) => set(&store, &config, arguments)?,
        cli::Vault::List(format) => list(&store, format)?,
        cli::Vault::Remove { name } => {
            let _lock = directory.lock()?;
            let unknown = || Failure::No(format!("the vault has no secret `{}`", Shown(&name)));
            let mut index = store.index()?.ok_or_else(unknown)?;
            let binding = index.secrets.remove(&name).ok_or_else(unknown)?;
            ledger::note(&config, Notice::SecretRemoved, &binding.server, name.clone())?;
            store.save(&index)?;
            _ = std::fs::remove_file(store.value_path(&binding));
            say(format_args!("Removed `{name}`."));
        }
    }
    Ok(0)
}

fn set(store: &Store, config: &Config, arguments: cli::VaultSet) -> Result<(), Failure> {
    let cli::VaultSet { name, server, tool, argument, no_keyring } = arguments;
    let argument = argument.map(|given| if given.starts_with('/') { given } else { pointer(&[given]) });
    argument.as_deref().map(zkmcp_facts::pointer).transpose().map_err(Failure::wrong)?;
    let binding = Binding { server, tool, argument, set: Timestamp::now(), file: Digest::random() };
    let facts = store.0.file(directory::FACTS);
    let facts =
        directory::read_optional(&facts, MAX_SMALL_FILE)?.map(|text| Normalizer::from_toml(&text).at(&facts));
    if let Some(normalizer) = facts.transpose()? {
        check_declared(config, &normalizer, &binding).map_err(Failure::Wrong)?;
        conflict(config, &normalizer, &name, &binding).map(Failure::No).map_or(Ok(()), Err)?;
    }
    let value = read_value(&name)?;

    let _lock = store.0.lock()?;
    let mut index = store.open_or_create(!no_keyring)?;
    if let Some(twin) =
        index.secrets.keys().find(|known| **known != name && known.eq_ignore_ascii_case(&name))
    {
        return Err(Failure::Wrong(format!(
            "the vault has `{twin}`; names must differ in more than letter case"
        )));
    }
    let old = index.secrets.insert(name.clone(), binding.clone());
    if index.secrets.len() > MAX_SECRETS {
        return Err(Failure::Wrong(format!("the vault holds at most {MAX_SECRETS} secrets")));
    }
    directory::write(&store.value_path(&binding), store.seal(&index, &value)?, Readers::Owner)?;
    ledger::note(config, Notice::SecretSet, &binding.server, format!("{name}, for {}", in_words(&binding)))?;
    store.save(&index)?;
    _ = old.map(|old| std::fs::remove_file(store.value_path(&old)));
    say(format_args!("`{REFERENCE}{name}` now stands for it, in {}.", in_words(&binding)));
    Ok(())
}

/// A misspelt binding would only show when a call is refused.
fn check_declared(
    config: &Config,
    normalizer: &Normalizer,
    Binding { server, tool, .. }: &Binding,
) -> Result<(), String> {
    let servers = || normalizer.servers().chain(config.servers.keys().map(String::as_str));
    let tools =
        normalizer.actions().iter().filter(|action| action.server == *server).map(|action| &*action.name);
    match tool {
        Some(_) if servers().all(|known| known != server) => {
            Err(format!("there is no server `{server}`{}", suggestion(server, servers())))
        }
        Some(tool) if normalizer.action(server, Method::CallTool, tool).is_none() => Err(format!(
            "the facts of `{server}` declare no tool `{}`{}",
            Shown(tool),
            suggestion(tool, tools)
        )),
        _ => Ok(()),
    }
}

/// Why the gateway would refuse every call with this secret, if it would.
pub(crate) fn conflict(
    config: &Config,
    normalizer: &Normalizer,
    name: &str,
    binding: &Binding,
) -> Option<String> {
    let (tool, keys) = binding.place()?;
    if config.servers.get(&binding.server).is_some_and(|server| server.guarded) {
        return Some(format!(
            "`{}` stands behind a guard, which checks the arguments as they were proved, so `{name}` cannot go into one",
            binding.server
        ));
    }
    let fact = normalizer.action(&binding.server, Method::CallTool, &tool)?.fact_over(&keys)?;
    Some(format!(
        "the secret `{name}` goes into {}, which cannot also be the fact `{fact}`; make it `free`",
        in_words(binding)
    ))
}

fn in_words(Binding { server, tool, argument, .. }: &Binding) -> String {
    match tool.as_ref().zip(argument.as_ref()) {
        Some((tool, argument)) => format!("the argument {} of {server}/{}", Shown(argument), Shown(tool)),
        None => format!("the `env` and `headers` of {server}"),
    }
}

/// Never from the command line, which other users and the shell's history would see.
fn read_value(name: &str) -> Result<Zeroizing<String>, Failure> {
    let mut text = Zeroizing::new(String::new());
    if std::io::stdin().is_terminal() {
        *text = rpassword::prompt_password(format!("The value of `{name}`: "))?;
    } else {
        let limit = *VALUE_BYTES.end() as u64 + 16;
        std::io::stdin().take(limit).read_to_string(&mut text).at("standard input".as_ref())?;
    }
    let value = text.trim_start_matches('\u{feff}').trim_matches(['\r', '\n']);
    if !VALUE_BYTES.contains(&value.len()) {
        return Err(Failure::Wrong(format!(
            "a value has {} to {} bytes, and comes on standard input; a shorter one could not be told from ordinary text",
            VALUE_BYTES.start(),
            VALUE_BYTES.end()
        )));
    }
    Ok(Zeroizing::new(value.into()))
}

fn list(store: &Store, format: Format) -> Result<(), Failure> {
    let bindings = store.bindings()?;
    if format.json {
        let row = |(name, Binding { server, tool, argument, set, .. })| json!({ "name": name, "server": server, "tool": tool, "argument": argument, "set": set });
        return Ok(say_json(&bindings.into_iter().map(row).collect::<Vec<_>>())?);
    }
    bindings.iter().for_each(|(name, binding)| say(format_args!("{REFERENCE}{name}  {}", in_words(binding))));
    Ok(())
}

/// A setting's text with the value in place of a reference, which is all of it or its last word.
pub(crate) fn fill(store: &Store, server: &str, text: &str) -> Result<Option<Zeroizing<String>>, String> {
    let (lead, last) = text.split_at(text.rfind(' ').map_or(0, |space| space + 1));
    let Some(name) = last.strip_prefix(REFERENCE).filter(|name| is_secret_name(name)) else {
        return Ok(None);
    };
    let secrets = store.secrets().map_err(|failure| failure.message().to_owned())?;
    let own = secrets
        .into_iter()
        .find(|secret| secret.name == name && secret.server == server && secret.place.is_none());
    let missing = || {
        format!(
            "no secret `{name}` is bound to this server's settings; run `zkmcp vault set {name} --server {server}`"
        )
    };
    Ok(Some(Zeroizing::new([lead, &own.ok_or_else(missing)?.value?].concat())))
}
