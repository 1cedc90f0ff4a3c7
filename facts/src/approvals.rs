//! Approvals as a policy counts them, and the search for those that would let a call through.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The most `approver_groups`. Each takes an atom of every check.
pub const MAX_APPROVER_GROUPS: usize = 16;

/// How many tallies of real people are tried. Past that, the search starts from all of them at once.
const MAX_PROSPECTS: usize = 256;

/// How many different ways to approve one call are told apart.
const MAX_WAYS: usize = 16;

/// How many people have approved a call: in all, and from each group.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Tally {
    pub approvals: u32,
    /// A group with none is left out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub approved_by: BTreeMap<String, u32>,
}

/// The people who could still approve a call. The default has nobody.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    /// The most approvals that a call waits for.
    most: u32,
    /// How many people count for exactly these groups.
    people: BTreeMap<BTreeSet<String>, u32>,
}

/// What a held call waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    /// The fewest people who can give it, with those who have approved already.
    pub approvals: u32,
    /// Any one of these lets the call through, and none asks for more than it must. There is at least one.
    pub ways: Vec<Tally>,
}

impl Tally {
    /// So many approvals that count for no group.
    pub fn plain(approvals: u32) -> Self {
        Self {
            approvals,
            approved_by: BTreeMap::new(),
        }
    }

    /// With one more person, who counts for these groups.
    pub fn plus<'a>(mut self, groups: impl IntoIterator<Item = &'a String>) -> Self {
        self.approvals = self.approvals.saturating_add(1);
        for group in groups {
            let count = self.approved_by.entry(group.clone()).or_default();
            *count = count.saturating_add(1);
        }
        self
    }

    pub fn of(&self, group: &str) -> u32 {
        self.approved_by.get(group).copied().unwrap_or(0)
    }

    /// What it lacks of `wanted`.
    pub fn short_of(&self, wanted: &Self) -> Self {
        let groups = wanted.approved_by.iter();
        Self {
            approvals: wanted.approvals.saturating_sub(self.approvals),
            approved_by: groups
                .map(|(group, count)| (group.clone(), count.saturating_sub(self.of(group))))
                .filter(|(_, lacking)| *lacking > 0)
                .collect(),
        }
    }

    pub fn meets(&self, wanted: &Self) -> bool {
        self.short_of(wanted) == Self::default()
    }

    /// The count of its largest group. No fewer people can make it up.
    pub fn largest_group(&self) -> u32 {
        self.approved_by.values().copied().max().unwrap_or(0)
    }

    fn with_count(&self, group: &str, count: u32) -> Self {
        let mut tally = self.clone();
        tally.approved_by.insert(group.into(), count);
        tally.approved_by.retain(|_, count| *count > 0);
        tally
    }
}

impl Need {
    pub fn plain(approvals: u32) -> Self {
        Self {
            approvals,
            ways: vec![Tally::plain(approvals)],
        }
    }

    pub fn is_met_by(&self, tally: &Tally) -> bool {
        self.ways.iter().any(|way| tally.meets(way))
    }

    /// Whether the approval of a person who counts for these groups brings some way nearer.
    pub fn is_helped_by(&self, tally: &Tally, groups: &BTreeSet<String>) -> bool {
        self.ways.iter().any(|way| {
            let lacking = tally.short_of(way);
            lacking.approvals > lacking.largest_group()
                || groups.iter().any(|group| lacking.of(group) > 0)
        })
    }
}

impl Pool {
    /// Each person is given as the groups for which their approval would count.
    pub fn new(most: u32, people: impl IntoIterator<Item = BTreeSet<String>>) -> Self {
        let mut alike = BTreeMap::new();
        for groups in people {
            *alike.entry(groups).or_default() += 1;
        }
        Self {
            most,
            people: alike,
        }
    }

    /// The same people, with no regard to the other groups.
    pub fn minding(&self, matters: impl Fn(&str) -> bool) -> Self {
        let mut people = BTreeMap::new();
        for (groups, count) in &self.people {
            let minded = groups.iter().filter(|group| matters(group)).cloned();
            *people.entry(minded.collect()).or_default() += count;
        }
        Self { people, ..*self }
    }

    /// The most that `now` could come to. A bare number of approvals does not depend on who is in the card.
    pub fn all_approving(&self, now: &Tally) -> Tally {
        let mut utmost = self.utmost(now);
        utmost.approvals = utmost.approvals.max(self.most);
        utmost
    }

