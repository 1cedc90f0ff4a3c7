//! One action: a tool, a prompt, or a server's resources, with its declared facts.

use std::collections::BTreeMap;

use crate::{
    call::Method,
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
    pub(crate) untrusted: bool,
    pub(crate) shape: Shape,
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
        for free in spec.free.iter().filter(|free| *free != ANY) {
            let keys = if free.starts_with('/') {
                fact::pointer(free)
            } else {
                Ok(vec![free.clone()])
            };
            shape.declare(&keys.map_err(|error| error.under(&["free"]))?, true);
        }
        shape.closed = !facts.is_empty() && !spec.free.iter().any(|free| free == ANY);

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
            untrusted: spec.untrusted,
            shape,
        })
    }

    /// The id in `SERVER::Action::"ID"`.
    pub fn id(&self) -> String {
        match self.method {
            Method::CallTool => self.name.clone(),
            Method::GetPrompt => format!("prompts/{}", self.name),
            Method::ReadResource => "resources/read".into(),
        }
    }

    /// `SERVER/ID`, which is unique among all actions.
    pub fn key(&self) -> String {
        format!("{}/{}", self.server, self.id())
    }

    /// What stands for [`Self::key`] in a check whose paths are folded. No server's name has a colon.
    pub fn caseless_key(&self) -> String {
        format!("caseless:{}", self.key())
    }

    /// Whether a disk that ignores case can give it checks whose paths are folded.
    pub fn names_files(&self) -> bool {
        self.facts.values().any(Fact::is_on_disk)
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
    pub fn fact_over(&self, keys: &[String]) -> Option<&str> {
        let overlaps = |from: &Vec<String>| from.starts_with(keys) || keys.starts_with(from);
        self.facts
            .iter()
            .find(|(_, fact)| fact.pointers.iter().any(overlaps))
            .map(|(name, _)| name.as_str())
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
