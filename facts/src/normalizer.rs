//! The normalizer: `facts.toml` and the disclosed patterns. They alone decide a call's atoms.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};
use zkmcp_circuits::MAX_ATOMS;
use zkmcp_effects::shell::Programs;

use crate::{
    action::{ANY, Action},
    arguments::Reading,
    call::{Call, Context, Invalid, Method, Time},
    declared::DeclaredContext,
    effects,
    fleet::{SignedMode, SignedServer},
    host,
    json::Json,
    letters::differ_only_by_case,
    pattern::Pattern,
    shown::{Shown, suggestion},
    spec::{ActionSpec, Host, Spec, SpecError, check_approver_groups, check_server_name},
    usage::Usage,
    value::Value,
    version::{Version, format_version, unknown_format},
};

/// Every tool leaves room for an agent to be in this many groups, if that many are declared.
const GROUPS_RESERVED: usize = 8;

/// By action key and fact name, the sets of patterns that the normalizer has to run.
pub type Disclosed = BTreeMap<String, BTreeMap<String, BTreeSet<Vec<Pattern>>>>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: Version,
    facts: Spec,
    disclosed: Disclosed,
}

pub struct Normalizer {
    document: Document,
    /// Absent without `time_zone`, and on a machine that does not know the zone: there an opening
    /// can still be checked, since it carries the hour and the weekday.
    zone: Option<TimeZone>,
    actions: Vec<Action>,
    declared: DeclaredContext,
}

impl Normalizer {
    /// Reads `facts.toml`, for a policy to be parsed against. What judges calls is made of it by
    /// [`Self::for_card`]; until then it is of the first version, as the test vectors pin it.
    pub fn from_toml(source: &str) -> Result<Self, SpecError> {
        let document = Document {
            version: Version::First,
            facts: host::expand(toml::from_str(source)?).map_err(|error| error.locate(source))?,
            disclosed: Disclosed::new(),
        };
        let normalizer = Self::new(document).map_err(|error| error.locate(source))?;
        normalizer
            .knows_its_zone()
            .map_err(|error| error.locate(source))?;
        Ok(normalizer)
    }

    /// Reads what [`Self::to_json`] wrote.
    pub fn from_json(text: &str) -> Result<Self, SpecError> {
        let malformed = |error: serde_json::Error| SpecError::new(error.to_string());
        match format_version(text).map_err(malformed)? {
            Version::First | Version::Second => {
                Self::new(serde_json::from_str(text).map_err(malformed)?)
            }
        }
    }

    pub fn to_json(&self) -> Result<String, SpecError> {
        Json::canonical_of(&self.document).map_err(|error| SpecError::new(error.to_string()))
    }

    /// What a new card commits to: these facts, the patterns that its policy disclosed, and the latest rules.
    pub fn for_card(&self, disclosed: Disclosed) -> Result<Self, SpecError> {
        Self::new(Document {
            version: Version::LATEST,
            facts: self.document.facts.clone(),
            disclosed,
        })
    }

    fn new(document: Document) -> Result<Self, SpecError> {
        let spec = &document.facts;
        // Of `facts.toml` as a file, whichever rules then read calls by it.
        match spec.version {
            None | Some(1) => {}
            Some(other) => return Err(SpecError::at("version", unknown_format(other))),
        }
        check_approver_groups(&spec.approver_groups)
            .map_err(|error| error.under(&["approver_groups"]))?;
        spec.check_fleet()?;
        let mut actions = declared_actions(spec)?;
        let mut effect_actions = effects::actions::for_servers_of(&actions, spec.host.is_some())?;
        for action in actions.iter_mut().chain(&mut effect_actions) {
            for (name, sets) in document.disclosed.get(&action.key()).into_iter().flatten() {
                if let Some(fact) = action.facts.get_mut(name) {
                    fact.disclosed = sets.iter().cloned().collect();
                }
            }
        }
        let usage = |(name, usage): (&String, _)| {
            Usage::new(name, usage, &actions).map_err(|error| error.under(&["usage", name]))
        };
        let usages = spec.usage.iter().map(usage).collect::<Result<_, _>>()?;
        let zone = spec
            .time_zone
            .as_ref()
            .and_then(|name| TimeZone::get(name).ok());
        let declared = DeclaredContext {
            groups: spec.groups.clone(),
            approver_groups: spec.approver_groups.clone(),
            usages,
            has_time: spec.time_zone.is_some(),
            has_host: spec.host.is_some(),
            programs: spec.programs.clone(),
            effect_actions,
        };
        let normalizer = Self {
            document,
            zone,
            actions,
            declared,
        };
        normalizer
            .all_actions()
            .try_for_each(|action| normalizer.check_fit(action))?;
        Ok(normalizer)
    }

    /// Fails if `time_zone` names a zone that this machine does not know.
    pub fn knows_its_zone(&self) -> Result<(), SpecError> {
        if self.has_time() && self.zone.is_none() {
            return Err(
                SpecError::new("it is not an IANA time zone, such as \"Europe/Berlin\"")
                    .under(&["time_zone"]),
            );
        }
        Ok(())
    }

