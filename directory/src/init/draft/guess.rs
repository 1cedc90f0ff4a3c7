//! A tool's facts, guessed from its schema. They take every shape of call that the schema takes.

use std::fmt::Write;

use serde_json::Value;

use super::{effects::Guessed, is_plain, quoted};
use crate::schema::{
    SchemaPlace,
    admitted::{BOOLEAN, FRACTION, INTEGER, OBJECT, STRING},
    pointer,
};

/// The atoms that a draft gives one tool's facts. The rest are left for groups, time and patterns.
const ATOMS: usize = 36;

/// How far into an argument the draft looks for a path, an address or a URL.
const DEPTH: usize = 3;

/// After this many of a tool's properties, no argument is taken apart.
const MAX_PROPERTIES: usize = 2000;

/// The types of fact that say where a call reaches. All of a tool's paths make one fact, so that one
/// rule covers each of them; so do its addresses and its URLs.
const TARGETS: [&str; 3] = ["path", "email", "url"];

/// Words for a text that is a call's payload, and not what it acts on.
const PAYLOADS: &str = "content text body message subject description memo note comment title data pattern query prompt";

struct Argument<'a> {
    keys: Vec<String>,
    place: SchemaPlace<'a>,
    /// Every call gives it a value.
    required: bool,
    /// It is inside the elements of an array.
    in_element: bool,
    /// An object that it is inside takes keys that the schema does not name.
    in_open: bool,
    /// A fact's type. `None` leaves it free.
    kind: Option<&'static str>,
}

impl Argument<'_> {
    fn is_target(&self) -> bool {
        self.kind.is_some_and(|kind| TARGETS.contains(&kind))
    }
}

/// The body of the tool's table.
pub(super) fn table(schema: &Value, effects: &Guessed) -> String {
    let root = SchemaPlace::root(schema);
    let has_effects = !effects.text.is_empty();
    // Beside a command, a key that the schema does not name could be another command.
    let is_open = takes_other_keys(&root) && !has_effects;
    let whole = Argument {
        keys: Vec::new(),
        place: root,
        required: true,
        in_element: false,
        in_open: false,
        kind: None,
    };
    let mut arguments = arguments(&whole, &mut 0);
    arguments.retain(|argument| {
        !effects
            .taken
            .iter()
            .any(|name| argument.keys.first() == Some(name))
    });
    if has_effects {
        // A fact would give the tool a check of its own, which a timeout is not worth.
        for argument in &mut arguments {
            argument
                .kind
                .take_if(|kind| ["integer", "boolean"].contains(kind));
        }
    }

    let mut groups = targets_by_kind(&arguments);
    // Three of them fit a check only with fewer cuts.
    let shallow = groups.len() > 1;
    let mut free = Vec::new();
    for argument in arguments.iter().filter(|argument| !argument.is_target()) {
        match argument.kind {
            Some(kind) => groups.push((kind, vec![argument])),
            None => free.push(argument),
        }
    }

    let mut text = effects.text.clone();
    let mut names = Vec::new();
    let mut atoms = 0;
    for (kind, sources) in groups {
        let is_target = TARGETS.contains(&kind);
        atoms += usize::from(may_be_absent(&sources));
        atoms += match kind {
            _ if is_target && names.is_empty() => 13,
            _ if is_target => 11,
            "string" => 2,
            _ => 1,
        };
        if atoms > ATOMS {
            free.extend(sources);
            continue;
        }
        let keys: Vec<_> = sources
            .iter()
            .flat_map(|source| source.keys.clone())
            .collect();
        let name = fact_name(
            if is_target {
                kind.into()
            } else {
                keys.join("_")
            },
            &names,
        );
        let depth = if is_target && shallow {
            ", depth = [6, 3]"
        } else {
            ""
        };
        _ = writeln!(
            text,
            "facts.{name} = {{ {}{depth} }}",
            declaration(kind, &sources)
        );
        names.push(name);
    }

    let mut free: Vec<_> = free
        .into_iter()
        .map(|argument| free_name(argument, &arguments))
        .collect();
    free.sort();
    free.dedup();
    if is_open {
        free.push(quoted("*"));
    }
    let is_judged = has_effects || !names.is_empty();
    if is_judged && !free.is_empty() {
        _ = writeln!(text, "free = [{}]", free.join(", "));
    }
    if !is_judged && !arguments.is_empty() {
        text.push_str(
            "# No argument is a fact, so a permit allows whatever this tool is asked to do.\n",
        );
    }
    text
}

fn targets_by_kind<'a, 's>(
    arguments: &'a [Argument<'s>],
) -> Vec<(&'static str, Vec<&'a Argument<'s>>)> {
    let mut groups = Vec::new();
    for kind in TARGETS {
        let same: Vec<_> = arguments
            .iter()
            .filter(|argument| argument.kind == Some(kind))
            .collect();
        if !same.is_empty() {
            groups.push((kind, same));
        }
    }
    groups
}

fn can_be_declared(name: &str) -> bool {
    is_plain(name) && name != "*"
}

fn takes_other_keys(place: &SchemaPlace) -> bool {
    place.is_open() || !place.properties().into_keys().all(can_be_declared)
}

