//! `zkmcp init`, and adding a server to the directory. It only ever adds to a file that a person may have edited.

mod draft;
mod ready;

use std::{io::Write, path::Path};

use zkmcp_facts::{Digest, Normalizer, Shown};
use zkmcp_gateway::first_sight;
use zkmcp_ledger::Status;
use zkmcp_receipt::{KeysOrigin, SecretKey};

use crate::{
    cli,
    config::{Config, parse_toml},
    directory::{self, Directory, MAX_SMALL_FILE, Readers, read_optional, write},
    failure::{At, Failure, Outcome},
    keys, ledger,
    output::{counted, say},
    policy,
    runtime::block_on,
    upstream::{self, Offer},
};

const CONFIG_HEAD: &str = "\
# strict forwards only proved calls, warn forwards the rest with a warning, and audit only records.
mode = \"strict\"
# With [auth], a JWT must have the scopes that it names.
require_scopes = true
";

const FACTS_HEAD: &str = "\
# Which arguments of each tool matter. Whoever opens a receipt can read this file.
# A tool with no table is denied. An argument that is neither a fact nor `free` is refused.
";

const TESTS_HEAD: &str = "\
# Calls that the policy must allow, deny, or refuse as invalid. `zkmcp policy test` runs them.
";

pub(crate) fn run(directory: &Directory, arguments: &cli::Init) -> Outcome {
    let (server, config) = (&arguments.server, Config::load(directory)?);
    let target = match &arguments.url {
        Some(url) => upstream::remote(&config, server, url)?,
        None => upstream::target(&config, server, arguments.command.iter().map(Into::into).collect())?,
    };
    let offer = match upstream::offer(server, target) {
        // A login, or a header, needs the server's table first.
        Err(failure) if failure.message().contains(&upstream::remedy(server)) => {
            let _lock = directory.lock()?;
            add_to_config(directory, &config, arguments)?;
            return Err(Failure::Wrong(format!("{}\nThen run this `init` again.", failure.message())));
        }
        offer => offer?,
    };
    let names: Vec<_> = offer.tools.iter().map(|tool| format!("{:.80}", Shown(&tool.name))).collect();
    say(format_args!("`{server}` has {}: {}", counted(names.len(), "tool"), names.join(", ")));

    let lock = directory.lock()?;
    add_to_config(directory, &config, arguments)?;
    let drafted = add_drafts(directory, server, &offer)?;
    complete(directory, &config)?;
    pin(&config, server, &offer)?;
    drop(lock);

    let status = policy::run(directory, cli::Policy::Compile(cli::Format { json: false }))?;
    if drafted && status == 0 {
        let [facts, policy] = [directory::FACTS, directory::POLICY].map(|name| directory.file(name));
        say(format_args!("\nThe facts are a draft: read {}.", facts.display()));
        say(format_args!(
            "Then say what is allowed in {}, and run `zkmcp policy compile`.",
            policy.display()
        ));
    }
    let command = serde_json::json!({ "command": std::env::current_exe()?.display().to_string(), "args": ["wrap", "--dir", directory.path().display().to_string(), "--server", server] });
    say(format_args!("\nIn your MCP client's configuration, the server is now:\n  {command}"));
    Ok(status)
}

/// Makes whatever a card needs and the directory lacks. The caller holds the lock.
pub(crate) fn complete(directory: &Directory, config: &Config) -> Result<(), Failure> {
    for (name, head) in [(directory::FACTS, FACTS_HEAD), (directory::POLICY, draft::POLICY_HEAD)] {
        if !directory.file(name).exists() {
            append(&directory.file(name), head, "", |_| Ok(()))?;
        }
    }
    keys::build_tables(directory, config, make_keys(directory)?)
}

/// Pins a server that has no pins, and counts the tools that wait for a person.
pub(crate) fn sight(config: &Config, server: &str, offer: &Offer) -> Result<usize, Failure> {
    let sighting = first_sight(server, &offer.listing, &config.strictness(server).defences());
    let (writer, pins) = (ledger::writer(config)?, sighting.on_change.is_some());
    let (statuses, _) = block_on(async { Ok(writer.sight(sighting).await?) })?;
    Ok(statuses
        .iter()
        .filter(|status| **status == Status::Suspect || pins && **status != Status::Pinned)
        .count())
}

pub(crate) fn pin(config: &Config, server: &str, offer: &Offer) -> Result<(), Failure> {
    let waiting = sight(config, server, offer)?;
    if waiting > 0 {
        say(format_args!(
            "`{server}` has {} that `zkmcp pins` shows as new, changed or suspect.",
            counted(waiting, "tool")
        ));
    }
    Ok(())
}

