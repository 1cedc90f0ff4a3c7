//! The files that a card is compiled from, and what is wrong with them.

use std::path::{Path, PathBuf};

use zkmcp_facts::{Floor, Normalizer};
use zkmcp_policy::{Compiled, MAX_SOURCE_BYTES, Policy, Problem, Purpose};

use crate::{
    config::Config,
    error::OperatorError,
    files::{MAX_SMALL_FILE, read, read_optional},
    layout::{self, Directory},
    remark::{Gravity, Remark},
};

/// A mistake repeated ten thousand times is shown this often.
const MOST_REMARKS: usize = 20;

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

impl SourceFile {
    pub fn read(path: PathBuf, limit: u64) -> Result<Self, OperatorError> {
        Ok(Self {
            text: read(&path, limit)?,
            path,
        })
    }

    pub fn remarks(&self, gravity: Gravity, problems: &[Problem]) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for problem in problems.iter().take(MOST_REMARKS) {
            let remark = Remark::new(gravity, &self.path, problem).help(problem.help.clone());
            remarks.push(remark.pointing(&self.text, problem.span.clone()));
        }
        if problems.len() > MOST_REMARKS {
            let more = problems.len() - MOST_REMARKS;
            remarks.push(Remark::new(gravity, &self.path, format!("and {more} more")));
        }
        remarks
    }

    pub fn parse<'a>(
        &self,
        normalizer: &'a Normalizer,
        purpose: Purpose,
    ) -> Result<Policy<'a>, Vec<Remark>> {
        Policy::parse(&self.text, normalizer, purpose)
            .map_err(|problems| self.remarks(Gravity::Error, &problems))
    }
}

pub struct Sources {
    pub facts: SourceFile,
    pub policy: SourceFile,
    floor: Option<SourceFile>,
}

/// Files to read in place of the directory's own.
#[derive(Default)]
pub struct Drafts {
    pub facts: Option<PathBuf>,
    pub policy: Option<PathBuf>,
    pub floor: Option<PathBuf>,
}

/// Sources with no error in them.
pub struct Valid<'a> {
    pub policy: Policy<'a>,
    pub compiled: Compiled,
    pub floor: Option<Floor>,
    pub warnings: Vec<Remark>,
}

pub fn parse_facts(path: &Path, text: &str) -> Result<Normalizer, Box<Remark>> {
    Normalizer::from_toml(text).map_err(|error| {
        Box::new(Remark::new(Gravity::Error, path, &error).pointing(text, error.span.clone()))
    })
}

impl Sources {
    pub fn read(directory: &Directory) -> Result<Self, OperatorError> {
        Self::read_drafts(directory, Drafts::default())
    }

    pub fn read_drafts(directory: &Directory, drafts: Drafts) -> Result<Self, OperatorError> {
        let read = |draft: Option<PathBuf>, name, limit| match draft {
            Some(path) => SourceFile::read(path, limit),
            None => SourceFile::read(directory.existing(name)?, limit),
        };
        let facts = read(drafts.facts, layout::FACTS, MAX_SMALL_FILE)?;
        let policy = read(drafts.policy, layout::POLICY, MAX_SOURCE_BYTES)?;
        let floor = match drafts.floor {
            Some(path) => Some(SourceFile::read(path, MAX_SOURCE_BYTES)?),
            None => {
                let path = directory.file(layout::FLOOR);
                read_optional(&path, MAX_SOURCE_BYTES)?.map(|text| SourceFile { path, text })
            }
        };
        Ok(Self {
            facts,
            policy,
            floor,
        })
    }

    /// Compiles in memory, and goes on with `then` if there is no error.
    pub fn compile<T>(
        &self,
        config: &Config,
        then: impl FnOnce(Valid) -> T,
    ) -> Result<T, Vec<Remark>> {
        let normalizer =
            parse_facts(&self.facts.path, &self.facts.text).map_err(|remark| vec![*remark])?;
        let valid = self.validate(&normalizer, config)?;
        Ok(then(valid))
    }

    fn validate<'a>(
        &self,
        normalizer: &'a Normalizer,
        config: &Config,
    ) -> Result<Valid<'a>, Vec<Remark>> {
        let groups = config
            .agents
            .iter()
            .try_for_each(|(name, agent)| normalizer.check_groups(name, &agent.groups));
        groups.map_err(|why| vec![Remark::new(Gravity::Error, Path::new(layout::CONFIG), why)])?;
        let policy = self.policy.parse(normalizer, Purpose::Private)?;
        let compiled = policy
            .compile()
            .map_err(|problem| self.policy.remarks(Gravity::Error, &[problem]))?;
        let mut warnings = self.policy.remarks(Gravity::Warning, policy.warnings());
        warnings.extend(self.policy.remarks(Gravity::Warning, &compiled.warnings));
        let mut floor = None;
        if let Some(file) = &self.floor {
            let parsed = file.parse(normalizer, Purpose::Floor)?;
            warnings.extend(file.remarks(Gravity::Warning, parsed.warnings()));
            if floor
                .insert(parsed.to_floor())
                .0
                .iter()
                .all(|rule| rule.effect == zkmcp_facts::Stance::Forbid)
            {
                let help = "a floor is a whole policy: add `permit (principal, action, resource);` beside its forbids";
                warnings.push(
                    Remark::new(
                        Gravity::Warning,
                        &file.path,
                        "the floor permits nothing, so every call is denied",
                    )
                    .help(Some(help.into())),
                );
            }
        }
        Ok(Valid {
            policy,
            compiled,
            floor,
            warnings,
        })
    }
}

/// Whatever parses a policy runs inside this.
pub fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, OperatorError> + Send,
) -> Result<T, OperatorError> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(zkmcp_policy::STACK_BYTES)
            .spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|_| {
            Err(OperatorError::wrong(
                "the compiler failed; the card in force is unchanged",
            ))
        })
    })
}