/// The arguments inside one. An object that holds a target deeper down is taken apart.
fn arguments<'a>(outer: &Argument<'a>, seen: &mut usize) -> Vec<Argument<'a>> {
    let in_element =
        outer.in_element || !outer.keys.is_empty() && outer.place.admitted().may_be_list();
    let in_open = outer.in_open || !outer.keys.is_empty() && takes_other_keys(&outer.place);
    let mut found = Vec::new();
    for (name, place) in outer
        .place
        .properties()
        .into_iter()
        .filter(|(name, _)| can_be_declared(name))
    {
        *seen += 1;
        let admitted = place.admitted();
        let argument = Argument {
            keys: [outer.keys.as_slice(), &[name.to_owned()]].concat(),
            required: outer.required && outer.place.requires(name) && !admitted.may_give_no_value(),
            in_element,
            in_open,
            kind: kind(name, &place, in_element),
            place,
        };
        let may_enter =
            admitted.values() == OBJECT && argument.keys.len() < DEPTH && *seen < MAX_PROPERTIES;
        let deeper = if may_enter {
            arguments(&argument, seen)
        } else {
            Vec::new()
        };
        if deeper.iter().any(Argument::is_target) {
            found.extend(deeper);
        } else {
            found.push(argument);
        }
    }
    found
}

/// From the argument's schema and the last word of its name.
fn kind(name: &str, place: &SchemaPlace, in_element: bool) -> Option<&'static str> {
    let start = name
        .rfind(|c: char| c.is_ascii_uppercase())
        .filter(|_| name.contains(|c: char| c.is_ascii_lowercase()))
        .unwrap_or(0);
    let word = name
        .get(start..)?
        .rsplit(['_', '-', '.'])
        .next()?
        .to_ascii_lowercase();
    let is = |words: &str| {
        words
            .split(' ')
            .any(|known| known == word || Some(known) == word.strip_suffix('s'))
    };
    let admitted = place.admitted();
    let is_listed = place.keyword("enum").is_some() || place.keyword("const").is_some();
    if admitted.values() == STRING && !is_listed {
        match place.keyword("format").and_then(Value::as_str) {
            Some("email" | "idn-email") => return Some("email"),
            Some("uri" | "url") => return Some("url"),
            Some("path" | "file-path" | "directory-path") => return Some("path"),
            None if is("to cc bcc email recipient") => return Some("email"),
            None if is("url uri") => return Some("url"),
            None if is("path filepath dir directory folder source destination") => {
                return Some("path");
            }
            _ => {}
        }
    }
    match admitted.values() {
        _ if in_element || admitted.may_be_list() => None,
        STRING if !is(PAYLOADS) => Some("string"),
        INTEGER => Some("integer"),
        BOOLEAN => Some("boolean"),
        types if types == INTEGER | FRACTION && is("amount price cost total") => Some("decimal"),
        _ => None,
    }
}

/// An element that lacks it is an absence, whatever other arguments give.
fn may_be_absent(sources: &[&Argument]) -> bool {
    sources.iter().all(|source| !source.required)
        || sources
            .iter()
            .any(|source| source.in_element && !source.required)
}

fn declaration(kind: &str, sources: &[&Argument]) -> String {
    let from: Vec<_> = sources
        .iter()
        .map(|source| quoted(&pointer(&source.keys)))
        .collect();
    let mut text = format!("type = \"{kind}\", from = [{}]", from.join(", "));
    if let Some(default) = sources
        .iter()
        .find_map(|source| default(kind, &source.place))
    {
        _ = write!(text, ", default = {default}");
    } else if may_be_absent(sources) {
        text.push_str(", optional = true");
    }
    if kind == "path" && sources.len() > 1 {
        text.push_str(", subtree = true");
    }
    if !TARGETS.contains(&kind) {
        text.push_str(", list = false");
    } else if sources
        .iter()
        .all(|source| source.place.admitted().is_only_list())
    {
        text.push_str(", list = true");
    }
    text
}

fn default<'a>(kind: &str, place: &SchemaPlace<'a>) -> Option<&'a Value> {
    let default = place.keyword("default")?;
    let fits = match kind {
        "string" => default.as_str().is_some_and(is_plain),
        "integer" => default.is_i64(),
        "boolean" => default.is_boolean(),
        _ => false,
    };
    // A fact reads null as its default, and a server that takes null does not.
    (fits && !place.admitted().may_be_null()).then_some(default)
}

fn free_name(argument: &Argument, all: &[Argument]) -> String {
    // A pointer in `free` closes each object on its way, so one that must stay open is named from the top.
    let holds_open = all
        .iter()
        .any(|other| other.in_open && other.keys.first() == argument.keys.first());
    let depth = if holds_open { 1 } else { argument.keys.len() };
    match argument.keys.get(..depth).unwrap_or_default() {
        [top] if !top.starts_with('/') => quoted(top),
        keys => quoted(&pointer(keys)),
    }
}

/// An identifier like `wanted` that is not among those `taken`.
fn fact_name(wanted: String, taken: &[String]) -> String {
    let plain: String = wanted
        .chars()
        .take(50)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    let usable =
        |name: &String| zkmcp_facts::check_server_name(name).is_ok() && !taken.contains(name);
    let numbered = (1..).map(|number| format!("arg{number}_{plain}"));
    std::iter::once(plain.clone())
        .chain(numbered)
        .find(usable)
        .unwrap_or(plain)
}
