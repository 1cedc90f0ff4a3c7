//! The effects of each role.

use super::{
    Named, awk,
    invocation::{Cast, Invocation, Position},
    sed,
};
use crate::{
    Extent, Kind, Walk,
    shell::{
        argument::{Argument, Origin},
        limits::Limited,
        paths,
        reader::{Reader, is_device},
        state::State,
        syntax::is_name,
        table::{Role, SAFE_SETTINGS, Trait},
    },
};

/// Whether every matcher of globs reads this one alike, as a pattern for one name.
pub(super) fn is_plain_glob(glob: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "*._-+".contains(it);
    !glob.is_empty() && glob.chars().all(is_plain) && !glob.contains("**")
}

/// The names that a glob of ripgrep can match, as far as that is plain: `src/*.{a,b}` has two.
fn overridden_names(glob: &str) -> Option<Vec<String>> {
    let name = glob.rsplit('/').next()?;
    let names = match name.split_once('{') {
        Some((start, rest)) => {
            let (choices, end) = rest.split_once('}')?;
            let choices = choices.split(',');
            choices
                .map(|choice| format!("{start}{choice}{end}"))
                .collect()
        }
        None => vec![name.to_owned()],
    };
    names
        .iter()
        .all(|name| is_plain_glob(name))
        .then_some(names)
}

impl Invocation {
    /// How much it takes of a folder that is an operand.
    pub(super) fn extent(&self) -> Extent {
        if !self.has(Trait::Recursive) {
            return Extent::Itself;
        }
        let plain = |word: &Argument| {
            word.known()
                .filter(|it| is_plain_glob(it))
                .map(String::from)
        };
        let only_files = self.in_role(Role::OnlyFiles).map(plain);
        let skipped = |role| self.in_role(role).filter_map(plain).collect();
        let mut walk = Walk {
            follows_links: self.has(Trait::FollowsLinks),
            honours_ignore_files: self.has(Trait::HonoursIgnoreFiles),
            skips_hidden: self.has(Trait::SkipsHidden),
            only_files: only_files.collect::<Option<_>>().unwrap_or_default(),
            skipped_files: skipped(Role::SkippedFiles),
            skipped_folders: skipped(Role::SkippedFolders),
        };
        let overrides = self.in_role(Role::Override);
        let overrides: Vec<_> = overrides
            .filter(|it| !it.known_start().starts_with('!'))
            .collect();
        if overrides.is_empty() {
            // With no other glob to bring it back, `!NAME` leaves out each file and folder of that name.
            let negated = self.in_role(Role::Override);
            let names = negated.filter_map(|it| it.known()?.strip_prefix('!'));
            for name in names.filter(|name| is_plain_glob(name)) {
                walk.skipped_files.push(name.into());
                walk.skipped_folders.push(name.into());
            }
        } else {
            let names = overrides.iter().map(|it| overridden_names(it.known()?));
            walk.only_files = names
                .collect::<Option<Vec<_>>>()
                .unwrap_or_default()
                .concat();
            walk.honours_ignore_files = false;
            walk.skips_hidden = false;
        }
        Extent::Subtree(walk)
    }
}

