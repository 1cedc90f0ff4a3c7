//! `zkmcp init`, and adding a server to the directory. It takes nothing out of a file that a person may have edited.

mod draft;
mod ready;

use std::{io::Write, path::Path};

use url::Url;
use zkmcp_facts::{Digest, Normalizer, Shown};
use zkmcp_gate::Mode;
use zkmcp_gateway::first_sight;
use zkmcp_ledger::Status;
use zkmcp_receipt::{KeysOrigin, SecretKey};

use crate::{
    cli,
    config::{Config, mode_name, parse_toml},
    directory::{self, Directory, MAX_SMALL_FILE, Readers, read_optional, write},
    failure::{At, Failure, Outcome},
    keys, ledger,
    output::{counted, say},
    policy,
    runtime::block_on,
    upstream::{self, Address, Offer},
};

pub(crate) fn config_head(mode: Mode) -> String {
    format!(
        "# Keep this file secret: a server's command or URL may hold a key.

# strict forwards only proved calls, warn forwards the rest with a warning, and audit only records.
mode = \"{}\"
# With [auth], a JWT must have the scopes that it names.
require_scopes = true
",
        mode_name(mode)
    )
}

const FACTS_HEAD: &str = "\
# Which arguments of each tool matter. Whoever opens a receipt can read this file.
# A tool with no table is denied. An argument that is neither a fact nor `free` is refused.
";

const TESTS_HEAD: &str = "\
# Calls that the policy must allow, deny, or refuse as invalid. `zkmcp policy test` runs them.
";

pub(crate) fn run(directory: &Directory, arguments: &cli::Init) -> Outcome {
    let server = &arguments.server;
    let config = Config::load(directory)?;
    check_keys(directory)?;
    let mut address = arguments.url.as_ref().map(|url| address_of(&config, server, url));
    let offered = match &mut address {
        Some(address) => upstream::offer_following(
            &config,
            server,
            address,
            &upstream::recorded_variables(&config, server),
        ),
        None => {
            let words = arguments.command.iter().map(Into::into).collect();
            upstream::offer(server, upstream::target(&config, server, words)?)
        }
    };
    let url = address.as_ref().map(|address| &address.url);
    let offer = match offered {
        // A login, or a header, needs the server's table first.
        Err(failure) if failure.message().contains(&upstream::remedy(server)) => {
            let _lock = directory.lock()?;
            add_to_config(&config, arguments, url)?;
            let how = if url == arguments.url.as_ref() { "" } else { ", with the new address" };
            return Err(Failure::Wrong(format!("{}\nThen run this `init` again{how}.", failure.message())));
        }
        offer => offer?,
    };
    let names: Vec<_> = offer.tools.iter().map(|tool| format!("{:.80}", Shown(&tool.name))).collect();
    say(format_args!("`{server}` has {}: {}", counted(names.len(), "tool"), names.join(", ")));

    let lock = directory.lock()?;
    add_to_config(&config, arguments, url)?;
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
    if let Some(laxity) = config.laxity(server) {
        say(format_args!(
            "\n`{server}` {laxity}. When the policy fits, set {}.",
            config.way_to_strict(server)
        ));
    }
    let command = serde_json::json!({ "command": std::env::current_exe()?.display().to_string(), "args": ["wrap", "--dir", directory.path().display().to_string(), "--server", server] });
    say(format_args!("\nIn your MCP client's configuration, the server is now:\n  {command}"));
    Ok(status)
}

/// The configured credentials go with it only if this is the configured URL, or that but for a last slash.
fn address_of(config: &Config, server: &str, url: &Url) -> Address {
    match config.servers.get(server).and_then(Address::configured) {
        Some(own) if own.url.as_str().trim_end_matches('/') == url.as_str().trim_end_matches('/') => {
            Address { url: url.clone(), ..own }
        }
        _ => Address::bare(url.clone()),
    }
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
    let writer = ledger::writer(config)?;
    let pins = sighting.on_change.is_some();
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

pub(crate) fn add_table(directory: &Directory, server: &str, table: &toml::Table) -> Result<(), Failure> {
    let path = directory.file(directory::CONFIG);
    let body: String = table.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    append(&path, &config_head(Mode::Strict), &format!("\n[servers.{server}]\n{body}"), |text| {
        parse_toml::<Config>(&path, text).map(drop)
    })
}

/// `url` is where a remote server answered, which may not be where it was asked.
fn add_to_config(config: &Config, arguments: &cli::Init, url: Option<&Url>) -> Result<(), Failure> {
    let cli::Init { server, command, url: asked } = arguments;
    let Some(known) = config.servers.get(server) else {
        let way = match url {
            Some(url) => ("url".into(), url.as_str().into()),
            None => ("command".into(), command.clone().into()),
        };
        add_table(&config.directory, server, &toml::Table::from_iter([way]))?;
        if url.is_some_and(|url| url.query().is_some()) {
            say(format_args!("{} holds the URL with its query, so keep it secret.", config.path().display()));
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
        return store_url(&config.path(), server, moved);
    }
    say(format_args!(
        "Kept [servers.{server}] in {} as it is, with another command or URL than this one.",
        config.path().display()
    ));
    Ok(())
}

fn store_url(path: &Path, server: &str, url: &Url) -> Result<(), Failure> {
    let mut document: toml_edit::DocumentMut = directory::read(path, MAX_SMALL_FILE)?.parse().at(path)?;
    let item =
        document.get_mut("servers").and_then(|all| all.get_mut(server)?.get_mut("url")?.as_value_mut());
    let value = item.ok_or("it changed in the meantime; run this command again").at(path)?;
    let comments = value.decor().clone();
    *value = url.as_str().into();
    *value.decor_mut() = comments;
    directory::rewrite(path, document.to_string().as_bytes())?;
    say(format_args!("Put the new address under [servers.{server}] in {}", path.display()));
    Ok(())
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

/// A directory with a card can get another only from the keys that made it.
pub(crate) fn check_keys(directory: &Directory) -> Result<(), Failure> {
    if !directory.file(directory::CARD).exists() {
        return Ok(());
    }
    for name in [directory::OWNER_KEY, directory::GATEWAY_KEY, directory::VERIFYING_KEY] {
        let path = directory.file(name);
        if !path.exists() {
            return Err(
                "it is missing, though there is a card; run this where the keys are, or in a new directory",
            )
            .at(&path);
        }
    }
    Ok(())
}

/// Makes the keys that are missing, and returns the fingerprint of the verifying key.
fn make_keys(directory: &Directory) -> Result<Digest, Failure> {
    check_keys(directory)?;
    let missing = |name: &str| Some(directory.file(name)).filter(|path| !path.exists());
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
