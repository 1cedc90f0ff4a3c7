//! Fanning a call out into checks, and each check's atoms.

use std::collections::BTreeMap;

use zkmcp_circuits::{Atom, Check, MAX_CHECKS, Tag};

use crate::{
    action::{Action, Form},
    arguments::Reading,
    atoms,
    call::{Context, Invalid},
    declared::DeclaredContext,
    effects::{
        Judged,
        folder::{self, Folder},
    },
    fact::Fact,
    letters::fold,
    pattern::Pattern,
    value::Value,
    version::Version,
};

/// The name by which a condition on an effect means the key of the tool that was called.
pub const TOOL: &str = "tool";

/// One check in the clear: at most one value for each fact, and the trusted context.
pub struct Facts<'a> {
    declared: &'a DeclaredContext,
    pub action: &'a Action,
    /// The action that was called. It differs from `action` in the check of an effect.
    pub called: &'a Action,
    pub input: BTreeMap<&'a str, Value>,
    pub context: &'a Context,
    /// Its paths are folded, and so are the texts and patterns that they are held against.
    pub caseless: bool,
    /// If it stands for many paths, of which `input` has one.
    pub folder: Option<Folder>,
}

impl<'a> Reading<'a> {
    /// The call's own checks, and then those of its effects, as its context has them.
    pub fn checks(&self, context: &'a Context) -> Result<Vec<Facts<'a>>, Invalid> {
        let mut checks = Vec::new();
        if self.action.has_own_check() {
            checks = self.own_checks(context)?;
        }
        if self.action.has_effects() {
            let unread = || Invalid("its effects were not read".into());
            let judged = &context.effects.as_ref().ok_or_else(unread)?.judged;
            for effect in judged.iter().take(MAX_CHECKS + 1) {
                checks.extend(self.checks_of(effect, context));
            }
            if checks.is_empty() {
                return Err(unread());
            }
        }
        if checks.len() > MAX_CHECKS {
            return Err(Invalid(format!(
                "its effects need more than {MAX_CHECKS} checks; split the call"
            )));
        }
        Ok(checks)
    }

    /// An effect's check, and the same with its path folded if the disk ignores case.
    pub(crate) fn checks_of(&self, effect: &Judged, context: &'a Context) -> Vec<Facts<'a>> {
        let Some(action) = self.effect_action(effect.kind) else {
            return Vec::new();
        };
        let check = |caseless, spell: fn(&str) -> String, folder| Facts {
            declared: self.declared,
            action,
            called: self.action,
            input: action
                .facts
                .keys()
                .map(|name| (name.as_str(), Value::Text(spell(effect.field(name)))))
                .collect(),
            context,
            caseless,
            folder,
        };
        let mut checks = vec![check(false, str::to_owned, effect.folder.clone())];
        if context.caseless && effect.kind.has_path() {
            let folder = effect.folder.as_ref().map(Folder::folded);
            checks.push(check(true, fold, folder));
        }
        checks
    }

    /// One check for each combination of values: facts in order of name, values in ascending
    /// order with absence first, and the last fact changing fastest. Folded checks follow the others.
    fn own_checks(&self, context: &'a Context) -> Result<Vec<Facts<'a>>, Invalid> {
        let mut inputs = vec![BTreeMap::new()];
        for (name, values) in &self.facts {
            let mut distinct = values.distinct.clone();
            distinct.extend(
                context
                    .resolved
                    .get(*name)
                    .into_iter()
                    .flatten()
                    .map(|path| Some(Value::Text(path.clone()))),
            );
            if inputs.len() * distinct.len() > MAX_CHECKS {
                return Err(Invalid(format!(
                    "with the values of `{name}` it needs more than {MAX_CHECKS} checks; split the call"
                )));
            }
            let mut longer = Vec::new();
            for input in &inputs {
                for value in &distinct {
                    let mut input = input.clone();
                    if let Some(value) = value {
                        input.insert(*name, value.clone());
                    }
                    longer.push(input);
                }
            }
            inputs = longer;
        }
        let mut folded = Vec::new();
        if context.caseless && self.version == Version::Second {
            for input in &inputs {
                if let Some(twin) = self.folded(input)
                    && !folded.contains(&twin)
                {
                    folded.push(twin);
                }
            }
        }
        if inputs.len() + folded.len() > MAX_CHECKS {
            return Err(Invalid(format!(
                "on a disk that ignores case it needs more than {MAX_CHECKS} checks; split the call"
            )));
        }
        let check = |input, caseless| Facts {
            declared: self.declared,
            action: self.action,
            called: self.action,
            input,
            context,
            caseless,
            folder: None,
        };
        let as_spelt = inputs.into_iter().map(|input| check(input, false));
        Ok(as_spelt
            .chain(folded.into_iter().map(|input| check(input, true)))
            .collect())
    }

    /// The same values with their paths folded, unless `fold_case` has done all that already.
    fn folded(&self, input: &BTreeMap<&'a str, Value>) -> Option<BTreeMap<&'a str, Value>> {
        let mut folded = input.clone();
        let mut is_needed = false;
        for (name, fact) in self
            .action
            .facts
            .iter()
            .filter(|(_, fact)| fact.is_on_disk())
        {
            if let Some(Value::Text(path)) = folded.get_mut(name.as_str()) {
                let caseless = fold(path);
                is_needed |= caseless != *path || !fact.is_lower_case();
                *path = caseless;
            }
        }
        is_needed.then_some(folded)
    }
}

impl Facts<'_> {
    /// The value that a condition means by `name`.
    pub(crate) fn get(&self, name: &str) -> Option<Value> {
        let context = self.context;
        match name.split_once('.').unwrap_or((name, "")) {
            ("input", fact) => self.input.get(fact).cloned(),
            ("usage", usage) => self.usage(usage),
            ("time", "unix") => Some(Value::Long(context.time.unix)),
            ("time", "hour") => Some(Value::Long(context.time.hour.into())),
            ("time", "weekday") => Some(Value::Long(context.time.weekday.into())),
            ("agent", "") => Some(Value::Text(context.agent.clone())),
            ("approvals", "") => Some(Value::Long(context.approvals.into())),
            ("approved_by", group) => {
                let count = context.approved_by.get(group).copied().unwrap_or(0);
                Some(Value::Long(count.into()))
            }
            ("prompted", "") => Some(Value::Bool(context.prompted)),
            ("tainted", "") => Some(Value::Bool(context.tainted)),
            (TOOL, "") => Some(Value::Text(self.called.key())),
            _ if name == folder::SCOPE => Some(Value::Text(self.folder.as_ref()?.scope())),
            ("folder", _) => Some(Value::Bool(
                self.folder_flags().iter().any(|flag| flag == name),
            )),
            _ => None,
        }
    }

    fn folder_flags(&self) -> Vec<String> {
        let path = self.action.facts.get("path");
        match self.folder.as_ref().zip(path) {
            Some((folder, path)) => folder.flags(&path.cuts),
            None => Vec::new(),
        }
    }

    pub fn form(&self) -> Form {
        Form {
            caseless: self.caseless,
            folder: self.folder.is_some(),
        }
    }

    /// What it is about, for a person to read.
    pub fn described(&self) -> BTreeMap<String, Value> {
        let own = self.input.iter();
        let mut described: BTreeMap<_, _> = own
            .map(|(name, value)| ((*name).to_owned(), value.clone()))
            .collect();
        if let Some(kind) = self.action.effect {
            described.insert("effect".into(), Value::Text(kind.as_str().into()));
        }
        if let Some(folder) = &self.folder {
            described.insert("folder".into(), Value::Text(folder.scope()));
            described.insert("paths".into(), Value::Long(folder.paths.into()));
            if let Some(sample) = described.remove("path") {
                described.insert("sample".into(), sample);
            }
        }
        described
    }

    /// Whether the value that a condition means by `name` is one of these texts.
    pub(crate) fn is_one_of(&self, name: &str, texts: &[String]) -> bool {
        let Some(Value::Text(text)) = self.get(name) else {
            return false;
        };
        if self.folds(name) {
            texts.iter().any(|other| fold(other) == text)
        } else {
            texts.contains(&text)
        }
    }

    pub(crate) fn is_like(&self, name: &str, patterns: &[Pattern]) -> bool {
        let Some(Value::Text(text)) = self.get(name) else {
            return false;
        };
        if self.folds(name) {
            patterns
                .iter()
                .any(|pattern| pattern.folded().matches(&text))
        } else {
            patterns.iter().any(|pattern| pattern.matches(&text))
        }
    }

    fn folds(&self, name: &str) -> bool {
        self.caseless && self.action.is_on_disk(name)
    }

    /// The count of each declared group of approvers.
    pub fn approved_by(&self) -> impl Iterator<Item = (&String, u32)> {
        let counts = &self.context.approved_by;
        let groups = self.declared.approver_groups.iter();
        groups.map(|group| (group, counts.get(group).copied().unwrap_or(0)))
    }

    pub fn usage(&self, name: &str) -> Option<Value> {
        Some(
            self.declared
                .usage(name)?
                .value(*self.context.usage.get(name)?),
        )
    }

    pub fn atoms(&self) -> Result<Check, Invalid> {
        let mut all = vec![atoms::action(&self.action.key_in(self.form()))];
        let declared = |group: &&String| self.declared.groups.contains(group);
        all.extend(
            self.context
                .groups
                .iter()
                .filter(declared)
                .map(|group| atoms::group(group)),
        );
        let mut names = self.declared.names();
        if self.action.effect.is_some() {
            names.extend([TOOL.to_owned(), folder::SCOPE.to_owned()]);
        }
        all.extend(self.folder_flags().iter().map(|flag| atoms::is_true(flag)));
        for name in names {
            if let Some(value) = self.get(&name) {
                all.extend(value_atoms(&name, &value));
            }
        }
        for (name, fact) in &self.action.facts {
            let value = self.input.get(name.as_str());
            let name = format!("input.{name}");
            if self.folder.is_none() {
                all.extend(fact_atoms(&name, fact, value));
            }
            let matching = fact
                .disclosed
                .iter()
                .filter(|patterns| self.is_like(&name, patterns));
            all.extend(matching.map(|patterns| atoms::like(&name, patterns)));
        }
        Check::new(all)
            .map_err(|error| Invalid(format!("the agent is in too many groups: {error}")))
    }
}

fn value_atoms(name: &str, value: &Value) -> Vec<Atom> {
    match value {
        Value::Text(text) => vec![
            atoms::value(name, text),
            atoms::fingerprint(name, Some(text)),
        ],
        Value::Long(number) | Value::Decimal(number) => vec![Tag::number(name).atom(*number)],
        Value::Bool(true) => vec![atoms::is_true(name)],
        Value::Bool(false) => Vec::new(),
    }
}

fn fact_atoms(name: &str, fact: &Fact, value: Option<&Value>) -> Vec<Atom> {
    let Some(value) = value else {
        return if fact.is_text() {
            vec![atoms::fingerprint(name, None)]
        } else {
            Vec::new()
        };
    };
    let mut all = value_atoms(name, value);
    if fact.is_optional() {
        all.push(atoms::has(name));
    }
    if let Value::Text(text) = value {
        all.extend(
            fact.cuts
                .prefixes_of(text)
                .map(|cut| atoms::prefix(name, cut)),
        );
        all.extend(
            fact.cuts
                .suffixes_of(text)
                .map(|cut| atoms::suffix(name, cut)),
        );
    }
    all
}
