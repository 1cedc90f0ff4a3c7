//! From a word as it is written to the words that a program gets.

use super::{
    argument::{Argument, Doubt, Origin},
    braces::{self, Unit},
    limits::Limited,
    paths,
    reader::Reader,
    state::{State, Value},
    steps::Glob,
    syntax::{Access, Node, Operation, Piece, Word, is_name},
};
use crate::pattern::{self, NamePattern};

impl Reader<'_> {
    pub(super) fn expand_all(
        &mut self,
        words: &[Word],
        state: &mut State,
    ) -> Limited<Vec<Argument>> {
        let mut arguments = Vec::new();
        for word in words {
            arguments.extend(self.expand(word, state)?);
        }
        Ok(arguments)
    }

    pub(super) fn expand(&mut self, word: &[Piece], state: &mut State) -> Limited<Vec<Argument>> {
        let units = self.units(word, state)?;
        let words = braces::expand(&units, &mut self.work, 0)?;
        if words.len() != 1 || words.iter().any(|it| it.len() != units.len()) {
            self.needs_bash();
            // Braces come first, so `$a{b,c}` is `$ab $ac`, and `{$,}a` has a variable.
            let is_unbraced = |piece: &Piece| matches!(piece, Piece::Parameter { source, quoted: false, .. } if !source.ends_with('}'));
            if units.iter().any(|unit| unit.is('$')) || word.iter().any(is_unbraced) {
                self.unknown("braces decide the name of a variable");
            }
        }
        let mut arguments = Vec::new();
        for word in words {
            let word = self.with_home(word, state);
            let mut doubt = None;
            for field in word.split(|unit| matches!(unit, Unit::Expanded(' ' | '\t' | '\n'))) {
                if field.is_empty() {
                    continue;
                }
                let mut argument = joined(field);
                self.work.add(argument.text.len())?;
                // The later words of a likely value are no surer than its first.
                if let (Some(doubt), None) = (doubt, argument.doubt()) {
                    argument.origin = Origin::Open(Doubt {
                        known_bytes: 0,
                        ..doubt
                    });
                }
                doubt = argument.doubt();
                arguments.extend(self.matches(field, argument, state)?);
            }
        }
        Ok(arguments)
    }

    /// Expands a word where the shell neither parts it nor takes it for a glob.
    pub(super) fn expand_whole(&mut self, word: &[Piece], state: &mut State) -> Limited<Argument> {
        let units = self.units(word, state)?;
        let mut argument = joined(&self.with_home(units, state));
        self.work.add(argument.text.len())?;
        if let Origin::Open(doubt) = &mut argument.origin {
            doubt.splits = false;
        }
        Ok(argument)
    }

    /// Reads the word's substitutions, and puts in the values that are known.
    fn units(&mut self, word: &[Piece], state: &mut State) -> Limited<Vec<Unit>> {
        let mut units = Vec::new();
        for piece in word {
            let before = units.len();
            match piece {
                Piece::Bare(text) => units.extend(text.chars().map(Unit::Bare)),
                Piece::Quoted(text) => units.push(Unit::Quoted(text.as_str().into())),
                Piece::Parameter {
                    name,
                    operation,
                    quoted,
                    source,
                } => {
                    self.nested(|reader| reader.operate(name, operation, state))?;
                    units.extend(parameter(name, operation, *quoted, source, state));
                }
                Piece::Substitution {
                    body,
                    quoted,
                    source,
                } => units.extend(self.substitute(body, *quoted, source, state)?),
                Piece::Process(body) => {
                    let step = self.disk.step;
                    self.nested(|reader| reader.background(body, &state.clone().into()))?;
                    self.disk.step = step;
                    units.push(Unit::Pipe);
                }
                Piece::Arithmetic { expression, source } => {
                    self.nested(|reader| reader.calculate(expression, state))?;
                    units.extend(open(Doubt::new("arithmetic"), source));
                }
                Piece::Array(elements) => {
                    self.nested(|reader| reader.array(elements, state))?;
                    units.extend(open(Doubt::new("an array"), "()"));
                }
                Piece::Calculation(expression) => self.calculate(expression, state)?,
                Piece::Condition(words) => self.condition(words, state)?,
            }
            self.work.add(units.len() - before)?;
        }
        Ok(units)
    }

    fn substitute(
        &mut self,
        body: &Node,
        quoted: bool,
        source: &str,
        state: &State,
    ) -> Limited<Vec<Unit>> {
        let step = self.disk.step;
        self.nested(|reader| reader.subshell(body, &state.clone().into()))?;
        self.disk.step = step;
        let is_usual_cat =
            !self.functions.contains_key("cat") && !self.programs.contains_key("cat");
        if let Some(text) = printed_document(body).filter(|_| quoted && is_usual_cat) {
            return Ok(vec![Unit::Quoted(text.trim_end_matches('\n').into())]);
        }
        let doubt = Doubt::new("a substitution").splitting(!quoted);
        Ok(match state.directory() {
            Some(directory) if ["$(pwd)", "`pwd`"].contains(&source) => likely(doubt, directory),
            _ => open(doubt, source),
        })
    }

    /// Expands `~` at the start of a word, and after the `=` of one that looks like an assignment.
    fn with_home(&mut self, mut word: Vec<Unit>, state: &State) -> Vec<Unit> {
        let bare = word.iter().map_while(|unit| match unit {
            Unit::Bare(character) => Some(*character),
            _ => None,
        });
        let bare: String = bare.collect();
        let start = match bare.split_once('=') {
            Some((name, _)) if is_name(name.trim_end_matches('+')) => name.len() + 1,
            _ => 0,
        };
        let is_listed =
            |pair: &[Unit]| matches!(pair, [colon, tilde] if colon.is(':') && tilde.is('~'));
        if start > 0 && word.windows(2).any(is_listed) {
            word.insert(start, Unit::Open(Doubt::new("a tilde")));
            return word;
        }
        if !word.get(start).is_some_and(|unit| unit.is('~')) {
            return word;
        }
        let user = word.iter().skip(start + 1).take_while(|unit| !unit.is('/'));
        let home = match &state.home {
            Some(home) if user.clone().next().is_none() => Unit::Quoted(home.clone()),
            // A quote in the user's name turns the tilde off.
            _ if matches!(user.clone().next(), Some(Unit::Quoted(_))) => return word,
            _ => {
                word.insert(
                    start,
                    Unit::Open(Doubt::new("a home folder that is not known")),
                );
                return word;
            }
        };
        word.splice(start..=start, [home]);
        word
    }

    /// The paths that a word matches, or else the word itself.
    fn matches(&mut self, field: &[Unit], word: Argument, state: &State) -> Limited<Vec<Argument>> {
        let is_wild = |unit: &Unit| {
            matches!(
                unit,
                Unit::Bare('*' | '?' | '[') | Unit::Expanded('*' | '?' | '[')
            )
        };
        if !field.iter().any(is_wild) {
            return Ok(vec![word]);
        }
        let unsure = |cause| {
            let doubt = word.doubt().unwrap_or(Doubt::new(cause));
            let doubt = Doubt {
                known_bytes: 0,
                splits: true,
                ..doubt
            };
            Ok(vec![Argument::open(&word.text, doubt)])
        };
        if word.doubt().is_some_and(|doubt| !doubt.is_likely) {
            return unsure("a glob");
        }
        let glob = glob(field);
        self.work
            .add(glob.len() + state.directory().map_or(0, str::len))?;
        let names = paths::names(&glob).map(NamePattern::new);
        let Some(mut names) = names.collect::<Option<Vec<_>>>() else {
            return unsure("an unusual glob");
        };
        names.retain(|name| !name.is_plain());
        if names.is_empty() {
            return Ok(vec![word]);
        }
        // Only since version 5.2 does `bash` leave these two out.
        if names
            .iter()
            .any(|name| name.matches(".") || name.matches(".."))
        {
            self.unknown("a glob may match the parent folder");
        }
        if glob.contains("**") || glob.contains("[^") {
            self.needs_bash();
        }
        let start = match state.directory() {
            _ if glob.starts_with('/') => String::new(),
            Some(directory) => format!("{}/", directory.trim_end_matches('/')),
            None => return unsure("a glob in a directory that is not known"),
        };
        let found = self.disk.glob(Glob::new(&pattern::escape(&start), &glob));
        let Some(found) = found else {
            return unsure("a glob whose matches are not known");
        };
        let mut matches = Vec::new();
        for path in found {
            self.work.add(path.len())?;
            matches.push(Argument {
                text: path.strip_prefix(&start).unwrap_or(&path).into(),
                origin: match word.doubt() {
                    Some(doubt) => Origin::Open(Doubt {
                        known_bytes: 0,
                        ..doubt
                    }),
                    None => Origin::Matched,
                },
            });
        }
        Ok(if matches.is_empty() {
            vec![word]
        } else {
            matches
        })
    }
}

