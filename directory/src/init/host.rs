//! Adding `[host]`, which stands for a client's own tools, and a policy to start with.

use zkmcp_facts::{HOST, Normalizer};

use super::{FACTS_HEAD, ReadyMade, append};
use crate::{
    config::parse_toml,
    error::{At, OperatorError},
    files::{MAX_SMALL_FILE, read_optional},
    layout::{self, Directory},
    narrator::Narrator,
};

const POLICY_HEAD: &str = "\
// The private policy, in Cedar. A call is allowed if some permit holds and no forbid does.
// After an edit, run `zkmcp policy compile`.
";

/// Whether `facts.toml` has `[host]`. It fails if a server has that name.
pub fn has_host(directory: &Directory) -> Result<bool, OperatorError> {
    let path = directory.file(layout::FACTS);
    let text = read_optional(&path, MAX_SMALL_FILE)?.unwrap_or_default();
    let facts: toml::Table = parse_toml(&path, &text)?;
    if facts
        .get("servers")
        .is_some_and(|all| all.get(HOST).is_some())
    {
        let why = "it has a server named `host`, and the hook needs that name; rename the server";
        return Err(why).at(&path);
    }
    Ok(facts.contains_key(HOST))
}

/// The caller holds the lock.
pub fn add_host(
    directory: &Directory,
    starter: &ReadyMade,
    narrator: &dyn Narrator,
) -> Result<(), OperatorError> {
    let facts = directory.file(layout::FACTS);
    let check = |text: &str| Normalizer::from_toml(text).map(drop).at(&facts);
    let table = format!("\n{}", starter.facts);
    append(narrator, &facts, FACTS_HEAD, &table, check)?;
    let policy = directory.file(layout::POLICY);
    let rules = format!("\n{}", starter.policy);
    append(narrator, &policy, POLICY_HEAD, &rules, |_| Ok(()))
}
