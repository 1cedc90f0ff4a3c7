//! The files that a card is compiled from, and what is wrong with them.

use std::path::{Path, PathBuf};

use zkmcp_facts::{Floor, Normalizer};
use zkmcp_policy::{Compiled, MAX_SOURCE_BYTES, Policy, Problem, Purpose};

use crate::{
    cli::Format,
    config::Config,
    directory::{self, Directory, MAX_SMALL_FILE, read, read_optional},
    failure::{Failure, Outcome},
    output::{Remark, note, say_json},
};

/// A mistake repeated ten thousand times is shown this often.
const MOST_REMARKS: usize = 20;

pub(super) struct File {
    pub(super) path: PathBuf,
    pub(super) text: String,
}

impl File {
    pub(super) fn read(path: PathBuf, limit: u64) -> Result<Self, Failure> {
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

    pub(super) fn parse<'a>(
        &self,
        normalizer: &'a Normalizer,
        purpose: Purpose,
    ) -> Result<Policy<'a>, Vec<Remark>> {
        Policy::parse(&self.text, normalizer, purpose).map_err(|problems| self.remarks(true, &problems))
    }
}

pub(super) struct Sources {
    pub(super) facts: File,
    pub(super) policy: File,
    floor: Option<File>,
}

/// Sources with no error in them.
pub(super) struct Valid<'a> {
    pub(super) policy: Policy<'a>,
    pub(super) compiled: Compiled,
    pub(super) floor: Option<Floor>,
    pub(super) warnings: Vec<Remark>,
}

pub(crate) fn parse_facts(path: &Path, text: &str) -> Result<Normalizer, Box<Remark>> {
    Normalizer::from_toml(text)
        .map_err(|error| Box::new(Remark::new(true, path, &error).pointing(text, error.span.clone())))
}

impl Sources {
    pub(super) fn read(directory: &Directory) -> Result<Self, Failure> {
        Self::read_drafts(directory, [None, None, None])
    }

    /// The facts, policy and floor that are given, and otherwise the directory's.
    pub(super) fn read_drafts(
        directory: &Directory,
        [facts, policy, floor]: [Option<PathBuf>; 3],
    ) -> Result<Self, Failure> {
        let own_floor = directory.file(directory::FLOOR);
        Ok(Self {
            facts: File::read(
                facts.map_or_else(|| directory.existing(directory::FACTS), Ok)?,
                MAX_SMALL_FILE,
            )?,
            policy: File::read(
                policy.map_or_else(|| directory.existing(directory::POLICY), Ok)?,
                MAX_SOURCE_BYTES,
            )?,
            floor: match floor {
                Some(path) => Some(File::read(path, MAX_SOURCE_BYTES)?),
                None => {
                    read_optional(&own_floor, MAX_SOURCE_BYTES)?.map(|text| File { path: own_floor, text })
                }
            },
        })
    }

    /// Compiles in memory and goes on with `then`; or reports the errors, and answers no.
    pub(super) fn compile(
        &self,
        config: &Config,
        format: Format,
        then: impl FnOnce(Valid) -> Outcome,
    ) -> Outcome {
        let remarks = match parse_facts(&self.facts.path, &self.facts.text) {
            Ok(normalizer) => match self.validate(&normalizer, config) {
                Ok(valid) => return then(valid),
                Err(remarks) => remarks,
            },
            Err(remark) => vec![*remark],
        };
        remarks.iter().for_each(note);
        if format.json {
            say_json(&serde_json::json!({ "ok": false, "remarks": remarks }))?;
        }
        Ok(1)
    }

    fn validate<'a>(&self, normalizer: &'a Normalizer, config: &Config) -> Result<Valid<'a>, Vec<Remark>> {
        let groups =
            config.agents.iter().try_for_each(|(name, agent)| normalizer.check_groups(name, &agent.groups));
        groups.map_err(|why| vec![Remark::new(true, Path::new(directory::CONFIG), why)])?;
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
