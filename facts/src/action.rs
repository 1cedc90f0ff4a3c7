//! One action, with its facts: a tool, a prompt, a server's resources, or a kind of effect on a server.

use std::collections::BTreeMap;

use crate::{
    call::Method,
    effects::{EffectKind, source::Source},
    fact::{self, Fact},
    shown::suggestion,
    spec::{ActionSpec, FactSpec, SpecError, check_identifier},
    types::{string, url},
};

/// The name of the table that stands for whatever is not declared by name.
pub(crate) const ANY: &str = "*";

#[derive(Clone)]
pub struct Action {
    pub server: String,
    pub method: Method,
    /// The tool's or prompt's name, or `*`. It is empty for resources.
    pub name: String,
    pub classes: Vec<String>,
    pub facts: BTreeMap<String, Fact>,
    /// Its kind, if it is an `Effect::Action`. No call names such an action.
    pub effect: Option<EffectKind>,
    /// Where a call's effects are read from.
    pub(crate) sources: Vec<Source>,
    pub(crate) untrusted: bool,
    pub(crate) shape: Shape,
}

/// How a check differs from a plain one.
#[derive(Clone, Copy)]
pub struct Form {
    /// Its paths are folded, as on a disk that ignores case.
    pub caseless: bool,
    /// It stands for many paths.
    pub folder: bool,
}

/// The keys that are declared at one place in the arguments.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub(crate) keys: BTreeMap<String, Shape>,
    /// Whether a key that is not declared here is refused.
    pub(crate) closed: bool,
}

impl Shape {
    fn declare(&mut self, keys: &[String], close: bool) {
        let mut shape = self;
        for key in keys {
            shape.closed |= close;
            shape = shape.keys.entry(key.clone()).or_default();
        }
    }
}

impl Action {
    pub(crate) fn new(
        server: &str,
        method: Method,
        name: &str,
        spec: &ActionSpec,
    ) -> Result<Self, SpecError> {
        let mut facts = BTreeMap::new();
        let mut shape = Shape::default();
        for (fact_name, fact_spec) in &spec.facts {
            let fact = declared_fact(fact_name, fact_spec, spec)
                .map_err(|error| error.under(&["facts", fact_name]))?;
            for keys in &fact.pointers {
                shape.declare(keys, false);
            }
            facts.insert(fact_name.clone(), fact);
        }
        let sources: Result<Vec<_>, _> = spec.effects.iter().map(Source::new).collect();
        let sources = sources.map_err(|error| error.under(&["effects"]))?;
        for keys in sources.iter().flat_map(Source::pointers) {
            shape.declare(keys, false);
        }
        for free in spec.free.iter().filter(|free| *free != ANY) {
            let keys = if free.starts_with('/') {
                fact::pointer(free)
            } else {
                Ok(vec![free.clone()])
            };
            shape.declare(&keys.map_err(|error| error.under(&["free"]))?, true);
        }
        let reads_arguments = !facts.is_empty() || !sources.is_empty();
        shape.closed = reads_arguments && !spec.free.iter().any(|free| free == ANY);

        let own = match method {
            Method::ReadResource => Some(("uri", FactSpec::of_type(&url::TYPE))),
            _ if name == ANY => Some(("name", FactSpec::of_type(&string::TYPE))),
            _ => None,
        };
        if let Some((own_name, own_spec)) = own
            && facts
                .insert(own_name.into(), Fact::new(own_spec)?)
                .is_some()
        {
            return Err(
                SpecError::new("this fact is already the name that was called")
                    .under(&["facts", own_name]),
            );
        }
        Ok(Self {
            server: server.into(),
            method,
            name: name.into(),
            classes: spec.classes.clone(),
            facts,
            effect: None,
            sources,
            untrusted: spec.untrusted,
            shape,
        })
    }

    pub(crate) fn of_effect(server: &str, kind: EffectKind, facts: BTreeMap<String, Fact>) -> Self {
        Self {
            server: server.into(),
            method: Method::CallTool,
            name: kind.as_str().into(),
            classes: Vec::new(),
            facts,
            effect: Some(kind),
            sources: Vec::new(),
            untrusted: false,
            shape: Shape::default(),
        }
    }

    pub fn has_effects(&self) -> bool {
        !self.sources.is_empty()
    }

    /// One with effects and no facts is judged by its effects alone.
    pub fn has_own_check(&self) -> bool {
        !self.has_effects() || !self.facts.is_empty()
    }