    /// Those that can be called.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// One of each kind, for each server that has a tool with effects.
    pub fn effect_actions(&self) -> &[Action] {
        &self.declared.effect_actions
    }

    pub fn all_actions(&self) -> impl Iterator<Item = &Action> + Clone {
        self.actions.iter().chain(self.effect_actions())
    }

    pub fn servers(&self) -> impl Iterator<Item = &str> {
        self.document.facts.servers.keys().map(String::as_str)
    }

    /// `None` unless a client's own tools are declared.
    pub fn host(&self) -> Option<&Host> {
        self.document.facts.host.as_ref()
    }

    /// That of a server on a joined laptop.
    pub fn signed_mode(&self, server: &str) -> SignedMode {
        self.document.facts.signed_mode(server)
    }

    pub fn runs_on_laptops(&self, server: &str) -> bool {
        self.document.facts.runs_on_laptops(server)
    }

    /// Its table in `[fleet.servers]`.
    pub fn signed_server(&self, server: &str) -> Option<&SignedServer> {
        self.document.facts.signed_server(server)
    }

    pub fn programs(&self) -> &Programs {
        &self.declared.programs
    }

    pub fn groups(&self) -> &[String] {
        &self.declared.groups
    }

    pub fn approver_groups(&self) -> &[String] {
        &self.declared.approver_groups
    }

    pub fn usages(&self) -> &[Usage] {
        &self.declared.usages
    }

    pub fn usage(&self, name: &str) -> Option<&Usage> {
        self.declared.usage(name)
    }

    /// The first millisecond of the window that ends now. A day is that of `time_zone`, or else of UTC.
    pub fn window_start(&self, usage: &Usage, now: Timestamp) -> i64 {
        usage.since(now, self.zone.as_ref().unwrap_or(&TimeZone::UTC))
    }

    /// A context's usage, and its approvals and taint if it has any, by their names in a policy.
    pub fn standing(&self, context: &Context) -> BTreeMap<String, Value> {
        let mut standing = BTreeMap::new();
        for usage in self.usages() {
            if let Some(amount) = context.usage.get(&usage.name) {
                standing.insert(format!("usage.{}", usage.name), usage.value(*amount));
            }
        }
        if context.approvals > 0 {
            standing.insert("approvals".into(), Value::Long(context.approvals.into()));
        }
        for (group, count) in &context.approved_by {
            standing.insert(format!("approved_by.{group}"), Value::Long((*count).into()));
        }
        if context.prompted {
            standing.insert("prompted".into(), Value::Bool(true));
        }
        if context.tainted {
            standing.insert("tainted".into(), Value::Bool(true));
        }
        standing
    }

    /// Whether what comes back from this call taints its agent.
    pub fn is_untrusted(&self, call: &Call) -> bool {
        let server = self.document.facts.servers.get(&call.server);
        server.is_some_and(|server| server.untrusted)
            || self
                .action(&call.server, call.method, &call.name)
                .is_some_and(|action| action.untrusted)
    }

    /// Whether the server, or any tool or prompt of it, is untrusted.
    pub fn distrusts(&self, server: &str) -> bool {
        self.document
            .facts
            .servers
            .get(server)
            .is_some_and(|server| server.untrusted)
            || self
                .actions
                .iter()
                .any(|action| action.server == server && action.untrusted)
    }

    /// Whether `completion/complete` may reach the server. No policy judges what it answers.
    pub fn offers_completions(&self, server: &str) -> bool {
        self.document
            .facts
            .servers
            .get(server)
            .is_none_or(|server| server.completions != Some(false))
    }

    pub fn marks_untrusted(&self) -> bool {
        self.host().is_some()
            || self
                .document
                .facts
                .servers
                .values()
                .any(|server| server.untrusted)
            || self.actions.iter().any(|action| action.untrusted)
    }

    /// The action of that name, or else the one that stands for all others.
    pub fn action(&self, server: &str, method: Method, name: &str) -> Option<&Action> {
        let candidates = || {
            self.actions
                .iter()
                .filter(|action| action.server == server && action.method == method)
        };
        let named =
            candidates().find(|action| action.name == name || method == Method::ReadResource);
        named.or_else(|| candidates().find(|action| action.name == ANY))
    }

    pub fn has_time(&self) -> bool {
        self.declared.has_time
    }

    pub fn disclosed(&self) -> &Disclosed {
        &self.document.disclosed
    }

    /// The clock's reading, in `time_zone` or else in UTC.
    pub fn time(&self, instant: Timestamp) -> Time {
        Time::new(instant, self.zone.as_ref().unwrap_or(&TimeZone::UTC))
    }

