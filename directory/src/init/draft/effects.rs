//! The effects of a tool that takes SQL or a command, guessed from its names and descriptions.

use std::fmt::Write;

use serde_json::Value;

use super::{is_plain, quoted};
use crate::{
    offer::{Offer, OfferedTool},
    schema::{SchemaPlace, admitted::STRING, pointer},
};

/// Each dialect, and the words that give it away.
const DIALECTS: [(&str, &str); 3] = [
    ("sqlite", "sqlite sqlite3 libsql turso"),
    ("mysql", "mysql mariadb"),
    ("postgres", "postgres postgresql pg psql supabase"),
];

const DIRECTORIES: &str = "cwd workdir dir directory folder";

/// Words for what changes the meaning of a command, and is not in its text.
const ADDITIONS: &str = "args arguments argv env environment stdin input shell";

#[derive(Default)]
pub(super) struct Guessed {
    /// The tool's `effects`, under comments. It is empty if the tool has none.
    pub(super) text: String,
    /// The arguments that must be neither a fact nor free.
    pub(super) taken: Vec<String>,
}

/// In lower case. `runSQLQuery` and `run_sql_query` have the same three.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_ascii_alphanumeric()) {
        let whole = run.to_ascii_lowercase();
        if DIALECTS.iter().any(|(_, signs)| is_among(&whole, signs)) || whole == "nosql" {
            words.push(whole);
            continue;
        }
        let mut word = String::new();
        let mut letters = run.chars().peekable();
        let mut follows_lower = false;
        while let Some(letter) = letters.next() {
            let lower_follows = letters.peek().is_some_and(char::is_ascii_lowercase);
            if letter.is_ascii_uppercase() && (follows_lower || lower_follows) {
                words.push(std::mem::take(&mut word));
            }
            follows_lower = letter.is_ascii_lowercase();
            word.push(letter.to_ascii_lowercase());
        }
        words.push(word);
    }
    words.retain(|word| !word.is_empty());
    words
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn has_any(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_among(word, list))
}

/// The one dialect that these words speak of.
fn dialect_in(words: &[String]) -> Option<&'static str> {
    let mut named = DIALECTS.iter().filter(|(_, signs)| has_any(words, signs));
    let (dialect, _) = named.next()?;
    named.next().is_none().then_some(dialect)
}

fn speaks_of_sql(words: &[String]) -> bool {
    has_any(words, "sql") || DIALECTS.iter().any(|(_, signs)| has_any(words, signs))
}

fn said_of(tool: &OfferedTool) -> Vec<String> {
    let description = tool.description.as_str().unwrap_or_default();
    words(&format!("{} {description}", tool.name))
}

/// The dialect that a server's name, or else its tools, speak of.
pub(super) fn dialect_of(server: &str, offer: &Offer) -> Option<&'static str> {
    let said: Vec<_> = offer.tools.iter().flat_map(said_of).collect();
    dialect_in(&words(server)).or_else(|| dialect_in(&said))
}

struct Argument<'a> {
    name: &'a str,
    place: SchemaPlace<'a>,
    is_required: bool,
    last_word: String,
    described: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Sql,
    Shell,
}

impl Argument<'_> {
    fn is_named(&self, list: &str) -> bool {
        is_among(&self.last_word, list)
    }

    fn is_text(&self) -> bool {
        self.place.admitted().values() == STRING
    }

    /// `tool` is what is said of its tool.
    fn language(&self, tool: &[String], server_has_dialect: bool) -> Option<Language> {
        let is_listed = ["enum", "const"].map(|key| self.place.keyword(key).is_some());
        if !self.is_text() || is_listed.contains(&true) {
            return None;
        }
        let own = words(self.name);
        let is_search = has_any(tool.get(..3).unwrap_or(tool), "search");
        let is_sql_near = speaks_of_sql(&own)
            || speaks_of_sql(&self.described)
            || !is_search && (speaks_of_sql(tool) || server_has_dialect && has_any(tool, "query"));
        let shells = "bash sh shell";
        let is_shell_near = has_any(tool, shells) || has_any(&self.described, shells);
        let is_command = self.is_named("command commands cmd cmdline commandline")
            || own.ends_with(&["command".to_owned(), "line".to_owned()]);
        let is_statement = self.is_named("query queries statement statements");
        if self.is_named("sql") {
            Some(Language::Sql)
        } else if is_shell_near && (is_command || self.is_named("script")) {
            Some(Language::Shell)
        } else if is_sql_near && (is_statement || is_command || self.is_named("script")) {
            Some(Language::Sql)
        } else {
            is_command.then_some(Language::Shell)
        }
    }

    fn pointer(&self) -> String {
        quoted(&pointer(&[self.name.to_owned()]))
    }

    fn entry(&self, kind: &str, more: &str) -> String {
        let default = self.place.keyword("default").and_then(Value::as_str);
        let absence = match default.filter(|text| !text.is_empty() && is_plain(text)) {
            _ if self.is_required => String::new(),
            Some(default) if kind != "unknown" => format!(", default = {}", quoted(default)),
            _ => ", optional = true".to_owned(),
        };
        let from = self.pointer();
        format!("{{ type = \"{kind}\", from = [{from}]{more}{absence} }}")
    }
}