pub(crate) fn add_table(directory: &Directory, server: &str, body: &str) -> Result<(), Failure> {
    let path = directory.file(directory::CONFIG);
    append(&path, CONFIG_HEAD, &format!("\n[servers.{server}]\n{body}"), |text| {
        parse_toml::<Config>(&path, text).map(drop)
    })
}

fn add_to_config(
    directory: &Directory,
    config: &Config,
    cli::Init { server, url, command }: &cli::Init,
) -> Result<(), Failure> {
    let path = directory.file(directory::CONFIG);
    match config.servers.get(server) {
        Some(known)
            if known.command == *command && known.url.as_ref().map(|known| &known.0) == url.as_ref() =>
        {
            Ok(())
        }
        Some(_) => {
            say(format_args!(
                "Kept [servers.{server}] in {} as it is, with another command or URL than this one.",
                path.display()
            ));
            Ok(())
        }
        None => match url {
            Some(url) => {
                add_table(directory, server, &format!("url = {}\n", toml::Value::from(url.as_str())))
            }
            None => {
                add_table(directory, server, &format!("command = {}\n", toml::Value::from(command.clone())))
            }
        },
    }
}

/// False if the facts already declare the server.
pub(crate) fn add_drafts(directory: &Directory, server: &str, offer: &Offer) -> Result<bool, Failure> {
    let [facts, policy, tests] =
        [directory::FACTS, directory::POLICY, directory::TESTS].map(|name| directory.file(name));
    let known = policy::parse_facts(&facts, &read_optional(&facts, MAX_SMALL_FILE)?.unwrap_or_default());
    let is_new =
        known.map_err(|remark| Failure::No(remark.to_string()))?.servers().all(|known| known != server);
    let ready = ready::recognize(server, offer).filter(|_| is_new).unwrap_or_default();
    if !ready.tables.is_empty() {
        say(format_args!(
            "These are the tools of {}, so {} ready-made facts.",
            ready.title,
            match ready.tables.len() {
                1 => "one gets".into(),
                count => format!("{count} get"),
            }
        ));
    }
    if is_new {
        append(&facts, FACTS_HEAD, &draft::facts(server, offer, &ready), |text| {
            Normalizer::from_toml(text).map(drop).at(&facts)
        })?;
    }
    let normalizer = Normalizer::from_toml(&directory::read(&facts, MAX_SMALL_FILE)?).at(&facts)?;
    if is_new || !policy.exists() {
        append(&policy, draft::POLICY_HEAD, &draft::policy(server, &normalizer, &ready), |_| Ok(()))?;
    }
    if !tests.exists() {
        append(&tests, TESTS_HEAD, &draft::tests(server, &normalizer), |_| Ok(()))?;
    }
    Ok(is_new)
}

/// Adds to a file, which starts with `head` if it is new, unless the whole would not pass `check`.
fn append(
    path: &Path,
    head: &str,
    addition: &str,
    check: impl Fn(&str) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let old = read_optional(path, zkmcp_policy::MAX_SOURCE_BYTES)?;
    let lead = old.as_ref().map_or(head, |old| if old.ends_with('\n') || old.is_empty() { "" } else { "\n" });
    let addition = [lead, addition].concat();
    check(&[old.as_deref().unwrap_or_default(), &addition].concat())?;
    let mut file = directory::options(Readers::Owner).append(true).create(true).open(path).at(path)?;
    file.write_all(addition.as_bytes()).at(path)?;
    say(format_args!("{} {}", if old.is_some() { "Added to" } else { "Wrote" }, path.display()));
    Ok(())
}

/// Makes the keys that are missing, and returns the fingerprint of the verifying key.
fn make_keys(directory: &Directory) -> Result<Digest, Failure> {
    let missing = |name: &str| Some(directory.file(name)).filter(|path| !path.exists());
    let needed = [directory::OWNER_KEY, directory::GATEWAY_KEY, directory::VERIFYING_KEY];
    if let Some(path) =
        needed.into_iter().find_map(missing).filter(|_| directory.file(directory::CARD).exists())
    {
        return Err(
            "it is missing, though there is a card; run `init` where the keys are, or in a new directory",
        )
        .at(&path);
    }
    for path in [directory::OWNER_KEY, directory::GATEWAY_KEY].into_iter().filter_map(missing) {
        write(&path, SecretKey::generate().to_file_text(), Readers::Owner)?;
    }
    if let Some(path) = missing(directory::PROVER_TOKEN) {
        write(&path, format!("{}\n", Digest::random()), Readers::Owner)?;
    }
    if missing(directory::VERIFYING_KEY).is_some() {
        keys::store(directory, &keys::generate()?, KeysOrigin::Local)?;
    }
    Ok(keys::Keys::read(directory)?.verifying_key.fingerprint())
}
