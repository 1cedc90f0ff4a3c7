//! Reading an action's facts out of a call's arguments.

use std::collections::BTreeMap;

use crate::{
    action::Action,
    call::{Call, Invalid},
    declared::DeclaredContext,
    effects::{EffectKind, source::Given},
    json::Json,
    keys,
    usage::Usage,
    values::Values,
    version::Version,
};

/// Every fact's values in one call, before trusted context is added.
pub struct Reading<'a> {
    pub(crate) declared: &'a DeclaredContext,
    pub(crate) action: &'a Action,
    pub(crate) version: Version,
    pub(crate) facts: BTreeMap<&'a str, Values>,
    /// What it has for each of the action's effects.
    pub(crate) given: Vec<Given<'a>>,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(
        declared: &'a DeclaredContext,
        action: &'a Action,
        call: &Call,
        version: Version,
    ) -> Result<Self, Invalid> {
        let arguments = Json::parse(call.arguments.get())
            .map_err(|error| Invalid(format!("`arguments`: {error}")))?;
        if !matches!(arguments, Json::Object(_)) {
            return Err(Invalid(format!(
                "`arguments` must be an object, not {}",
                arguments.kind()
            )));
        }
        keys::check(&arguments, &action.shape, version, &mut Vec::new())?;

        let mut facts = BTreeMap::new();
        for (name, fact) in action
            .facts
            .iter()
            .filter(|(_, fact)| fact.spec.of.is_none())
        {
            let values = if fact.pointers.is_empty() {
                Values::of_name(fact, &call.name)
                    .map_err(|cause| Invalid(format!("`{name}`: {cause}")))?
            } else {
                Values::gather(fact, &arguments, version)?
            };
            facts.insert(name.as_str(), values);
        }
        for (name, fact) in action
            .facts
            .iter()
            .filter(|(_, fact)| fact.spec.kind.is_count)
        {
            let counted = fact.spec.of.as_ref().unwrap_or(name);
            let count = facts
                .get(counted.as_str())
                .map(Values::counted)
                .unwrap_or_default();
            facts.insert(name, count);
        }
        let given = action.sources.iter();
        let given = given.map(|source| source.gather(&arguments));
        Ok(Self {
            declared,
            action,
            version,
            facts,
            given: given.collect::<Result<_, _>>()?,
        })
    }

    pub fn action(&self) -> &'a Action {
        self.action
    }

    pub(crate) fn effect_action(&self, kind: EffectKind) -> Option<&'a Action> {
        self.declared
            .effect_actions
            .iter()
            .find(|action| action.effect == Some(kind) && action.server == self.action.server)
    }

    /// What this call adds to a usage.
    pub fn adds(&self, usage: &Usage) -> i64 {
        match &usage.sum {
            _ if !usage.counts(self.action) => 0,
            None => 1,
            Some(fact) => self.facts.get(fact.as_str()).map_or(0, |values| values.sum),
        }
    }

    /// Fails if this was read by an earlier version, and the latest finds more in the call.
    pub(crate) fn check_misses_nothing(&self, call: &Call) -> Result<(), Invalid> {
        if self.version == Version::LATEST {
            return Ok(());
        }
        let latest = Self::new(self.declared, self.action, call, Version::LATEST)?;
        for (ours, theirs) in self.facts.values().zip(latest.facts.values()) {
            if ours.distinct != theirs.distinct {
                return Err(Invalid::argument(
                    theirs.ambiguous.as_deref().unwrap_or_default(),
                    "a server can read it in more than one way, as it can a string of JSON, and the card in \
                     force judges only one; send the plain value, or have the owner run `zkmcp policy compile`",
                ));
            }
        }
        Ok(())
    }
}
