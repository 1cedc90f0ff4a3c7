//! `zkmcp policy compile`.

use zkmcp_directory::{
    Directory,
    config::Config,
    layout,
    policy::{self, Compilation, NewCard},
    words::counted,
};
use zkmcp_facts::Shown;

use super::rejection::reject;
use crate::{
    commands::{exit::Exit, flags::Format},
    terminal::output::{note, say, say_json},
};

pub(crate) fn run(config: &Config, format: Format) -> Exit {
    match policy::compile(config)? {
        Compilation::InForce(new) => report(&config.directory, &new, format),
        Compilation::Rejected(remarks) => reject(&remarks, format),
    }
}

fn report(directory: &Directory, new: &NewCard, format: Format) -> Exit {
    let NewCard {
        card,
        rules,
        normalizer,
        giving_reasons,
        warnings,
    } = new;
    warnings.iter().for_each(note);
    let disclosed = normalizer.disclosed();
    let keys = card.verifying_key().fingerprint();
    if format.json {
        say_json(&serde_json::json!({
            "ok": true,
            "serial": card.serial(),
            "policyCommitment": card.commitment(),
            "owner": card.owner(),
            "keys": keys,
            "rules": rules,
            "parts": card.parts(),
            "disclosed": disclosed,
            "reasons": giving_reasons,
            "approvers": card.approvers_as_written(),
            "remarks": warnings,
        }))?;
        return Ok(0);
    }
    let path = directory.file(layout::CARD);
    say(format_args!(
        "Card {}: {} in {}, at {}",
        card.serial(),
        counted(rules, "rule"),
        counted(card.parts(), "part"),
        path.display()
    ));
    say(format_args!(
        "  policy commitment  {}\n  owner              {}\n  keys               {keys}",
        card.commitment(),
        card.owner()
    ));
    let mut patterns = std::collections::BTreeMap::<_, std::collections::BTreeSet<_>>::new();
    for (fact, sets) in disclosed.values().flatten() {
        patterns
            .entry(fact)
            .or_default()
            .extend(sets.iter().flatten().map(ToString::to_string));
    }
    for (fact, patterns) in patterns {
        let patterns = patterns.into_iter().collect::<Vec<_>>().join(", ");
        say(format_args!(
            "Disclosed to the gateway and to whoever opens a receipt: {} like {patterns}",
            Shown(fact)
        ));
    }
    for policy in giving_reasons {
        say(format_args!(
            "Public to an agent whose call the policy at line {} stops: \"{}\"",
            policy.line,
            Shown(policy.reason.as_deref().unwrap_or_default())
        ));
    }
    if !card.approvers().is_empty() {
        say(format_args!(
            "Approvers: {}",
            Vec::from_iter(card.approvers().keys().map(String::as_str)).join(", ")
        ));
    }
    if let Some(floor) = card.floor() {
        for rule in &floor.0 {
            say(format_args!("Public floor: {rule}"));
            if let Some(reason) = &rule.reason {
                say(format_args!("  with the reason \"{}\"", Shown(reason)));
            }
        }
    }
    Ok(0)
}
