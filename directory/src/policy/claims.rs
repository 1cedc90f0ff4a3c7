//! Claims about the policy itself: those that are kept in `claims/`, and how the policy stands to one.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::Serialize;
use zkmcp_evidence::ClaimSource;
use zkmcp_policy::{ClaimGoals, Compiler, MAX_SOURCE_BYTES};

use super::{
    shortfall::{PolicyAtIssue, Shortfall},
    sources::{SourceFile, Valid},
};
use crate::{
    error::{At, OperatorError},
    files::{self, Readers},
    layout::{self, Directory},
    remark::{Gravity, Remark},
};

/// Each is weighed at every compile.
const MAX_KEPT_CLAIMS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    Attestable,
    /// It is true, and an attestation cannot show it.
    BeyondTheMethod,
    False,
    /// It was found neither true nor false.
    Undecided,
    /// It does not compile under these facts.
    Invalid,
}

impl Standing {
    pub fn holds(self) -> bool {
        matches!(self, Self::Attestable | Self::BeyondTheMethod)
    }
}

/// How the policy stands to a kept claim.
#[derive(Serialize)]
pub struct KeptClaim {
    pub file: String,
    pub standing: Standing,
    /// There is an error among them unless it holds.
    pub remarks: Vec<Remark>,
}

/// With the same line ends however it was saved.
pub fn read_claim(path: PathBuf) -> Result<SourceFile, OperatorError> {
    let source = ClaimSource::new(&files::read(&path, MAX_SOURCE_BYTES)?);
    let text = source.text().into();
    Ok(SourceFile { path, text })
}

/// Each `claims/*.cedar`, by name.
pub fn kept_claims(directory: &Directory) -> Result<Vec<SourceFile>, OperatorError> {
    let folder = directory.file(layout::CLAIMS);
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !folder.is_symlink() => {
            return Ok(Vec::new());
        }
        entries => entries.at(&folder)?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        paths.extend(Some(entry.at(&folder)?.path()).filter(|path| is_a_claim(path)));
    }
    if paths.len() > MAX_KEPT_CLAIMS {
        return Err(format!("it has more than {MAX_KEPT_CLAIMS} claims")).at(&folder);
    }
    paths.sort();
    paths.into_iter().map(read_claim).collect()
}

/// An editor's lock file starts with a dot.
fn is_a_claim(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && name.to_lowercase().ends_with(".cedar")
}

/// Where [`keep`] would put it. It never takes the place of another claim.
pub fn place_to_keep(directory: &Directory, claim: &SourceFile) -> Result<PathBuf, OperatorError> {
    let stem = claim.path.file_stem().unwrap_or_default().to_string_lossy();
    let name = format!("{}.cedar", stem.trim_start_matches('.'));
    let path = directory.file(layout::CLAIMS).join(name);
    if path.exists() && read_claim(path.clone())?.text != claim.text {
        return Err("another claim is kept under this name; rename yours, or remove that one")
            .at(&path);
    }
    Ok(path)
}

pub fn keep(directory: &Directory, claim: &SourceFile) -> Result<PathBuf, OperatorError> {
    let path = place_to_keep(directory, claim)?;
    files::write(&path, &claim.text, Readers::Anyone)?;
    Ok(path)
}

/// `source` is what `valid` was compiled from. Call it on a large stack.
pub fn weigh_kept(claim: &SourceFile, source: &SourceFile, valid: &Valid) -> KeptClaim {
    let kept = |standing, remarks| KeptClaim {
        file: claim.path.display().to_string(),
        standing,
        remarks,
    };
    let at_issue = PolicyAtIssue {
        source,
        policy: &valid.policy,
        normalizer: &valid.compiled.normalizer,
        floor: valid.floor.as_ref(),
        parts: valid.compiled.rules.parts(),
    };
    let goals = ClaimGoals::compile(
        Compiler::LATEST,
        &claim.text,
        at_issue.normalizer,
        at_issue.floor,
    );
    let goals = match goals {
        Ok(goals) => goals,
        Err(problems) => return kept(Standing::Invalid, claim.remarks(Gravity::Error, &problems)),
    };
    let mut remarks = claim.remarks(Gravity::Warning, &goals.warnings);
    let Err(unmet) = goals.parts_in(&valid.compiled.rules) else {
        return kept(Standing::Attestable, remarks);
    };
    let shortfall = at_issue.shortfall(claim, &goals, unmet);
    let standing = match shortfall {
        Shortfall::False(_) => Standing::False,
        Shortfall::BeyondTheMethod(_) => Standing::BeyondTheMethod,
        Shortfall::Undecided(_) => Standing::Undecided,
    };
    remarks.push(if standing.holds() {
        Remark::new(Gravity::Warning, &claim.path, shortfall)
    } else {
        let help = "mend the policy, or remove this file to give up the promise";
        Remark::new(Gravity::Error, &claim.path, shortfall).help(Some(help.into()))
    });
    kept(standing, remarks)
}
