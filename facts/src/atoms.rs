//! The atom for each thing that can be said about a call. The normalizer emits these, and the
//! compiler tests them.
//!
//! A name is `agent`, `input.FACT`, `approvals`, `approved_by.GROUP`, `usage.NAME`, `tainted`, or `time.` and
//! a field.

use zkmcp_circuits::{Atom, Tag};

use crate::{approvals::Tally, pattern::Pattern};

pub fn action(key: &str) -> Atom {
    value("action", key)
}

/// What is known of a call before its arguments are: its action, its agent and that agent's groups.
pub fn caller<'a>(
    action_key: &str,
    agent: &str,
    groups: impl IntoIterator<Item = &'a String>,
) -> Vec<Atom> {
    let own = [
        action(action_key),
        value("agent", agent),
        fingerprint("agent", Some(agent)),
    ];
    own.into_iter()
        .chain(groups.into_iter().map(|name| group(name)))
        .collect()
}

pub fn group(name: &str) -> Atom {
    value("group", name)
}

pub fn value(name: &str, text: &str) -> Atom {
    Atom::text("value", name, text)
}

pub fn prefix(name: &str, text: &str) -> Atom {
    Atom::text("prefix", name, text)
}

pub fn suffix(name: &str, text: &str) -> Atom {
    Atom::text("suffix", name, text)
}

/// Some one of these disclosed patterns matches.
pub fn like(name: &str, patterns: &[Pattern]) -> Atom {
    Atom::text("like", name, &serde_json::json!(patterns).to_string())
}

pub fn approvals(count: u32) -> Atom {
    Tag::number("approvals").atom(count.into())
}

/// All the atoms of a check that depend on who has approved, given the declared groups of approvers.
pub fn tally(tally: &Tally, groups: &[String]) -> Vec<Atom> {
    let of_group =
        |group: &String| Tag::number(&format!("approved_by.{group}")).atom(tally.of(group).into());
    let in_all = approvals(tally.approvals);
    groups.iter().map(of_group).chain([in_all]).collect()
}

/// An optional fact has a value.
pub fn has(name: &str) -> Atom {
    Atom::text("has", name, "")
}

/// A boolean is true. A false one has no atom.
pub fn is_true(name: &str) -> Atom {
    Atom::text("true", name, "")
}

/// An absent text has a fingerprint too, so that "none of these values" holds for it.
pub(crate) fn fingerprint(name: &str, text: Option<&str>) -> Atom {
    let whole = text.map_or_else(|| Atom::text("absent", name, ""), |text| value(name, text));
    Tag::fingerprint(name).atom(zkmcp_circuits::fingerprint(whole))
}
