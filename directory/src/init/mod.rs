//! Making the directory, and adding a server to it. It takes nothing out of a file that a person may have edited.

mod draft;
mod host;
mod ready;

pub use draft::suggested_effects;
pub use host::{add_host, has_host};
pub use ready::ReadyMade;
use ready::Style;

use std::{io::Write, path::Path};

use url::Url;
use zkmcp_facts::{Action, Digest, Normalizer, RESERVED_SERVERS};
use zkmcp_gate::Mode;
use zkmcp_gateway::first_sight;
use zkmcp_ledger::Status;
use zkmcp_receipt::{KeysOrigin, SecretKey};

use crate::{
    config::{Config, mode_name, parse_toml},
    error::{At, OperatorError},
    files::{self, MAX_SMALL_FILE, Readers, read_optional, write},
    keys,
    layout::{self, Directory},
    ledger,
    narrator::Narrator,
    offer::Offer,
    policy,
    runtime::block_on,
    words::counted,
};

pub fn config_head(mode: Mode) -> String {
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
# A tool with no table is denied. An argument that is no fact, and is in neither `effects` nor `free`, is refused.
";

const TESTS_HEAD: &str = "\
# Calls that the policy must allow, deny, or refuse as invalid. `zkmcp policy test` runs them.
";

/// Makes whatever a card needs and the directory lacks. The caller holds the lock.
pub fn complete(config: &Config, narrator: &dyn Narrator) -> Result<(), OperatorError> {
    let directory = &config.directory;
    for (name, head) in [
        (layout::FACTS, FACTS_HEAD),
        (layout::POLICY, draft::POLICY_HEAD),
    ] {
        if !directory.file(name).exists() {
            append(narrator, &directory.file(name), head, "", |_| Ok(()))?;
        }
    }
    let key_id = make_keys(directory, narrator)?;
    keys::build_tables(config, key_id, narrator)
}

/// Pins a server that has no pins, and counts the tools that wait for a person.
pub fn sight(config: &Config, server: &str, offer: &Offer) -> Result<usize, OperatorError> {
    let sighting = first_sight(
        server,
        &offer.listing,
        &config.strictness(server).defences(),
    );
    let writer = ledger::writer(config)?;
    let pins = sighting.on_change.is_some();
    let statuses = block_on(async { Ok(writer.sight(sighting).await?) })?.statuses;
    Ok(statuses
        .iter()
        .filter(|status| **status == Status::Suspect || pins && **status != Status::Pinned)
        .count())
}

pub fn pin(
    config: &Config,
    server: &str,
    offer: &Offer,
    narrator: &dyn Narrator,
) -> Result<(), OperatorError> {
    let waiting = sight(config, server, offer)?;
    if waiting > 0 {
        narrator.say(format_args!(
            "`{server}` has {} that `zkmcp pins` shows as new, changed or suspect.",
            counted(waiting, "tool")
        ));
    }
    Ok(())
}

pub fn add_table(
    directory: &Directory,
    server: &str,
    table: &toml::Table,
    narrator: &dyn Narrator,
) -> Result<(), OperatorError> {
    let path = directory.file(layout::CONFIG);
    let body: String = table
        .iter()
        .map(|(key, value)| format!("{key} = {value}\n"))
        .collect();
    append(
        narrator,
        &path,
        &config_head(Mode::Strict),
        &format!("\n[servers.{server}]\n{body}"),
        |text| parse_toml::<Config>(&path, text).map(drop),
    )
}

pub fn store_url(
    path: &Path,
    server: &str,
    url: &Url,
    narrator: &dyn Narrator,
) -> Result<(), OperatorError> {
    let mut document: toml_edit::DocumentMut =
        files::read(path, MAX_SMALL_FILE)?.parse().at(path)?;
    let item = document
        .get_mut("servers")
        .and_then(|all| all.get_mut(server)?.get_mut("url")?.as_value_mut());
    let value = item
        .ok_or("it changed in the meantime; run this command again")
        .at(path)?;
    let comments = value.decor().clone();
    *value = url.as_str().into();
    *value.decor_mut() = comments;
    files::rewrite(path, document.to_string().as_bytes())?;
    narrator.say(format_args!(
        "Put the new address under [servers.{server}] in {}",
        path.display()
    ));
    Ok(())
}

/// `written` is `facts.toml`. The head of a new one mentions `effects`, and that of an older one does not.
fn style(written: &str, known: &Normalizer, server: &str) -> Style {
    let mut servers = known.servers().chain([server]);
    if known.actions().iter().any(Action::has_effects) {
        Style::EffectsFirst
    } else if servers.any(|name| RESERVED_SERVERS.contains(&name)) {
        Style::OnlyFacts
    } else if known.actions().is_empty() || written.contains("`effects`") {
        Style::EffectsFirst
    } else {
        Style::FactsFirst
    }
}

/// False if the facts already declare the server.
pub fn add_drafts(
    directory: &Directory,
    server: &str,
    offer: &Offer,
    ready_made: &[ReadyMade],
    narrator: &dyn Narrator,
) -> Result<bool, OperatorError> {
    let [facts, policy, tests] =
        [layout::FACTS, layout::POLICY, layout::TESTS].map(|name| directory.file(name));
    let written = read_optional(&facts, MAX_SMALL_FILE)?.unwrap_or_default();
    let known = policy::parse_facts(&facts, &written)
        .map_err(|remark| OperatorError::No(remark.to_string()))?;
    let is_new = known.servers().all(|known| known != server);
    let style = style(&written, &known, server);
    let ready = ready::recognize(server, offer, ready_made, style)
        .filter(|_| is_new)
        .unwrap_or_default();
    if !ready.tables.is_empty() {
        narrator.say(format_args!(
            "These are the tools of {}, so {} ready-made facts.",
            ready.title,
            match ready.tables.len() {
                1 => "one gets".into(),
                count => format!("{count} get"),
            }
        ));
    }
    if is_new {
        append(
            narrator,
            &facts,
            FACTS_HEAD,
            &draft::facts(server, offer, &ready, style),
            |text| Normalizer::from_toml(text).map(drop).at(&facts),
        )?;
    }
    let normalizer = Normalizer::from_toml(&files::read(&facts, MAX_SMALL_FILE)?).at(&facts)?;
    if is_new || !policy.exists() {
        append(
            narrator,
            &policy,
            draft::POLICY_HEAD,
            &draft::policy(server, &normalizer, &ready),
            |_| Ok(()),
        )?;
    }
    if !tests.exists() {
        append(
            narrator,
            &tests,
            TESTS_HEAD,
            &draft::tests(server, &normalizer),
            |_| Ok(()),
        )?;
    }
    Ok(is_new)
}

/// Adds to a file, which starts with `head` if it is new, unless the whole would not pass `check`.
fn append(
    narrator: &dyn Narrator,
    path: &Path,
    head: &str,
    addition: &str,
    check: impl Fn(&str) -> Result<(), OperatorError>,
) -> Result<(), OperatorError> {
    let old = read_optional(path, zkmcp_policy::MAX_SOURCE_BYTES)?;
    let lead = old.as_ref().map_or(head, |old| {
        if old.ends_with('\n') || old.is_empty() {
            ""
        } else {
            "\n"
        }
    });
    let addition = [lead, addition].concat();
    check(&[old.as_deref().unwrap_or_default(), &addition].concat())?;
    let mut file = files::options(Readers::Owner)
        .append(true)
        .create(true)
        .open(path)
        .at(path)?;
    file.write_all(addition.as_bytes()).at(path)?;
    narrator.say(format_args!(
        "{} {}",
        if old.is_some() { "Added to" } else { "Wrote" },
        path.display()
    ));
    Ok(())
}

/// A directory with a card can get another only from the keys that made it.
pub fn check_keys(directory: &Directory) -> Result<(), OperatorError> {
    if directory.is_joined() {
        return Err(directory.only_at_the_gate());
    }
    if !directory.file(layout::CARD).exists() {
        return Ok(());
    }
    for name in [
        layout::OWNER_KEY,
        layout::GATEWAY_KEY,
        layout::VERIFYING_KEY,
    ] {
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
fn make_keys(directory: &Directory, narrator: &dyn Narrator) -> Result<Digest, OperatorError> {
    check_keys(directory)?;
    let missing = |name: &str| Some(directory.file(name)).filter(|path| !path.exists());
    for path in [layout::OWNER_KEY, layout::GATEWAY_KEY]
        .into_iter()
        .filter_map(missing)
    {
        write(&path, SecretKey::generate().to_file_text(), Readers::Owner)?;
    }
    if let Some(path) = missing(layout::PROVER_TOKEN) {
        write(&path, format!("{}\n", Digest::random()), Readers::Owner)?;
    }
    if missing(layout::VERIFYING_KEY).is_some() {
        keys::store(directory, &keys::generate(narrator)?, KeysOrigin::Local)?;
    }
    Ok(keys::KeysFile::read(directory)?.verifying_key.fingerprint())
}