    /// Whether a usual call of it has an effect of this kind.
    pub fn usually_has(&self, kind: EffectKind) -> bool {
        let mut kinds = self.sources.iter().flat_map(Source::usual_kinds);
        kinds.any(|usual| *usual == kind)
    }

    /// The keys of each argument that a fact or an effect reads.
    pub fn judged_arguments(&self) -> impl Iterator<Item = &Vec<String>> {
        let of_facts = self.facts.values().flat_map(Fact::pointers);
        of_facts.chain(self.sources.iter().flat_map(Source::pointers))
    }

    /// The id in `SERVER::Action::"ID"`.
    pub fn id(&self) -> String {
        match self.method {
            Method::CallTool => self.name.clone(),
            Method::GetPrompt => format!("prompts/{}", self.name),
            Method::ReadResource => "resources/read".into(),
        }
    }

    /// `SERVER/ID` or `effect:SERVER/ID`, which is unique among all actions. No server's name has a colon.
    pub fn key(&self) -> String {
        let family = if self.effect.is_some() { "effect:" } else { "" };
        format!("{family}{}/{}", self.server, self.id())
    }

    /// What stands for [`Self::key`] in a check of this form, so that each form has rules of its own.
    pub fn key_in(&self, form: Form) -> String {
        let caseless = if form.caseless { "caseless:" } else { "" };
        let folder = if form.folder { "folder:" } else { "" };
        format!("{caseless}{folder}{}", self.key())
    }

    /// The forms that its checks can have.
    pub fn forms(&self) -> Vec<Form> {
        let names_files = self.facts.values().any(Fact::is_on_disk);
        let has_folders = self.effect.is_some_and(EffectKind::has_path);
        let mut forms = Vec::new();
        for folder in [false, true] {
            for caseless in [false, true] {
                if (names_files || !caseless) && (has_folders || !folder) {
                    forms.push(Form { caseless, folder });
                }
            }
        }
        forms
    }

    /// Whether a condition means a file on the server's disk by this name.
    pub fn is_on_disk(&self, name: &str) -> bool {
        name.strip_prefix("input.")
            .and_then(|fact| self.facts.get(fact))
            .is_some_and(Fact::is_on_disk)
    }

    /// Whether a relative path in a call depends on where the server stands.
    pub fn uses_base(&self) -> bool {
        self.facts.values().any(|fact| fact.spec.base.is_some())
    }

    /// Whether a fact or `free` names the argument at these keys.
    pub fn declares(&self, keys: &[String]) -> bool {
        keys.iter()
            .try_fold(&self.shape, |shape, key| shape.keys.get(key))
            .is_some()
    }

    /// The name of a fact that reads the argument at these keys, or something in it or around it.
    /// It is `effects` if an effect does.
    pub fn fact_over(&self, keys: &[String]) -> Option<&str> {
        let overlaps = |from: &Vec<String>| from.starts_with(keys) || keys.starts_with(from);
        let mut facts = self.facts.iter();
        match facts.find(|(_, fact)| fact.pointers.iter().any(overlaps)) {
            Some((name, _)) => Some(name),
            None => self.judged_arguments().any(overlaps).then_some("effects"),
        }
    }

    /// Whether an undeclared key inside the object at these keys is refused.
    pub fn is_closed_at(&self, keys: &[String]) -> bool {
        keys.iter()
            .try_fold(&self.shape, |shape, key| shape.keys.get(key))
            .is_some_and(|shape| shape.closed)
    }
}

fn declared_fact(name: &str, spec: &FactSpec, action: &ActionSpec) -> Result<Fact, SpecError> {
    check_identifier(name)?;
    if let Some(within) = &spec.within
        && action
            .facts
            .get(within)
            .is_none_or(|repository| repository.kind.absolute_path.is_none())
    {
        return Err(SpecError::new("it must name a `path` fact of this tool").under(&["within"]));
    }
    match &spec.of {
        None if spec.from.is_empty() => Err(SpecError::new(
            "a fact needs `from`, such as from = [\"/path\"]",
        )),
        Some(counted)
            if action
                .facts
                .get(counted)
                .is_none_or(|counted| counted.kind.is_count) =>
        {
            let others = action
                .facts
                .keys()
                .map(String::as_str)
                .filter(|other| *other != name);
            let message = format!(
                "it must name a fact of this tool that is not a count{}",
                suggestion(counted, others)
            );
            Err(SpecError::new(message).under(&["of"]))
        }
        _ => Fact::new(spec.clone()),
    }
}