fn open(doubt: Doubt, source: &str) -> Vec<Unit> {
    vec![Unit::Open(doubt), Unit::Quoted(source.into())]
}

fn likely(doubt: Doubt, text: &str) -> Vec<Unit> {
    let mut units = vec![Unit::Open(Doubt {
        is_likely: true,
        ..doubt
    })];
    units.extend(value(text, !doubt.splits));
    units
}

fn value(text: &str, quoted: bool) -> Vec<Unit> {
    match quoted {
        true => vec![Unit::Quoted(text.into())],
        false => text.chars().map(Unit::Expanded).collect(),
    }
}

fn parameter(
    name: &str,
    operation: &Operation,
    quoted: bool,
    source: &str,
    state: &State,
) -> Vec<Unit> {
    let doubt = Doubt::new("a variable");
    let splitting = doubt.splitting(!quoted || source.contains('@'));
    match (operation, state.variable(name), name) {
        (Operation::Length, ..)
        | (Operation::Value, Some(Value::Number), _)
        | (Operation::Value, _, "?" | "#" | "$") => open(doubt, source),
        (Operation::Value, Some(Value::Exact(text)), _) if quoted || !text.contains('\\') => {
            value(text, quoted)
        }
        (Operation::Value, Some(Value::Likely(text)), _) => likely(splitting, text),
        (Operation::Value, _, "HOME") => match &state.home {
            Some(home) => likely(splitting, home),
            None => open(splitting, source),
        },
        (Operation::Value, _, "PWD") => match state.directory() {
            Some(path) => likely(splitting, path),
            None => open(splitting, source),
        },
        _ => open(splitting, source),
    }
}

