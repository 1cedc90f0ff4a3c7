//! `zkmcp policy compile`.

use zkmcp_facts::Shown;
use zkmcp_receipt::Card;

use super::{
    issue::issue,
    sources::{Sources, Valid},
};
use crate::{
    cli::Format,
    config::Config,
    directory::{self, Directory},
    failure::{Failure, Outcome},
    output::{Remark, counted, note, say, say_json},
    vault::{self, Store},
};

pub(super) fn run(directory: &Directory, config: &Config, format: Format) -> Outcome {
    directory.existing(directory::OWNER_KEY)?;
    // The sources are read under the lock, so that the highest serial has the latest of them.
    let _lock = directory.lock()?;
    let sources = Sources::read(directory)?;
    sources.compile(config, format, |mut valid| {
        let normalizer = &valid.compiled.normalizer;
        let bindings = Store(directory.clone()).bindings()?;
        if let Some(why) =
            bindings.iter().find_map(|(name, binding)| vault::conflict(config, normalizer, name, binding))
        {
            return Err(Failure::No(why));
        }
        let card = issue(directory, &sources, &valid)?;
        valid.warnings.extend(
            unsupplied(config, &card, &valid).map(|why| Remark::new(false, &sources.policy.path, why)),
        );
        valid.warnings.iter().for_each(note);
        report(directory, &card, &valid, format)
    })
}

/// Context that the policy reads, and that nothing here can give.
fn unsupplied(config: &Config, card: &Card, valid: &Valid) -> impl Iterator<Item = &'static str> + use<> {
    let taints =
        valid.compiled.normalizer.marks_untrusted() || config.servers.values().any(|server| server.untrusted);
    let gaps = [
        (
            valid.policy.reads("tainted") && !taints,
            "it reads context.tainted, and no tool or server has `untrusted = true`",
        ),
        (
            valid.policy.reads("approvals") && card.approvers().is_empty(),
            "it reads context.approvals, and there is no approver; `zkmcp approver add NAME` adds one",
        ),
    ];
    gaps.into_iter().filter_map(|(applies, why)| applies.then_some(why))
}

fn report(directory: &Directory, card: &Card, valid: &Valid, format: Format) -> Outcome {
    let rules = valid.compiled.rules.count();
    let disclosed = valid.compiled.normalizer.disclosed();
    let keys = card.verifying_key().fingerprint();
    if format.json {
        say_json(&serde_json::json!({
            "ok": true, "serial": card.serial(), "policyCommitment": card.commitment(), "owner": card.owner(), "keys": keys,
            "rules": rules, "parts": card.parts(), "disclosed": disclosed, "approvers": card.approvers(), "remarks": valid.warnings,
        }))?;
        return Ok(0);
    }
    let path = directory.file(directory::CARD);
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
        patterns.entry(fact).or_default().extend(sets.iter().flatten().map(ToString::to_string));
    }
    for (fact, patterns) in patterns {
        let patterns = patterns.into_iter().collect::<Vec<_>>().join(", ");
        say(format_args!(
            "Disclosed to the gateway and to whoever opens a receipt: {} like {patterns}",
            Shown(fact)
        ));
    }
    if !card.approvers().is_empty() {
        say(format_args!(
            "Approvers: {}",
            Vec::from_iter(card.approvers().keys().map(String::as_str)).join(", ")
        ));
    }
    card.floor().iter().flat_map(|floor| &floor.0).for_each(|rule| say(format_args!("Public floor: {rule}")));
    Ok(0)
}
