//! A program's words, each with the role that its row gives it.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Input,
    options::{Item, Scan, role_of, unknown_option},
};
use crate::shell::{
    argument::Argument,
    reader::quoted,
    table::{self, Operands, Program, Role, Syntax, Trait, When},
};

pub(super) struct Invocation {
    /// The program and its command, such as `git push`.
    pub(super) name: String,
    pub(super) traits: BTreeSet<Trait>,
    pub(super) words: Vec<Cast>,
    by_role: BTreeMap<Role, Vec<Argument>>,
    /// The reasons why it is not fully known.
    pub(super) doubts: Vec<String>,
}

/// A word in its role.
pub(super) struct Cast {
    pub(super) role: Role,
    pub(super) word: Argument,
    pub(super) position: Position,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    OptionValue,
    Operand,
    /// An operand after `--`.
    LateOperand,
}

impl Invocation {
    /// Also gives the words from the program's command on, which leaves out its global options.
    pub(super) fn new<'w>(
        name: &str,
        mut row: &Program,
        mut words: &'w [Argument],
        input: Input,
    ) -> (Self, &'w [Argument]) {
        let mut invocation = Self {
            name: quoted(name),
            traits: BTreeSet::new(),
            words: Vec::new(),
            by_role: BTreeMap::new(),
            doubts: Vec::new(),
        };
        let mut shown = None;
        let all = words;
        let mut rows = Vec::new();
        loop {
            if !invocation.has(Trait::SharesOptions) {
                rows.clear();
            }
            rows.push(row);
            invocation.traits.retain(|it| !row.without.contains(it));
            invocation.traits.extend(&row.traits);
            let name = invocation.name.clone();
            let mut scan = Scan::new(&name, &rows, words);
            if !row.commands.is_empty() {
                scan.options();
                if let Some((first, rest)) = scan.rest.split_first() {
                    let command = table::named(&row.commands, &first.text);
                    if command.is_some() || row.operands.is_none() {
                        shown.get_or_insert(scan.rest);
                        invocation.check_global(&scan.items, row);
                        invocation.take_options(scan, &rows);
                        invocation.enter(first, command.is_some());
                        words = rest;
                        if let Some(command) = command {
                            row = command;
                            continue;
                        }
                        invocation.cast_all(Role::Existing, rest);
                        break;
                    }
                }
                scan = Scan::new(&name, &rows, words);
            }
            invocation.take_all(scan.all(row.syntax), &rows, row, input);
            break;
        }
        for cast in &invocation.words {
            invocation
                .by_role
                .entry(cast.role)
                .or_default()
                .push(cast.word.clone());
            // A policy tells `git push origin main` from `git push origin other` by its words.
            if let Some(doubt) = cast.word.doubt()
                && shown.is_some()
                && (cast.role, cast.position) == (Role::Text, Position::Operand)
            {
                invocation
                    .doubts
                    .push(doubt.decides_words_of(&invocation.name));
            }
        }
        (invocation, shown.unwrap_or(all))
    }

    pub(super) fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub(super) fn in_role(&self, role: Role) -> std::slice::Iter<'_, Argument> {
        self.by_role
            .get(&role)
            .map_or(&[][..], Vec::as_slice)
            .iter()
    }

    /// A wrong guess at whether an option takes a value would make another word the command.
    fn check_global(&mut self, items: &[Item], row: &Program) {
        let Some(global) = row.global.get(&self.name) else {
            return;
        };
        for item in items {
            if let Item::Flag(option) | Item::Value(option, ..) = item
                && !global.has(option)
            {
                self.doubts.push(unknown_option(option, &self.name));
            }
        }
    }

    fn enter(&mut self, command: &Argument, is_listed: bool) {
        let text = quoted(&command.text);
        if let Some(doubt) = command.doubt() {
            self.doubts.push(doubt.decides_words_of(&self.name));
        } else if !is_listed {
            self.doubts
                .push(format!("the command {text} of {} is not known", self.name));
        }
        self.name = format!("{} {text}", self.name);
    }

    fn cast_all(&mut self, role: Role, words: &[Argument]) {
        for word in words {
            self.cast(role, word.clone(), Position::Operand);
        }
    }

    fn cast(&mut self, role: Role, word: Argument, position: Position) {
        self.words.push(Cast {
            role,
            word,
            position,
        });
    }

    fn take_options(&mut self, scan: Scan, rows: &[&Program]) {
        let cases = self.take_cases(&scan.items, rows);
        self.take_items(scan, &cases, &Operands::default());
    }

    fn take_all(&mut self, mut scan: Scan, rows: &[&Program], row: &Program, input: Input) {
        let cases = self.take_cases(&scan.items, rows);
        let operands = cases.iter().rev().find_map(|case| case.operands.as_ref());
        let default = cases.iter().rev().find_map(|case| case.default.as_ref());
        let has_operand = scan
            .items
            .iter()
            .any(|item| matches!(item, Item::Operand(_)));
        let reads_pipe = self.has(Trait::ReadsPipe) && input == Input::Pipe;
        let operands = operands
            .or(row.operands.as_ref())
            .cloned()
            .unwrap_or_default();
        if let Some(default) = default.or(row.default.as_ref())
            && !default.is_empty()
            && !reads_pipe
        {
            let count = scan
                .items
                .iter()
                .filter(|item| matches!(item, Item::Operand(_)));
            if !has_operand || operands.lacks_repeated(count.count()) {
                scan.items.push(Item::Operand(Argument::new(default)));
            }
        }
        if let Some(suffix) = &row.suffix {
            self.cast(
                Role::BackupSuffix,
                Argument::new(suffix),
                Position::OptionValue,
            );
        }
        if has_operand && self.has(Trait::ChecksOut) {
            self.traits.extend([Trait::WritesFolder, Trait::MakesLinks]);
        }
        if row.syntax == Syntax::Tar {
            self.check_archive(&scan.items);
        }
        self.take_items(scan, &cases, &operands);
        self.allow_for_bsd_sed();
    }

    /// Finds the cases of `when` that hold, and takes their traits.
    fn take_cases<'r>(&mut self, items: &[Item], rows: &[&'r Program]) -> Vec<&'r When> {
        let mut given = BTreeSet::new();
        for item in items {
            if let Item::Flag(name) | Item::Value(name, ..) = item
                && !given.insert(name.clone())
            {
                // A second `-u` is `-uu`.
                given.insert(format!("{name}{}", name.trim_start_matches('-')));
            }
        }
        let cases = rows.iter().flat_map(|row| &row.when);
        let cases: Vec<_> = cases
            .filter(|case| given.iter().any(|it| case.given.has(it)))
            .collect();
        for case in &cases {
            self.traits.retain(|it| !case.without.contains(it));
            self.traits.extend(&case.traits);
        }
        cases
    }

    fn take_items(&mut self, scan: Scan, cases: &[&When], operands: &Operands) {
        self.doubts.extend(scan.doubts);
        let is_operand = |item: &&Item| matches!(item, Item::Operand(_));
        let count = scan.items.iter().filter(is_operand).count();
        let mut index = 0;
        let mut position = Position::Operand;
        // The role of a word that takes all those after it.
        let mut taking = None;
        for item in scan.items {
            match item {
                Item::Flag(_) => {}
                Item::EndOfOptions => position = Position::LateOperand,
                Item::Value(name, role, word) => {
                    let changed = cases
                        .iter()
                        .rev()
                        .find_map(|case| role_of(&case.values, &name));
                    taking = taking.or((role == Role::Module).then_some(role));
                    self.cast(changed.unwrap_or(role), word, Position::OptionValue);
                }
                Item::Operand(word) => {
                    let role = taking.or_else(|| operands.role(index, count));
                    index += 1;
                    taking = role.filter(|it| {
                        matches!(it, Role::Module | Role::Command | Role::Environment)
                    });
                    if role.is_none() {
                        self.doubts
                            .push(format!("{} has more operands than are known", self.name));
                    }
                    // The operands after it would shift to other roles.
                    if let Some(doubt) = word.doubt().filter(|doubt| doubt.splits)
                        && taking.is_none()
                        && !operands.is_all_text()
                    {
                        self.doubts.push(doubt.decides_words_of(&self.name));
                    }
                    self.cast(role.unwrap_or(Role::Existing), word, position);
                }
            }
        }
    }

    /// The `sed` of macOS takes `-i ''` for no backup, so that the next word is its script.
    fn allow_for_bsd_sed(&mut self) {
        let is_empty =
            |cast: &Cast| cast.position == Position::Operand && cast.word.known() == Some("");
        let has_empty_script = self
            .words
            .iter()
            .any(|cast| cast.role == Role::Sed && is_empty(cast));
        if has_empty_script
            && self.has(Trait::InPlace)
            && let Some(next) = self.words.iter_mut().find(|cast| cast.role == Role::Read)
        {
            // To GNU sed it is a file, which matters only if there is one.
            next.role = Role::Existing;
            let script = next.word.clone();
            self.cast(Role::Sed, script, Position::Operand);
        }
    }

    /// To GNU tar, `-f host:name` is a file on another machine.
    fn check_archive(&mut self, items: &[Item]) {
        let is_remote = |item: &Item| {
            matches!(item, Item::Value(_, Role::Read, word)
                if word.text.split('/').next().is_some_and(|it| it.contains(':')))
        };
        if items.iter().any(is_remote) {
            self.doubts.push(format!(
                "the archive of {} may be on another machine",
                self.name
            ));
        }
    }
}
