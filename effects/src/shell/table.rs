//! What programs do with their words: the shape of a row, and the built-in rows.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use serde::{Deserialize, Serialize};

use crate::pattern::NamePattern;

/// The `[programs]` table of `facts.toml`. A row there comes before the built-in one.
pub type Programs = BTreeMap<String, Program>;

/// The settings of `set -o` that change neither how a command is read nor what it can do.
pub(super) const SAFE_SETTINGS: [&str; 7] = [
    "errexit",
    "errtrace",
    "noclobber",
    "nounset",
    "pipefail",
    "verbose",
    "xtrace",
];

/// A longer name is not worth the time to match.
const MOST_VARIABLE_BYTES: usize = 128;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    variables: Variables,
    programs: Programs,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Variables {
    steering: String,
    harmless: String,
}

#[expect(
    clippy::expect_used,
    reason = "every test of the reader parses this text"
)]
static BUILT_IN: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("programs.toml")).expect("the built-in table is valid")
});

/// Whether the variable changes which code a program runs, or which files or hosts it uses.
pub(super) fn steers_programs(variable: &str) -> bool {
    static STEERING: LazyLock<Vec<NamePattern>> = LazyLock::new(|| {
        let patterns = BUILT_IN.variables.steering.split_whitespace();
        patterns.filter_map(NamePattern::new).collect()
    });
    let mut harmless = BUILT_IN.variables.harmless.split_whitespace();
    variable.len() > MOST_VARIABLE_BYTES
        || STEERING.iter().any(|it| it.matches(variable)) && !harmless.any(|it| it == variable)
}

pub(super) fn row<'a>(users: &'a Programs, name: &str) -> Option<&'a Program> {
    static BY_NAME: LazyLock<BTreeMap<&str, &Program>> = LazyLock::new(|| {
        let mut rows = BTreeMap::new();
        for (name, row) in &BUILT_IN.programs {
            rows.insert(name.as_str(), row);
            rows.extend(row.also.split_whitespace().map(|also| (also, row)));
        }
        rows
    });
    named(users, name).or_else(|| BY_NAME.get(name).copied())
}

pub(super) fn named<'a>(rows: &'a Programs, name: &str) -> Option<&'a Program> {
    let is_also = |row: &&Program| row.also.split_whitespace().any(|also| also == name);
    rows.get(name).or_else(|| rows.values().find(is_also))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What one program does with its words. `docs/shell.md` describes each field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    #[serde(skip_serializing_if = "is_default")]
    also: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) syntax: Syntax,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) flags: Options,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) values: BTreeMap<Role, Options>,
    /// By a program's name, the only options that it surely reads so before its command.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) global: BTreeMap<String, Options>,
    /// Options whose value may be left out, and is otherwise in the same word.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) attached: BTreeMap<Role, Options>,
    /// Options that take a name, and then a value.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) pairs: BTreeMap<Role, Options>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) operands: Option<Operands>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) default: Option<String>,
    /// Beside each file that it changes in place, it writes one with this after its name.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) suffix: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) traits: Vec<Trait>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) when: Vec<When>,
    /// The traits that a command does not take from its program.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) without: Vec<Trait>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) commands: Programs,
}

/// What changes if one of some options is given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct When {
    pub(super) given: Options,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) values: BTreeMap<Role, Options>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) operands: Option<Operands>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) default: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) traits: Vec<Trait>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) without: Vec<Trait>,
}

/// The names of options, parted by spaces. One that ends in `*` stands for all that begin so.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Options {
    names: BTreeSet<String>,
    starts: Vec<String>,
}

impl From<Options> for String {
    fn from(options: Options) -> Self {
        let starts = options.starts.into_iter().map(|start| start + "*");
        let all: Vec<String> = options.names.into_iter().chain(starts).collect();
        all.join(" ")
    }
}

impl TryFrom<String> for Options {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut options = Self::default();
        for name in text.split_whitespace() {
            let is_dashed = name.starts_with(['-', '+']) && !name.contains([',', '=']);
            let is_assigned = name.ends_with('=') && !name.starts_with('-');
            if name.len() < 2 || !is_dashed && !is_assigned {
                return Err(format!(
                    "{name:?} is not an option: list options as in \"-o --output\""
                ));
            }
            match name.strip_suffix('*') {
                Some(start) => options.starts.push(start.into()),
                None => drop(options.names.insert(name.into())),
            }
        }
        Ok(options)
    }
}

impl Options {
    pub(super) fn has(&self, option: &str) -> bool {
        self.names.contains(option) || self.starts.iter().any(|start| option.starts_with(start))
    }
}

/// The roles of a program's operands, in order. The one that ends in `...` repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub(super) struct Operands {
    written: Vec<String>,
    first: Vec<Role>,
    repeated: Option<Role>,
    last: Vec<Role>,
}

impl TryFrom<Vec<String>> for Operands {
    type Error = String;

