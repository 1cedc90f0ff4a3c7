//! What is known of a shell between two commands. Where the way forks, there are several states.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// Past these, the reader forgets, and what needs the forgotten is unknown.
const MOST_STATES: usize = 16;
const MOST_NAMES: usize = 64;
const MOST_VALUE_BYTES: usize = 4096;

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct State {
    pub(super) location: Location,
    pub(super) home: Option<Rc<str>>,
    variables: Rc<BTreeMap<Rc<str>, Value>>,
    /// The functions that are surely defined.
    functions: Rc<BTreeSet<Rc<str>>>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Location {
    pub(super) current: Directory,
    /// Where `cd -` goes.
    pub(super) previous: Directory,
    /// Where `popd` goes, as far as the command itself has pushed.
    pub(super) stack: Vec<Directory>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Directory {
    #[default]
    Unknown,
    /// As `$PWD` spells it, so that `cd ..` drops its last name.
    Logical(Rc<str>),
    /// Entered through its links, so that the shell's own name for it is not known.
    Physical(Rc<str>),
}

impl Directory {
    pub(super) fn path(&self) -> Option<&str> {
        match self {
            Self::Unknown => None,
            Self::Logical(path) | Self::Physical(path) => Some(path),
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Value {
    /// A loop's variable, in one turn of the loop.
    Exact(Rc<str>),
    /// What was last assigned.
    Likely(Rc<str>),
    /// Some number, which arithmetic cannot take for code.
    Number,
}

impl State {
    pub(super) fn directory(&self) -> Option<&str> {
        self.location.current.path()
    }

    /// The state of a new shell that this one starts.
    pub(super) fn for_child(&self) -> Self {
        let mut child = Self::default();
        child.location.current = self.location.current.clone();
        child.home = self.home.clone();
        child
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Value> {
        self.variables.get(name)
    }

    pub(super) fn set(&mut self, name: &str, value: Option<Value>) {
        let variables = Rc::make_mut(&mut self.variables);
        variables.remove(name);
        match value {
            // Every command sets it.
            _ if name == "_" => {}
            Some(Value::Exact(text) | Value::Likely(text)) if text.len() > MOST_VALUE_BYTES => {}
            Some(value) if variables.len() < MOST_NAMES => {
                drop(variables.insert(name.into(), value))
            }
            _ => {}
        }
    }

    pub(super) fn has_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    pub(super) fn define_function(&mut self, name: &str) {
        if self.functions.len() < MOST_NAMES {
            Rc::make_mut(&mut self.functions).insert(name.into());
        }
    }

    pub(super) fn forget_function(&mut self, name: &str) {
        Rc::make_mut(&mut self.functions).remove(name);
    }

    /// Forgets the variables and functions on which `other` disagrees.
    pub(super) fn keep_shared(&mut self, other: &Self) {
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            Rc::make_mut(&mut self.variables)
                .retain(|name, value| other.variables.get(name) == Some(value));
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            Rc::make_mut(&mut self.functions).retain(|name| other.functions.contains(name));
        }
    }
}

/// The states in which a shell may be, one for each location.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct States(Vec<State>);

impl From<State> for States {
    fn from(state: State) -> Self {
        Self(vec![state])
    }
}

impl States {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn each(&self) -> impl Iterator<Item = State> {
        self.0.iter().cloned()
    }

    pub(super) fn add(&mut self, mut state: State) {
        let has = |location: &Location| self.0.iter().any(|it| it.location == *location);
        if self.0.len() >= MOST_STATES && !has(&state.location) {
            state.location = Location::default();
        }
        match self.0.iter_mut().find(|it| it.location == state.location) {
            Some(same) => same.keep_shared(&state),
            None => self.0.push(state),
        }
    }

    pub(super) fn add_all(&mut self, others: &Self) {
        others.each().for_each(|state| self.add(state));
    }

    pub(super) fn change(&mut self, change: impl FnMut(&mut State)) {
        self.0.iter_mut().for_each(change);
    }
}

/// The states after a command, by its exit status.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) succeeded: States,
    pub(super) failed: States,
}

impl Outcome {
    /// Of a command that may succeed or fail.
    pub(super) fn either(states: impl Into<States>) -> Self {
        let states = states.into();
        Self {
            succeeded: states.clone(),
            failed: states,
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.succeeded.add_all(&other.succeeded);
        self.failed.add_all(&other.failed);
    }

    pub(super) fn all(mut self) -> States {
        self.succeeded.add_all(&self.failed);
        self.succeeded
    }
}
