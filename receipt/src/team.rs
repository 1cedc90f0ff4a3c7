//! The people of a card: who may approve, with what, for which groups, and whose agents are whose.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zkmcp_circuits::Digest;
use zkmcp_facts::{Need, Pool, Shown, Tally};

use crate::{
    fingerprint::Fingerprint,
    passkey::{Assertion, Passkey, PasskeyFault},
    signing::PublicKey,
};

/// The most that one call can need, and the most warrants that it can show.
pub const MAX_APPROVALS: u32 = 8;

pub const MAX_APPROVERS: usize = 1000;

/// Of one person.
const MAX_CREDENTIALS: usize = 16;
const MAX_GROUPS: usize = 64;
const MAX_AGENTS: usize = 1000;

const MAX_UNATTENDED: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Person {
    pub keys: Vec<PublicKey>,
    pub passkeys: Vec<Passkey>,
    pub groups: BTreeSet<String>,
    /// Those that act for this person, beside the agent that has their name.
    pub agents: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Team {
    pub people: BTreeMap<String, Person>,
    /// The agents that, by the owner's word, act for nobody.
    pub unattended: BTreeSet<String>,
}

/// Why a person's approval of an agent's call counts for none of their groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncounted {
    /// The agent acts for them.
    OwnAgent,
    /// The agent has no known person and is not declared unattended, so it could be theirs.
    UnknownAgent,
}

impl Person {
    pub fn fingerprints(&self) -> impl Iterator<Item = Fingerprint> {
        let of_keys = self.keys.iter().map(PublicKey::short_fingerprint);
        of_keys.chain(self.passkeys.iter().map(Passkey::fingerprint))
    }

    fn bare_keys(&self) -> impl Iterator<Item = &[u8]> {
        let keys = self.keys.iter().map(|key| key.0.as_bytes().as_slice());
        keys.chain(self.passkeys.iter().map(Passkey::bare_key))
    }

    pub fn can_sign(&self) -> bool {
        self.bare_keys().next().is_some()
    }

    /// The key of a person who has that and nothing else.
    fn only_key(&self) -> Option<PublicKey> {
        let key = *self.keys.first()?;
        (*self == Self::from(key)).then_some(key)
    }
}

impl From<PublicKey> for Person {
    fn from(key: PublicKey) -> Self {
        Self {
            keys: vec![key],
            ..Self::default()
        }
    }
}

impl FromIterator<(String, PublicKey)> for Team {
    fn from_iter<I: IntoIterator<Item = (String, PublicKey)>>(keys: I) -> Self {
        let people = keys.into_iter().map(|(name, key)| (name, key.into()));
        Self {
            people: people.collect(),
            unattended: BTreeSet::new(),
        }
    }
}

impl<const N: usize> From<[(String, PublicKey); N]> for Team {
    fn from(keys: [(String, PublicKey); N]) -> Self {
        keys.into_iter().collect()
    }
}

impl Team {
    /// The name as it is written here. Names that differ only by case are one, as they are on some disks.
    pub fn known_as(&self, name: &str) -> Option<&String> {
        let folded = name.to_lowercase();
        let mut names = self.people.keys();
        names.find(|known| known.to_lowercase() == folded)
    }

    pub fn holder_of(&self, key: &PublicKey) -> Option<&str> {
        let mut people = self.people.iter();
        let (name, _) = people.find(|(_, person)| person.keys.contains(key))?;
        Some(name)
    }

    /// Whose passkey has answered this challenge.
    pub fn identify(
        &self,
        assertion: &Assertion,
        challenge: Digest,
    ) -> Result<(&str, &Passkey), PasskeyFault> {
        for (name, person) in &self.people {
            let mut passkeys = person.passkeys.iter();
            if let Some(passkey) = passkeys.find(|passkey| passkey.is_named_by(assertion)) {
                passkey.verify(assertion, challenge)?;
                return Ok((name, passkey));
            }
        }
        Err(PasskeyFault::Unknown)
    }

    /// The people as they stand to one agent, under the `approver_groups` of a normalizer.
    pub fn panel<'a>(&'a self, agent: &str, declared: &'a [String]) -> Panel<'a> {
        let folded = agent.to_lowercase();
        let people = self.people.iter();
        let its_own: BTreeSet<_> = people
            .filter(|(name, person)| name.to_lowercase() == folded || person.agents.contains(agent))
            .map(|(name, _)| name.as_str())
            .collect();
        Panel {
            team: self,
            declared,
            is_known: !its_own.is_empty() || self.unattended.contains(agent),
            its_own,
        }
    }

    /// Each person's one key, if version 1 of the card can say all that there is to say.
    pub(crate) fn as_plain_keys(&self) -> Option<BTreeMap<&String, PublicKey>> {
        if !self.unattended.is_empty() {
            return None;
        }
        let people = self.people.iter();
        people
            .map(|(name, person)| Some((name, person.only_key()?)))
            .collect()
    }