    fn try_from(written: Vec<String>) -> Result<Self, String> {
        let mut operands = Self::default();
        for operand in &written {
            let repeated = operand.strip_suffix("...");
            let name = serde::de::value::StrDeserializer::new(repeated.unwrap_or(operand));
            let role = Role::deserialize(name)
                .map_err(|error: serde::de::value::Error| error.to_string())?;
            match (repeated, operands.repeated) {
                (None, None) => operands.first.push(role),
                (None, Some(_)) => operands.last.push(role),
                (Some(_), None) => operands.repeated = Some(role),
                (Some(_), Some(_)) => return Err("only one operand may end in \"...\"".into()),
            }
        }
        Ok(Self {
            written,
            ..operands
        })
    }
}

impl From<Operands> for Vec<String> {
    fn from(operands: Operands) -> Self {
        operands.written
    }
}

impl Operands {
    /// Whether `count` operands leave the repeated role with none.
    pub(super) fn lacks_repeated(&self, count: usize) -> bool {
        self.repeated
            .is_some_and(|role| role != Role::Text && role != Role::Existing)
            && count == self.first.len()
    }

    pub(super) fn is_all_text(&self) -> bool {
        self.first.is_empty() && self.last.is_empty() && self.repeated == Some(Role::Text)
    }

    /// The role of one of `count` operands. The repeated role gets one before the last roles do.
    pub(super) fn role(&self, index: usize, count: usize) -> Option<Role> {
        let last_from = count
            .saturating_sub(self.last.len())
            .max(self.first.len() + 1);
        match index.checked_sub(last_from) {
            Some(index) if self.repeated.is_some() => self.last.get(index).copied(),
            _ => self.first.get(index).copied().or(self.repeated),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Syntax {
    /// Options and operands in any order, until `--`.
    #[default]
    Mixed,
    /// The first operand ends the options.
    OptionsFirst,
    /// As `options-first`, but no word holds two options.
    WholeOptions,
    /// Every word is an operand.
    NoOptions,
    /// `name=value`, as for `dd`.
    Assignments,
    /// The first word may be options without a dash.
    Tar,
    Find,
}

/// What a program does with one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Role {
    Text,
    Read,
    /// It makes, changes or removes the path itself.
    Write,
    /// It writes into the file, so a device is no effect, nor is `-` as an option's value.
    Output,
    /// A read, if it names a file.
    Existing,
    /// Where the program works.
    Directory,
    /// Where the operands after it are.
    OperandDirectory,

    Copy,
    Move,
    Link,
    Symlink,
    /// The new name of what is copied, moved or linked, or else a folder for it.
    Destination,
    /// A folder for what is copied, moved, linked or downloaded.
    DestinationFolder,
    /// It keeps each file that it changes, under its name with this after it.
    BackupSuffix,

    OnlyFiles,
    SkippedFiles,
    SkippedFolders,
    /// A glob of ripgrep, which overrides the ignore files.
    Override,

    Url,
    /// A URL, which is saved under its last name.
    Download,
    /// A text of curl, in which `@name` is a file.
    Data,
    /// As `data`, but `field@name` is a file too.
    EncodedData,
    /// As `data`, but `%output{name}` writes a file.
    Report,
    /// A field of curl's form, in which `=@name` and `=<name` are files.
    Form,
    /// A URL, or else as `existing`.
    Package,
    /// As `package`, but `host:path` is a URL too.
    Repository,
    /// A repository, which is cloned under its last name unless an operand follows.
    Clone,
    /// A revision or a path of git, or `revision:path`.
    Revision,

    /// It is run, in a language that is not read.
    Code,
    /// The file of an interpreter's program.
    Script,
    /// It and the words after it are read by the row of that name, as after `python -m`.
    Module,
    /// It and the words after it are a command.
    Command,
    /// As `command`, after any `NAME=value`.
    Environment,
    /// What stands for the input in the words of a command.
    Placeholder,
    Shell,
    ShellSetting,
    /// A target of make, or `NAME=value`.
    Target,
    Sed,
    Awk,
    /// A file, or `name=value`.
    AwkInput,
    Jq,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trait {
    /// It reads or writes all that is below its operands.
    Recursive,
    FollowsLinks,
    HonoursIgnoreFiles,
    SkipsHidden,
    /// It also writes the operands that it reads.
    InPlace,
    MakesParents,
    /// It is recursive if its operands are two folders, as `git diff` can be.
    ComparesFolders,
    /// Its destination may be the new name, even if it is a folder.
    ReplacesDestination,
    ReadsFolder,
    WritesFolder,
    /// After a pipe, it has no default operand.
    ReadsPipe,
    /// It runs the project's code, or makes files that its words do not name.
    Trusted,
    MakesLinks,
    /// It writes its folder and can make links, if it has an operand.
    ChecksOut,
    /// It adds words from its input to its command.
    AddsInput,
    /// Its commands take its options too.
    SharesOptions,
    IsBash,
    /// Unknown: it runs code that is not read.
    RunsCode,
    /// Unknown: it uses files or addresses that it finds in its input.
    ChoosesNames,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_names(rows: &Programs) {
        let mut names = BTreeSet::new();
        for (name, row) in rows {
            for name in row.also.split_whitespace().chain([name.as_str()]) {
                assert!(names.insert(name), "{name} has two rows");
            }
            check_names(&row.commands);
        }
    }

    #[test]
    fn no_built_in_program_or_command_has_two_rows() {
        check_names(&BUILT_IN.programs);
    }
}
