//! Whether an action is in a class, when a ledger's normalizers differ.
//!
//! An operator can compile a new card after reading the claim. What it says of a class may cast
//! doubt on a past call, and must never clear one.

use std::collections::{BTreeMap, BTreeSet};

use zkmcp_facts::{Action, Method, Normalizer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Membership {
    Inside,
    Outside,
    Unknown,
}

/// By an action's key and a class, what is said by the normalizers that have the class.
pub(super) struct Classes<'a>(BTreeMap<String, BTreeMap<&'a str, BTreeSet<Membership>>>);

impl<'a> Classes<'a> {
    pub(super) fn new<'b>(
        normalizers: &[&'a Normalizer],
        actions: impl Iterator<Item = &'b Action>,
    ) -> Self {
        let known: Vec<_> = normalizers.iter().map(|each| classes_of(each)).collect();
        let mut by_key = BTreeMap::new();
        for action in actions.filter(|action| can_be_in_one(action)) {
            let mut opinions = BTreeMap::<_, BTreeSet<_>>::new();
            for (normalizer, classes) in normalizers.iter().zip(&known) {
                let taker = normalizer.action(&action.server, action.method, &action.name);
                for class in classes {
                    let opinion = taker.map_or(Membership::Unknown, |taker| said_of(taker, class));
                    opinions.entry(*class).or_default().insert(opinion);
                }
            }
            by_key.insert(action.key(), opinions);
        }
        Self(by_key)
    }

    /// For a call that is taken for `action`, under a normalizer that declares it as `own`, or does not.
    pub(super) fn of(
        &self,
        action: &Action,
        own: Option<(&Action, &Normalizer)>,
    ) -> Vec<(&'a str, Membership)> {
        let known = own.map(|(_, normalizer)| classes_of(normalizer));
        let mut memberships = Vec::new();
        for (&class, opinions) in self.0.get(&action.key()).into_iter().flatten() {
            let has_the_class = known.as_ref().is_some_and(|known| known.contains(class));
            let membership = match own.filter(|_| has_the_class) {
                Some((own, _)) if said_of(own, class) == Membership::Inside => Membership::Inside,
                Some(_) if opinions.contains(&Membership::Inside) => Membership::Unknown,
                Some(_) => Membership::Outside,
                None => match Vec::from_iter(opinions).as_slice() {
                    [agreed] => **agreed,
                    _ => Membership::Unknown,
                },
            };
            memberships.push((class, membership));
        }
        memberships
    }
}

fn can_be_in_one(action: &Action) -> bool {
    action.effect.is_none() && action.method != Method::ReadResource
}

fn classes_of(normalizer: &Normalizer) -> BTreeSet<&str> {
    let named = normalizer.actions().iter().flat_map(|each| &each.classes);
    named.map(String::as_str).collect()
}

fn said_of(action: &Action, class: &str) -> Membership {
    if action.classes.iter().any(|own| own == class) {
        Membership::Inside
    } else {
        Membership::Outside
    }
}