impl Reader<'_> {
    pub(super) fn invoke(&mut self, invocation: &Invocation, mut state: State) -> Limited {
        let name = &invocation.name;
        for doubt in &invocation.doubts {
            self.unknown(doubt);
        }
        for word in invocation.in_role(Role::Directory) {
            state.location.current = self.entered(word, &state);
            self.read_word(&Argument::new("."), Extent::Itself, &state);
        }
        let extent = invocation.extent();
        let mut operands_state = state.clone();
        for cast in &invocation.words {
            let is_operand = cast.position != Position::OptionValue;
            if cast.role == Role::OperandDirectory {
                operands_state.location.current = self.entered(&cast.word, &operands_state);
            } else if is_operand {
                self.work.add(cost(&extent))?;
                self.play(cast, invocation, &extent, &operands_state)?;
            } else {
                self.play(cast, invocation, &Extent::Itself, &state)?;
            }
        }
        self.copy(invocation, &extent, &state);
        let folder = Argument::new(".");
        for behaviour in &invocation.traits {
            match behaviour {
                Trait::ReadsFolder => self.read_word(&folder, Extent::Itself, &operands_state),
                Trait::WritesFolder => self.write_word(&folder, Extent::Itself, &operands_state),
                Trait::Trusted => self.disk.note_unnamed_writes(),
                Trait::MakesLinks => self.disk.note_rearranging(name),
                Trait::RunsCode => self.runs_code(name),
                Trait::ChoosesNames => {
                    self.unknown(format!(
                        "{name} uses files or addresses that its words do not name"
                    ));
                }
                _ => {}
            }
        }
        self.wrapped(invocation, &state)
    }

    fn runs_code(&mut self, name: &str) {
        self.unknown(format!("{name} is given code to run"));
    }

    fn play(
        &mut self,
        cast: &Cast,
        invocation: &Invocation,
        extent: &Extent,
        state: &State,
    ) -> Limited {
        let name = &invocation.name;
        let word = &cast.word;
        let is_value = cast.position == Position::OptionValue;
        match cast.role {
            Role::Read | Role::Existing | Role::Revision | Role::AwkInput => {
                self.input(cast, invocation, extent.clone(), state);
            }
            Role::Write => {
                if invocation.has(Trait::MakesParents) {
                    self.make_parents(word, state);
                }
                self.write_word(word, extent.clone(), state);
            }
            Role::Output if is_value && word.known() == Some("-") => {}
            Role::Output => {
                if invocation.has(Trait::MakesParents) {
                    self.make_parents(word, state);
                }
                self.output_word(word, state);
            }
            Role::Url | Role::Download => self.url(cast, invocation, state),
            Role::Data | Role::EncodedData | Role::Report | Role::Form => {
                self.sent_data(cast, state)
            }
            Role::Package | Role::Repository | Role::Clone => self.source(cast, invocation, state),
            Role::Code => self.runs_code(name),
            Role::Script => self.script_file(word, name, state),
            Role::Shell => self.shell(word, invocation, state)?,
            Role::ShellSetting if !word.known().is_some_and(|it| SAFE_SETTINGS.contains(&it)) => {
                self.unknown("set changes how commands are read");
            }
            Role::Target => self.target(word, name),
            Role::Sed => self.embedded(word, name, sed::files, state),
            Role::Awk => self.embedded(word, name, awk::files, state),
            Role::Jq => self.embedded(word, name, jq_files, state),
            // These have no effect, or have it together with other words.
            _ => {}
        }
        Ok(())
    }

    fn input(&mut self, cast: &Cast, invocation: &Invocation, extent: Extent, state: &State) {
        let word = &cast.word;
        let assigned = word.known_start().split_once('=');
        match cast.role {
            Role::AwkInput if assigned.is_some_and(|(name, _)| is_name(name)) => return,
            Role::Revision if cast.position != Position::LateOperand => {
                self.revision(word, &extent, state)
            }
            Role::Existing if cast.position == Position::OptionValue => {
                self.read_existing(word, extent.clone(), state)
            }
            Role::Existing => {
                self.read_named([word], state);
                self.read_existing(word, extent.clone(), state);
            }
            // It is standard input to most programs, and a file to the rest.
            _ if word.known() == Some("-") => {
                if self.exists(word, state) == Some(true) {
                    self.read_word(word, extent.clone(), state);
                }
            }
            _ => self.read_word(word, extent.clone(), state),
        }
        let is_stream = word.known() == Some("-") && self.exists(word, state) != Some(true);
        if is_stream || !invocation.has(Trait::InPlace) || cast.position == Position::OptionValue {
            return;
        }
        let is_optional = matches!(cast.role, Role::Existing | Role::Revision);
        if is_optional
            && cast.position == Position::Operand
            && self.exists(word, state) == Some(false)
        {
            return;
        }
        self.write_word(word, extent, state);
        if let Some(suffix) = invocation.in_role(Role::BackupSuffix).next_back() {
            match (word.known(), suffix.known()) {
                (Some(path), Some(suffix)) if !suffix.contains(['*', '/']) => {
                    self.write_word(
                        &Argument::new(format!("{path}{suffix}")),
                        Extent::Itself,
                        state,
                    );
                }
                _ => self.unknown(format!(
                    "the name of a backup of {} is not known",
                    invocation.name
                )),
            }
        }
    }

    fn exists(&mut self, word: &Argument, state: &State) -> Option<bool> {
        if matches!(word.origin, Origin::Matched) {
            return Some(true);
        }
        let path = paths::join(state.directory()?, word.known()?);
        Some(self.disk.was_written(&path) || self.disk.kind(&path)? != Kind::Missing)
    }

    /// Git takes the word for a path if there is such a file, and prints one for `HEAD:path`.
    fn revision(&mut self, word: &Argument, extent: &Extent, state: &State) {
        if self.exists(word, state) != Some(false) {
            self.read_word(word, extent.clone(), state);
        }
        if let Some((_, path)) = word.known().and_then(|text| text.rsplit_once(':')) {
            self.read_word(&Argument::new(path), Extent::Itself, state);
        }
    }

    pub(super) fn read_word(&mut self, word: &Argument, extent: Extent, state: &State) {
        if let Origin::Found(found) = &word.origin {
            self.read_found(found, &extent, state);
        } else if let Some(path) = self.path(word, state) {
            self.read(path, extent, state);
        }
    }

    pub(super) fn write_word(&mut self, word: &Argument, extent: Extent, state: &State) {
        if let Origin::Found(found) = &word.origin {
            self.write_found(found, &extent, state);
        } else if let Some(path) = self.path(word, state) {
            self.write(path, extent, state);
        }
    }

    pub(super) fn output_word(&mut self, word: &Argument, state: &State) {
        if let Origin::Found(found) = &word.origin {
            self.write_found(found, &Extent::Itself, state);
        } else if let Some(path) = self.path(word, state) {
            self.output(path, state);
        }
    }

    /// Writes the folders on the way to a path that may be missing.
    pub(super) fn make_parents(&mut self, word: &Argument, state: &State) {
        let Some(path) = self.path(word, state) else {
            return;
        };
        let mut folder = paths::parent(&path);
        let is_entered = |folder: &str| {
            let here = state.directory().unwrap_or("/");
            folder == "/" || folder == here || paths::below(folder, here).is_some()
        };
        while !is_entered(folder) {
            let is_there = self.disk.kind(folder) == Some(Kind::Folder);
            if !is_there && paths::last_name(folder) != ".." || self.disk.may_have_removed(folder) {
                self.write(folder.into(), Extent::Itself, state);
            }
            folder = paths::parent(folder);
        }
    }

    fn script_file(&mut self, word: &Argument, name: &str, state: &State) {
        let path = self.path(word, state);
        let is_stream = word.text == "-" || path.as_deref().is_some_and(is_device);
        let is_url = word.text.contains("://") || word.text.to_lowercase().contains("data:");
        if is_stream || is_url || matches!(word.origin, Origin::Pipe) {
            self.runs_code(name);
        } else if let Some(path) = path {
            self.check_unwritten(&path);
            self.read(path, Extent::Itself, state);
        }
    }

    /// A variable on the command line of make goes into its recipes as it stands.
    fn target(&mut self, word: &Argument, name: &str) {
        let text = self.text(word, &format!("the words of {name}"));
        if let Some((variable, value)) = text.and_then(|text| text.split_once('=')) {
            self.check_assignment(variable);
            if !value
                .chars()
                .all(|it| it.is_alphanumeric() || "_-+./,:=".contains(it))
            {
                self.runs_code(name);
            }
        }
    }

    /// Reads a script, of which `files` gives the files, and whether those are all that it does.
    fn embedded(
        &mut self,
        word: &Argument,
        name: &str,
        files: fn(&str, &mut Vec<Named>) -> Option<()>,
        state: &State,
    ) {
        let Some(script) = self.text(word, &format!("the script of {name}")) else {
            return;
        };
        let mut named = Vec::new();
        if files(script, &mut named).is_none() {
            self.unknown(format!(
                "the script of {name} may run a command or choose a file"
            ));
        }
        for file in named {
            match file {
                Named::Read(path) => self.read_word(&Argument::new(path), Extent::Itself, state),
                Named::Written(path) => self.output_word(&Argument::new(path), state),
            }
        }
    }
}

fn jq_files(filter: &str, _: &mut Vec<Named>) -> Option<()> {
    let mut words = filter.split(|it: char| !it.is_ascii_alphanumeric() && it != '.' && it != '_');
    (!words.any(|word| matches!(word, "import" | "include" | "modulemeta"))).then_some(())
}

/// Each effect on a folder holds its own copy of the globs.
fn cost(extent: &Extent) -> usize {
    let Extent::Subtree(walk) = extent else {
        return 0;
    };
    let globs = [&walk.only_files, &walk.skipped_files, &walk.skipped_folders];
    globs
        .into_iter()
        .flatten()
        .map(|glob| glob.len() + size_of::<String>())
        .sum()
}