fn arguments<'a>(root: &SchemaPlace<'a>) -> Vec<Argument<'a>> {
    let properties = root.properties().into_iter();
    let declarable = properties.filter(|(name, _)| is_plain(name) && *name != "*");
    let argument = |(name, place): (&'a str, SchemaPlace<'a>)| {
        let description = place.keyword("description").and_then(Value::as_str);
        Argument {
            name,
            is_required: root.requires(name) && !place.admitted().may_give_no_value(),
            last_word: words(name).pop().unwrap_or_default(),
            described: words(description.unwrap_or_default()),
            place,
        }
    };
    declarable.map(argument).collect()
}

/// `dialect` is the server's, if it has said.
pub(super) fn guess(tool: &OfferedTool, dialect: Option<&'static str>) -> Guessed {
    let arguments = arguments(&SchemaPlace::root(&tool.input_schema));
    let said = said_of(tool);
    let written_in = |language| {
        let all = arguments.iter();
        all.filter(|argument| argument.language(&said, dialect.is_some()) == Some(language))
            .collect::<Vec<_>>()
    };
    let mut draft = Draft::default();
    for argument in written_in(Language::Sql) {
        let own = dialect_in(&argument.described).or_else(|| dialect_in(&said));
        draft.sql(argument, own.or(dialect));
    }
    let commands = written_in(Language::Shell);
    if !commands.is_empty() {
        draft.commands(&commands, &arguments);
    }
    draft.finish()
}

#[derive(Default)]
struct Draft {
    comments: Vec<String>,
    entries: Vec<String>,
    taken: Vec<String>,
}

impl Draft {
    fn add(&mut self, argument: &Argument, kind: &str, more: &str) {
        self.entries.push(argument.entry(kind, more));
        self.taken.push(argument.name.to_owned());
    }

    fn sql(&mut self, argument: &Argument, dialect: Option<&str>) {
        if dialect.is_none() {
            let warning = "The dialect is a guess, and a wrong one misreads statements: \
                           \"postgres\", \"sqlite\" or \"mysql\".";
            self.comments.push(warning.to_owned());
        }
        let dialect = dialect.unwrap_or("postgres");
        self.add(argument, "sql", &format!(", dialect = \"{dialect}\""));
    }

    fn commands(&mut self, commands: &[&Argument], all: &[Argument]) {
        let is_directory = |argument: &&Argument| {
            argument.is_named(DIRECTORIES)
                && argument.is_text()
                && !argument.place.admitted().may_be_list()
        };
        let mut cwd = String::new();
        if let Some(directory) = all.iter().find(is_directory) {
            cwd = format!(", cwd = {}", directory.pointer());
            self.taken.push(directory.name.to_owned());
        }
        for command in commands {
            if command.place.admitted().may_be_list() {
                let advice = "A list is unknown. If each command in it gets a new shell, \
                              add `list = true`.";
                self.comments.push(advice.to_owned());
            }
            self.add(command, "shell", &cwd);
        }
        for addition in all.iter().filter(|argument| argument.is_named(ADDITIONS)) {
            let name = addition.name;
            if addition.is_text() {
                self.comments.push(format!(
                    "`{name}` may change what the command does, so a call with it is unknown."
                ));
                self.add(addition, "unknown", "");
            } else {
                self.comments.push(format!(
                    "`{name}` may change what the command does, so it is not free."
                ));
                self.taken.push(name.to_owned());
            }
        }
    }

    fn finish(mut self) -> Guessed {
        let mut text = String::new();
        self.comments.dedup();
        for comment in &self.comments {
            _ = writeln!(text, "# {comment}");
        }
        match self.entries.as_slice() {
            [] => {}
            [only] => _ = writeln!(text, "effects = [{only}]"),
            several => _ = writeln!(text, "effects = [\n  {},\n]", several.join(",\n  ")),
        }
        Guessed {
            text,
            taken: self.taken,
        }
    }
}
