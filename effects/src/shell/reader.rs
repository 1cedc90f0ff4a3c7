//! One reading of a command, and the effects that it has found so far.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use super::{
    argument::{Argument, Origin},
    disk::Disk,
    limits::{Limited, MOST_NESTING, Work, too_deep},
    paths,
    state::{State, States},
    steps::Walked,
    syntax::Node,
    table::Programs,
};
use crate::{Effect, Extent, Files, Place};

/// A reason names a word of the command, but no more of it than this.
const MOST_QUOTED_CHARACTERS: usize = 40;
/// The kernel takes no longer path.
const MOST_PATH_BYTES: usize = 4096;

const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/tty",
    "/dev/random",
    "/dev/urandom",
];
const INPUTS: [&str; 2] = ["/dev/stdin", "/dev/fd/0"];
const OUTPUTS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2"];
/// What these lead to depends on the process that opens them.
const PER_PROCESS: [&str; 6] = [
    "/dev/fd",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
    "/proc/self",
    "/proc/thread-self",
];

pub(super) struct Reader<'a> {
    pub(super) programs: &'a Programs,
    pub(super) disk: Disk<'a>,
    pub(super) work: Work,
    pub(super) depth: usize,
    /// Each body that a function's name may have.
    pub(super) functions: BTreeMap<String, Vec<Rc<Node>>>,
    /// The states at each `break`, `continue` and `return` of the constructs being read.
    pub(super) escaped: States,
    /// The states in which an error, such as `$((1 / 0))`, may make the shell go to the next line.
    pub(super) abandoned: States,
    /// Arrays and read-only variables, to which an assignment does something else.
    pub(super) special_variables: BTreeSet<String>,
    /// The script being read is for a shell that may not be `bash`.
    pub(super) in_other_shell: bool,
    /// A standard stream may be a file that was opened for the other direction.
    pub(super) crosses_streams: bool,
    names_stream: bool,
    effects: BTreeSet<Effect>,
}

pub(super) fn is_device(path: &str) -> bool {
    DEVICES.contains(&path) || INPUTS.contains(&path)
}

/// The start of a word, to be named in a reason.
pub(super) fn quoted(word: &str) -> String {
    let characters = word.chars().take(MOST_QUOTED_CHARACTERS);
    characters.filter(|it| !it.is_control()).collect()
}

impl<'a> Reader<'a> {
    pub(super) fn new(programs: &'a Programs, files: &'a dyn Files) -> Self {
        Self {
            programs,
            disk: Disk::new(files),
            work: Work::default(),
            depth: 0,
            functions: BTreeMap::new(),
            escaped: States::default(),
            abandoned: States::default(),
            special_variables: BTreeSet::new(),
            in_other_shell: false,
            crosses_streams: false,
            names_stream: false,
            effects: BTreeSet::new(),
        }
    }

    pub(super) fn finish(mut self) -> Limited<BTreeSet<Effect>> {
        self.work.add(0)?;
        // On Linux, `>/dev/stdout` opens the file afresh, whatever it was first opened for.
        if self.crosses_streams && self.names_stream {
            self.unknown("it reopens a redirected stream");
        }
        self.effects.extend(self.disk.interference());
        Ok(self.effects)
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Limited<T>) -> Limited<T> {
        if self.depth >= MOST_NESTING {
            return Err(too_deep());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub(super) fn add(&mut self, effect: Effect) {
        self.effects.insert(effect);
    }

    pub(super) fn unknown(&mut self, reason: impl Into<String>) {
        self.add(Effect::unknown(reason));
    }

    /// The text of a word that decides `what`. If it is only likely, that is unknown too.
    pub(super) fn text<'w>(&mut self, word: &'w Argument, what: &str) -> Option<&'w str> {
        let Some(doubt) = word.doubt() else {
            return Some(&word.text);
        };
        self.unknown(format!("{} decides {what}", doubt.cause));
        doubt.is_likely.then_some(&word.text)
    }

    /// The absolute path that a word names. `None` if it names none, or if that is unknown.
    pub(super) fn path(&mut self, word: &Argument, state: &State) -> Option<String> {
        let text = self.text(word, "a path")?;
        if text.is_empty() || matches!(word.origin, Origin::Pipe) {
            return None;
        }
        let path = match state.directory() {
            _ if text.starts_with('/') => paths::join("/", text),
            Some(directory) => paths::join(directory, text),
            None => {
                self.unknown("the working directory is not known");
                return None;
            }
        };
        if path.len() > MOST_PATH_BYTES {
            self.unknown("a path is too long");
            return None;
        }
        self.work.add(path.len()).ok().map(|()| path)
    }

    pub(super) fn read(&mut self, path: String, extent: Extent, state: &State) {
        if INPUTS.contains(&path.as_str()) {
            self.names_stream = true;
        } else if !DEVICES.contains(&path.as_str()) {
            self.touch(Effect::Read, Place { path, extent }, state);
        }
    }

    /// Writes into a file, which may be a device or a stream.
    pub(super) fn output(&mut self, path: String, state: &State) {
        if OUTPUTS.contains(&path.as_str()) {
            self.names_stream = true;
        } else if !DEVICES.contains(&path.as_str()) {
            self.disk.note_output(&path);
            let extent = Extent::Itself;
            self.touch(Effect::Write, Place { path, extent }, state);
        }
    }

    pub(super) fn write(&mut self, path: String, extent: Extent, state: &State) {
        if self.work.add(path.len()).is_err() {
            return;
        }
        self.disk.note_write(&path, &extent);
        self.touch(Effect::Write, Place { path, extent }, state);
    }

    fn touch(&mut self, effect: fn(Place) -> Effect, place: Place, state: &State) {
        let plain = paths::without_parents(&place.path);
        let is_in = |folder: &&str| {
            let holds = |path: &str| path == *folder || paths::below(folder, path).is_some();
            holds(&plain) || holds(&place.path)
        };
        if PER_PROCESS.iter().any(is_in) {
            self.unknown("a path depends on the process that opens it");
        }
        let is_walk = place.extent != Extent::Itself;
        // A process keeps its working directory, whatever becomes of the path to it.
        if is_walk || state.directory() != Some(&place.path) {
            self.disk.note_use(&place.path);
        }
        if is_walk {
            self.disk.note_walk(Walked::new(effect, place.clone()));
        }
        self.add(effect(place));
    }
}