/// The text of `cat <<'EOF'`, which is how agents pass a long message.
fn printed_document(body: &Node) -> Option<&str> {
    let Node::Lines(lines) = body else {
        return None;
    };
    let mut lines = lines
        .iter()
        .filter(|it| !matches!(it, Node::Sequence(nodes) if nodes.is_empty()));
    let (Node::Simple(simple), None) = (lines.next()?, lines.next()) else {
        return None;
    };
    let ([program], [here]) = (simple.words.as_slice(), simple.redirections.as_slice()) else {
        return None;
    };
    match (program.as_slice(), here.target.as_slice()) {
        ([Piece::Bare(program)], [Piece::Quoted(text)])
            if program == "cat" && here.access == Access::Text && here.descriptor == 0 =>
        {
            Some(text)
        }
        _ => None,
    }
}

fn joined(units: &[Unit]) -> Argument {
    if let [Unit::Pipe] = units {
        return Argument {
            text: "/dev/fd/63".into(),
            origin: Origin::Pipe,
        };
    }
    let mut text = String::new();
    let mut whole: Option<Doubt> = None;
    for unit in units {
        match unit {
            Unit::Bare(character) | Unit::Expanded(character) => text.push(*character),
            Unit::Quoted(more) => text.push_str(more),
            Unit::Pipe => text.push_str("/dev/fd/63"),
            Unit::Open(doubt) => {
                let known_bytes = text.len();
                let whole = whole.get_or_insert(Doubt {
                    known_bytes,
                    ..*doubt
                });
                whole.splits |= doubt.splits;
                whole.is_likely &= doubt.is_likely;
            }
        }
    }
    match whole {
        Some(doubt) => Argument::open(text, doubt),
        None => Argument::new(text),
    }
}

fn glob(units: &[Unit]) -> String {
    let mut glob = String::new();
    for unit in units {
        match unit {
            Unit::Bare(character) | Unit::Expanded(character) => glob.push(*character),
            Unit::Quoted(text) => glob += &pattern::escape(text),
            Unit::Open(_) | Unit::Pipe => {}
        }
    }
    glob
}