    /// Fails if an agent's groups are not all declared, where a typo would escape a `forbid`, or if
    /// they leave some tool's facts no room.
    pub fn check_groups(&self, agent: &str, groups: &BTreeSet<String>) -> Result<(), String> {
        if let Some(group) = groups.iter().find(|group| !self.groups().contains(group)) {
            let hint = suggestion(group, self.groups().iter().map(String::as_str));
            return Err(format!(
                "agent `{}` is in `{}`, which is not among the `groups` of facts.toml{hint}",
                Shown(agent),
                Shown(group)
            ));
        }
        let room = MAX_ATOMS.saturating_sub(
            self.all_actions()
                .map(|action| self.most_atoms(action))
                .max()
                .unwrap_or(0),
        );
        if groups.len() > room {
            return Err(format!(
                "agent `{}` is in {} groups, and the facts leave room for {room}",
                Shown(agent),
                groups.len()
            ));
        }
        Ok(())
    }

    /// The call's facts, or `None` if nothing is declared for it.
    pub fn read(&self, call: &Call) -> Result<Option<Reading<'_>>, Invalid> {
        let Some(action) = self.action(&call.server, call.method, &call.name) else {
            return Ok(None);
        };
        let mut siblings = self
            .actions
            .iter()
            .filter(|other| other.server == call.server && other.method == call.method);
        // Through `*`, a server that ignores case would run a declared tool without its facts.
        if action.name == ANY
            && let Some(twin) = siblings.find(|other| differ_only_by_case(&call.name, &other.name))
        {
            return Err(Invalid(format!(
                "the name differs from `{}` only by case",
                Shown(&twin.name)
            )));
        }
        Reading::new(&self.declared, action, call, self.document.version).map(Some)
    }

    /// As [`Self::read`], for a call that is yet to run. A card of an earlier version cannot prove
    /// what its rules do not read, so a call in which the latest rules find more is refused.
    pub fn read_to_run(&self, call: &Call) -> Result<Option<Reading<'_>>, Invalid> {
        let reading = self.read(call)?;
        if let Some(reading) = &reading {
            reading.check_misses_nothing(call)?;
        }
        Ok(reading)
    }

    /// Groups aside. The action and the agent's fingerprint are the two beyond the named ones.
    fn most_atoms(&self, action: &Action) -> usize {
        let of_tool = if action.effect.is_some() { 2 } else { 0 };
        2 + of_tool
            + self.declared.names().len()
            + action
                .facts
                .values()
                .map(|fact| fact.most_atoms())
                .sum::<usize>()
    }

    fn check_fit(&self, action: &Action) -> Result<(), SpecError> {
        let needed = self.most_atoms(action) + self.groups().len().min(GROUPS_RESERVED);
        if needed <= MAX_ATOMS {
            return Ok(());
        }
        let each: Vec<_> = action
            .facts
            .iter()
            .map(|(name, fact)| format!("{name} {}", fact.most_atoms()))
            .collect();
        let groups = match self.approver_groups() {
            [] => "",
            _ => "; each of `approver_groups` takes an atom too",
        };
        if action.effect.is_some() {
            return Err(SpecError::new(format!(
                "a `{}` effect can have {needed} atoms ({}, and the context), but a check holds \
                 {MAX_ATOMS}; declare fewer usages, or join disclosed patterns with `||` in one policy{groups}",
                action.name,
                each.join(", ")
            )));
        }
        let message = format!(
            "a call can have {needed} atoms ({}, and the context), but a check holds {MAX_ATOMS}; \
             lower a `depth`, join facts of one type, or disclose fewer patterns{groups}",
            each.join(", ")
        );
        let table = if action.method == Method::GetPrompt {
            "prompts"
        } else {
            "tools"
        };
        Err(SpecError::new(message).under(&["servers", &action.server, table, &action.name]))
    }
}

fn declared_actions(spec: &Spec) -> Result<Vec<Action>, SpecError> {
    let mut actions = Vec::new();
    let mut namespaces = BTreeSet::new();
    for (server, tables) in &spec.servers {
        check_server_name(server).map_err(|error| error.under(&["servers", server]))?;
        if !namespaces.insert(server.replace('-', "_")) {
            return Err(
                SpecError::new("Cedar writes `-` as `_`, so another server has this name")
                    .under(&["servers", server]),
            );
        }
        for (table, method, declared) in [
            ("tools", Method::CallTool, &tables.tools),
            ("prompts", Method::GetPrompt, &tables.prompts),
        ] {
            for (name, action) in declared {
                let keys = ["servers", server, table, name];
                if method == Method::CallTool
                    && (name.starts_with("prompts/") || name == "resources/read")
                {
                    return Err(
                        SpecError::new("this name is kept for prompts and resources").under(&keys),
                    );
                }
                actions.push(
                    Action::new(server, method, name, action)
                        .map_err(|error| error.under(&keys))?,
                );
            }
        }
        actions.push(Action::new(
            server,
            Method::ReadResource,
            "",
            &ActionSpec::default(),
        )?);
    }
    Ok(actions)
}