    /// Fails if one credential could count as two people.
    pub(crate) fn check_credentials(&self) -> Result<(), String> {
        let mut keys = BTreeMap::new();
        let mut ids = BTreeMap::new();
        for (name, person) in &self.people {
            let of_keys = person.bare_keys().map(|key| keys.insert(key, name));
            let of_ids = person
                .passkeys
                .iter()
                .map(|passkey| ids.insert(passkey.id(), name));
            match of_keys.chain(of_ids).flatten().next() {
                None => {}
                Some(other) if other == name => {
                    return Err(format!("{:.80} has one credential twice", Shown(name)));
                }
                Some(other) => {
                    return Err(format!(
                        "two approvers have the same key, {:.80} and {:.80}, and one person cannot count as two",
                        Shown(other),
                        Shown(name)
                    ));
                }
            }
        }
        Ok(())
    }

    /// Fails unless version 2 of the card can hold it.
    pub fn check(&self) -> Result<(), String> {
        if self.people.len() > MAX_APPROVERS || self.unattended.len() > MAX_UNATTENDED {
            return Err(format!(
                "a card has at most {MAX_APPROVERS} approvers and {MAX_UNATTENDED} unattended agents"
            ));
        }
        let mut names = BTreeSet::new();
        for (name, person) in &self.people {
            if !names.insert(name.to_lowercase()) {
                return Err(format!(
                    "two approvers are named {:.80}, but for case",
                    Shown(name)
                ));
            }
            if person.bare_keys().count() > MAX_CREDENTIALS
                || person.groups.len() > MAX_GROUPS
                || person.agents.len() > MAX_AGENTS
            {
                return Err(format!(
                    "{:.80} can have at most {MAX_CREDENTIALS} credentials, {MAX_GROUPS} groups and {MAX_AGENTS} agents",
                    Shown(name)
                ));
            }
        }
        self.check_credentials()
    }
}

/// Those who could approve one agent's calls, and what each one's approval counts for.
pub struct Panel<'a> {
    team: &'a Team,
    declared: &'a [String],
    /// The people whom the agent acts for.
    its_own: BTreeSet<&'a str>,
    is_known: bool,
}

impl Panel<'_> {
    /// Whether the agent has a known person, or is declared unattended.
    pub fn knows_the_agent(&self) -> bool {
        self.is_known
    }

    pub fn uncounted(&self, name: &str) -> Option<Uncounted> {
        if self.its_own.contains(name) {
            Some(Uncounted::OwnAgent)
        } else {
            (!self.is_known).then_some(Uncounted::UnknownAgent)
        }
    }

    /// The groups that this person's approval counts for.
    pub fn groups_of(&self, name: &str) -> BTreeSet<String> {
        let person = self.team.people.get(name);
        let person = person.filter(|_| self.uncounted(name).is_none());
        let groups = person.into_iter().flat_map(|person| &person.groups);
        groups
            .filter(|group| self.declared.contains(group))
            .cloned()
            .collect()
    }

    /// What the approvals of these people come to.
    pub fn tally(&self, approvers: &BTreeSet<String>) -> Tally {
        let add = |tally: Tally, name: &String| tally.plus(&self.groups_of(name));
        approvers.iter().fold(Tally::default(), add)
    }

    /// Those who could add their approval to that of these.
    pub fn others(&self, approvers: &BTreeSet<String>) -> impl Iterator<Item = &String> {
        let people = self.team.people.iter();
        people
            .filter(|(name, person)| person.can_sign() && !approvers.contains(*name))
            .map(|(name, _)| name)
    }

    pub fn pool(&self, approvers: &BTreeSet<String>) -> Pool {
        let others = self.others(approvers);
        Pool::new(MAX_APPROVALS, others.map(|name| self.groups_of(name)))
    }
}

/// What a call that is denied at `now` waits for, as [`Pool::need`] finds it.
///
/// If nobody in `pool` can help, it waits for people whom the owner has yet to put in `groups`, as it would for a
/// first approver. The queue then shows what is missing, where a denial would say only that no permit holds.
pub fn find_need<E>(
    pool: &Pool,
    groups: &[String],
    now: &Tally,
    mut allows: impl FnMut(&[Tally]) -> Result<Vec<bool>, E>,
) -> Result<Option<Need>, E> {
    let need = pool.need(now, &mut allows)?;
    if need.is_some() || groups.is_empty() {
        return Ok(need);
    }
    let in_every_group = BTreeSet::from_iter(groups.iter().cloned());
    let supposed = vec![in_every_group; MAX_APPROVALS as usize];
    Pool::new(MAX_APPROVALS, supposed).need(now, allows)
}
