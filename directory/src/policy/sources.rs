//! The files that a card is compiled from, and what is wrong with them.

use std::path::{Path, PathBuf};

use zkmcp_facts::{Floor, Normalizer};
use zkmcp_policy::{Compiled, MAX_SOURCE_BYTES, Policy, Problem, Purpose};

use crate::{
    config::Config,
    error::OperatorError,
    files::{MAX_SMALL_FILE, read, read_optional},
    layout::{self, Directory},
    remark::Remark,
};

/// A mistake repeated ten thousand times is shown this often.
const MOST_REMARKS: usize = 20;

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

impl SourceFile {
    pub fn read(path: PathBuf, limit: u64) -> Result<Self, OperatorError> {
        Ok(Self { text: read(&path, limit)?, path })
    }

    fn remarks(&self, error: bool, problems: &[Problem]) -> Vec<Remark> {
        let remark = |problem: &Problem| {
            Remark::new(error, &self.path, problem)
                .help(problem.help.clone())
                .pointing(&self.text, problem.span.clone())
        };
        let more = problems
            .len()
            .checked_sub(MOST_REMARKS + 1)
            .map(|more| Remark::new(error, &self.path, format!("and {} more", more + 1)));
        problems.iter().take(MOST_REMARKS).map(remark).chain(more).collect()
    }

    pub fn parse<'a>(&self, normalizer: &'a Normalizer, purpose: Purpose) -> Result<Policy<'a>, Vec<Remark>> {
        Policy::parse(&self.text, normalizer, purpose).map_err(|problems| self.remarks(true, &problems))
    }
}

pub struct Sources {
    pub facts: SourceFile,
    pub policy: SourceFile,
    floor: Option<SourceFile>,
}

/// Sources with no error in them.
pub struct Valid<'a> {
    pub policy: Policy<'a>,
    pub compiled: Compiled,
    pub floor: Option<Floor>,
    pub warnings: Vec<Remark>,
}

pub fn parse_facts(path: &Path, text: &str) -> Result<Normalizer, Box<Remark>> {
    Normalizer::from_toml(text)
        .map_err(|error| Box::new(Remark::new(true, path, &error).pointing(text, error.span.clone())))
}

impl Sources {
    pub fn read(directory: &Directory) -> Result<Self, OperatorError> {
        Self::read_drafts(directory, [None, None, None])
    }

    /// The facts, policy and floor that are given, and otherwise the directory's.
    pub fn read_drafts(
        directory: &Directory,
        [facts, policy, floor]: [Option<PathBuf>; 3],
    ) -> Result<Self, OperatorError> {
        let own_floor = directory.file(layout::FLOOR);
        Ok(Self {
            facts: SourceFile::read(
                facts.map_or_else(|| directory.existing(layout::FACTS), Ok)?,
                MAX_SMALL_FILE,
            )?,
            policy: SourceFile::read(
                policy.map_or_else(|| directory.existing(layout::POLICY), Ok)?,
                MAX_SOURCE_BYTES,
            )?,
            floor: match floor {
                Some(path) => Some(SourceFile::read(path, MAX_SOURCE_BYTES)?),
                None => read_optional(&own_floor, MAX_SOURCE_BYTES)?
                    .map(|text| SourceFile { path: own_floor, text }),
            },
        })
    }

    /// Compiles in memory, and goes on with `then` if there is no error.
    pub fn compile<T>(&self, config: &Config, then: impl FnOnce(Valid) -> T) -> Result<T, Vec<Remark>> {
        let normalizer = parse_facts(&self.facts.path, &self.facts.text).map_err(|remark| vec![*remark])?;
        let valid = self.validate(&normalizer, config)?;
        Ok(then(valid))
    }

    fn validate<'a>(&self, normalizer: &'a Normalizer, config: &Config) -> Result<Valid<'a>, Vec<Remark>> {
        let groups =
            config.agents.iter().try_for_each(|(name, agent)| normalizer.check_groups(name, &agent.groups));
        groups.map_err(|why| vec![Remark::new(true, Path::new(layout::CONFIG), why)])?;
        let policy = self.policy.parse(normalizer, Purpose::Private)?;
        let compiled = policy.compile().map_err(|problem| self.policy.remarks(true, &[problem]))?;
        let mut warnings = self.policy.remarks(false, policy.warnings());
        let mut floor = None;
        if let Some(file) = &self.floor {
            let parsed = file.parse(normalizer, Purpose::Floor)?;
            warnings.extend(file.remarks(false, parsed.warnings()));
            if floor.insert(parsed.to_floor()).0.iter().all(|rule| rule.effect == zkmcp_facts::Effect::Forbid)
            {
                let help = "a floor is a whole policy: add `permit (principal, action, resource);` beside its forbids";
                warnings.push(
                    Remark::new(false, &file.path, "the floor permits nothing, so every call is denied")
                        .help(Some(help.into())),
                );
            }
        }
        Ok(Valid { policy, compiled, floor, warnings })
    }
}

/// Whatever parses a policy runs inside this.
pub fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, OperatorError> + Send,
) -> Result<T, OperatorError> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(zkmcp_policy::STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|_| {
            Err(OperatorError::wrong("the compiler failed; the card in force is unchanged"))
        })
    })
}