    /// No less than any set of these people could bring `now` to.
    pub(crate) fn utmost(&self, now: &Tally) -> Tally {
        let mut added = Tally::default();
        for (groups, count) in &self.people {
            added = (0..*count).fold(added, |tally, _| tally.plus(groups));
        }
        let mut utmost = now.clone();
        utmost.approvals = now.approvals.saturating_add(added.approvals.min(self.most));
        for (group, count) in added.approved_by {
            let count = now.of(&group).saturating_add(count.min(self.most));
            utmost = utmost.with_count(&group, count);
        }
        utmost
    }

    /// The tallies that further approvals could make of `now`, with the fewest people first.
    ///
    /// A bare number of approvals does not depend on who is in the card: it may come from a client's dialog, or from
    /// an approver who is yet to be added.
    pub(crate) fn prospects(&self, now: &Tally) -> Vec<Tally> {
        let mut prospects = BTreeSet::new();
        if now.approved_by.is_empty() {
            prospects.extend((now.approvals.saturating_add(1)..=self.most).map(Tally::plain));
        }
        let (reachable, is_whole) = self.reachable(now);
        let counts_a_group = |tally: &Tally| !tally.approved_by.is_empty();
        prospects.extend(reachable.into_iter().filter(counts_a_group));
        let last = (!is_whole).then(|| self.utmost(now));
        prospects.into_iter().chain(last).collect()
    }

    /// Those of each set of up to `most` people, smallest first, and whether they all fitted.
    fn reachable(&self, now: &Tally) -> (BTreeSet<Tally>, bool) {
        let kinds: Vec<_> = self.people.iter().collect();
        let mut reachable = BTreeSet::new();
        // A set is its tally, the last kind of person in it, and how many of those it has. Kinds join in order.
        let mut sets = BTreeSet::from([(now.clone(), 0, 0)]);
        for _ in 0..self.most {
            let mut larger = BTreeSet::new();
            for (tally, last, taken) in sets {
                for (kind, (groups, count)) in kinds.iter().enumerate().skip(last) {
                    let taken = if kind == last { taken + 1 } else { 1 };
                    if taken > **count {
                        continue;
                    }
                    let tally = tally.clone().plus(*groups);
                    reachable.insert(tally.clone());
                    larger.insert((tally, kind, taken));
                    if reachable.len() >= MAX_PROSPECTS || larger.len() >= 4 * MAX_PROSPECTS {
                        return (reachable, false);
                    }
                }
            }
            sets = larger;
        }
        (reachable, true)
    }

    /// What a call that is denied at `now` would be allowed with, or `None` if these people cannot help it.
    /// `allows` answers for each of some tallies. Its answers only decide whether a call waits, and for whom.
    pub fn need<E>(
        &self,
        now: &Tally,
        mut allows: impl FnMut(&[Tally]) -> Result<Vec<bool>, E>,
    ) -> Result<Option<Need>, E> {
        let mut allowed_among = |tallies: Vec<Tally>| {
            if tallies.is_empty() {
                return Ok(tallies);
            }
            let answers = allows(&tallies)?;
            let answered = tallies.into_iter().zip(answers);
            Ok(answered
                .filter_map(|(tally, allowed)| allowed.then_some(tally))
                .collect())
        };
        let allowed = allowed_among(self.prospects(now))?;
        let Some(approvals) = allowed.first().map(|fewest| fewest.approvals) else {
            return Ok(None);
        };
        let mut need = Need {
            approvals,
            ways: Vec::new(),
        };
        for tally in allowed {
            if need.ways.len() < MAX_WAYS && !need.is_met_by(&tally) {
                need.ways.push(pare(tally, now, &mut allowed_among)?);
            }
        }
        Ok(Some(need))
    }
}

/// Takes from an allowed tally what the policy does not ask for, such as the other groups of those who made it up.
fn pare<E>(
    mut way: Tally,
    now: &Tally,
    allowed_among: &mut impl FnMut(Vec<Tally>) -> Result<Vec<Tally>, E>,
) -> Result<Tally, E> {
    if way.approved_by.is_empty() {
        return Ok(way);
    }
    // A way that the call meets already would show it as approved.
    let mut least = |mut lower: Vec<Tally>, way: Tally| {
        lower.retain(|tally| !now.meets(tally));
        Ok(allowed_among(lower)?.into_iter().next().unwrap_or(way))
    };
    for (group, count) in way.approved_by.clone() {
        let lower = (0..count).map(|count| way.with_count(&group, count));
        way = least(lower.collect(), way)?;
    }
    let lower = (way.largest_group()..way.approvals).map(|approvals| Tally {
        approvals,
        ..way.clone()
    });
    least(lower.collect(), way)
}
